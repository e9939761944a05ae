#include "layout/symbol_list.hpp"

#include <algorithm>
#include <span>

#include "cells/numbers.hpp"
#include "layout/column_names.hpp"

namespace envrack::files {
namespace {

std::size_t filled_cells(const SampleRow& row) {
  return row.cells.size() - static_cast<std::size_t>(std::ranges::count(row.cells, ""));
}

bool names_symbols(const std::string& name, const ReadOptions& options) {
  const auto given = options.columns.find("symbol");
  if (given == options.columns.end() || given->second[0].position > 0)
    return symbol_rank(name) == 3;
  return plain_name(name) == plain_name(given->second[0].name);
}

/// Whether a cell is a date, or some column may be of times in a form that nothing here reads: it
/// is named so, or half of its cells have digits. Symbols may be numbers too, but are shorter than
/// dates.
bool may_have_times(const std::vector<std::string>& names, std::span<const SampleRow> rows,
                    const ReadOptions& options) {
  std::vector<std::size_t> with_digits;
  for (const SampleRow& row : rows) {
    with_digits.resize(std::max(with_digits.size(), row.cells.size()));
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      if (WrittenTime time; scan_time(row.cells[i], time)) return true;
      const bool is_symbol = i < names.size() && names_symbols(names[i], options);
      with_digits[i] += std::ranges::count_if(row.cells[i], is_digit) > (is_symbol ? 6 : 1) ? 1 : 0;
    }
  }
  return std::ranges::any_of(names, [](const auto& name) { return time_rank(name) >= end_time; }) ||
         std::ranges::any_of(with_digits, [&](auto count) { return 2 * count >= rows.size(); });
}

}  // namespace

std::optional<Header> find_list_header(const std::vector<SampleRow>& rows,
                                       const ReadOptions& options) {
  if (options.timed == true) return {};
  const auto has_symbols = [&](const std::vector<std::string>& names) {
    return std::ranges::any_of(names,
                               [&](const auto& name) { return names_symbols(name, options); });
  };
  auto head = std::ranges::find_if(
      rows, [&](const SampleRow& row) { return filled_cells(row) > 1 && has_symbols(row.cells); });
  const bool named = head != rows.end();
  if (!named)
    head = std::ranges::find_if(rows, [](const auto& row) { return filled_cells(row) > 1; });
  if (head == rows.end()) return {};

  const bool written = named || options.names.empty();
  const std::vector<std::string>& names = options.names.empty() ? head->cells : options.names;
  const std::span data(head + (written ? 1 : 0), rows.end());
  if (!options.timed &&
      (data.empty() || !has_symbols(names) || may_have_times(names, data, options))) {
    return {};
  }
  return Header{.names = head->cells,
                .groups = {},
                .written = written,
                .line = head->line,
                .data_line = head->line + (written ? 1 : 0),
                .least_cells = filled_cells(*head),
                .anchor = no_column,
                .timed = false};
}

}  // namespace envrack::files
