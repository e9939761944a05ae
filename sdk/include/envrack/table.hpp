// Reading a published table, and describing one to publish.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "error.hpp"
#include "kit/text.hpp"
#include "signal.hpp"
#include "table.h"

namespace envrack {

/// A view of the host's memory, valid as long as the model lives.
class Table {
 public:
  Table(const envrack_table& table, std::string name) : table_(&table), name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  std::size_t rows() const { return table_->rows; }
  std::int64_t period() const { return table_->period; }
  std::uint32_t flags() const { return table_->flags; }
  bool timed() const { return table_->stamps != nullptr; }
  bool dates_only() const { return (flags() & ENVRACK_TABLE_DATES_ONLY) != 0; }
  bool open() const { return (flags() & ENVRACK_TABLE_OPEN) != 0; }

  std::span<const std::int64_t> stamps() const { return {table_->stamps, timed() ? rows() : 0}; }
  std::span<const std::int64_t> known_at() const {
    return table_->known_at != nullptr ? std::span(table_->known_at, rows()) : stamps();
  }

  /// How many rows may be used at `time`.
  std::size_t rows_known_by(std::int64_t time) const {
    const auto known = known_at();
    return static_cast<std::size_t>(std::upper_bound(known.begin(), known.end(), time) -
                                    known.begin());
  }

  std::vector<std::string> column_names() const {
    std::vector<std::string> names;
    for (const auto* const* at = table_->columns; *at != nullptr; ++at) {
      names.emplace_back((*at)->name);
    }
    return names;
  }

  /// Null if there is none. Its `width` is at least 1.
  const envrack_column* find_column(std::string_view name) const {
    for (const auto* const* at = table_->columns; *at != nullptr; ++at) {
      if ((*at)->name == name) return *at;
    }
    return nullptr;
  }

  /// Refuses an unknown name, blaming `parameter`.
  const envrack_column& column(std::string_view name, const std::string& parameter = "") const {
    if (const envrack_column* found = find_column(name)) return *found;
    throw Refusal(parameter, kit::concat("table '", name_,
                                         "': ", kit::unknown_name("column", name, column_names())));
  }

  /// All rows x width values of a column. Refuses another type, and missing values.
  template <class T = double>
  std::span<const Stored<T>> values(std::string_view name,
                                    const std::string& parameter = "") const {
    const envrack_column& found = column(name, parameter);
    const std::string where = kit::concat("column '", name, "' of table '", name_, "' ");
    if (found.type != type_of<T>) {
      throw Refusal(parameter, where + (found.categories != nullptr
                                            ? "holds text; choose a column of numbers"
                                            : "is not of the type that this component reads"));
    }
    if ((found.flags & ENVRACK_COLUMN_HAS_GAPS) != 0) {
      throw Refusal(parameter, where + "has missing values; fill them or choose another column");
    }
    return {static_cast<const Stored<T>*>(found.values), rows() * found.width};
  }

 private:
  const envrack_table* table_;
  std::string name_;
};

/// A column to publish. Its values are borrowed until Setup::publish returns.
struct NewColumn {
  std::string name{};
  envrack_type type = ENVRACK_F64;
  const void* values = nullptr;
  std::size_t width = 1;
  std::uint32_t flags = 0;
  std::vector<std::string> labels{};
  std::vector<std::string> categories{};
};

/// A table to publish; table.h explains the fields.
struct NewTable {
  std::size_t rows = 0;
  const std::int64_t* stamps = nullptr;
  const std::int64_t* known_at = nullptr;
  std::int64_t period = 0;
  std::uint32_t flags = 0;
  std::vector<NewColumn> columns{};
};

}  // namespace envrack
