#include "runtime/longer_table.hpp"

#include <algorithm>
#include <deque>
#include <map>

#include <envrack/kit/time.hpp>

#include "core/error.hpp"
#include "runtime/signal_info.hpp"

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

std::string_view bytes_of(const void* values, std::size_t row_size, std::size_t from,
                          std::size_t to) {
  if (from == to) return {};
  return {static_cast<const char*>(values) + from * row_size, (to - from) * row_size};
}

/// An offered column, with any text numbered as the old column numbers it.
struct Aligned {
  Aligned(const envrack_column& old, const envrack_column& offered, std::size_t rows)
      : values(offered.values), categories(names_of(old.categories)) {
    if (offered.categories == nullptr) return;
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
    values = codes.data();
  }

  const void* values;
  std::vector<std::string> categories;
  std::vector<std::int32_t> codes;
};

/// Joins arrays of old and new rows, and notes where the offered old rows differ.
class Joiner {
 public:
  Joiner(const envrack_table& old, const envrack_table& offered)
      : old_(old), offered_(offered), first_new_(old.rows) {
    same_rows_ =
        offered.rows >= old.rows && std::equal(old.stamps, old.stamps + old.rows, offered.stamps);
    if (same_rows_) return;
    first_new_ =
        static_cast<std::size_t>(std::upper_bound(offered.known_at, offered.known_at + offered.rows,
                                                  old.known_at[old.rows - 1]) -
                                 offered.known_at);
  }

  std::size_t rows() const { return old_.rows + offered_.rows - first_new_; }

  const void* join(const void* old, const void* offered, std::size_t row_size) {
    const std::string_view kept = bytes_of(old, row_size, 0, old_.rows);
    if (same_rows_ && kept != bytes_of(offered, row_size, 0, old_.rows)) {
      std::size_t row = old_.rows;
      while (bytes_of(old, row_size, row - 1, row) == bytes_of(offered, row_size, row - 1, row)) {
        --row;
      }
      revised_rows_ = std::max(revised_rows_, row);
    }
    const std::string_view added = bytes_of(offered, row_size, first_new_, offered_.rows);
    std::vector<char>& joined = arrays_.emplace_back(kept.size() + added.size() + 1);
    std::copy(added.begin(), added.end(), std::copy(kept.begin(), kept.end(), joined.begin()));
    return joined.data();
  }

  std::string revision() const {
    if (!same_rows_) return "rows that were already in use have been moved, added to or removed";
    if (revised_rows_ == 0) return "";
    return "the row of " + kit::format_time(old_.stamps[revised_rows_ - 1]) + " was revised";
  }

 private:
  const envrack_table& old_;
  const envrack_table& offered_;
  std::size_t first_new_;
  bool same_rows_ = true;
  std::size_t revised_rows_ = 0;  // Up to and with the last that differs.
  std::deque<std::vector<char>> arrays_;
};

}  // namespace

LongerTable lengthen(const TablePtr& before, const TablePtr& offered) {
  const envrack_table& old = before->view();
  const envrack_table& next = offered->view();
  if (next.rows > 0 && next.stamps == nullptr) throw Failure("a table needs times to grow");
  if (old.rows == 0) return {next.rows == 0 && is_open(*offered) ? before : offered, ""};
  if (old.stamps == nullptr) throw Failure("a table needs times to grow");
  if (layout_of(*before) != layout_of(*offered)) {
    throw Failure(concat("its columns changed from {", layout_of(*before), "} to {",
                         layout_of(*offered), "}, and a running table can only gain rows"));
  }

  Joiner joiner(old, next);
  const auto times = [&](const std::int64_t* first, const std::int64_t* second) {
    return static_cast<const std::int64_t*>(joiner.join(first, second, sizeof(std::int64_t)));
  };
  envrack_table joined = old;
  joined.flags = is_open(*offered) ? old.flags : old.flags & ~std::uint32_t{ENVRACK_TABLE_OPEN};
  joined.rows = joiner.rows();
  joined.stamps = times(old.stamps, next.stamps);
  joined.known_at = times(old.known_at, next.known_at);
  std::vector<envrack_column> columns = before->columns();
  std::vector<const envrack_column*> list;
  std::deque<Aligned> aligned;
  std::deque<kit::NameList> categories;
  for (envrack_column& column : columns) {
    const envrack_column& given = offered->columns()[list.size()];
    aligned.emplace_back(column, given, next.rows);
    column.values =
        joiner.join(column.values, aligned.back().values, column.width * size_of(column.type));
    column.categories = categories.emplace_back(aligned.back().categories).get();
    column.flags |= given.flags;
    list.push_back(&column);
  }
  list.push_back(nullptr);
  joined.columns = list.data();
  const bool unchanged = joined.rows == old.rows && joined.flags == old.flags;
  return {unchanged ? before : std::make_shared<SharedTable>(joined), joiner.revision()};
}

}  // namespace envrack::host
