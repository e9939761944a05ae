#include "runtime/columns/shared_table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <set>
#include <utility>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/memory.hpp"
#include "core/weak_pool.hpp"
#include "runtime/columns/values.hpp"

namespace envrack::host {

namespace {

using kit::concat;

constexpr std::size_t large_array = std::size_t{1} << 19U;

void require(bool holds, const std::string& rule) {
  if (!holds) throw Failure("a table is badly described: " + rule);
}

void check_times(const envrack_table& table, const std::vector<TablePtr>& lenders) {
  for (const std::int64_t* times : {table.stamps, table.known_at}) {
    const auto lends = [&](const TablePtr& lender) {
      const envrack_table& other = lender->view();
      return (other.stamps == times || other.known_at == times) && other.rows >= table.rows;
    };
    require(times == nullptr || std::ranges::any_of(lenders, lends) ||
                std::is_sorted(times, times + table.rows),
            "its times go backwards");
  }
  require(table.known_at == nullptr || table.stamps != nullptr, "it has known_at but no stamps");
}

/// Whether the values have passed a check that was at least as strict.
bool is_checked(const envrack_column& column, std::size_t rows, const SharedTable& lender) {
  return std::ranges::any_of(lender.columns(), [&](const envrack_column& other) {
    return other.values == column.values && other.type == column.type &&
           other.width * lender.view().rows >= column.width * rows &&
           (other.flags & ~column.flags) == 0 &&
           (other.categories == nullptr) == (column.categories == nullptr) &&
           kit::names_of(other.categories).size() <= kit::names_of(column.categories).size();
  });
}

void check_values(const envrack_column& column, std::size_t rows) {
  const std::size_t count = rows * column.width;
  const bool has_gaps = (column.flags & ENVRACK_COLUMN_HAS_GAPS) != 0;
  std::size_t bad = has_gaps ? no_id : first_not_finite(column.type, column.values, 0, count);
  const auto find_infinity = [&](const auto* values) {
    const auto* at = std::find_if(values, values + count, [](auto x) { return std::isinf(x); });
    if (at != values + count) bad = static_cast<std::size_t>(at - values);
  };
  if (has_gaps && column.type == ENVRACK_F64)
    find_infinity(static_cast<const double*>(column.values));
  if (has_gaps && column.type == ENVRACK_F32)
    find_infinity(static_cast<const float*>(column.values));
  if (bad != no_id) {
    std::string value;
    append_element(value, column.type, column.values, bad);
    throw InputError(concat("column '", column.name, "' holds ", value, " in row ",
                            bad / column.width + 1, "; correct or remove that row"));
  }
  if (column.categories != nullptr) {
    const auto last = static_cast<double>(kit::names_of(column.categories).size()) - 1;
    const SignalInfo codes{.type = ENVRACK_I32, .low = 0, .high = last};
    require(
        column.type == ENVRACK_I32 && first_out_of_bounds(codes, column.values, 0, count) == no_id,
        concat("column '", column.name, "' must hold I32 indexes into its categories"));
  }
}

envrack_column checked_column(const envrack_column& given, std::size_t rows,
                              const std::vector<TablePtr>& lenders) {
  require(given.struct_size >= offsetof(envrack_column, categories) + sizeof(void*) &&
              given.name != nullptr && size_of(given.type) != 0 && given.type != ENVRACK_U8 &&
              (given.values != nullptr || rows == 0),
          "each column needs a struct_size, a name, a type and values");
  require((given.flags & ~std::uint32_t{ENVRACK_COLUMN_HAS_GAPS}) == 0,
          concat("column '", given.name, "' has a flag that this host does not know"));
  envrack_column column = given;
  column.struct_size = sizeof column;
  column.width = std::max(given.width, 1U);
  require(given.labels == nullptr || kit::names_of(given.labels).size() == column.width,
          concat("column '", given.name, "' needs one label a position"));
  const auto vouches = [&](const TablePtr& lender) { return is_checked(column, rows, *lender); };
  if (std::ranges::none_of(lenders, vouches)) check_values(column, rows);
  return column;
}

std::string_view text_in(const kit::GrowingArray<char>& bytes) {
  return {bytes.data(), bytes.size()};
}

}  // namespace

struct SharedTable::Original {
  Original(std::string_view given, std::uint64_t hashed) : hash(hashed) { bytes.append(given); }
  Original(const Original&) = delete;
  Original& operator=(const Original&) = delete;
  /// Whatever was computed from a table has gone before it.
  ~Original() {
    if (std::exchange(bytes, {}).size() >= large_array) release_freed_memory();
  }

