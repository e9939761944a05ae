// Gate `pattern_day_trader`: FINRA's rule as brokers applied it until 2026.
#include <numeric>
#include <span>
#include <utility>

#include "venue.hpp"

namespace envrack::gates {

class PatternDayTrader {
 public:
  static constexpr About about{
      .kind = Kind::exchange,
      .name = "pattern_day_trader",
      .summary = "A gate that refuses a small account's fourth day trade in five days, until 2026.",
      .schema = R"({"type": "object", "properties": {
  "max_day_trades": {"type": "integer", "minimum": 0, "default": 3, "x-harmless": true,
    "description": "How many day trades are allowed within `days`."},
  "days": {"type": "integer", "minimum": 1, "maximum": 1000, "default": 5,
    "description": "How many trading days are counted, today included."},
  "min_equity": {"type": "number", "minimum": 0, "default": 25000, "x-harmless": true,
    "description": "An account that had this much at the last day's close is exempt."},
  "from": {"type": "string", "default": "2001-09-28", "x-harmless": true,
    "description": "When the rule begins to apply."},
  "to": {"type": "string", "default": "2026-06-04", "x-harmless": true,
    "description": "When the rule ceases to apply. Brokers could keep it for longer than the default."},
  "timezone": {"type": "string", "default": "-05:00",
    "description": "A day begins at midnight here: an IANA name, or an offset. The default suits US sessions all year."}}})"};

  explicit PatternDayTrader(Setup& setup)
      : venue_(setup),
        allowed_(setup.parameter("max_day_trades").integer()),
        days_(setup.parameter("days").integer()),
        min_equity_(setup.parameter("min_equity").number()),
        from_(setup.parameter("from").time()),
        to_(setup.parameter("to").time()),
        bar_(setup.input<std::int64_t>("bar")),
        closed_trades_(setup.input<std::int64_t>("closed_trades")),
        filled_(setup.input<std::int64_t>("filled_orders")),
        day_trades_(setup.declare<std::int64_t>(
            {"day_trades", "Day trades within the days that the rule counts", flags::info})),
        account_(venue_.memory<Account>(setup, "day_trader_account")),
        by_day_(venue_.memory<double>(setup, "day_trader_by_day", days_)),
        symbols_(venue_.memory<Symbol>(setup, "day_trader_symbols", venue_.assets())) {
    if (to_ <= from_) throw Refusal("to", "it must be later than \"from\"");
    const kit::Zone zone = trading::zone_of(setup);
    const auto ends = venue_.bars.known_at();
    for (const std::int64_t end : ends) {
      const auto date = static_cast<double>(kit::floor_divide(zone.to_local(end - 1), kit::day));
      if (dates_.empty() || date > dates_.back()) dates_.push_back(date);
      sessions_.push_back(static_cast<std::uint32_t>(dates_.size() - 1));
    }
    if (!ends.empty() && (ends.front() >= to_ || (ends.back() < from_ && !venue_.bars.open()))) {
      setup.notice(concat("the rule applies from ", kit::format_time(from_), " until ",
                          kit::format_time(to_), ", so never to these bars"));
    }
  }

  void ready(Setup& setup) { venue_.ready(setup); }

  void reset(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) {
      Account& account = lanes[account_][lane];
      account.closed_trades = static_cast<double>(lanes[closed_trades_][lane]);
      if (account.begun != 0) continue;
      account.last_equity = lanes[venue_.equity][lane];
      for (std::size_t asset = 0; asset < venue_.assets(); ++asset) {
        symbols(lanes, lane)[asset].held = venue_.held(lanes, lane, asset);
      }
    }
    step(lanes);
  }

  void act(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) {
      if (venue_.orders.count(lanes, lane) > 0) judge(lanes, lane);
    }
  }

  void step(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) {
      Account& account = lanes[account_][lane];
      double* by_day = lanes[by_day_] + lane * days_;
      const double date = dates_[sessions_[trading::bar_row(lanes, bar_, lane, sessions_.size())]];
      if (account.begun == 0 || date != account.date) {
        const std::int64_t passed = std::min(sessions_between(account.date, date), days_);
        std::copy_backward(by_day, by_day + days_ - passed, by_day + days_);
        std::fill_n(by_day, passed, 0);
        for (Symbol& symbol : symbols(lanes, lane)) symbol.opened = 0;
        account.begun = 1;
        account.date = date;
        account.closing_equity = account.last_equity;
      }
      by_day[0] += count_day_trades(lanes, lane);
      account.last_equity = lanes[venue_.equity][lane];
      lanes[day_trades_][lane] = std::llround(std::accumulate(by_day, by_day + days_, 0.));
    }
  }

 private:
  struct Account {
    double begun;
    double date;  // Days since 1970.
    double closed_trades;
    double filled_orders;  // In this step, up to the last pass.
    double last_equity;
    double closing_equity;  // Of the session before.
  };

  struct Symbol {
    double held;
    double opened;  // The side that was opened today and not traded against since, or 0.
    double buys;    // At most this many orders are working.
    double sells;
    double bracketed_buys;  // Those of them that bring an exit of their own.
    double bracketed_sells;
    double bracketed;  // Whether the position may have one.

    /// The most day trades that can come with no further order: each needs a change of side.
    double at_risk() const {
      const double ups = buys + bracketed_sells + (held < 0 ? bracketed : 0);
      const double downs = sells + bracketed_buys + (held > 0 ? bracketed : 0);
      const double pairs = std::min(ups, downs);
      if (opened != 0) return 2 * pairs + ((opened > 0 ? downs > ups : ups > downs) ? 1 : 0);
      return 2 * pairs - (ups == downs && pairs > 0 ? 1 : 0);
    }

    Symbol with(double side, bool bracket) const {
      Symbol next = *this;
      ++(side > 0 ? next.buys : next.sells);
      if (bracket) ++(side > 0 ? next.bracketed_buys : next.bracketed_sells);
      return next;
    }

    void limit_working(double most) {
      for (auto* count : {&buys, &sells, &bracketed_buys, &bracketed_sells}) {
        *count = std::min(*count, most);
      }
    }
  };
  static_assert(sizeof(Account) == 48 && sizeof(Symbol) == 56, "snapshots and journals hold these");

  /// Days before the first bar go uncounted, which keeps a day trade for longer and never shorter.
  std::int64_t sessions_between(double one_date, double another) const {
    return std::abs(std::ranges::upper_bound(dates_, one_date) -
                    std::ranges::upper_bound(dates_, another));
  }

  std::span<Symbol> symbols(const Lanes& lanes, std::size_t lane) const {
    return {lanes[symbols_] + lane * venue_.assets(), venue_.assets()};
  }

  void judge(const Lanes& lanes, std::size_t lane) const {
    const std::int64_t now = lanes[venue_.time][lane];
    const bool applies =
        now >= from_ && now < to_ && lanes[account_][lane].closing_equity < min_equity_;
    double spare = static_cast<double>(allowed_ - lanes[day_trades_][lane]);
    for (const Symbol& symbol : symbols(lanes, lane)) spare -= symbol.at_risk();
    std::size_t kept = 0;
    for (std::size_t index = 0; index < venue_.orders.count(lanes, lane); ++index) {
      Order order = venue_.orders.get(lanes, lane, index);
      if (const int fault = venue_.fault(lanes, lane, order)) {
        venue_.reports.rejected(lanes, lane, order.asset, fault);
        continue;
      }
      Symbol& symbol = symbols(lanes, lane)[order.asset];
      Symbol next = symbol;
      if (order.type == ENVRACK_ORDER_CANCEL) {
        next.limit_working(0);
      } else if (const double change = venue_.change(lanes, lane, order); change != 0) {
        next = symbol.with(sign_of(change), order.stop_loss != 0 || order.take_profit != 0);
        // By the time that it fills, a target close to the position may call for the other side.
        const bool could_turn =
            order.is_target() && std::abs(change) < 0.25 * std::abs(symbol.held);
        if (applies && could_turn &&
            symbol.with(-sign_of(change), false).at_risk() > next.at_risk()) {
          order = venue_.as_quantity(lanes, lane, order, change);
        }
      }
      const double added = next.at_risk() - symbol.at_risk();
      if (applies && added > 0 && added > spare) {
        venue_.reports.rejected(lanes, lane, order.asset, ENVRACK_REASON_PATTERN_DAY_TRADER);
        continue;
      }
      spare -= added;
      symbol = next;
      venue_.orders.set(lanes, lane, kept++, order);
    }
    venue_.orders.keep(lanes, lane, kept);
  }

  /// Those of the bar that has just closed, which it infers from how positions changed.
  double count_day_trades(const Lanes& lanes, std::size_t lane) const {
    const auto closed = static_cast<double>(lanes[closed_trades_][lane]);
    double unseen = closed - std::exchange(lanes[account_][lane].closed_trades, closed);
    const auto filled = static_cast<double>(lanes[filled_][lane]);
    const double earlier = std::exchange(lanes[account_][lane].filled_orders, filled);
    const double fills = filled - (lanes.pass() > 0 ? earlier : 0);
    double count = 0;
    double suspected = 0;
    for (std::size_t asset = 0; asset < venue_.assets(); ++asset) {
      Symbol& symbol = symbols(lanes, lane)[asset];
      const double held = venue_.held(lanes, lane, asset);
      const double change = held - symbol.held;
      if (symbol.held != 0 && held * symbol.held <= 0) --unseen;
      const double seen = symbol.opened * change < 0 ? 1 : 0;
      // A purchase and a sale in one bar hide each other, so the worst is assumed.
      const bool mixed = fills > 1 && symbol.buys > 0 && symbol.sells > 0;
      if (mixed) {
        const double most = std::min(symbol.at_risk(), fills - (symbol.opened == 0 ? 1 : 0));
        suspected += std::max(most - seen, 0.);
      }
      count += seen;
      if (seen > 0) symbol.opened = 0;
      if (mixed || trading::part_added(symbol.held, change) != 0) symbol.opened = sign_of(held);
      const bool keeps_bracket = symbol.bracketed != 0 && held * symbol.held > 0;
      const double entries = held > 0 ? symbol.bracketed_buys : symbol.bracketed_sells;
      symbol.bracketed = held != 0 && (keeps_bracket || entries > 0) ? 1 : 0;
      symbol.held = held;
      symbol.limit_working(static_cast<double>(lanes[venue_.open_orders][lane]));
    }
    // A round trip within one bar leaves the position as it was.
    return count + std::max(unseen, suspected);
  }

  Venue venue_;
  std::int64_t allowed_;
  std::int64_t days_;
  double min_equity_;
  std::int64_t from_;
  std::int64_t to_;
  std::vector<double> dates_;            // The trading days.
  std::vector<std::uint32_t> sessions_;  // By bar: its place in `dates_`.
  Input<std::int64_t> bar_;
  Input<std::int64_t> closed_trades_;
  Input<std::int64_t> filled_;
  Output<std::int64_t> day_trades_;
  Output<Account> account_;
  Output<double> by_day_;  // Today first.
  Output<Symbol> symbols_;
};

}  // namespace envrack::gates

ENVRACK_PLUGIN(envrack::gates::PatternDayTrader)
