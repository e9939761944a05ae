// Lays a wide or a long table out alike: each symbol's own rows, one symbol after another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <envrack/kit/series.hpp>
#include <envrack/trading/side_table.hpp>
#include <span>
#include <vector>

namespace envrack::derived {

using kit::Series;

/// A cell is a value's index in a column of the table, and a place is its index in a Series.
class Panel {
 public:
  /// The place of a cell in which its symbol was not traded.
  static constexpr std::uint32_t nowhere = UINT32_MAX;

  struct Range {
    std::size_t first;
    std::size_t size;
  };

  /// The table has fewer than `nowhere` cells.
  explicit Panel(const trading::SideTable& side);

  /// Symbols with so many places each, and no cells: for functions through time.
  explicit Panel(const std::vector<std::size_t>& counts);

  /// The cells in a row of that table.
  static std::size_t width_of(const trading::SideTable& side);

  std::size_t size() const { return size_; }
  /// Each symbol's places, oldest first.
  const std::vector<Range>& symbols() const { return symbols_; }

  /// A moment is a row of a wide table, or the rows of a long one that are stamped and known alike.
  std::size_t moments() const { return moments_.size() - 1; }
  std::span<const std::uint32_t> places_at(std::size_t moment) const {
    return std::span(places_).subspan(moments_[moment], moments_[moment + 1] - moments_[moment]);
  }

  /// A column with one value a row serves every symbol.
  Series read(const envrack_column& column) const;
  /// The values by cell, with a gap in those that are nowhere.
  Series to_cells(const Series& values) const;

 private:
  std::size_t width_ = 1;
  std::size_t size_ = 0;
  std::vector<std::uint32_t> places_;  // By cell.
  std::vector<Range> symbols_;
  std::vector<std::size_t> moments_;  // The first cell of each, and then the end.
};

}  // namespace envrack::derived