  kit::GrowingArray<char> bytes;
  std::uint64_t hash;
};

std::uint64_t SharedTable::Array::hash() const {
  const bool whole = original && original->bytes.size() == bytes.size();
  return whole ? original->hash : hash_bytes(text_in(bytes));
}

SharedTable::Array SharedTable::Array::followed_by(const Array& added) const {
  Array longer = *this;
  longer.bytes.append(text_in(added.bytes));
  if (longer.bytes.data() != bytes.data()) longer.original = nullptr;
  return longer;
}

SharedTable::SharedTable(const envrack_table& table, const std::vector<TablePtr>& lenders) {
  require(table.struct_size >= offsetof(envrack_table, columns) + sizeof(void*),
          "set its struct_size to sizeof(envrack_table)");
  require((table.flags & ~std::uint32_t{ENVRACK_TABLE_DATES_ONLY | ENVRACK_TABLE_OPEN}) == 0,
          "it has a flag that this host does not know");
  check_times(table, lenders);
  view_ = {sizeof view_, table.flags, table.rows, nullptr, nullptr, table.period, nullptr};
  if (table.stamps != nullptr) {
    const std::size_t bytes = table.rows * sizeof(std::int64_t);
    own_known_at_ = table.known_at != nullptr && table.known_at != table.stamps;
    const Array stamps = keep(table.stamps, bytes, "stamps", lenders);
    arrays_ = {stamps, own_known_at_ ? keep(table.known_at, bytes, "known_at", lenders) : stamps};
  }
  std::set<std::string> seen;
  for (const auto* const* at = table.columns; at != nullptr && *at != nullptr; ++at) {
    const envrack_column column = checked_column(**at, table.rows, lenders);
    add_column(column, keep(column.values, table.rows * column.width * size_of(column.type),
                            concat("column ", column.name), lenders));
    if (!seen.insert(column.name).second) {
      throw InputError(concat("two columns are called '", column.name, "'; rename one"));
    }
  }
  finish();
}

SharedTable::SharedTable(const SharedTable& before, const SharedTable& added)
    : view_(added.view_), own_known_at_(before.own_known_at_ || added.own_known_at_) {
  const std::size_t last = before.view_.rows - 1;
  require(added.view_.rows == 0 || (before.view_.stamps[last] <= added.view_.stamps[0] &&
                                    before.view_.known_at[last] <= added.view_.known_at[0]),
          "its times go backwards");
  view_.rows += before.view_.rows;
  const auto joined = [&](std::size_t i) {
    return before.arrays_[i].followed_by(added.arrays_[i]);
  };
  const Array stamps = joined(0);
  arrays_ = {stamps, own_known_at_ ? joined(1) : stamps};
  for (envrack_column column : added.columns_) {
    column.flags |= before.columns_[columns_.size()].flags;
    add_column(column, joined(arrays_.size()));
  }
  finish();
}

void SharedTable::add_column(envrack_column column, Array values) {
  const std::array<const char*, 2> name{column.name, nullptr};
  column.name = *keep(name.data());
  column.labels = keep(column.labels);
  column.categories = keep(column.categories);
  column.values = arrays_.emplace_back(std::move(values)).bytes.data();
  columns_.push_back(column);
}

void SharedTable::finish() {
  if (arrays_.size() > columns_.size()) {
    view_.stamps = reinterpret_cast<const std::int64_t*>(arrays_[0].bytes.data());
    view_.known_at = reinterpret_cast<const std::int64_t*>(arrays_[1].bytes.data());
  }
  for (const envrack_column& column : columns_) column_list_.push_back(&column);
  column_list_.push_back(nullptr);
  view_.columns = column_list_.data();
}

SharedTable::Array SharedTable::keep(const void* values, std::size_t bytes, const std::string& role,
                                     const std::vector<TablePtr>& lenders) {
  for (const TablePtr& lender : lenders) {
    for (const Array& array : lender->arrays_) {
      if (array.bytes.data() != values || array.bytes.size() < bytes) continue;
      return {array.original, array.bytes.first(bytes)};
    }
  }
  const std::string_view given(static_cast<const char*>(values), bytes);
  const std::uint64_t hash = hash_bytes(given);
  const std::string key = to_hex(hash) + role;
  const auto same = [&](const Original& other) { return text_in(other.bytes) == given; };
  for (const auto& other : WeakPool<Original>::find(key)) {
    if (same(*other)) return {other, other->bytes};
  }
  require_memory(bytes, "the next column of its table", "use fewer rows or columns");
  const auto copy = WeakPool<Original>::share(key, std::make_shared<Original>(given, hash), same);
  return {copy, copy->bytes};
}

const char* const* SharedTable::keep(const char* const* names) {
  return name_lists_.emplace_back(names_.emplace_back(kit::names_of(names))).get();
}

std::string SharedTable::identity() const {
  std::string text = concat(view_.flags & ~std::uint32_t{ENVRACK_TABLE_OPEN}, " ", view_.period);
  for (const Array& array : arrays_) {
    text += concat(" ", reinterpret_cast<std::uintptr_t>(array.bytes.data()));
  }
  for (const envrack_column& column : columns_) {
    text += concat(";", column.type, " ", column.width, " ", column.flags);
  }
  for (const std::vector<std::string>& names : names_) {
    text += concat(";", names.size());
    for (const std::string& name : names) text.append(1, '\0').append(name);
    text += '\0';
  }
  return text;
}

TablePtr SharedTable::shared(const TablePtr& table, const std::string& name) {
  const envrack_table& view = table->view_;
  return WeakPool<SharedTable>::share(
      concat(view.rows, " ", view.flags, table->own_known_at_ ? "+" : " ", table->identity(), name),
      table);
}

bool SharedTable::continues(const SharedTable& earlier) const {
  return (earlier.view_.flags & ENVRACK_TABLE_OPEN) != 0 && view_.rows >= earlier.view_.rows &&
         identity() == earlier.identity();
}

bool SharedTable::is_large() const {
  return std::ranges::any_of(arrays_,
                             [](const Array& array) { return array.bytes.size() >= large_array; });
}

std::uint64_t SharedTable::hash() const {
  std::uint64_t hash = hash_;
  if (hash != 0) return hash;
  hash = hash_bytes(concat(view_.flags, " ", view_.rows, " ", view_.period));
  const auto add = [&](const std::string& text) { hash = hash_bytes(text, hash); };
  if (view_.stamps != nullptr) add(to_hex(arrays_[0].hash()));
  if (own_known_at_) add(to_hex(arrays_[1].hash()));
  std::size_t array = arrays_.size() - columns_.size();
  for (const envrack_column& column : columns_) {
    add(column.name);
    std::ranges::for_each(kit::names_of(column.labels), add);
    std::ranges::for_each(kit::names_of(column.categories), add);
    add(to_hex(arrays_[array++].hash()));
    add(concat(column.type, " ", column.width));
  }
  return hash_ = hash;
}

}  // namespace envrack::host
