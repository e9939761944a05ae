// A table that the host owns. It never changes, so any number of compositions share it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include <envrack/table.h>

#include <envrack/kit/text.hpp>

namespace envrack::host {

class SharedTable;
using TablePtr = std::shared_ptr<const SharedTable>;

class SharedTable {
 public:
  /// Checks and copies `table`, sharing the arrays that belong to one of `lenders`. Throws an
  /// InputError for bad values and a Failure for a malformed description.
  explicit SharedTable(const envrack_table& table, const std::vector<TablePtr>& lenders = {});
  SharedTable(const SharedTable&) = delete;
  SharedTable& operator=(const SharedTable&) = delete;
  ~SharedTable() = default;

  /// Every column's width is at least 1, and `known_at` is set if `stamps` is.
  const envrack_table& view() const { return view_; }
  const std::vector<envrack_column>& columns() const { return columns_; }
  /// Of all that it holds. Snapshots and run records keep it, so its recipe must not change.
  std::uint64_t hash() const { return hash_; }

 private:
  struct Array;

  const void* keep(const void* values, std::size_t bytes, const std::vector<TablePtr>& lenders);
  const char* const* keep(const char* const* names);
  void add_column(const envrack_column& given, const std::vector<TablePtr>& lenders);

  envrack_table view_{};
  std::vector<envrack_column> columns_;
  std::vector<const envrack_column*> column_list_;
  std::vector<std::shared_ptr<const Array>> arrays_;
  std::deque<std::vector<std::string>> names_;
  std::deque<kit::NameList> name_lists_;
  std::uint64_t hash_ = 0;
};

}  // namespace envrack::host
