#include <envrack/trading/contract.h>

#include <algorithm>
#include <cmath>
#include <envrack/kit/time.hpp>
#include <envrack/live/bar_source.hpp>
#include <envrack/trading/adjusted.hpp>
#include <envrack/trading/bars_export.hpp>

#include "bar_panel.hpp"

namespace envrack::live {
namespace {

using kit::concat;
using kit::format_time;
using kit::second;

std::int64_t wait_of_up_to_a_day(const Setup& setup, const char* name) {
  const std::int64_t length = setup.parameter(name).duration();
  if (length > kit::day) throw Refusal(name, "give from 0s to 1d");
  return length;
}

}  // namespace

std::vector<std::string> source_symbols(const Setup& setup) {
  const Value one = setup.parameter("symbol");
  const Value several = setup.parameter("symbols");
  if (one.exists() && several.exists()) one.refuse("keep either `symbol` or `symbols`");
  const Value given = one.exists() ? one : several;
  if (!given.exists()) throw Refusal("symbols", "name at least one symbol");
  std::vector<std::string> symbols = given.is_text() ? std::vector{given.text()} : given.texts();
  std::sort(symbols.begin(), symbols.end());
  const auto twice = std::adjacent_find(symbols.begin(), symbols.end());
  if (twice != symbols.end()) given.refuse(concat("'", *twice, "' is listed twice"));
  return symbols;
}

class BarSource::Feed {
 public:
  Feed(Setup& setup, const Connect& connect);

  void grow(Setup& setup, std::int64_t time, std::int64_t timeout);

 private:
  void load_history(Setup& setup, const Value& history);
  void continue_table(Setup& setup, const std::string& name);
  void read_clock();
  void check_bar(std::size_t symbol, const Bar& bar, std::int64_t previous) const;
  std::vector<Bar> closed_bars(std::size_t symbol, std::int64_t from, bool must_reach_back);
  BarsBySymbol closed_bars_from(std::int64_t from, bool must_reach_back);
  std::int64_t newest_whole_row(const BarsBySymbol& fetched) const;
  void notice_revisions(const BarsBySymbol& fetched);
  bool append(Setup& setup, BarsBySymbol fetched);
  bool take_up_bars(Setup& setup, std::int64_t due_by);
  Duration time_to_next_poll() const;
  Table publish(Setup& setup) const { return panel_.publish(setup, labels_, until_ == INT64_MAX); }
  /// " for AAPL", or nothing where there is one symbol.
  std::string of(std::size_t symbol) const {
    return symbols_.size() > 1 ? concat(" for ", symbols_[symbol]) : "";
  }

