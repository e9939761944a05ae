#include "runtime/episode_statistics.hpp"

#include <algorithm>
#include <cmath>

#include <envrack/signal.hpp>

namespace envrack::host {

Distribution::Distribution(const Parts& parts)
    : count_(static_cast<std::size_t>(parts[0])),
      mean_(parts[1]),
      squares_(parts[2]),
      lowest_(parts[3]),
      highest_(parts[4]) {}

void Distribution::add(double value) {
  const double change = value - mean_;
  mean_ += change / static_cast<double>(++count_);
  squares_ += change * (value - mean_);
  lowest_ = std::min(lowest_, value);
  highest_ = std::max(highest_, value);
}

double Distribution::deviation() const {
  return count_ < 2 ? 0 : std::sqrt(squares_ / static_cast<double>(count_ - 1));
}

std::vector<SignalId> EpisodeStatistics::signals_in(const Composition& composition) {
  std::vector<SignalId> ids = composition.signals_with(ENVRACK_SIGNAL_RESULT);
  std::erase_if(ids, [&](SignalId id) {
    return composition.signals[id].count != 1 || composition.signals[id].type == ENVRACK_TIME;
  });
  return ids;
}

void EpisodeStatistics::add(const Rack& rack, std::size_t lane) {
  const auto record = [&](const std::string& name, SignalId id) {
    auto found = std::find_if(results.begin(), results.end(),
                              [&](const auto& result) { return result.first == name; });
    if (found == results.end()) found = results.insert(found, {name, Distribution()});
    found->second.add(number_at(rack.column(id), rack.composition().signals[id].type, lane));
  };
  ++episodes;
  record("return", own::episode_return);
  record("length", own::step);
  for (const SignalId id : signals_in(rack.composition())) {
    record(rack.composition().signals[id].name, id);
  }
  if (rack.status(lane) != LaneStatus::ended) ++end_reasons["unfinished"];
  for (const std::string& reason : rack.end_reasons(lane)) ++end_reasons[reason];
}

}  // namespace envrack::host
