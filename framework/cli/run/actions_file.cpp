// A policy from a CSV file: a header, and one row a step.
#include <algorithm>
#include <map>
#include <utility>

#include <envrack/kit/csv.hpp>
#include <envrack/kit/decode.hpp>

#include "cli/run/action_source.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/interrupt.hpp"

namespace envrack::host::cli {
namespace {

using kit::concat;

constexpr std::size_t largest_actions_file = std::size_t{256} << 20U;
constexpr std::size_t longest_line = std::size_t{4} << 20U;

struct Row {
  std::size_t line;
  std::vector<std::string> cells;
};

/// A place in the text. It leaves out blank lines, comments and the fence of a pasted code block.
class ActionRows {
 public:
  ActionRows(std::string_view name, std::string_view text) : name_(name), rest_(text) {
    // A label may hold blanks, so they never separate.
    const char detected = kit::detect_separator(text.substr(0, 1U << 20U));
    separator_ = detected == ' ' ? ',' : detected;
  }

  std::optional<Row> next() {
    kit::CsvRecord record;
    while (!rest_.empty()) {
      // pandas writes a missing value alone on its line as "". To skip it would shift every later
      // step.
      const bool missing = rest_.starts_with("\"\"");
      const std::size_t line = split_off(record);
      const std::string_view first = record.cells[0];
      if (record.blank() && !(missing && record.cells.size() == 1 && started_)) continue;
      if (first.starts_with("# ") || first.starts_with("```")) continue;
      started_ = true;
      return Row{line, {record.cells.begin(), record.cells.end()}};
    }
    return std::nullopt;
  }

 private:
  /// Gives the line on which the record starts.
  std::size_t split_off(kit::CsvRecord& record) {
    const std::size_t length = record.split(rest_.substr(0, longest_line + 3), separator_);
    if (record.open_quote) {
      throw InputError(concat(name_, ", line ", line_, ": a quote never closes; remove it"));
    }
    if (length > longest_line) {
      throw InputError(concat(name_, ", line ", line_, ": it is longer than the limit of ",
                              longest_line >> 20U, " MiB; write one row a step"));
    }
    rest_.remove_prefix(length);
    return std::exchange(line_, line_ + record.lines);
  }

  std::string_view name_;
  std::string_view rest_;
  char separator_ = ',';
  std::size_t line_ = 1;
  bool started_ = false;
};

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// Rewrites a spreadsheet's 0,5 as 0.5. 1,000 could be a thousand, so it is left to be refused.
std::string as_plain_number(std::string cell) {
  if (cell.starts_with("\u2212")) cell.replace(0, 3, "-");
  const std::size_t start = cell.starts_with('-') ? 1 : 0;
  const std::size_t comma = cell.find(',');
  if (comma == std::string::npos) return cell;
  const std::string whole = cell.substr(start, comma - start);
  const std::string fraction = cell.substr(comma + 1, cell.find_first_of("eE") - comma - 1);
  if (is_digits(whole) && is_digits(fraction) && (fraction.size() != 3 || whole == "0")) {
    cell[comma] = '.';
  }
  return cell;
}

/// The headings that an element goes by. The first is the one that traces use.
std::vector<std::string> headings_of(const Composition& composition, const ActionElement& element,
                                     std::size_t position) {
  const SignalInfo& action = composition.signals[composition.actions[element.part]];
  std::vector<std::string> headings{action.element_name(element.index),
                                    concat("action[", position, "]")};
  if (action.count == 1) headings.push_back(action.name);
  if (action.count == 1 && composition.actions.size() == 1) headings.emplace_back("action");
  if (action.labels.size() == 1 && !action.labels[0].empty()) {
    headings.push_back(action.labels[0][element.index]);
  }
  return headings;
}

class ActionsFile : public ActionSource {
 public:
  ActionsFile(const std::filesystem::path& path, Rack& rack)
      : name_(to_utf8(path)),
        text_(kit::decode_text(read_file(path, largest_actions_file))),
        rows_(name_, text_) {
    if (ActionRows(rows_).next()) read_header(rack.composition());
    ActionRows ahead = rows_;
    for (; const auto row = ahead.next(); ++length_) {
      throw_if_interrupted();
      put_row(rack, *row, true);
    }
    if (length_ == 0) {
      throw InputError(name_ + ": it holds no actions; write a header, and then one row a step");
    }
  }

