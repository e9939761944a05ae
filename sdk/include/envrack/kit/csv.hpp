// Splits delimited text into records, and finds its separator.
#pragma once

#include <algorithm>
#include <cstddef>
#include <forward_list>
#include <string>
#include <string_view>
#include <vector>

namespace envrack::kit {

/// Strips blanks, no-break spaces, byte-order marks and DOS's end-of-file mark.
inline std::string_view trim_cell(std::string_view cell) {
  const auto plain = [](char letter) { return static_cast<signed char>(letter) > ' '; };
  while (!cell.empty() && !(plain(cell.front()) && plain(cell.back()))) {
    const std::size_t before = cell.size();
    for (const std::string_view blank : {" ", "\t", "\x1A", "\xC2\xA0", "\xEF\xBB\xBF"}) {
      if (cell.starts_with(blank)) cell.remove_prefix(blank.size());
      if (cell.ends_with(blank)) cell.remove_suffix(blank.size());
    }
    if (cell.size() == before) break;
  }
  return cell;
}

/// One record of delimited text. It reads RFC 4180, and also the slips of spreadsheets and people.
///
///   while (!text.empty()) {
///     text.remove_prefix(record.split(text, separator));
///     use(record.cells);
///   }
class CsvRecord {
 public:
  /// Trimmed and unquoted. They point into the text or into this record, until the next split.
  std::vector<std::string_view> cells;
  std::size_t lines = 0;     // More than 1 where a quoted cell holds line ends.
  bool ended = false;        // By a line end, and not by the end of the text.
  bool open_quote = false;   // The text ended inside quotes.
  bool stray_quote = false;  // Something follows a closing quote; that cell is kept as written.

  /// Reads the record that starts `text`, and returns its length with its line end. The separator
  /// ' ' stands for any run of blanks.
  std::size_t split(std::string_view text, char separator) {
    cells.clear();
    unescaped_.clear();
    lines = 1;
    open_quote = stray_quote = false;
    const char other = separator == ' ' ? '\t' : separator;
    const auto stops = [=](char c) {
      return c == separator || c == other || c == '\n' || c == '\r';
    };
    const auto pads = [=](char c) { return c == ' ' || (c == '\t' && separator != '\t'); };
    std::size_t at = 0;
    for (;; ++at) {
      while (at < text.size() && pads(text[at])) ++at;
      const std::size_t start = at;
      // A spreadsheet writes ="007" to keep a cell as text.
      if (at + 1 < text.size() && text[at] == '=' && text[at + 1] == '"') ++at;
      const bool quoted = at < text.size() && text[at] == '"';
      const std::string_view inside = quoted ? unquote(text, at) : std::string_view();
      const std::size_t rest = at;
      while (at < text.size() && !stops(text[at])) ++at;
      const bool clean = quoted && trim_cell(text.substr(rest, at - rest)).empty();
      stray_quote = stray_quote || (quoted && !clean);
      if (separator != ' ' || at > start || cells.empty()) {
        cells.push_back(trim_cell(clean ? inside : text.substr(start, at - start)));
      }
      if (at == text.size() || text[at] == '\n' || text[at] == '\r') break;
    }
    ended = at < text.size();
    for (const std::string_view end : {"\n", "\r\n", "\r\r\n", "\r"}) {
      if (text.substr(at).starts_with(end)) return at + end.size();
    }
    return at;
  }

  /// Whether every cell is empty.
  bool blank() const {
    return std::all_of(cells.begin(), cells.end(), [](auto cell) { return cell.empty(); });
  }

 private:
  /// Moves `at` from an opening quote to just past its closing one.
  std::string_view unquote(std::string_view text, std::size_t& at) {
    const std::size_t start = ++at;
    bool doubled = false;
    for (; at < text.size(); ++at) {
      const bool more = at + 1 < text.size();
      if (text[at] == '\n' || (text[at] == '\r' && more && text[at + 1] != '\n')) ++lines;
      if (text[at] != '"') continue;
      if (!more || text[at + 1] != '"') break;
      doubled = true;
      ++at;
    }
    const std::string_view inside = text.substr(start, at - start);
    open_quote = at == text.size();
    if (!open_quote) ++at;
    if (!doubled) return inside;
    std::string& plain = unescaped_.emplace_front();
    for (std::size_t i = 0; i < inside.size(); i += inside[i] == '"' ? 2 : 1) plain += inside[i];
    return plain;
  }

  std::forward_list<std::string> unescaped_;
};

/// The separator that a spreadsheet's first line "sep=;" states, or 0.
inline char stated_separator(std::string_view text) {
  std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  if (line.size() == 7 && line.front() == '"' && line.back() == '"') line = line.substr(1, 5);
  return line.size() == 5 && (line.starts_with("sep=") || line.starts_with("SEP=")) ? line[4]
                                                                                    : '\0';
}

/// The separator that cuts the most of the first records into the same number of cells. A tie goes
/// against the comma, which may be a decimal mark, and blanks count only when all else fails.
inline char detect_separator(std::string_view text) {
  if (const char stated = stated_separator(text)) return stated;
  char best = ',';
  std::size_t best_votes = 0;
  CsvRecord record;
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    std::vector<std::size_t> widths;
    std::size_t records = 0;
    for (std::string_view rest = text; !rest.empty() && records < 200;) {
      rest.remove_prefix(record.split(rest, separator));
      if (record.blank() || record.cells[0].starts_with('#')) continue;
      ++records;
      if (record.cells.size() > 1 && !record.stray_quote) widths.push_back(record.cells.size());
    }
    std::size_t votes = 0;
    for (const std::size_t width : widths) {
      const auto same = static_cast<std::size_t>(std::count(widths.begin(), widths.end(), width));
      votes = std::max(votes, same);
    }
    if (votes > (separator == ' ' ? 3 * best_votes : best_votes)) {
      best = separator;
      best_votes = votes;
    }
  }
  return best;
}

}  // namespace envrack::kit
