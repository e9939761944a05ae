#include "carry.hpp"

#include <algorithm>
#include <cmath>
#include <envrack/trading/by_symbol.hpp>
#include <envrack/trading/episode_span.hpp>
#include <envrack/trading/side_table.hpp>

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

std::vector<Carry::Payment> read_payments(const Value& funding, const trading::SideTable& table,
                                          const Value& column, const std::string& symbol) {
  const trading::SymbolRows rows = table.rows_of(symbol);
  if (rows.size() == 0) {
    funding["table"].refuse(kit::concat("it has no rate for '", symbol, "', only for ",
                                        kit::join(table.symbols()),
                                        "; add its rows, or name what is traded in env.symbols"));
  }
  const envrack_column& rates =
      table.numbers(column.exists() ? column.text() : "funding_rate", "funding.column");
  std::vector<Carry::Payment> payments;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    // Venues stamp a payment some milliseconds after the moment whose positions pay it.
    const Carry::Payment payment{kit::floor_divide(rows.known_at[index], kit::second) * kit::second,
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
  return payments;
}

void warn_of_huge_rates(Setup& setup, const std::vector<std::vector<Carry::Payment>>& payments,
                        const std::vector<std::string>& symbols) {
  constexpr double unheard_of = 0.05;  // Venues cap a payment at 4% or less.
  for (std::size_t asset = 0; asset < symbols.size(); ++asset) {
    for (const Carry::Payment& payment : payments[asset]) {
      if (std::abs(payment.rate) < unheard_of) continue;
      setup.notice(kit::concat("the funding rate of '", symbols[asset], "' at ",
                               kit::format_time(payment.time), " is ", payment.rate,
                               ", and each payment is that many times a position's value; name a "
                               "column of rates in funding.column, with 0.0001 for 0.01%"));
      return;
    }
  }
}

}  // namespace

Carry::Carry(Setup& setup, const Market& market, const std::vector<std::string>& symbols)
    : borrow_rate(setup.parameter("borrow_rate").number()),
      short_rate(setup.parameter("short_rate").number()),
      cash_rate(setup.parameter("cash_rate").number()) {
  const Value terms = setup.parameter("instrument");
  for (const Value& rate : trading::by_symbol(terms["swap_long"], symbols)) {
    swap_long.push_back(kit::number_or(rate, 0));
  }
  for (const Value& rate : trading::by_symbol(terms["swap_short"], symbols)) {
    swap_short.push_back(kit::number_or(rate, 0));
  }
  swaps = terms["swap_long"].exists() || terms["swap_short"].exists();
  if (borrow_rate > 0 || short_rate > 0 || cash_rate > 0 || swaps || terms["rollover"].exists()) {
    measure_spans(market, terms["rollover"]);
  }
  if (setup.parameter("funding").exists()) read_funding(setup, market, symbols);
}

void Carry::measure_spans(const Market& market, const Value& rollover) {
  const kit::Zone zone = rollover.exists() ? market.zone : kit::Zone();
  const std::int64_t time = rollover.exists() ? time_of_day(rollover) : usual_rollover;
  spans.resize(market.bars.rows());
  for (std::size_t row = 1; row < spans.size(); ++row) {
    for (const Moment until : {Moment::open, Moment::close}) {
      const auto [from, to] = market.span(row, until);
      if (to <= from) continue;
      const std::size_t half = until == Moment::open ? 0 : 1;
      spans[row].years[half] = static_cast<double>(to - from) / static_cast<double>(365 * kit::day);
      if (!swaps) continue;
      spans[row].nights[half] =
          static_cast<double>(nights_by(to, zone, time) - nights_by(from, zone, time));
    }
  }
}

void Carry::read_funding(Setup& setup, const Market& market,
                         const std::vector<std::string>& symbols) {
  const Value funding = setup.parameter("funding");
  const trading::SideTable table(setup, "funding.table", "funding.delay");
  if (table.table().rows() == 0) funding["table"].refuse("the table has no timed rows");
  if (symbols.size() > 1 && table.symbols().empty() && !funding["column"].is_object()) {
    funding["column"].refuse(
        "each symbol has a rate of its own; give an object with a column for each, or a table "
        "with a column `symbol`");
  }
  const std::vector<Value> columns = trading::by_symbol(funding["column"], symbols);
  // A table of one symbol serves one asset, whatever its name.
  const bool alone = symbols.size() == 1 && table.symbols().size() == 1;
  std::int64_t first = std::numeric_limits<std::int64_t>::max();
  std::int64_t last = std::numeric_limits<std::int64_t>::min();
  for (std::size_t asset = 0; asset < symbols.size(); ++asset) {
    payments_.push_back(
        read_payments(funding, table, columns[asset], alone ? table.symbols()[0] : symbols[asset]));
    first = std::min(first, payments_.back().front().time);
    last = std::max(last, payments_.back().back().time);
  }
  warn_of_huge_rates(setup, payments_, symbols);
  if (market.bars.rows() == 0 || table.table().open()) return;
  const trading::EpisodeSpan episodes = trading::episode_span(setup);
  if (kit::saturating_add(first, -kit::day) > std::max(market.starts[0], episodes.from) ||
      kit::saturating_add(last, kit::day) < std::min(market.bars.stamps().back(), episodes.to)) {
    setup.notice(kit::concat("funding is known only from ", kit::format_time(first), " to ",
                             kit::format_time(last),
                             ", and none is charged on the bars outside that span"));
  }
}

std::span<const Carry::Payment> Carry::payments(std::size_t asset, std::int64_t from,
                                                std::int64_t to) const {
  const std::vector<Payment>& all = payments_[asset];
  const auto after = [&](std::int64_t time) {
    return std::partition_point(all.begin(), all.end(),
                                [time](const Payment& payment) { return payment.time <= time; });
  };
  return {after(from), after(std::max(from, to))};
}

}  // namespace envrack::simulated
