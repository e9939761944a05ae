#include "carry.hpp"

#include <algorithm>
#include <cmath>
#include <envrack/kit/table_slice.hpp>
#include <envrack/trading/episode_span.hpp>
#include <envrack/trading/per_symbol.hpp>
#include <envrack/trading/side_table.hpp>

#include "funding_names.hpp"
#include "precomputed.hpp"

namespace envrack::simulated {
namespace {

constexpr std::int64_t usual_rollover = 22 * kit::hour;  // In UTC.

/// The nights of swap paid from some fixed day up to `time`.
std::int64_t nights_by(std::int64_t time, const kit::Zone& zone, std::int64_t rollover) {
  // Up to and with each weekday from Monday. Wednesday's rollover pays for the weekend too.
  constexpr std::array<std::int64_t, 7> so_far{1, 2, 5, 6, 7, 7, 7};
  const std::int64_t date = kit::floor_divide(zone.to_local(time) - rollover, kit::day);
  // In any zone, it ends the weekday whose usual rollover is nearest.
  const std::int64_t last = zone.to_utc(date * kit::day + rollover);
  const std::int64_t since_a_monday =
      kit::floor_divide(last - usual_rollover + kit::day / 2, kit::day) + 3;
  const std::int64_t weeks = kit::floor_divide(since_a_monday, 7);
  return weeks * 7 + so_far[static_cast<std::size_t>(since_a_monday - weeks * 7)];
}

struct Funding {
  std::size_t rows = 0;  // Of its table.
  std::vector<kit::GrowingArray<Carry::FundingRate>> payments;
  FundingNames names;
  std::string doubt;  // Of the first rate that is too large to believe.
};

void add_payments(const Value& funding, const trading::SideTable& table, const Value& column,
                  const std::string& symbol, kit::GrowingArray<Carry::FundingRate>& payments) {
  const trading::SymbolRows rows = table.rows_of(symbol);
  if (rows.size() == 0 && payments.empty()) {
    funding["table"].refuse(kit::concat("it has no rate for '", symbol, "', only for ",
                                        kit::join(table.symbols()),
                                        "; add its rows, or name what is traded in env.symbols"));
  }
  const envrack_column& rates =
      table.numbers(column.exists() ? column.text() : "funding_rate", "funding.column");
  for (std::size_t index = 0; index < rows.size(); ++index) {
    // Venues stamp a payment some milliseconds after the moment whose positions pay it.
    const Carry::FundingRate payment{
        kit::floor_divide(rows.known_at[index], kit::second) * kit::second,
        rows.value(rates, index)};
    const auto stamp = [&] { return kit::format_time(table.table().stamps()[rows.rows[index]]); };
    if (std::isnan(payment.rate)) {
      column.refuse(kit::concat("column '", rates.name, "' has missing values, first for '", symbol,
                                "' at ", stamp(), "; fill them or choose another column"));
    }
    if (payments.empty() || payments.back().time != payment.time) {
      payments.push_back(payment);
    } else if (payments.back().rate != payment.rate) {
      funding["table"].refuse(kit::concat("it has two rates for ", stamp(),
                                          "; keep one, or tell them apart in a column `symbol`"));
    }
  }
}

/// Empty if there is none.
std::string doubt_of(std::span<const Carry::FundingRate> payments, const std::string& symbol) {
  constexpr double unheard_of = 0.05;  // Venues cap a payment at 4% or less.
  for (const Carry::FundingRate& payment : payments) {
    if (std::abs(payment.rate) < unheard_of) continue;
    return kit::concat("the funding rate of '", symbol, "' at ", kit::format_time(payment.time),
                       " is ", payment.rate,
                       ", and each payment is that many times a position's value; name a "
                       "column of rates in funding.column, with 0.0001 for 0.01%");
  }
  return "";
}

}  // namespace

Carry::Carry(Setup& setup, const Market& market, const std::vector<std::string>& symbols)
    : borrow_rate(setup.parameter("borrow_rate").number()),
      short_rate(setup.parameter("short_rate").number()),
      cash_rate(setup.parameter("cash_rate").number()) {
  const Value terms = setup.parameter("instrument");
  for (const Value& rate : trading::read_per_symbol(terms["swap_long"], symbols)) {
    swap_long.push_back(kit::number_or(rate, 0));
  }
  for (const Value& rate : trading::read_per_symbol(terms["swap_short"], symbols)) {
    swap_short.push_back(kit::number_or(rate, 0));
  }
  swaps = terms["swap_long"].exists() || terms["swap_short"].exists();
  if (borrow_rate > 0 || short_rate > 0 || cash_rate > 0 || swaps || terms["rollover"].exists()) {
    measure_spans(setup, market, terms["rollover"]);
  }
  if (setup.parameter("funding").exists()) read_funding(setup, symbols);
}

void Carry::measure_spans(Setup& setup, const Market& market, const Value& rollover) {
  const kit::Zone zone = rollover.exists() ? market.zone : kit::Zone();
  const std::int64_t time = rollover.exists() ? time_of_day(rollover) : usual_rollover;
  spans = for_each_row<Spans>(setup, "spans", market.bars.rows(), [&](std::size_t row) {
    Spans both{};
    if (row == 0) return both;
    for (const Moment until : {Moment::open, Moment::close}) {
      const auto [from, to] = market.span(row, until);
      if (to <= from) continue;
      const std::size_t half = until == Moment::open ? 0 : 1;
      both.years[half] = static_cast<double>(to - from) / static_cast<double>(365 * kit::day);
      if (!swaps) continue;
      both.nights[half] =
          static_cast<double>(nights_by(to, zone, time) - nights_by(from, zone, time));
    }
    return both;
  });
}

void Carry::read_funding(Setup& setup, const std::vector<std::string>& symbols) {
  const Value funding = setup.parameter("funding");
  const Table whole = setup.table(funding["table"].text(), "funding.table");
  const auto& known = precompute<Funding>(setup, "funding", [&](Funding& so_far) {
    const kit::TableSlice added(whole, std::exchange(so_far.rows, whole.rows()));
    const trading::SideTable table(added.table(), "funding.table",
                                   trading::read_delay(whole, funding["delay"]));
    if (whole.rows() == 0) funding["table"].refuse("the table has no timed rows");
    if (symbols.size() > 1 && table.symbols().empty() && !funding["column"].is_object()) {
      funding["column"].refuse(
          "each symbol has a rate of its own; give an object with a column for each, or a table "
          "with a column `symbol`");
    }
    const std::vector<Value> columns = trading::read_per_symbol(funding["column"], symbols);
    so_far.names.add(table.symbols(), symbols);
    so_far.payments.resize(symbols.size());
    for (std::size_t asset = 0; asset < symbols.size(); ++asset) {
      kit::GrowingArray<FundingRate>& own = so_far.payments[asset];
      const std::size_t old = own.size();
      add_payments(funding, table, columns[asset], so_far.names.of(asset), own);
      if (so_far.doubt.empty())
        so_far.doubt = doubt_of({own.begin() + old, own.end()}, symbols[asset]);
    }
    return true;
  });
  known.names.check(setup, symbols);
  payments_ = known.payments;
  more_may_come_ = whole.open();
  if (!known.doubt.empty()) setup.notice(known.doubt);
}

void Carry::warn_of_missing_funding(Setup& setup, const Market& market) const {
  if (!funds() || market.bars.rows() == 0 || more_may_come_) return;
  std::int64_t first = std::numeric_limits<std::int64_t>::max();
  std::int64_t last = std::numeric_limits<std::int64_t>::min();
  for (const kit::GrowingArray<FundingRate>& own : payments_) {
    first = std::min(first, own[0].time);
    last = std::max(last, own.back().time);
  }
  const trading::EpisodeSpan episodes = trading::episode_span(setup);
  if (kit::saturating_add(first, -kit::day) > std::max(market.starts[0], episodes.from) ||
      kit::saturating_add(last, kit::day) < std::min(market.bars.stamps().back(), episodes.to)) {
    setup.notice(kit::concat("funding is known only from ", kit::format_time(first), " to ",
                             kit::format_time(last),
                             ", and none is charged on the bars outside that span"));
  }
}

std::span<const Carry::FundingRate> Carry::payments(std::size_t asset, std::int64_t from,
                                                    std::int64_t to) const {
  const kit::GrowingArray<FundingRate>& all = payments_[asset];
  const auto after = [&](std::int64_t time) {
    return std::partition_point(all.begin(), all.end(), [time](const FundingRate& payment) {
      return payment.time <= time;
    });
  };
  return {after(from), after(std::max(from, to))};
}

}  // namespace envrack::simulated
