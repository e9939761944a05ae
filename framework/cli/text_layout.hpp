// Tables and numbers, laid out for people.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace envrack::host::cli {

/// Aligns cells under each other. `right` has an 'r' for each column that is aligned right.
std::string format_columns(std::vector<std::vector<std::string>> rows, std::string_view right = "",
                           std::string_view indent = "");
/// About six significant digits, with thousands separated.
std::string format_number(double value);

}  // namespace envrack::host::cli
