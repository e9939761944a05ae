#include "rows.hpp"

#include <cmath>
#include <envrack/kit/time.hpp>
#include <envrack/setup.hpp>
#include <optional>

#include "limits.hpp"
#include "names.hpp"
#include "text_stream.hpp"

namespace envrack::files {
namespace {

using kit::concat;

std::string name_of_separator(char separator) {
  return separator == '\t' ? "tabs" : separator == ' ' ? "blanks" : in_quotes({&separator, 1});
}

void rename(Rows& rows, const Options& options) {
  if (options.names.empty()) return;
  Header& header = rows.header;
  if (options.names.size() < header.least_cells || options.names.size() > header.names.size()) {
    throw Refusal("names", concat(rows.origin.name, " has ", count_of(header.least_cells, "column"),
                                  ", but ", options.names.size(), " are named here"));
  }
  std::copy(options.names.begin(), options.names.end(), header.names.begin());
  header.written = true;
}

class TextRows final : public Rows {
 public:
  TextRows(const Input& input, const Options& options, Report& report)
      : input_(input), options_(options) {
    origin.name = input.name;
    TextRows::rewind();
    // The separator shows in the first few lines, however long they are.
    while (stream_->rest().size() < 4 * longest_line && line_ends_in_view() < 8 &&
           stream_->read_more()) {
    }
    separator = options.separator != 0 ? options.separator : kit::detect_separator(stream_->rest());
    const std::vector<SampleRow> rows = sample();
    header = find_header(rows, separator, options.date_format);
    report.fact("format",
                concat(stream_->encoding(), ", separated by ", name_of_separator(separator),
                       header.written ? concat(", header on line ", header.line) : ", no header",
                       ", data from line ", header.data_line));
  }

  void rewind() override {
    stream_.emplace(input_, options_);
    next_line_ = 1;
    if (kit::stated_separator(stream_->rest()) != 0) read_record();
  }

  bool next() override {
    while (read_record()) {
      if (line >= header.data_line && !record.blank()) return true;
    }
    return false;
  }

 private:
  std::size_t line_ends_in_view() const {
    const std::string_view text = stream_->rest();
    return static_cast<std::size_t>(
        std::count_if(text.begin(), text.end(), [](char c) { return c == '\n' || c == '\r'; }));
  }

  [[noreturn]] void refuse(const std::string& why) const {
    throw Refusal(concat(origin.at(line), ": ", why));
  }

  bool read_record() {
    line = next_line_;
    std::size_t size = record.split(stream_->rest(), separator);
    // A record that reaches the end of what has been read may go on, even within its line end.
    while (size + 2 > stream_->rest().size() && size <= longest_line && stream_->read_more()) {
      options_.throw_if_cancelled();
      size = record.split(stream_->rest(), separator);
    }
    if (quoted_lines_ && record.cells.size() == 1 && !record.open_quote) {
      unquoted_line_ = record.cells[0];
      record.split(unquoted_line_, separator);
    }
    if (record.open_quote || (size > longest_line && record.lines > 1)) {
      refuse("a quote opens and never closes, so the line may be cut short; close or remove it");
    }
    if (size > longest_line) {
      refuse("the line is longer than the limit of 1 MiB; check that the file has line breaks");
    }
    if (record.cells.size() > most_columns) {
      refuse(concat("the line has more than the limit of ", most_columns,
                    " columns; give each symbol rows or a file of its own"));
    }
    if (line >= UINT32_MAX) refuse("the file has more than the limit of 2^32 lines");
    stream_->use(size);
    next_line_ += record.lines;
    return size > 0;
  }

  std::vector<SampleRow> sample() {
    std::vector<SampleRow> rows;
    std::size_t cells = 0;
    bool any_columns = false;
    while (rows.size() < 200 && cells < 200'000 && TextRows::next()) {
      // Comments come in any number. One may be the header, as NumPy writes it.
      const bool comment = record.cells[0].starts_with('#');
      if (comment && !rows.empty() && rows.back().cells[0].starts_with('#') &&
          std::count_if(rows.back().cells.begin(), rows.back().cells.end(), is_known_name) < 2) {
        rows.pop_back();
      }
      rows.push_back({line, {record.cells.begin(), record.cells.end()}});
      cells += record.cells.size();
      any_columns = any_columns || record.cells.size() > 1;
    }
    if (rows.empty()) throw Refusal(origin.name + " is empty; export or download it again");
    if (!any_columns && !quoted_lines_) {
      // A spreadsheet that took each line for one cell saves it in quotes.
      std::string inner;
      for (const SampleRow& row : rows) inner += row.cells[0] + "\n";
      if (options_.separator == 0) separator = kit::detect_separator(inner);
      quoted_lines_ = true;
      TextRows::rewind();
      return sample();
    }
    if (!any_columns) {
      throw Refusal(concat(origin.at(rows[0].line), ": ", in_quotes(rows[0].cells[0]),
                           " is a single column, and so is every line; if something other than a "
                           "comma, semicolon, tab, bar or blank parts the cells, set `separator`"));
    }
    return rows;
  }

  const Input& input_;
  const Options& options_;
  std::optional<TextStream> stream_;
  std::size_t next_line_ = 1;
  bool quoted_lines_ = false;
  std::string unquoted_line_;
};

class FrameRows final : public Rows {
 public:
  FrameRows(const Table& frame, bool local) : rows_(frame.rows()) {
    origin = {concat("frame ", in_quotes(frame.name())), "row"};
    local_times = local;
    header.anchor = no_column;
    const std::vector<std::string> names = frame.column_names();
    if (rows_ == 0 || names.empty()) throw Refusal("frame", origin.name + " is empty");
    if (rows_ >= UINT32_MAX || names.size() > most_columns) {
      throw Refusal("frame", concat(origin.name, " is over the limit of 2^32 rows or ",
                                    most_columns, " columns"));
    }
    for (const std::string& name : names) {
      const envrack_column& column = frame.column(name);
      if (column.width != 1 || column.type == ENVRACK_BYTES) {
        throw Refusal("frame", concat("column ", in_quotes(name), " of ", origin.name,
                                      " must hold one number, text or time a row"));
      }
      columns_.push_back(&column);
      typed_columns.push_back(column.categories == nullptr ? &column : nullptr);
      header.names.emplace_back(kit::trim_cell(name));
    }
    header.least_cells = names.size();
    record.cells.resize(names.size());
    record.ended = true;
    written_.resize(names.size());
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

}  // namespace

std::string Rows::describe(std::size_t column) const {
  const std::string& name = header.names[column];
  if (!header.written || name.empty()) return concat("column ", column + 1);
  const bool grouped = !header.groups.empty() && !header.groups[column].empty();
  return concat("column ", in_quotes(name),
                grouped ? " of " + in_quotes(header.groups[column]) : "");
}

std::unique_ptr<Rows> open_text(const Input& input, const Options& options, Report& report) {
  auto rows = std::make_unique<TextRows>(input, options, report);
  rename(*rows, options);
  return rows;
}

std::unique_ptr<Rows> open_frame(const Setup& setup, const Options& options) {
  auto rows = std::make_unique<FrameRows>(setup.table(setup.parameter("frame").text(), "frame"),
                                          setup.parameter("frame_times").text() == "local");
  rename(*rows, options);
  return rows;
}

}  // namespace envrack::files
