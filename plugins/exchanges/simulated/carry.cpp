#include "carry.hpp"

#include <algorithm>
#include <array>
#include <envrack/trading/detail/columns.hpp>
#include <numeric>

namespace envrack::simulated {

using kit::concat;

namespace {

/// The rows that apply to each symbol. A table of one symbol serves one asset, whatever its name.
std::vector<std::vector<std::size_t>> rows_by_symbol(const Value& parameter, const Table& table,
                                                     const envrack_column* labels,
                                                     const std::vector<std::string>& symbols) {
  const auto names = kit::names_of(labels != nullptr ? labels->categories : nullptr);
  if (labels == nullptr || (names.size() == 1 && symbols.size() == 1)) {
    std::vector<std::size_t> all(table.rows());
    std::iota(all.begin(), all.end(), 0);
    return {symbols.size(), all};
  }
  std::vector<std::vector<std::size_t>> by_name(names.size());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto code =
        static_cast<std::size_t>(static_cast<const std::int32_t*>(labels->values)[row]);
    if (code < names.size()) by_name[code].push_back(row);
  }
  std::vector<std::vector<std::size_t>> rows;
  for (const std::string& symbol : symbols) {
    const auto code =
        static_cast<std::size_t>(std::find(names.begin(), names.end(), symbol) - names.begin());
    if (code == names.size() || by_name[code].empty()) {
      parameter.refuse(concat("it has no rate for '", symbol, "', only for ", kit::join(names),
                              "; add its rows, or name what is traded in env.symbols"));
    }
    rows.push_back(std::move(by_name[code]));
  }
  return rows;
}

}  // namespace

Carry::Carry(Setup& setup, const Market& market, const std::vector<std::string>& symbols)
    : borrow_rate_(setup.parameter("borrow_rate").number()),
      short_rate_(setup.parameter("short_rate").number()) {
  const Value terms = setup.parameter("instrument");
  for (const Value& rate : by_symbol(terms["swap_long"], symbols))
    swap_long_.push_back(number_or(rate, 0));
  for (const Value& rate : by_symbol(terms["swap_short"], symbols))
    swap_short_.push_back(number_or(rate, 0));
  if (terms["rollover"].exists()) {
    rollover_ = time_of_day(terms["rollover"]);
    rollover_zone_ = market.zone;
  }
  if (setup.parameter("funding").exists()) read_funding(setup, market, symbols);
  swaps_ = terms["swap_long"].exists() || terms["swap_short"].exists();
  any_ = borrow_rate_ > 0 || short_rate_ > 0 || !payments_.empty() || swaps_;
}

void Carry::read_funding(Setup& setup, const Market& market,
                         const std::vector<std::string>& symbols) {
  const Value funding = setup.parameter("funding");
  const Table table = setup.table(funding["table"].text(), "funding.table");
  if (!table.timed() || table.rows() == 0) funding["table"].refuse("the table has no timed rows");
  if (table.dates_only() && !funding["delay"].exists()) {
    funding["delay"].refuse(
        "the table's stamps are dates alone; say how long after midnight a "
        "day's rate is paid, such as 1d");
  }
  const envrack_column* labels = detail::find_symbol_column(table, "funding.table");
  if (symbols.size() > 1 && labels == nullptr && !funding["column"].is_object()) {
    funding["column"].refuse(
        "each symbol has a rate of its own; give an object with a column for each, or a table "
        "with a column `symbol`");
  }
  const std::vector<Value> columns = by_symbol(funding["column"], symbols);
  const auto rows = rows_by_symbol(funding["table"], table, labels, symbols);
  const std::int64_t delay = funding["delay"].exists() ? funding["delay"].duration() : 0;
  for (std::size_t asset = 0; asset < symbols.size(); ++asset) {
    const Value& column = columns[asset];
    const auto rates =
        table.values(column.exists() ? column.text() : "funding_rate", "funding.column");
    if (rates.size() != table.rows())
      column.refuse("this column has several values a row; choose another");
    for (const std::size_t row : rows[asset]) {
      const Payment payment{kit::saturating_add(table.known_at()[row], delay), asset, rates[row]};
      if (row == rows[asset].front() || payments_.back().time != payment.time) {
        payments_.push_back(payment);
      } else if (payments_.back().rate != payment.rate) {
        funding["table"].refuse(concat("it has two rates for ",
                                       kit::format_time(table.stamps()[row]),
                                       "; keep one, or tell them apart in a column `symbol`"));
      }
    }
  }
  std::stable_sort(payments_.begin(), payments_.end(),
                   [](const Payment& a, const Payment& b) { return a.time < b.time; });
  std::size_t paid = 0;
  for (const std::int64_t start : market.bars.stamps()) {
    while (paid < payments_.size() && payments_[paid].time <= start) ++paid;
    funded_by_start_.push_back(paid);
  }
  if (market.bars.rows() > 0 && !table.open() &&
      (payments_.front().time > market.starts[0] + kit::day ||
       payments_.back().time < market.bars.stamps().back() - kit::day)) {
    setup.notice(concat("funding is known only from ", kit::format_time(payments_.front().time),
                        " to ", kit::format_time(payments_.back().time),
                        ", and none is charged on the bars outside that span"));
  }
}

