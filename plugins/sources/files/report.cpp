#include "report.hpp"

#include <envrack/ext/data_report.h>
#include <algorithm>

#include "wording.hpp"

namespace envrack::files {
namespace {

using kit::concat;

/// A folder of a thousand files must not give a thousand lines.
void add_once(std::vector<std::string>& list, const std::string& text, std::size_t most) {
  if (list.size() > most || std::find(list.begin(), list.end(), text) != list.end()) return;
  list.push_back(list.size() < most ? text : "and more of the kind");
}

}  // namespace

std::string describe_rows(std::size_t count, std::string_view what, const std::string& first) {
  return concat(count_of(count, "row"), " ", what, count > 1 ? " (first at " : " (", first, ")");
}

void ReadReport::fact(const std::string& name, const std::string& value) {
  auto known = std::find_if(facts_.begin(), facts_.end(),
                            [&](const Fact& fact) { return fact.name == name; });
  add_once(known != facts_.end() ? known->values : facts_.emplace_back(Fact{name, {}}).values,
           value, 4);
}

void ReadReport::notice(const std::string& text) { add_once(notices_, text, 12); }

void ReadReport::drop(std::string_view why, const Origin& origin, std::size_t line) {
  count(why, true, origin, line);
}

void ReadReport::remark(std::string_view what, const Origin& origin, std::size_t line) {
  count(what, false, origin, line);
}

void ReadReport::count(std::string_view text, bool dropped, const Origin& origin,
                       std::size_t line) {
  for (RowCount& rows : row_counts_) {
    if (rows.text != text) continue;
    ++rows.count;
    return;
  }
  row_counts_.push_back({std::string(text), dropped, origin.at(line), 1});
}

void ReadReport::publish(Setup& setup) {
  std::size_t dropped = 0;
  for (const RowCount& rows : row_counts_) {
    dropped += rows.dropped ? rows.count : 0;
    setup.notice((rows.dropped ? "dropped " : "") +
                 describe_rows(rows.count, rows.text, rows.first));
  }
  for (const std::string& text : notices_) setup.notice(text);
  fact("dropped", count_of(dropped, "row"));
  std::vector<std::string> lines;
  lines.reserve(facts_.size());
  for (const Fact& fact : facts_) {
    lines.push_back(concat(fact.name, ": ", kit::join(fact.values, "; ")));
  }
  if (setup.constant(ENVRACK_DATA_ASKED).exists())
    setup.publish_constant(ENVRACK_DATA_FACTS, lines);
}

}  // namespace envrack::files
