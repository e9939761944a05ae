#include "parsing/utc_converter.hpp"

#include <algorithm>
#include <envrack/error.hpp>
#include <envrack/trading/find_zone.hpp>

#include "wording.hpp"

namespace envrack::files {
namespace {

using kit::concat;
using kit::day;

std::string wall_text(std::int64_t wall) {
  std::string text = kit::format_time(wall);
  text.pop_back();
  return text;
}

}  // namespace

kit::Zone::Instants UtcConverter::instants(const WallTime& moment) {
  const std::string_view name = moment.clock.zone;
  const kit::Zone* zone = &options_.zone;
  std::optional<std::int64_t> offset = moment.clock.offset;
  if (name.find('/') != name.npos) {
    auto known = named_zones_.find(name);
    if (known == named_zones_.end()) {
      try {
        known = named_zones_.emplace(name, trading::find_zone(std::string(name), "")).first;
      } catch (const Refusal& refusal) {
        throw Refusal(concat(rows_.origin.at(rows_.line), ": ", refusal.what()));
      }
    }
    zone = &known->second;
  } else if (!name.empty()) {
    offset = read_abbreviation(name, moment.wall);
  }

  if (!offset && zone->fixed()) offset = zone->offset_at(0);
  if (offset) return {1, moment.wall - *offset, moment.wall - *offset};
  return zone->instants(moment.wall);
}

/// None if it has no single meaning, so that `timezone` must say.
std::optional<std::int64_t> UtcConverter::read_abbreviation(std::string_view name,
                                                            std::int64_t wall) {
  const kit::Zone& zone = options_.zone;
  // These places use an American abbreviation for their own time.
  if ((name == "PST" && zone.name() == "Asia/Manila") ||
      (name == "EST" && zone.name().starts_with("Australia/"))) {
    return std::nullopt;
  }
  const std::optional<std::int64_t> offset = abbreviation_offset(name);
  if (!offset && zone.is_utc()) {
    throw Refusal(concat(rows_.origin.at(rows_.line), ": the zone ", in_quotes(name),
                         " has no single meaning; set `timezone` to its IANA name"));
  }
  const bool agrees = offset && (zone.is_utc() || zone.offset_at(wall - *offset) == *offset);
  if (agrees || !doubt_.empty()) return offset;
  doubt_ = concat(rows_.origin.at(rows_.line), ": the zone ", in_quotes(name),
                  offset ? concat(" is read as written, ", std::abs(*offset / kit::hour), "h ",
                                  *offset < 0 ? "behind" : "ahead of",
                                  " UTC, though the clocks differed in ", zone.name(),
                                  "; if those are meant, take it out of the stamps, or write it "
                                  "as plain text in `date_format`")
                         : concat(" has no single meaning, and is read as ", zone.name(),
                                  "; if it is another, correct `timezone`"));
  return offset;
}

std::int64_t UtcConverter::to_utc(const WallTime& moment) { return instants(moment).first; }

void UtcConverter::stamp(const WallTime& moment, ParsedRows& parsed) {
  const kit::Zone::Instants found = instants(moment);
  (moment.clock.offset || !moment.clock.zone.empty() ? any_zoned_ : any_local_) = true;
  // Some zones change their clocks at midnight, and a day still starts there.
  const bool midnight = moment.wall % day == 0;
  if (found.count == 0 && !midnight) {
    throw Refusal(concat(rows_.origin.at(rows_.line), ": ", wall_text(moment.wall),
                         " never happened in ", options_.zone.name(),
                         ", as the clocks went forward. The file is likely in another zone, or at "
                         "a fixed offset such as -05:00; correct `timezone`"));
  }
  if (found.count == 2 && !(midnight && parsed.all_midnight)) {
    repeats_.push_back({parsed.rows(), found.last});
  }
  parsed.stamps.push_back(found.first);
  parsed.has_clocks = parsed.has_clocks || moment.clock.given;
  parsed.all_midnight =
      parsed.all_midnight && (midnight || options_.zone.to_local(found.first) % day == 0);
}

/// `run` is one symbol's rows in one repeated hour. The second pass starts where time steps back.
void UtcConverter::settle(std::vector<Repeat> run, bool newest_first, ParsedRows& parsed) const {
  if (newest_first) std::reverse(run.begin(), run.end());
  const auto stamp = [&](std::size_t i) { return parsed.stamps[run[i].row]; };
  std::vector<std::size_t> steps_back;
  for (std::size_t i = 1; i < run.size(); ++i) {
    if (stamp(i) < stamp(i - 1)) steps_back.push_back(i);
  }
  if (run.size() == 2 && stamp(0) == stamp(1)) steps_back.push_back(1);
  std::size_t second_from = options_.repeated_hour == "first" ? run.size() : 0;
  if (steps_back.size() == 1) {
    second_from = steps_back[0];
  } else if (options_.repeated_hour.empty()) {
    throw Refusal(concat(parsed.place_of(run[0].row), ": ",
                         wall_text(options_.zone.to_local(stamp(0))),
                         " happened twice, as the clocks went back, and the order of the rows does "
                         "not tell which is meant; set `repeated_hour` to first or second"));
  }
  for (std::size_t i = second_from; i < run.size(); ++i) parsed.stamps[run[i].row] = run[i].second;
}

void UtcConverter::finish(ParsedRows& parsed, ReadReport& report) const {
  const std::string& zone = options_.zone.name();
  report.fact("zone", !any_local_  ? "as each stamp states"
                      : any_zoned_ ? concat("as each stamp states, or else ", zone)
                                   : concat(zone, ", since the stamps state none"));
  if (!doubt_.empty()) report.notice(doubt_);
  if (repeats_.empty()) return;
  std::map<std::pair<std::int32_t, std::int64_t>, std::vector<Repeat>> runs;
  for (const Repeat& repeat : repeats_) {
    const std::int64_t wall = options_.zone.to_local(repeat.second);
    runs[{parsed.symbol_of(repeat.row), kit::floor_divide(wall, day)}].push_back(repeat);
  }
  std::int64_t rises = 0;
  for (std::size_t row = 1; row < parsed.rows(); ++row) {
    const std::int64_t before = parsed.stamps[row - 1];
    rises += parsed.stamps[row] > before ? 1 : parsed.stamps[row] < before ? -1 : 0;
  }
  for (const auto& [key, run] : runs) settle(run, rises < 0, parsed);
}

}  // namespace envrack::files
