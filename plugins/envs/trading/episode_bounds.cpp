#include "episode_bounds.hpp"

#include <envrack/trading/contract.h>

#include <algorithm>
#include <envrack/kit/time.hpp>
#include <utility>

namespace envrack::trading {

using envrack::kit::concat;
using envrack::kit::format_time;

EpisodeBounds::EpisodeBounds(Setup& setup, Table bars) : bars_(std::move(bars)) {
  const Value episode = setup.parameter("episode");
  const Value from = episode["from"];
  const Value to = episode["to"];
  const auto rows = static_cast<std::int64_t>(bars_.rows());
  if (episode["steps"].exists()) steps_ = episode["steps"].integer();
  real_account_ = setup.constant(ENVRACK_TRADING_CAPITAL).exists();
  for (const Value& bound : {episode["start"], from, to}) {
    if (!real_account_ || !bound.exists() || (bound.is_text() && bound.text() == "latest"))
      continue;
    bound.refuse("a live venue trades now, so every episode starts on the newest bar; remove this");
  }
  if (from.exists() && to.exists() && from.time() >= to.time()) {
    to.refuse("it must be later than episode.from");
  }

  last_ = to.exists() ? static_cast<std::int64_t>(bars_.rows_known_by(to.time())) - 1 : rows - 1;
  growing_ = bars_.open() && last_ == rows - 1 &&
             (!to.exists() || rows == 0 ||
              bars_.known_at().back() <= envrack::kit::saturating_add(to.time(), -bars_.period()));
  last_start_ = growing_ ? last_ : last_ - 1;
  if (last_start_ < 0 && (rows < 2 || !to.exists())) {
    throw Refusal("bars", concat("there are only ", rows,
                                 " bars to trade on, and an episode needs "
                                 "two; give more data or a shorter execute_on"));
  }
  const std::string span = concat("the bars run from ", stamp_of(0), " to ", stamp_of(rows - 1));
  if (last_start_ < 0) to.refuse("fewer than two bars end by then; " + span);
  if (from.exists()) {
    first_ = row_from(from.time());
    first_because_ = "episode.from";
    if (first_ > last_start_) from.refuse("an episode needs two bars from then on, but " + span);
  }

  const WarmUp warm = setup.warm_up();
  const auto known = bars_.known_at();
  const std::int64_t warm_row =
      std::lower_bound(known.begin(), known.end(), warm.time) - known.begin();
  if (warm_row > last_start_) {
    throw Refusal(concat("too little data for the warm-up of ", warm.place, ": ",
                         warm_row < rows ? "it is first warm on the bar of " + stamp_of(warm_row)
                                         : concat("it is not warm within the ", rows, " bars"),
                         ", and the last bar that an episode can start on is that of ",
                         stamp_of(last_start_), ". Give more data",
                         to.exists() ? " or a later episode.to" : "", ", or shorten ", warm.place));
  }
  if (warm_row > first_) {
    first_ = warm_row;
    first_because_ = "the warm-up of " + warm.place;
  }
  read_starts(setup);
}

void EpisodeBounds::read_starts(Setup& setup) {
  const Value start = setup.parameter("episode.start");
  const std::string word = start.is_text()  ? start.text()
                           : start.exists() ? ""
                           : growing_       ? "latest"
                                            : "first";
  const std::int64_t room = last_ - first_;
  const std::int64_t latest = growing_ || steps_ == unlimited
                                  ? last_start_
                                  : first_ + std::max<std::int64_t>(room - steps_, 0);
  if (word == "first") {
    starts_ = {first_};
  } else if (word == "latest") {
    starts_ = {latest};
  } else if (word == "random") {
    random_starts_ = static_cast<std::uint64_t>(latest - first_ + 1);
    if (steps_ != unlimited && steps_ >= room) {
      setup.notice(concat("episode.steps is ", steps_, " and the data allow ", room,
                          ", so every random start falls on the first bar"));
    }
  } else {
    for (const Value& item : start.is_list() ? start.items() : std::vector{start}) {
      std::int64_t time = 0;
      if (setup.host().parse_time(&setup.host(), item.text().c_str(), &time) == 0) {
        item.refuse(concat("'", item.text(), "' is no start; give first, latest, random, a time ",
                           "such as 2020-03-12T14:30:00Z, or a list of times"));
      }
      starts_.push_back(row_from(time));
      const std::string fault = fault_of(starts_.back());
      if (!fault.empty()) item.refuse(concat(item.text(), fault));
    }
  }
}

std::int64_t EpisodeBounds::start(const Lanes& lanes, std::size_t lane, std::int64_t forced) const {
  if (forced != 0) {
    if (real_account_) throw Refusal(lane, "a live venue trades now, so start_time cannot be set");
    const std::int64_t row = row_from(forced);
    if (row >= first_ && row <= last_start_) return row;
    throw Refusal(lane, concat("start_time ", format_time(forced), fault_of(row)));
  }
  if (starts_.empty()) {
    return first_ + static_cast<std::int64_t>(lanes.random(lane).below(random_starts_));
  }
  return starts_[static_cast<std::size_t>(lanes.episode()[lane]) % starts_.size()];
}

std::int64_t EpisodeBounds::row_from(std::int64_t time) const {
  const auto stamps = bars_.stamps();
  return std::lower_bound(stamps.begin(), stamps.end(), time) - stamps.begin();
}

std::string EpisodeBounds::stamp_of(std::int64_t row) const {
  return format_time(bars_.stamps()[static_cast<std::size_t>(row)]);
}

std::string EpisodeBounds::fault_of(std::int64_t row) const {
  if (row >= first_ && row <= last_start_) return "";
  return concat(row < first_ ? " is too early for " + first_because_ : " leaves no bar to step to",
                "; start between ", stamp_of(first_), " and ", stamp_of(last_start_));
}

}  // namespace envrack::trading
