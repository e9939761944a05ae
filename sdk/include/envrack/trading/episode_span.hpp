// Passes the bounds of all episodes from the env to its components. These constants extend the
// trading contract:
//
//   trading.episodes.from, trading.episodes.to  From the env: each bound that it has, as text.
#pragma once

#include <cstdint>
#include <limits>

#include "../setup.hpp"

#define ENVRACK_TRADING_EPISODES_FROM "trading.episodes.from"
#define ENVRACK_TRADING_EPISODES_TO "trading.episodes.to"

namespace envrack::trading {

/// No episode trades before `from` or after `to`.
struct EpisodeSpan {
  std::int64_t from = std::numeric_limits<std::int64_t>::min();
  std::int64_t to = std::numeric_limits<std::int64_t>::max();
};

inline EpisodeSpan episode_span(const Setup& setup) {
  EpisodeSpan span;
  if (const Value from = setup.constant(ENVRACK_TRADING_EPISODES_FROM); from.exists())
    span.from = from.time();
  if (const Value to = setup.constant(ENVRACK_TRADING_EPISODES_TO); to.exists())
    span.to = to.time();
  return span;
}

}  // namespace envrack::trading
