#include "layout/header.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "cells/numbers.hpp"
#include "layout/column_names.hpp"
#include "times/date_format.hpp"

namespace envrack::files {
namespace {

/// From least to most like a time.
enum Look : std::uint8_t { blank, words, number, large_number, date };

Look look_of(std::string_view cell, std::string_view format) {
  if (cell.empty()) return blank;
  if (!has_digit(cell)) return words;
  WrittenClock clock;
  if (!format.empty() && scan_format(cell, format, clock)) return date;
  if (WrittenTime time; scan_time(cell, time)) return date;
  if (TimeNumber count; scan_time_number(cell, count) && std::abs(count.whole / 10000) > 0)
    return large_number;
  return is_number(cell) || scan_clock(cell, clock) ? number : words;
}

struct Shape {
  std::vector<Look> looks;
  std::size_t filled = 0;
  std::size_t values = 0;
  std::size_t used = 0;  // Cells up to the last that is filled.

  Look at(std::size_t column) const { return column < looks.size() ? looks[column] : blank; }
};

Shape shape_of(const SampleRow& row, std::string_view format) {
  Shape shape;
  for (const std::string& cell : row.cells) {
    const Look look = shape.looks.emplace_back(look_of(cell, format));
    shape.filled += look != blank ? 1 : 0;
    shape.values += look >= number ? 1 : 0;
    if (look != blank) shape.used = shape.looks.size();
  }
  return shape;
}

/// pandas heads columns that have no names with 0, 1, 2 and so on.
bool is_numbering(const SampleRow& row) {
  const std::size_t skipped = row.cells[0].empty() ? 1 : 0;
  for (std::size_t i = skipped; i < row.cells.size(); ++i) {
    if (row.cells[i] != std::to_string(i - skipped)) return false;
  }
  return row.cells.size() > 1;
}

class HeaderFinder {
 public:
  HeaderFinder(const std::vector<SampleRow>& rows, std::string_view format) : rows_(rows) {
    std::size_t most_values = 0;
    for (const SampleRow& row : rows) {
      most_values = std::max(most_values, shapes_.emplace_back(shape_of(row, format)).values);
    }
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (most_values > 0 && 2 * shapes_[i].values > most_values) typical_.push_back(i);
    }
    filled_ = median([](const Shape& shape) { return shape.filled; });
    values_ = median([](const Shape& shape) { return shape.values; });
    width_ = median([](const Shape& shape) { return shape.looks.size(); });
    find_anchor();
  }

  Header find(char separator) const {
    const std::size_t at = header_row();
    std::size_t first = at == no_column ? 0 : at + 1;
    while (first < rows_.size() && !starts_data(first, at != no_column)) ++first;

    Header header;
    header.anchor = anchor_;
    header.data_line = first < rows_.size() ? rows_[first].line : rows_.back().line + 1;
    header.written = at != no_column;
    if (header.written) {
      read_names(at, header);
      // Only a comma can stray into a number, so with any other these are columns with no name.
      if (separator != ',' && separator != ' ' && header.names.size() < width_)
        header.names.resize(width_);
      if (header.anchor != no_column) read_symbol_row(at, first, header);
      return header;
    }
    for (std::size_t i = 0; i < width_; ++i) header.names.push_back(kit::concat("column_", i + 1));
    header.least_cells = median([](const Shape& shape) { return shape.used; });
    return header;
  }

 private:
  template <class Measure>
  std::size_t median(Measure measure) const {
    std::vector<std::size_t> all;
    all.reserve(typical_.size());
    for (const std::size_t row : typical_) all.push_back(measure(shapes_[row]));
    std::sort(all.begin(), all.end());
    return all.empty() ? 0 : all[all.size() / 2];
  }

  void find_anchor() {
    for (const Look look : {date, large_number, number}) {
      for (std::size_t column = 0; column < width_; ++column) {
        if (median([&](const Shape& shape) { return shape.at(column) >= look; }) == 0) continue;
        anchor_ = column;
        anchor_look_ = look == date ? date : number;
        return;
      }
    }
  }

  bool anchored(std::size_t row) const {
    return shapes_[row].at(anchor_) >= anchor_look_ && !is_numbering(rows_[row]);
  }

  /// A damaged first row still counts, so that it is refused and not passed over.
  bool starts_data(std::size_t row, bool under_header) const {
    const Shape& shape = shapes_[row];
    if (anchored(row)) return under_header || shape.filled > 1;
    if (is_numbering(rows_[row]) || names_symbols(row)) return false;
    const auto is_quarter = [](const std::string& cell) { return scan_quarter(cell).has_value(); };
    if (under_header && std::ranges::any_of(rows_[row].cells, is_quarter)) return true;
    return shape.values > 0 && 2 * shape.values >= values_ && (under_header || shape.values > 1);
  }

