// Text in CSV output.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace envrack::host::cli {

/// Quotes text where CSV needs it, and puts an apostrophe before text that a spreadsheet would run
/// as a formula. Not for numbers.
inline std::string csv_text(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  const bool is_formula =
      first != std::string_view::npos &&
      std::string_view("=+-@\t\r\n").find(text[first]) != std::string_view::npos;
  const bool needs_quotes = std::ranges::any_of(text, [](char letter) {
    return letter == ',' || letter == ';' || letter == '"' || letter == '\t' || letter == '\r' ||
           letter == '\n';
  });
  std::string cell = is_formula ? "'" : "";
  if (!needs_quotes) return cell.append(text);
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return '"' + cell + '"';
}

}  // namespace envrack::host::cli
