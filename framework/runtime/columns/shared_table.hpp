// A table that the host owns. It never changes, so any number of compositions share it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include <envrack/table.h>

#include <envrack/kit/growing_array.hpp>
#include <envrack/kit/text.hpp>

namespace envrack::host {

class SharedTable;
using TablePtr = std::shared_ptr<const SharedTable>;

class SharedTable {
 public:
  /// Checks and copies `table`, sharing the arrays that belong to one of `lenders`. Throws an
  /// InputError for bad values and a Failure for a malformed description.
  explicit SharedTable(const envrack_table& table, const std::vector<TablePtr>& lenders = {});
  /// The rows of `before` and then those of `added`, in time that depends on the latter alone. The
  /// two have times and the same columns, and `added` numbers any text as `before` does.
  SharedTable(const SharedTable& before, const SharedTable& added);
  SharedTable(const SharedTable&) = delete;
  SharedTable& operator=(const SharedTable&) = delete;
  ~SharedTable() = default;

  /// The one table in this process that has this name and holds what `table` does. So a pointer
  /// tells whether the data have changed, and which of a composition's tables it is.
  static TablePtr shared(const TablePtr& table, const std::string& name);

  /// Every column's width is at least 1, and `known_at` is set if `stamps` is.
  const envrack_table& view() const { return view_; }
  const std::vector<envrack_column>& columns() const { return columns_; }
  /// Of all that it holds. Snapshots and run records keep it, so its recipe must not change.
  std::uint64_t hash() const;
  /// Whether `earlier` is open, and this is known to be the same but for any further rows.
  bool continues(const SharedTable& earlier) const;
  /// Whether its memory is worth handing back to the system.
  bool is_large() const;

 private:
  struct Original;
  struct Array {
    std::shared_ptr<const Original> original;  // The copy that these bytes begin with, or in.
    kit::GrowingArray<char> bytes;

    std::uint64_t hash() const;
    Array followed_by(const Array& added) const;
  };

  /// `role` keeps arrays apart that are equal by chance, and would differ once they grew.
  static Array keep(const void* values, std::size_t bytes, const std::string& role,
                    const std::vector<TablePtr>& lenders);
  const char* const* keep(const char* const* names);
  void add_column(envrack_column column, Array values);
  void finish();
  /// All but its rows and whether it is open, with its arrays known by their addresses.
  std::string identity() const;

  envrack_table view_{};
  std::vector<envrack_column> columns_;
  std::vector<const envrack_column*> column_list_;
  std::vector<Array> arrays_;  // The stamps and `known_at` if it has times, and then each column.
  bool own_known_at_ = false;  // It was given apart from the stamps.
  std::deque<std::vector<std::string>> names_;
  std::deque<kit::NameList> name_lists_;
  mutable std::atomic<std::uint64_t> hash_ = 0;  // 0 until it is asked for.
};

}  // namespace envrack::host