  /// Of the rows of words above the data, the one with the most known names, then the most names.
  std::size_t header_row() const {
    std::size_t best = no_column;
    std::pair<std::size_t, std::size_t> best_score;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const Shape& shape = shapes_[row];
      if (anchored(row) && (best != no_column || shape.values >= values_) && shape.filled > 1 &&
          2 * shape.values > values_) {
        break;
      }
      const std::vector<std::string>& cells = rows_[row].cells;
      const auto known =
          static_cast<std::size_t>(std::count_if(cells.begin(), cells.end(), is_known_name));
      const bool wordy = shape.values == 0 || (shape.at(anchor_) == words && known > 0) ||
                         (shape.at(anchor_) < number && 2 * shape.values < values_);
      if (!wordy || cells.size() < 2 || (2 * shape.filled < filled_ && known < 3)) continue;
      const std::pair score(known, std::set(cells.begin(), cells.end()).size());
      if (best == no_column || score >= best_score)
        std::tie(best, best_score) = std::tie(row, score);
    }
    return best;
  }

  void read_names(std::size_t at, Header& header) const {
    header.line = rows_[at].line;
    header.names = rows_[at].cells;
    for (std::string& name : header.names) name = std::string(unguarded(name));
    header.least_cells = shapes_[at].used;
    std::string& lead = header.names[0];
    if (lead.starts_with('#')) lead = std::string(kit::trim_cell(std::string_view(lead).substr(1)));
    if (lead.empty() && header.names.size() == width_ + 1) {  // A '#' with a separator after it.
      header.names.erase(header.names.begin());
      --header.least_cells;
    }
    // R writes no name over its row names.
    const std::size_t used = median([](const Shape& shape) { return shape.used; });
    const bool names_time = time_rank(header.names[0]) >= end_time;
    if (used == header.names.size() + 1 &&
        (anchor_ > 0 ? time_rank(header.names[anchor_ - 1]) >= end_time
                     : !names_time && is_known_name(header.names[0]))) {
      header.names.insert(header.names.begin(), "");
      ++header.least_cells;
    }
    if (anchor_ >= header.names.size()) header.anchor = no_column;
  }

  void read_symbol_row(std::size_t at, std::size_t first, Header& header) const {
    for (const std::size_t row : {at + 1, at - 1}) {
      if (row >= first || !read_groups(row, header)) continue;
      // Under two header rows, pandas gives the time column's name a row of its own.
      const std::size_t next = std::max(row, at) + 1;
      if (next < first && shapes_[next].filled == 1 && shapes_[next].at(anchor_) != blank) {
        header.names[anchor_] = rows_[next].cells[anchor_];
      }
      return;
    }
  }

  /// Takes a row as symbols if it says so, or if it tells apart columns of the same name.
  bool read_groups(std::size_t row, Header& header) const {
    std::vector<std::string> groups = rows_[row].cells;
    Header spread = header;
    spread_merged_names(row, spread);
    groups.resize(spread.names.size());
    if (symbol_rank(groups[0]) == 3) groups[0].clear();
    groups[anchor_].clear();
    std::set<std::pair<std::string, std::string>> pairs;
    std::set<std::string> names;
    for (std::size_t i = 0; i < spread.least_cells; ++i) {
      if (i == anchor_) continue;
      if (groups[i].empty() && i > 0) groups[i] = groups[i - 1];  // Merged cells.
      if (!pairs.emplace(spread.names[i], groups[i]).second) return false;
      names.insert(spread.names[i]);
    }
    // "Symbol,AAPL,,," is a note above the table.
    const bool labelled = names_symbols(row) && shapes_[row].filled + 1 >= header.least_cells;
    if (!labelled && pairs.size() < names.size() + 4) return false;
    header = std::move(spread);
    header.groups = std::move(groups);
    return true;
  }

  /// A name that was merged over its symbols stands in the first of their columns alone.
  void spread_merged_names(std::size_t symbols_row, Header& header) const {
    const Shape& symbols = shapes_[symbols_row];
    for (std::size_t i = anchor_ + 2; i < std::min(symbols.used, header.names.size()); ++i) {
      if (!header.names[i].empty() || header.names[i - 1].empty() || symbols.at(i) == blank)
        continue;
      header.names[i] = header.names[i - 1];
      header.least_cells = std::max(header.least_cells, i + 1);
    }
  }

  bool names_symbols(std::size_t row) const {
    const std::vector<std::string>& cells = rows_[row].cells;
    return symbol_rank(cells[0]) == 3 ||
           (anchor_ < cells.size() && symbol_rank(cells[anchor_]) == 3);
  }

  const std::vector<SampleRow>& rows_;
  std::vector<Shape> shapes_;
  std::vector<std::size_t> typical_;  // The rows that are surely data.
  std::size_t filled_ = 0;
  std::size_t values_ = 0;
  std::size_t width_ = 0;
  std::size_t anchor_ = 0;
  Look anchor_look_ = number;
};

}  // namespace

Header find_header(const std::vector<SampleRow>& rows, char separator,
                   std::string_view date_format) {
  return HeaderFinder(rows, date_format).find(separator);
}

}  // namespace envrack::files
