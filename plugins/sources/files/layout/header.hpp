// Finds the header among a file's first rows, by the shape of the data under it.
#pragma once

#include <string_view>
#include <vector>

#include "cells/row_reader.hpp"

namespace envrack::files {

/// Tells the header from the titles above it and the units below. `rows` are not blank or empty.
Header find_header(const std::vector<SampleRow>& rows, char separator,
                   std::string_view date_format);

}  // namespace envrack::files
