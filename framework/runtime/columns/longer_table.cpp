#include "runtime/columns/longer_table.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>

#include <envrack/kit/time.hpp>

#include "core/error.hpp"
#include "runtime/columns/signal_info.hpp"

namespace envrack::host {
namespace {

using kit::concat;
using kit::names_of;

std::string layout_of(const SharedTable& table) {
  std::vector<std::string> parts;
  for (const envrack_column& column : table.columns()) {
    const bool text = column.categories != nullptr;
    parts.push_back(concat(column.name, " ", text ? "text" : type_name(column.type)));
    if (column.width > 1) parts.back() += concat(" x ", column.width);
    if (column.labels != nullptr) parts.back() += " of " + kit::join(names_of(column.labels), "/");
  }
  const std::int64_t period = table.view().period;
  if (period != 0) parts.push_back("every " + kit::format_duration(period));
  return kit::join(parts);
}

void require_same_layout(const SharedTable& before, const SharedTable& offered) {
  if (before.view().stamps == nullptr) throw Failure("a table needs times to grow");
  if (layout_of(before) == layout_of(offered)) return;
  throw Failure(concat("its columns changed from {", layout_of(before), "} to {",
                       layout_of(offered), "}, and a running table can only gain rows"));
}

std::size_t row_size_of(const envrack_column& column) {
  return column.width * size_of(column.type);
}

/// An offered column, with any text numbered as the old column numbers it.
struct AlignedColumn {
  AlignedColumn(const envrack_column& old, const envrack_column& offered, std::size_t rows)
      : values(static_cast<const char*>(offered.values)), categories(names_of(old.categories)) {
    if (names_of(offered.categories) == categories) return;
    std::map<std::string, std::int32_t> known;
    for (const std::string& name : categories) known.emplace(name, known.size());
    std::vector<std::int32_t> renumbered;
    for (const std::string& name : names_of(offered.categories)) {
      const auto [at, fresh] = known.emplace(name, categories.size());
      if (fresh) categories.push_back(name);
      renumbered.push_back(at->second);
    }
    const auto* given = static_cast<const std::int32_t*>(offered.values);
    for (std::size_t i = 0; i < rows * offered.width; ++i) codes.push_back(renumbered[given[i]]);
    values = reinterpret_cast<const char*>(codes.data());
  }

  const char* values;
  std::vector<std::string> categories;
  std::vector<std::int32_t> codes;
};

/// The rows up to and with the last in which two arrays differ. One array is not read at all.
std::size_t rows_to_last_change(const void* old, const void* offered, std::size_t row_size,
                                std::size_t rows) {
  if (old == offered || std::memcmp(old, offered, rows * row_size) == 0) return 0;
  const std::string_view before(static_cast<const char*>(old), rows * row_size);
  const std::string_view after(static_cast<const char*>(offered), rows * row_size);
  const auto last = std::mismatch(before.rbegin(), before.rend(), after.rbegin()).first;
  return static_cast<std::size_t>(before.rend() - last - 1) / row_size + 1;
}

/// Puts the offered rows from `first` on after those of `before`, which has some.
class RowJoiner {
 public:
  RowJoiner(const SharedTable& before, const SharedTable& offered)
      : before_(before), offered_(offered) {
    for (const envrack_column& column : before.columns()) {
      aligned_.emplace_back(column, offered.columns()[aligned_.size()], offered.view().rows);
    }
  }

  /// Where the offered table has the old one's stamps: the rows up to the last that it revises.
  std::size_t revised_rows() const {
    const envrack_table& old = before_.view();
    std::size_t rows =
        rows_to_last_change(old.known_at, offered_.view().known_at, sizeof(std::int64_t), old.rows);
    for (std::size_t i = 0; i < aligned_.size(); ++i) {
      const envrack_column& column = before_.columns()[i];
      rows = std::max(rows, rows_to_last_change(column.values, aligned_[i].values,
                                                row_size_of(column), old.rows));
    }
    return rows;
  }

  /// `own_known_at` keeps those times apart from the stamps, which the table's hash tells.
  TablePtr join(std::size_t first, bool own_known_at) const {
    const envrack_table& next = offered_.view();
    envrack_table added = before_.view();
    if (!is_open(offered_)) added.flags &= ~std::uint32_t{ENVRACK_TABLE_OPEN};
    added.rows = next.rows - first;
    std::vector<std::int64_t> known_at(added.rows + 1);
    if (added.rows > 0) std::copy_n(next.known_at + first, added.rows, known_at.begin());
    added.stamps = next.stamps != nullptr ? next.stamps + first : added.stamps;
    added.known_at = own_known_at ? known_at.data() : nullptr;
    std::vector<envrack_column> columns = offered_.columns();
    std::vector<const envrack_column*> list;
    std::deque<kit::NameList> categories;
    for (envrack_column& column : columns) {
      const AlignedColumn& aligned = aligned_[list.size()];
      column.values = aligned.values + first * row_size_of(column);
      column.categories = categories.emplace_back(aligned.categories).get();
      list.push_back(&column);
    }
    list.push_back(nullptr);
    added.columns = list.data();
    return std::make_shared<SharedTable>(before_, SharedTable(added));
  }

 private:
  const SharedTable& before_;
  const SharedTable& offered_;
  std::deque<AlignedColumn> aligned_;
};

}  // namespace

LongerTable lengthen(const TablePtr& before, const TablePtr& offered) {
  const envrack_table& old = before->view();
  const envrack_table& next = offered->view();
  if (next.rows > 0 && next.stamps == nullptr) throw Failure("a table needs times to grow");
  if (old.rows == 0) return {next.rows == 0 && is_open(*offered) ? before : offered, ""};
  require_same_layout(*before, *offered);

  const RowJoiner joiner(*before, *offered);
  std::size_t first_new = old.rows;
  std::string revision;
  if (next.rows < old.rows ||
      rows_to_last_change(old.stamps, next.stamps, sizeof(std::int64_t), old.rows) > 0) {
    revision = "rows that were already in use have been moved, added to or removed";
    first_new = static_cast<std::size_t>(
        std::upper_bound(next.known_at, next.known_at + next.rows, old.known_at[old.rows - 1]) -
        next.known_at);
  } else if (const std::size_t revised = joiner.revised_rows()) {
    revision = "the row of " + kit::format_time(old.stamps[revised - 1]) + " was revised";
  }
  const bool unchanged = first_new == next.rows && is_open(*offered);
  return {unchanged ? before : joiner.join(first_new, true), revision};
}

TablePtr with_rows_added(const TablePtr& before, const TablePtr& added) {
  const envrack_table& next = added->view();
  if (before->view().rows == 0) return added;
  if (next.rows > 0 && next.stamps == nullptr) throw Failure("a table needs times to grow");
  require_same_layout(*before, *added);
  return RowJoiner(*before, *added).join(0, next.known_at != next.stamps);
}

}  // namespace envrack::host
