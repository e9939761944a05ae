#include "runtime/shared_table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <set>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/memory.hpp"
#include "runtime/values.hpp"

namespace envrack::host {

struct SharedTable::Array {
  std::unique_ptr<char[]> bytes;
  std::size_t size;
  std::uint64_t hash;
};

namespace {

using kit::concat;

void require(bool holds, const std::string& rule) {
  if (!holds) throw Failure("a table is badly described: " + rule);
}

void check_times(const envrack_table& table) {
  for (const std::int64_t* times : {table.stamps, table.known_at}) {
    require(times == nullptr || std::is_sorted(times, times + table.rows),
            "its times go backwards");
  }
  require(table.known_at == nullptr || table.stamps != nullptr, "it has known_at but no stamps");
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

}  // namespace

SharedTable::SharedTable(const envrack_table& table, const std::vector<TablePtr>& lenders) {
  require(table.struct_size >= offsetof(envrack_table, columns) + sizeof(void*),
          "set its struct_size to sizeof(envrack_table)");
  require((table.flags & ~std::uint32_t{ENVRACK_TABLE_DATES_ONLY | ENVRACK_TABLE_OPEN}) == 0,
          "it has a flag that this host does not know");
  check_times(table);
  view_ = {sizeof view_, table.flags, table.rows, nullptr, nullptr, table.period, nullptr};
  hash_ = hash_bytes(concat(table.flags, " ", table.rows, " ", table.period));
  if (table.stamps != nullptr) {
    const std::size_t bytes = table.rows * sizeof(std::int64_t);
    view_.stamps = static_cast<const std::int64_t*>(keep(table.stamps, bytes, lenders));
    view_.known_at = table.known_at == nullptr || table.known_at == table.stamps
                         ? view_.stamps
                         : static_cast<const std::int64_t*>(keep(table.known_at, bytes, lenders));
  }
  std::set<std::string> seen;
  for (const auto* const* at = table.columns; at != nullptr && *at != nullptr; ++at) {
    add_column(**at, lenders);
    if (!seen.insert((*at)->name).second) {
      throw InputError(concat("two columns are called '", (*at)->name, "'; rename one"));
    }
  }
  for (const envrack_column& column : columns_) column_list_.push_back(&column);
  column_list_.push_back(nullptr);
  view_.columns = column_list_.data();
}

void SharedTable::add_column(const envrack_column& given, const std::vector<TablePtr>& lenders) {
  require(given.struct_size >= offsetof(envrack_column, categories) + sizeof(void*) &&
              given.name != nullptr && size_of(given.type) != 0 && given.type != ENVRACK_U8 &&
              (given.values != nullptr || view_.rows == 0),
          "each column needs a struct_size, a name, a type and values");
  require((given.flags & ~std::uint32_t{ENVRACK_COLUMN_HAS_GAPS}) == 0,
          concat("column '", given.name, "' has a flag that this host does not know"));
  envrack_column column = given;
  column.struct_size = sizeof column;
  column.width = std::max(given.width, 1U);
  require(given.labels == nullptr || kit::names_of(given.labels).size() == column.width,
          concat("column '", given.name, "' needs one label a position"));
  check_values(column, view_.rows);
  const std::array<const char*, 2> name{given.name, nullptr};
  column.name = *keep(name.data());
  column.labels = keep(given.labels);
  column.categories = keep(given.categories);
  column.values = keep(given.values, view_.rows * column.width * size_of(column.type), lenders);
  hash_ = hash_bytes(concat(column.type, " ", column.width), hash_);
  columns_.push_back(column);
}

const void* SharedTable::keep(const void* values, std::size_t bytes,
                              const std::vector<TablePtr>& lenders) {
  std::shared_ptr<const Array> kept;
  for (const TablePtr& lender : lenders) {
    for (const auto& array : lender->arrays_) {
      if (array->bytes.get() == values && array->size >= bytes) kept = array;
    }
  }
  const std::string_view given(static_cast<const char*>(values), bytes);
  if (!kept) {
    require_memory(bytes, "the next column of its table", "use fewer rows or columns");
    std::unique_ptr<char[]> copy(new char[bytes]);
    std::copy(given.begin(), given.end(), copy.get());
    kept = std::make_shared<Array>(Array{std::move(copy), bytes, hash_bytes(given)});
  }
  hash_ = hash_bytes(to_hex(kept->size == bytes ? kept->hash : hash_bytes(given)), hash_);
  return arrays_.emplace_back(kept)->bytes.get();
}

const char* const* SharedTable::keep(const char* const* names) {
  const std::vector<std::string>& copy = names_.emplace_back(kit::names_of(names));
  for (const std::string& name : copy) hash_ = hash_bytes(name, hash_);
  return name_lists_.emplace_back(copy).get();
}

}  // namespace envrack::host
