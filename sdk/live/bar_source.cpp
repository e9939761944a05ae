#include <envrack/live/bar_source.hpp>

#include <envrack/trading/contract.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <envrack/kit/time.hpp>
#include <envrack/trading/adjusted.hpp>

namespace envrack::live {
namespace {

using kit::concat;
using kit::format_time;
using kit::second;

constexpr std::array<std::pair<const char*, double Bar::*>, 5> fields{{{"open", &Bar::open},
                                                                       {"high", &Bar::high},
                                                                       {"low", &Bar::low},
                                                                       {"close", &Bar::close},
                                                                       {"volume", &Bar::volume}}};

void check_bar(const Bar& bar, std::int64_t previous) {
  const std::string name = "the venue's bar of " + format_time(bar.stamp);
  if (bar.stamp <= previous) throw Trouble(name + " is out of order");
  if (bar.low <= 0 || bar.volume < 0 || bar.low > std::min(bar.open, bar.close) ||
      bar.high < std::max(bar.open, bar.close)) {
    throw Trouble(name + " has impossible prices or volume");
  }
}

}  // namespace

BarSource::BarSource(Setup& setup, Connect connect)
    : client_(timing_of(setup)),
      venue_(connect(client_, setup)),
      period_(setup.parameter("period").duration()),
      settle_(setup.parameter("settle").duration()) {
  const Attending attending(client_, {.cancelled = caller_of(setup).cancelled});
  const Value history = setup.parameter("history");
  const Value continues = setup.parameter("continues");
  const Value to = setup.parameter("to");
  if (settle_ > kit::day) throw Refusal("settle", "give from 0s to 1d");
  if (continues.exists() && history.exists()) {
    history.refuse("the table in `continues` is the history; keep one of the two");
  }
  if (to.exists()) until_ = to.time();
  try {
    if (continues.exists()) {
      continue_table(setup, continues.text());
    } else {
      load_history(history);
    }
  } catch (const Declined& why) {
    throw Refusal(concat(why.what(), "; check `symbol` and `period`"));
  }
  if (to.exists() && until_ > now_) to.refuse("that is still to come; drop it to run live");
  if (!to.exists()) setup.publish_constant(ENVRACK_TRADING_LIVE, 1);
  const bool adjusted =
      venue_->adjusts() ||
      (continues.exists() && trading::prices_are_adjusted(setup, setup.table(continues.text())));
  const Table published = publish(setup);
  if (adjusted) trading::mark_adjusted(setup, published);
}

void BarSource::load_history(const Value& history) {
  const std::int64_t from = history.is_text() ? history.time() : 0;
  read_clock();
  if (history.is_text()) {
    bars_ = closed_bars_from(std::max<std::int64_t>(from, 0), false);
  } else {
    const std::int64_t count = history.exists() ? history.integer() : 1000;
    const std::int64_t end = std::min(now_ - settle_, until_);
    // Closed hours have no bars, so look further back until there are enough.
    auto span = static_cast<double>(count + 1) * static_cast<double>(period_);
    for (int round = 0; round < 4 && std::ssize(bars_) < count; ++round) {
      const bool all = span >= static_cast<double>(end);
      bars_ = closed_bars_from(all ? 0 : end - static_cast<std::int64_t>(span), false);
      span = span * 4 + 4 * kit::day;
    }
    if (std::ssize(bars_) > count) bars_.erase(bars_.begin(), bars_.end() - count);
  }
  if (bars_.empty()) {
    throw Refusal("history", "the venue has no closed bars in that span; check it, and the symbol");
  }
}

void BarSource::continue_table(Setup& setup, const std::string& name) {
  const Table table = setup.table(name, "continues");
  const auto refuse = [&](const std::string& why) {
    throw Refusal("continues", concat("table '", name, "' ", why));
  };
  if (table.open() || table.rows() == 0 || table.column("close", "continues").width != 1) {
    refuse("must hold the finished bars of one symbol");
  }
  if (table.period() != period_) {
    refuse(concat("has bars of ", kit::format_duration(table.period()), "; give that `period`"));
  }
  labels_ = kit::names_of(table.column("close").labels);
  bars_.resize(table.rows());
  for (const auto& [column, field] : fields) {
    const auto values = table.values(column, "continues");
    for (std::size_t row = 0; row < bars_.size(); ++row) bars_[row].*field = values[row];
  }
  for (std::size_t row = 0; row < bars_.size(); ++row) bars_[row].stamp = table.stamps()[row];

  const Bar last = bars_.back();
  const std::string ends = "ends with the bar of " + format_time(last.stamp);
  read_clock();
  const std::vector<Bar> fetched = closed_bars_from(last.stamp, false);
  if (fetched.empty() || fetched[0].stamp != last.stamp) {
    refuse(ends +
           ", which is no closed bar at the venue; check its time zone, or drop its last row");
  }
  if (std::abs(fetched[0].close / last.close - 1) > 0.05) {
    refuse(concat(ends, ", which closes at ", last.close, " there and at ", fetched[0].close,
                  " at the venue; check the symbol, and whether prices were adjusted"));
  }
  if (fetched[0] != last) {
    setup.notice(concat("table '", name, "' ", ends, ", which differs at the venue, so the live ",
                        "bars may not be like those in it"));
  }
  last_revised_ = last.stamp;
  append(fetched);
  setup.publish_constant(ENVRACK_TRADING_CONTINUES_HISTORY, 1);
}

void BarSource::read_clock() {
  client_.persist([&] { now_ = venue_->clock(); });
}

std::vector<Bar> BarSource::closed_bars_from(std::int64_t from, bool must_reach_back) {
  const std::int64_t to = std::min(now_ - settle_, until_);
  const std::int64_t last_stamp = to - period_;
  std::vector<Bar> bars;
  std::string token;
  do {
    Page page;
    client_.persist([&] {
      page = venue_->page(from, to, token);
      std::int64_t previous = bars.empty() ? INT64_MIN : bars.back().stamp;
      for (const Bar& bar : page.bars) check_bar(bar, std::exchange(previous, bar.stamp));
      if (!token.empty() && page.next == token) throw Trouble("the venue's pages do not move on");
      if (must_reach_back && bars.empty() && !page.bars.empty() && page.bars[0].stamp > from) {
        throw Trouble(concat("the venue's bars no longer reach back to ", format_time(from),
                             ", so some may be missing"));
      }
    });
    bars.insert(bars.end(), page.bars.begin(), page.bars.end());
    token = page.next;
    client_.nap({});
  } while (!token.empty() && (bars.empty() || bars.back().stamp < last_stamp));
  std::erase_if(bars, [&](const Bar& bar) { return bar.stamp < from || bar.stamp > last_stamp; });
  return bars;
}

bool BarSource::append(const std::vector<Bar>& fetched) {
  const std::size_t before = bars_.size();
  for (const Bar& bar : fetched) {
    if (bar.stamp > bars_.back().stamp) {
      bars_.push_back(bar);
    } else if (bar != bars_.back() && std::exchange(last_revised_, bar.stamp) != bar.stamp) {
      client_.notice(concat("the venue revised the bar of ", format_time(bar.stamp),
                            "; the run keeps what it first saw. A longer `settle` avoids this"));
    }
  }
  return bars_.size() > before;
}

Duration BarSource::time_to_next_poll() const {
  const std::int64_t overdue = now_ - (bars_.back().stamp + 2 * period_ + settle_);
  // A bar that is overdue is late, or else the market is closed: ask ever less often.
  const std::int64_t wait =
      overdue < 0 ? -overdue
                  : std::min(period_ - overdue % period_, std::max(overdue / 4, second / 2));
  return Duration(std::min(wait, 30 * second));
}

void BarSource::grow(Setup& setup, std::int64_t time, std::int64_t timeout) {
  const Attending attending(client_, caller_of(setup));
  const std::int64_t last_end = bars_.back().stamp + period_;
  if (timeout > 0) {
    client_.nap(std::min<Duration>(next_poll_ - Steady::now(), Duration(timeout)));
    if (Steady::now() < next_poll_) return;
  } else if (time != INT64_MIN && time < last_end + period_) {
    return;
  }
  read_clock();
  if (timeout == 0 && time != INT64_MIN) {
    // Beside another source, whose clock leads: the bar that training had by `time` is worth a
    // wait.
    const std::int64_t early = time - (time - last_end) % period_ + settle_ - now_;
    if (early > 0) {
      client_.nap(Duration(std::min(early, settle_) + second));
      read_clock();
    }
  }
  const auto asked_at = Steady::now();
  const bool grew = append(closed_bars_from(bars_.back().stamp, true));
  next_poll_ = grew || timeout == 0 ? asked_at : asked_at + time_to_next_poll();
  if (grew) publish(setup);
}

Table BarSource::publish(Setup& setup) const {
  std::vector<std::int64_t> stamps;
  std::vector<std::int64_t> ends;
  for (const Bar& bar : bars_) {
    stamps.push_back(bar.stamp);
    ends.push_back(bar.stamp + period_);
  }
  NewTable table{bars_.size(), stamps.data(), ends.data(), period_};
  if (until_ == INT64_MAX) table.flags = ENVRACK_TABLE_OPEN;
  std::vector<std::vector<double>> columns;
  for (const auto& [name, field] : fields) {
    std::vector<double>& values = columns.emplace_back();
    for (const Bar& bar : bars_) values.push_back(bar.*field);
    table.columns.push_back({.name = name, .values = values.data(), .labels = labels_});
  }
  return setup.publish(table);
}

}  // namespace envrack::live
