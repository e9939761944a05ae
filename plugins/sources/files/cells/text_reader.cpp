// The rows of a CSV file, or of any other text with separators.
#include <algorithm>
#include <envrack/error.hpp>
#include <optional>

#include "bytes/text_stream.hpp"
#include "cells/row_reader.hpp"
#include "layout/column_names.hpp"
#include "layout/header.hpp"
#include "layout/symbol_list.hpp"
#include "limits.hpp"
#include "wording.hpp"

namespace envrack::files {
namespace {

using kit::concat;

std::string name_of_separator(char separator) {
  return separator == '\t' ? "tabs" : separator == ' ' ? "blanks" : in_quotes({&separator, 1});
}

class TextReader final : public RowReader {
 public:
  TextReader(const InputFile& input, const ReadOptions& options, ReadReport& report)
      : input_(input), options_(options), report_(report) {
    origin.name = input.name;
    TextReader::rewind();
    // The separator shows in the first few lines, however long they are.
    while (stream_->rest().size() < 4 * longest_line && line_ends_in_view() < 8 &&
           stream_->read_more()) {
    }
    separator = options.separator != 0 ? options.separator : kit::detect_separator(stream_->rest());
    const std::vector<SampleRow> rows = sample();
    const std::optional<Header> of_list = find_list_header(rows, options);
    header = of_list ? *of_list : find_header(rows, separator, options.date_format);
    encoding_ = stream_->encoding();
    report.fact("format",
                concat(encoding_, ", separated by ", name_of_separator(separator),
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
    if (!encoding_.empty() && stream_->encoding() != encoding_) {
      report_.fact("format", "further on, " + stream_->encoding());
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
    while (rows.size() < 200 && cells < 200'000 && TextReader::next()) {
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
      TextReader::rewind();
      return sample();
    }
    if (!any_columns) {
      throw Refusal(concat(origin.at(rows[0].line), ": ", in_quotes(rows[0].cells[0]),
                           " is a single column, and so is every line; if something other than a "
                           "comma, semicolon, tab, bar or blank parts the cells, set `separator`"));
    }
    return rows;
  }

  const InputFile& input_;
  const ReadOptions& options_;
  ReadReport& report_;
  std::string encoding_;  // As reported, which goes by the first rows.
  std::optional<TextStream> stream_;
  std::size_t next_line_ = 1;
  bool quoted_lines_ = false;
  std::string unquoted_line_;
};

}  // namespace

std::unique_ptr<RowReader> open_text(const InputFile& input, const ReadOptions& options,
                                     ReadReport& report) {
  auto rows = std::make_unique<TextReader>(input, options, report);
  rows->apply_names(options);
  return rows;
}

}  // namespace envrack::files