  std::optional<std::size_t> length() const override { return length_; }
  void skip(std::uint64_t steps) override {
    while (steps > 0 && rows_.next()) --steps;
  }
  void choose(Rack& rack) override {
    if (const auto row = rows_.next()) put_row(rack, *row, false);
  }

 private:
  using Positions = std::map<std::string, std::size_t>;  // By heading, in lower case.

  [[noreturn]] void refuse(const Row& row, const std::string& why) const {
    throw ActionError(concat(name_, ", line ", row.line, ": ", why));
  }

  /// Skips what stands above the header, unless a number there may be an action.
  Row take_header(const Positions& positions) {
    const auto is_heading = [&](const std::string& cell) {
      return positions.contains(kit::lower_case(cell));
    };
    ActionRows ahead = rows_;
    for (int titles = 0; titles <= 21; ++titles) {
      const ActionRows before = ahead;
      const auto row = ahead.next();
      if (row && std::any_of(row->cells.begin(), row->cells.end(), is_heading)) {
        rows_ = before;
        break;
      }
      if (!row || is_digits(row->cells[0])) break;
    }
    Row header = rows_.next().value_or(Row());
    while (!header.cells.empty() && header.cells.back().empty()) header.cells.pop_back();
    return header;
  }

  void read_header(const Composition& composition) {
    const std::vector<ActionElement> elements = action_elements(composition);
    Positions positions;
    std::vector<std::string> expected;
    for (const ActionElement& element : elements) {
      const std::vector<std::string> headings = headings_of(composition, element, expected.size());
      for (const auto& name : headings) positions.emplace(kit::lower_case(name), expected.size());
      expected.push_back(headings[0]);
    }
    const Row header = take_header(positions);
    width_ = header.cells.size();
    std::vector<bool> seen(elements.size());
    for (std::size_t place = 0; place < width_; ++place) {
      const std::string& cell = header.cells[place];
      if (cell.empty() && place == 0) continue;  // pandas numbers the rows here.
      const auto found = positions.find(kit::lower_case(cell));
      if (found == positions.end()) {
        refuse(header, "the header has an " + kit::unknown_name("column", cell, expected));
      }
      const std::size_t position = found->second;
      if (seen[position]) refuse(header, concat("two columns give ", expected[position]));
      seen[position] = true;
      columns_.push_back({place, elements[position]});
    }
    for (std::size_t i = 0; i < seen.size(); ++i) {
      if (!seen[i]) refuse(header, concat("the header lacks the column ", expected[i], "; add it"));
    }
  }

  void put_row(Rack& rack, const Row& row, bool fixed_only) const {
    std::vector<std::string> cells = row.cells;
    while (cells.size() > width_ && cells.back().empty()) cells.pop_back();
    // In a file of one column, a spreadsheet does not quote a decimal comma.
    const Composition& composition = rack.composition();
    if (width_ == 1 && cells.size() == 2 && is_digits(cells[1]) &&
        composition.signals[composition.actions[0]].is_float()) {
      cells = {concat(cells[0], ",", cells[1])};
    }
    if (cells.size() != width_) {
      refuse(row, concat("it has ", cells.size(), " cells, and the header has ", width_));
    }
    for (const auto& [place, element] : columns_) {
      if (fixed_only && !has_fixed_meaning(composition, element)) continue;
      try {
        put_action(rack, 0, element, as_plain_number(cells[place]));
      } catch (const ActionError& error) {
        refuse(row, error.what());
      }
    }
  }

  std::string name_;
  std::string text_;
  ActionRows rows_;  // At the next step.
  std::size_t length_ = 0;
  std::size_t width_ = 0;
  std::vector<std::pair<std::size_t, ActionElement>> columns_;  // With their places in a row.
};

}  // namespace

std::unique_ptr<ActionSource> actions_file(const std::filesystem::path& path, Rack& rack) {
  return std::make_unique<ActionsFile>(path, rack);
}

}  // namespace envrack::host::cli