  std::vector<std::string> symbols_;
  std::vector<std::string> labels_;
  Client client_;
  std::unique_ptr<MarketData> venue_;
  std::int64_t period_;
  std::int64_t settle_;
  std::int64_t max_lag_;
  BarPanel panel_;
  std::int64_t until_ = INT64_MAX;
  std::int64_t now_ = 0;  // By the venue's clock, before the bars were last asked for.
  std::vector<std::int64_t> last_revised_;  // By symbol.
  SteadyClock::time_point next_poll_;
};

BarSource::BarSource(Setup& setup, const Connect& connect)
    : feed_(std::make_shared<Feed>(setup, connect)) {}

void BarSource::grow(Setup& setup, std::int64_t time, std::int64_t timeout) {
  feed_->grow(setup, time, timeout);
}

BarSource::Feed::Feed(Setup& setup, const Connect& connect)
    : symbols_(source_symbols(setup)),
      client_(timing_of(setup)),
      venue_(connect(client_, setup)),
      period_(setup.parameter("period").duration()),
      settle_(wait_of_up_to_a_day(setup, "settle")),
      max_lag_(wait_of_up_to_a_day(setup, "max_lag")),
      panel_(symbols_.size(), period_),
      last_revised_(symbols_.size(), INT64_MIN) {
  const CallerScope scope(client_, {.cancelled = caller_of(setup).cancelled});
  const Value history = setup.parameter("history");
  const Value continues = setup.parameter("continues");
  const Value to = setup.parameter("to");
  if (continues.exists() && history.exists()) {
    history.refuse("the table in `continues` is the history; keep one of the two");
  }
  if (symbols_.size() > 1) labels_ = symbols_;
  if (to.exists()) until_ = to.time();
  try {
    if (continues.exists()) {
      continue_table(setup, continues.text());
    } else {
      load_history(setup, history);
    }
  } catch (const Declined& why) {
    const char* named = setup.parameter("symbol").exists() ? "symbol" : "symbols";
    throw Refusal(concat(why.what(), "; check `", named, "` and `period`"));
  }
  if (to.exists() && until_ > now_) to.refuse("that is still to come; drop it to run live");
  if (!to.exists()) setup.publish_constant(ENVRACK_TRADING_LIVE, 1);
  const bool adjusted =
      venue_->adjusts() ||
      (continues.exists() && trading::prices_are_adjusted(setup, setup.table(continues.text())));
  const Table published = publish(setup);
  if (adjusted) trading::mark_adjusted(setup, published);
  // For the env. Under `symbol` the asset stays unnamed, as manifests may count on that.
  if (labels_.empty() && setup.parameter("symbols").exists()) {
    setup.publish_constant("detail.symbol_of." + published.name(), symbols_[0]);
  }
  trading::describe_bars_export(setup);
}

void BarSource::Feed::load_history(Setup& setup, const Value& history) {
  std::int64_t from = history.is_text() ? std::max<std::int64_t>(history.time(), 0) : 0;
  read_clock();
  BarsBySymbol bars;
  if (history.is_text()) {
    bars = closed_bars_from(from, false);
  } else {
    const std::int64_t count = history.exists() ? history.integer() : 1000;
    const std::int64_t end = std::min(now_ - settle_, until_);
    // Closed hours have no bars, so look further back until there are enough.
    auto span = static_cast<double>(count + 1) * static_cast<double>(period_);
    std::vector<std::int64_t> stamps;
    for (int round = 0; round < 4 && std::ssize(stamps) < count; ++round) {
      const bool all = span >= static_cast<double>(end);
      bars = closed_bars_from(all ? 0 : end - static_cast<std::int64_t>(span), false);
      stamps = stamps_in(bars);
      std::erase_if(stamps, [whole = newest_whole_row(bars)](auto stamp) { return stamp > whole; });
      span = span * 4 + 4 * kit::day;
      if (venue_->never_closes() && !stamps.empty() &&
          stamps.back() - stamps.front() < std::ssize(stamps) * period_) {
        break;
      }
    }
    if (std::ssize(stamps) > count) from = stamps.end()[-count];
  }
  for (std::size_t symbol = 0; symbol < bars.size(); ++symbol) {
    std::erase_if(bars[symbol], [&](const Bar& bar) { return bar.stamp < from; });
    if (bars[symbol].empty()) {
      throw Refusal("history", concat("the venue has no closed bars", of(symbol),
                                      " in that span; check it, and the symbol"));
    }
    const std::int64_t first = bars[symbol][0].stamp;
    if (history.is_text() && venue_->never_closes() && first - from >= period_) {
      setup.notice(concat("the venue's bars", of(symbol), " begin only at ", format_time(first)));
    }
  }
  append(setup, std::move(bars));
}

void BarSource::Feed::continue_table(Setup& setup, const std::string& name) {
  const Table table = setup.table(name, "continues");
  const auto refuse = [&](const std::string& why) {
    throw Refusal("continues", concat("table '", name, "' ", why));
  };
  const envrack_column& closes = table.column("close", "continues");
  const std::vector<std::string> labels = kit::names_of(closes.labels);
  const bool alone = symbols_.size() == 1;
  if (table.open() || table.rows() == 0 || (alone ? closes.width != 1 : labels != symbols_)) {
    refuse("must hold the finished bars of " + (alone ? "one symbol" : kit::join(symbols_)));
  }
  if (table.period() != period_) {
    refuse(concat("has bars of ", kit::format_duration(table.period()), "; give that `period`"));
  }
  labels_ = labels;
  panel_.append(BarPanel::bars_of(table, "continues"));
  if (panel_.empty()) refuse("has no bars");

  const std::int64_t stamp = panel_.last_stamp();
  read_clock();
  const BarsBySymbol fetched = closed_bars_from(stamp, false);
  for (std::size_t symbol = 0; symbol < symbols_.size(); ++symbol) {
    const std::optional<Bar> last = panel_.last_bar(symbol);
    if (!last) continue;
    const std::string ends = concat("ends with the bar of ", format_time(stamp), of(symbol));
    if (fetched[symbol].empty() || fetched[symbol][0].stamp != stamp) {
      refuse(ends +
             ", which is no closed bar at the venue; check its time zone, or drop its last row");
    }
    const Bar& theirs = fetched[symbol][0];
    if (std::abs(theirs.close / last->close - 1) > 0.05) {
      refuse(concat(ends, ", which closes at ", last->close, " there and at ", theirs.close,
                    " at the venue; check the symbol, and whether prices were adjusted"));
    }
    if (theirs != *last) {
      setup.notice(concat("table '", name, "' ", ends, ", which differs at the venue, so the live ",
                          "bars may not be like those in it"));
    }
    last_revised_[symbol] = stamp;
  }
  append(setup, fetched);
  setup.publish_constant(ENVRACK_TRADING_CONTINUES_HISTORY, 1);
}

void BarSource::Feed::read_clock() {
  client_.retry([&] { now_ = venue_->clock(); });
}

void BarSource::Feed::check_bar(std::size_t symbol, const Bar& bar, std::int64_t previous) const {
  const auto refuse = [&](const char* why) {
    throw Trouble(concat("the venue's bar of ", format_time(bar.stamp), of(symbol), why));
  };
  if (bar.stamp <= previous) refuse(" is out of order");
  if (bar.low <= 0 || bar.volume < 0 || bar.low > std::min(bar.open, bar.close) ||
      bar.high < std::max(bar.open, bar.close)) {
    refuse(" has impossible prices or volume");
  }
}

std::vector<Bar> BarSource::Feed::closed_bars(std::size_t symbol, std::int64_t from,
                                              bool must_reach_back) {
  const std::int64_t to = std::min(now_ - settle_, until_);
  const std::int64_t last_stamp = to - period_;
  std::vector<Bar> bars;
  std::string token;
  do {
    BarPage page;
    client_.retry([&] {
      page = venue_->page(symbols_[symbol], from, to, token);
      std::int64_t previous = bars.empty() ? INT64_MIN : bars.back().stamp;
      for (const Bar& bar : page.bars) check_bar(symbol, bar, std::exchange(previous, bar.stamp));
      if (!token.empty() && page.next == token) throw Trouble("the venue's pages do not move on");
      if (must_reach_back && bars.empty() && !page.bars.empty() && page.bars[0].stamp > from) {
        throw Trouble(concat("the venue's bars", of(symbol), " no longer reach back to ",
                             format_time(from), ", so some may be missing"));
      }
    });
    bars.insert(bars.end(), page.bars.begin(), page.bars.end());
    token = page.next;
    client_.sleep({});
  } while (!token.empty() && (bars.empty() || bars.back().stamp < last_stamp));
  std::erase_if(bars, [&](const Bar& bar) { return bar.stamp < from || bar.stamp > last_stamp; });
  return bars;
}

BarsBySymbol BarSource::Feed::closed_bars_from(std::int64_t from, bool must_reach_back) {
  BarsBySymbol bars;
  for (std::size_t symbol = 0; symbol < symbols_.size(); ++symbol) {
    bars.push_back(closed_bars(symbol, from, must_reach_back && panel_.last_bar(symbol)));
  }
  return bars;
}

/// The stamp up to which every symbol has given its bars, or has had `max_lag` to do so.
std::int64_t BarSource::Feed::newest_whole_row(const BarsBySymbol& fetched) const {
  std::int64_t given = INT64_MAX;
  for (const std::vector<Bar>& own : fetched) {
    given = std::min(given, own.empty() ? INT64_MIN : own.back().stamp);
  }
  return std::max(given, now_ - max_lag_ - settle_ - period_);
}

void BarSource::Feed::notice_revisions(const BarsBySymbol& fetched) {
  const std::int64_t stamp = panel_.last_stamp();
  for (std::size_t symbol = 0; symbol < symbols_.size(); ++symbol) {
    const std::vector<Bar>& own = fetched[symbol];
    const std::optional<Bar> seen = panel_.last_bar(symbol);
    if (own.empty() || own[0].stamp != stamp || own[0] == seen ||
        std::exchange(last_revised_[symbol], stamp) == stamp) {
      continue;
    }
    client_.notice(concat("the venue ", seen ? "revised" : "was late with", " the bar of ",
                          format_time(stamp), of(symbol), "; the run keeps what it first saw. ",
                          "A longer `", seen ? "settle" : "max_lag", "` avoids this"));
  }
}

bool BarSource::Feed::append(Setup& setup, BarsBySymbol fetched) {
  const std::int64_t newest = newest_whole_row(fetched);
  bool grows = false;
  for (std::vector<Bar>& own : fetched) {
    std::erase_if(own, [&](const Bar& bar) { return bar.stamp > newest; });
    grows = grows || (!own.empty() && panel_.is_new(own.back().stamp));
  }
  if (!grows) return false;
  // First, since they may be interrupted, and a row that is added must be published.
  for (std::size_t symbol = 0; symbol < symbols_.size(); ++symbol) {
    for (const std::string& remark : venue_->remarks(symbols_[symbol], fetched[symbol])) {
      setup.notice(remark);
    }
  }
  panel_.append(fetched);
  return true;
}

/// A row that ends by `due_by` is waited for, if only some symbols have given their bars for it.
bool BarSource::Feed::take_up_bars(Setup& setup, std::int64_t due_by) {
  for (;; read_clock()) {
    BarsBySymbol fetched = closed_bars_from(panel_.last_stamp(), true);
    const auto is_awaited = [&, whole = newest_whole_row(fetched)](std::int64_t stamp) {
      return stamp > whole && panel_.is_new(stamp) && stamp + period_ <= due_by;
    };
    if (std::ranges::none_of(stamps_in(fetched), is_awaited)) {
      notice_revisions(fetched);
      return append(setup, std::move(fetched));
    }
    client_.sleep(Duration(second));
  }
}

Duration BarSource::Feed::time_to_next_poll() const {
  const std::int64_t overdue = now_ - (panel_.last_stamp() + 2 * period_ + settle_);
  // A bar that is overdue is late, or else the market is closed: ask ever less often.
  const std::int64_t wait =
      overdue < 0 ? -overdue
                  : std::min(period_ - overdue % period_, std::max(overdue / 4, second / 2));
  return Duration(std::min(wait, 30 * second));
}

void BarSource::Feed::grow(Setup& setup, std::int64_t time, std::int64_t timeout) {
  const CallerScope scope(client_, caller_of(setup));
  const std::int64_t last_end = panel_.last_stamp() + period_;
  if (timeout > 0) {
    client_.sleep(std::min<Duration>(next_poll_ - SteadyClock::now(), Duration(timeout)));
    if (SteadyClock::now() < next_poll_) return;
  } else if (time != INT64_MIN && time < last_end + period_) {
    return;
  }
  read_clock();
  if (timeout == 0 && time != INT64_MIN) {
    // Beside another source, whose clock leads: the bar that training had by `time` is worth a
    // wait.
    const std::int64_t early = time - (time - last_end) % period_ + settle_ - now_;
    if (early > 0) {
      client_.sleep(Duration(std::min(early, settle_) + second));
      read_clock();
    }
  }
  const auto asked_at = SteadyClock::now();
  const bool grew = take_up_bars(setup, timeout == 0 ? time : INT64_MIN);
  next_poll_ = grew || timeout == 0 ? asked_at : asked_at + time_to_next_poll();
  if (grew) publish(setup);
}

}  // namespace envrack::live
