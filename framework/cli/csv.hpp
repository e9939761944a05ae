// Text in CSV output.
#pragma once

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
  std::string cell = is_formula ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return text.find_first_of(",;\t\"\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
}

}  // namespace envrack::host::cli
