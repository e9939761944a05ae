// The rows of a table that the caller holds, such as a DataFrame.
#include <cmath>
#include <envrack/kit/time.hpp>
#include <envrack/setup.hpp>

#include "cells/row_reader.hpp"
#include "layout/symbol_list.hpp"
#include "limits.hpp"
#include "wording.hpp"

namespace envrack::files {
namespace {

using kit::concat;

class FrameReader final : public RowReader {
 public:
  FrameReader(const std::string& name, std::vector<const envrack_column*> columns, std::size_t rows,
              bool local)
      : rows_(rows), columns_(std::move(columns)) {
    origin = {name, "row"};
    local_times = local;
    header.anchor = no_column;
    if (rows_ >= UINT32_MAX || columns_.size() > most_columns) {
      throw Refusal(concat(name, " is over the limit of 2^32 rows or ", most_columns, " columns"));
    }
    for (const envrack_column* column : columns_) {
      typed_columns.push_back(column->categories == nullptr ? column : nullptr);
      header.names.emplace_back(kit::trim_cell(column->name));
    }
    header.least_cells = columns_.size();
    record.cells.resize(columns_.size());
    record.ended = true;
    written_.resize(columns_.size());
  }

  void rewind() override { line = 0; }

  bool next() override {
    while (line < rows_) {
      const std::size_t row = line++;
      bool filled = false;
      for (std::size_t i = 0; i < columns_.size(); ++i) {
        const envrack_column& column = *columns_[i];
        if (column.categories != nullptr) {
          const std::int32_t code = static_cast<const std::int32_t*>(column.values)[row];
          record.cells[i] = code < 0 ? "" : kit::trim_cell(column.categories[code]);
          filled = filled || !record.cells[i].empty();
        } else if (!filled) {
          filled = column.type == ENVRACK_TIME
                       ? integer_in(i) != no_stamp
                       : !std::isnan(number_at(column.values, column.type, row));
        }
      }
      if (filled) return true;
    }
    return false;
  }

  std::string_view text(std::size_t column) override {
    const envrack_column* values = typed(column);
    if (values == nullptr) return record.cells[column];
    std::string& cell = written_[column];
    cell.clear();
    if (values->type == ENVRACK_I64) {
      kit::append(cell, integer_in(column));
    } else if (values->type == ENVRACK_TIME) {
      if (integer_in(column) != no_stamp) cell = kit::format_time(integer_in(column));
      if (local_times && !cell.empty()) cell.pop_back();
    } else if (const double value = number_at(values->values, values->type, line - 1);
               !std::isnan(value)) {
      // An epoch that has become a float must not take an exponent.
      const bool whole = value == std::trunc(value) && std::abs(value) < 9e18;
      cell = whole ? concat(static_cast<std::int64_t>(value)) : concat(value);
    }
    return cell;
  }

 private:
  std::int64_t integer_in(std::size_t column) const {
    return static_cast<const std::int64_t*>(columns_[column]->values)[line - 1];
  }

  std::size_t rows_;
  std::vector<const envrack_column*> columns_;
  std::vector<std::string> written_;
};

/// The names and the first rows, as a file would have them.
std::vector<SampleRow> sample_of(RowReader& frame) {
  std::vector<SampleRow> rows{{0, frame.header.names}};
  while (rows.size() < 200 && frame.next()) {
    SampleRow& row = rows.emplace_back(SampleRow{frame.line, {}});
    for (std::size_t i = 0; i < frame.header.names.size(); ++i)
      row.cells.emplace_back(frame.text(i));
  }
  return rows;
}

}  // namespace

std::unique_ptr<RowReader> open_columns(const std::string& name,
                                        std::vector<const envrack_column*> columns,
                                        std::size_t rows, bool local_times,
                                        const ReadOptions& options) {
  auto reader = std::make_unique<FrameReader>(name, std::move(columns), rows, local_times);
  reader->apply_names(options);
  reader->header.timed =
      options.timed ? *options.timed : !find_list_header(sample_of(*reader), options);
  return reader;
}

std::unique_ptr<RowReader> open_frame(const Setup& setup, const ReadOptions& options) {
  const Table frame = setup.table(setup.parameter("frame").text(), "frame");
  const std::string whole = "frame " + in_quotes(frame.name());
  std::vector<const envrack_column*> columns;
  for (const std::string& name : frame.column_names()) {
    const envrack_column& column = frame.column(name);
    if (column.width != 1 || column.type == ENVRACK_BYTES) {
      throw Refusal("frame", concat("column ", in_quotes(name), " of ", whole,
                                    " must hold one number, text or time a row"));
    }
    columns.push_back(&column);
  }
  if (frame.rows() == 0 || columns.empty()) throw Refusal("frame", whole + " is empty");
  return open_columns(whole, std::move(columns), frame.rows(),
                      setup.parameter("frame_times").text() == "local", options);
}

}  // namespace envrack::files
