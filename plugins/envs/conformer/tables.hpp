// The tables and constants that envrack/conformer/contract.h describes.
#pragma once

#include "catalogue.hpp"

namespace envrack::conformer {

void publish(const Catalogue& catalogue, Setup& setup);

}  // namespace envrack::conformer