std::int64_t Carry::nights_by(std::int64_t time) const {
  // Up to and with each weekday from Monday. Wednesday's rollover pays for the weekend too.
  constexpr std::array<std::int64_t, 7> so_far{1, 2, 5, 6, 7, 7, 7};
  const std::int64_t date = kit::floor_divide(rollover_zone_.to_local(time) - rollover_, kit::day);
  // In any zone, it ends the weekday whose usual rollover is nearest.
  const std::int64_t last = rollover_zone_.to_utc(date * kit::day + rollover_);
  const std::int64_t since_a_monday =
      kit::floor_divide(last - usual_rollover + kit::day / 2, kit::day) + 3;
  const std::int64_t weeks = kit::floor_divide(since_a_monday, 7);
  return weeks * 7 + so_far[static_cast<std::size_t>(since_a_monday - weeks * 7)];
}

void Carry::charge(const trading::Books& books, const Settings& settings, const Market& market,
                   std::size_t row, std::int64_t from, std::int64_t to) const {
  if (to <= from) return;
  const double years = static_cast<double>(to - from) / static_cast<double>(365 * kit::day);
  const auto nights = swaps_ ? static_cast<double>(nights_by(to) - nights_by(from)) : 0;
  const auto value_of = [&](std::size_t asset) {
    const double price = market.close[market.cell(row, asset)];
    return books.position(asset).quantity * price * market.point(asset, row, price);
  };

  if (!settings.isolated) {
    books.charge_account(std::max(-books.cash(), 0.) * borrow_rate_ * years, "interest", to);
  }
  for (std::size_t asset = 0; asset < market.width; ++asset) {
    const trading::Position held = books.position(asset);
    if (held.quantity == 0) continue;
    const double value = value_of(asset);
    if (held.quantity < 0) {
      books.charge(asset, -value * short_rate_ * years, "short_interest", to);
    } else if (settings.isolated) {
      const double borrowed = held.quantity * held.entry * (1 - 1 / settings.leverage);
      books.charge(asset, borrowed * borrow_rate_ * years, "interest", to);
    }
    const double swap = held.quantity > 0 ? swap_long_[asset] : swap_short_[asset];
    books.charge(asset, -std::abs(value) * swap * nights / 365, "swap", to);
  }
  if (payments_.empty()) return;
  for (std::size_t at = funded_by_start_[row]; at < payments_.size() && payments_[at].time <= to;
       ++at) {
    const auto& [time, asset, rate] = payments_[at];
    if (time > from) books.charge(asset, value_of(asset) * rate, "funding", time);
  }
}

}  // namespace envrack::simulated
