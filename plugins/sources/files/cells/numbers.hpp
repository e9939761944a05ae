// Numbers as people and spreadsheets write them.
#pragma once

#include <string>
#include <string_view>

namespace envrack::files {

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool is_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}
constexpr bool has_digit(std::string_view text) {
  return text.find_first_of("0123456789") != std::string_view::npos;
}

/// With ASCII in place of the full-width forms that East Asian keyboards type.
std::string narrowed(std::string_view text);

/// Blank, or a word for no value: null, NaN, n/a, a dash.
bool is_missing(std::string_view cell);
/// What a failed calculation leaves: infinity, or a spreadsheet's error.
bool is_failed_value(std::string_view cell);

/// Reads a finite number, with any grouping, currency, percent sign or K, M, B or T. `mark` is the
/// decimal mark, '.' or ','; with 0, only a cell that has neither is read.
bool parse_number(std::string_view cell, char mark, double& value);
/// Under either mark.
bool is_number(std::string_view cell);

}  // namespace envrack::files
