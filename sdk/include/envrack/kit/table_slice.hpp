// Some rows of a table as a table of their own, so that code for whole tables serves new rows too.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "table_tools.hpp"

namespace envrack::kit {

/// A view, which copies no value. The whole table must outlive it.
class TableSlice {
 public:
  /// The rows from `first` up to `end`, as far as there are any.
  TableSlice(const Table& whole, std::size_t first, std::size_t end = SIZE_MAX) : table_(whole) {
    end = std::min(end, whole.rows());
    first = std::min(first, end);
    for (const std::string& name : whole.column_names()) {
      envrack_column& column = columns_.emplace_back(whole.column(name));
      column.values = static_cast<const std::byte*>(column.values) +
                      first * column.width * bytes_of(column.type);
    }
    for (const envrack_column& column : columns_) column_list_.push_back(&column);
    column_list_.push_back(nullptr);
    const std::size_t skipped = whole.timed() ? first : 0;
    plain_ = {sizeof plain_,
              whole.flags(),
              end - first,
              whole.stamps().data() + skipped,
              whole.known_at().data() + skipped,
              whole.period(),
              column_list_.data()};
    table_ = Table(plain_, whole.name());
  }

  TableSlice(const TableSlice&) = delete;
  TableSlice& operator=(const TableSlice&) = delete;

  /// It and its columns are valid as long as this object lives.
  const Table& table() const { return table_; }

 private:
  Table table_;
  std::vector<envrack_column> columns_;
  std::vector<const envrack_column*> column_list_;
  envrack_table plain_{};
};

}  // namespace envrack::kit
