#include "report.hpp"

#include <envrack/ext/data_report.h>
#include <algorithm>
#include <envrack/setup.hpp>

namespace envrack::files {
namespace {

using kit::concat;

/// A folder of a thousand files must not give a thousand lines.
void add_once(std::vector<std::string>& list, const std::string& text, std::size_t most) {
  if (list.size() > most || std::find(list.begin(), list.end(), text) != list.end()) return;
  list.push_back(list.size() < most ? text : "and more of the kind");
}

}  // namespace

std::string count_of(std::size_t count, std::string_view noun) {
  return concat(count, " ", noun, count == 1 ? "" : "s");
}

void Report::fact(const std::string& name, const std::string& value) {
  auto known = std::find_if(facts_.begin(), facts_.end(),
                            [&](const Fact& fact) { return fact.name == name; });
  add_once(known != facts_.end() ? known->values : facts_.emplace_back(Fact{name, {}}).values,
           value, 4);
}

void Report::notice(const std::string& text) { add_once(notices_, text, 12); }

void Report::drop(std::string_view why, const Origin& origin, std::size_t line) {
  count(why, true, origin, line);
}

void Report::remark(std::string_view what, const Origin& origin, std::size_t line) {
  count(what, false, origin, line);
}

void Report::count(std::string_view text, bool dropped, const Origin& origin, std::size_t line) {
  for (Tally& tally : tallies_) {
    if (tally.text != text) continue;
    ++tally.count;
    return;
  }
  tallies_.push_back({std::string(text), dropped, origin.at(line), 1});
}

void Report::publish(Setup& setup) {
  std::size_t dropped = 0;
  for (const Tally& tally : tallies_) {
    dropped += tally.dropped ? tally.count : 0;
    setup.notice(concat(tally.dropped ? "dropped " : "", count_of(tally.count, "row"), " ",
                        tally.text, tally.count > 1 ? " (first at " : " (", tally.first, ")"));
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
