#include "cli/commands/table_export.hpp"

#include <algorithm>
#include <cstdint>

#include <envrack/kit/time.hpp>

#include "cli/csv.hpp"
#include "core/error.hpp"
#include "core/interrupt.hpp"
#include "runtime/columns/values.hpp"

namespace envrack::host::cli {
namespace {

using kit::concat;
using Columns = std::vector<const envrack_column*>;

const envrack_column* find_column(const SharedTable& table, const std::string& name) {
  for (const envrack_column& column : table.columns()) {
    if (column.name == name) return &column;
  }
  return nullptr;
}

Columns chosen_columns(const SharedTable& table, const std::vector<std::string>& names) {
  Columns columns;
  for (const std::string& name : names) {
    columns.push_back(find_column(table, name));
    if (columns.back() == nullptr)
      throw Failure(concat("the source lacks its column '", name, "'"));
  }
  if (names.empty()) {
    for (const envrack_column& column : table.columns()) columns.push_back(&column);
  }
  return columns;
}

void append_cell(std::string& text, const envrack_column& column, std::size_t index) {
  if (column.categories != nullptr) {
    text += csv_text(column.categories[static_cast<const std::int32_t*>(column.values)[index]]);
  } else if (column.type == ENVRACK_TIME
                 ? static_cast<const std::int64_t*>(column.values)[index] != INT64_MIN
                 : first_not_finite(column.type, column.values, index, index + 1) == no_id) {
    append_element(text, column.type, column.values, index);
  }
  text += ',';
}

/// Each is followed by a comma.
std::string headings_of(const Columns& columns, bool side_by_side) {
  std::string text;
  for (const envrack_column* column : columns) {
    const std::size_t width = side_by_side ? column->width : 1;
    for (std::size_t i = 0; i < width; ++i) {
      const std::string place = column->labels != nullptr ? column->labels[i] : concat(i);
      text += csv_text(width == 1 ? column->name : concat(column->name, "[", place, "]")) + ",";
    }
  }
  return text;
}

}  // namespace

void export_table(const SharedTable& table, const ExportLayout& layout, OutputFile& out) {
  const envrack_table& view = table.view();
  const Columns columns = chosen_columns(table, layout.columns);
  const auto labelled = [&](const envrack_column* column) {
    return column->width > 1 && column->labels != nullptr && column->width == columns[0]->width;
  };
  const bool by_label = !layout.label.empty() && !columns.empty() &&
                        std::all_of(columns.begin(), columns.end(), labelled);
  const std::size_t lines = by_label ? columns[0]->width : 1;
  const envrack_column* present = by_label ? find_column(table, layout.present) : nullptr;
  if (present != nullptr && (present->type != ENVRACK_FLAG || present->width != lines)) {
    throw Failure(
        concat("the source's column '", layout.present, "' is not a flag for each label"));
  }

  std::string text;
  if (view.stamps != nullptr) {
    std::string name = "timestamp";
    while (find_column(table, name) != nullptr) name.insert(0, "row_");
    text = name + ",";
  }
  text += headings_of(columns, !by_label);
  if (by_label) text += csv_text(layout.label) + ",";
  if (text.empty()) return out.commit();
  text.back() = '\n';
  for (std::size_t row = 0; row < view.rows; ++row) {
    const std::string stamp =
        view.stamps != nullptr ? kit::format_time(view.stamps[row]) + "," : "";
    for (std::size_t line = 0; line < lines; ++line) {
      if (present != nullptr &&
          static_cast<const std::uint8_t*>(present->values)[row * lines + line] == 0) {
        continue;
      }
      text += stamp;
      for (const envrack_column* column : columns) {
        for (std::size_t i = line; i < (by_label ? line + 1 : column->width); ++i) {
          append_cell(text, *column, row * column->width + i);
        }
      }
      if (by_label) text += csv_text(columns[0]->labels[line]) + ",";
      text.back() = '\n';
    }
    if (text.size() < 1U << 16U) continue;
    throw_if_interrupted();
    out.write(text);
    text.clear();
  }
  out.write(text);
  out.commit();
}

}  // namespace envrack::host::cli
