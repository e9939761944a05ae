#include "cli/text_layout.hpp"

#include <algorithm>
#include <cmath>

#include <spdlog/fmt/fmt.h>

#include "core/error.hpp"

namespace envrack::host::cli {
namespace {

std::size_t width_of(const std::string& text) {
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), [](char c) {
    return (static_cast<unsigned char>(c) & 0xC0U) != 0x80U;
  }));
}

}  // namespace

std::string format_columns(std::vector<std::vector<std::string>> rows, std::string_view right,
                           std::string_view indent) {
  std::vector<std::size_t> widths;
  for (auto& row : rows) {
    for (std::string& cell : row) {
      std::ranges::replace(cell, '\n', ' ');
      cell = printable(cell);
    }
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width_of(row[i]), ' ');
      line += i < right.size() && right[i] == 'r' ? padding + row[i] : row[i] + padding;
      line += "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string format_number(double value) {
  const bool large = std::abs(value) >= 1e5 && std::abs(value) < 1e15;
  std::string text = large ? fmt::format("{:.0f}", value) : fmt::format("{:.6g}", value + 0.0);
  const std::size_t first = text.starts_with('-') ? 1 : 0;
  std::size_t end = std::min(text.find_first_not_of("0123456789", first), text.size());
  for (; end > first + 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

}  // namespace envrack::host::cli
