// Rows that have been parsed: a stamp, and columns of numbers, times or text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cells/row_reader.hpp"

namespace envrack::files {

enum class Holds : std::uint8_t { numbers, times, text };

/// A missing value is NaN, no_stamp or "".
struct ParsedColumn {
  std::string name;
  Holds holds = Holds::numbers;
  std::vector<double> numbers{};
  std::vector<std::int64_t> times{};
  std::vector<std::int32_t> codes{};
  std::vector<std::string> categories{};
  std::map<std::string, std::int32_t, std::less<>> index{};

  std::int32_t code_of(std::string_view text);
  /// Cuts it, or pads it with missing values.
  void resize(std::size_t rows);
  bool has_gaps() const;
  /// Whether it is one of numbers, and has none.
  bool is_blank() const;
};

using RowList = std::vector<std::uint32_t>;

struct ParsedRows {
  std::vector<std::int64_t> stamps;
  std::vector<std::uint32_t> lines;
  std::vector<ParsedColumn> columns;
  std::size_t symbol = no_column;  // The column of text that names each row's symbol.
  bool has_clocks = false;         // Some stamp was written with a time of day.
  bool all_midnight = true;        // On the clock in which each was written.

  /// Where rows come from: each origin's follow those of the one before, with their `lines` offset
  /// so that they never repeat.
  struct FileSpan {
    Origin origin;
    std::size_t offset;
  };
  std::vector<FileSpan> sources;

  std::size_t rows() const { return stamps.size(); }
  std::int32_t symbol_of(std::size_t row) const {
    return symbol == no_column ? 0 : columns[symbol].codes[row];
  }
  const FileSpan& source_of(std::size_t row) const;
  std::size_t line_of(std::size_t row) const { return lines[row] - source_of(row).offset; }
  /// "prices.csv, line 18"
  std::string place_of(std::size_t row) const { return source_of(row).origin.at(line_of(row)); }

  /// Keeps these rows, in this order, one column at a time so that little memory is needed.
  void keep(const RowList& chosen);
  /// Rows with one stamp keep their order.
  void sort_by_time();
  /// Adds the rows of `other`, matching columns by name.
  void append(ParsedRows&& other);
  /// Renames each symbol to its entry in `names`. Then only those in use are left, in sorted order.
  void rename_symbols(const std::vector<std::string>& names);
};

/// 0, 1, 2 and so on.
RowList all_rows(std::size_t count);

}  // namespace envrack::files
