// Finds a column that the user gave by its name or its number.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cells/row_reader.hpp"

namespace envrack::files {

/// The column among `names` that the user chose. Refuses one that is not.
std::size_t chosen_column(const RowReader& rows, const std::vector<std::string>& names,
                          const ColumnChoice& choice);

}  // namespace envrack::files
