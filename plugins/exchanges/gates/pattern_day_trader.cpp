// Gate `pattern_day_trader`: FINRA's rule as brokers applied it until 2026.
#include <envrack/trading/find_zone.hpp>
#include <numeric>

#include "day_trades.hpp"

namespace envrack::gates {

class PatternDayTrader {
 public:
  static constexpr About about{
      .kind = Kind::exchange,
      .name = "pattern_day_trader",
      .version = "1.1.0",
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
        allowed_(setup.parameter("max_day_trades").number()),
        days_(static_cast<std::size_t>(setup.parameter("days").integer())),
        min_equity_(setup.parameter("min_equity").number()),
        from_(setup.parameter("from").time()),
        to_(setup.parameter("to").time()),
        time_(setup.input<Time>("time")),
        closed_trades_(setup.input<std::int64_t>("closed_trades")),
        stop_loss_(venue_.by_asset_if_any<double>(setup, "working_stop_loss")),
        take_profit_(venue_.by_asset_if_any<double>(setup, "working_take_profit")),
        day_trades_(setup.declare<std::int64_t>(
            {"day_trades", "Day trades within the days that the rule counts", flags::info})),
        account_(venue_.memory<AccountMemory<double>>(setup, "day_trader_account")),
        by_day_(venue_.memory<double>(setup, "day_trader_by_day", days_)),
        symbols_(venue_.memory<SymbolMemory<double>>(setup, "day_trader_symbols", venue_.assets())),
        sizes_(setup.declare<double>({.name = "day_trader_sizes",
                                      .flags = flags::private_ | flags::zeroed,
                                      .shape = {venue_.assets(), 2}})) {
    if (to_ <= from_) throw Refusal("to", "it must be later than \"from\"");
    const kit::Zone zone = trading::read_timezone(setup);
    const auto ends = venue_.bars.known_at();
    for (const std::int64_t end : ends) {
      const auto date = static_cast<double>(kit::floor_divide(zone.to_local(end - 1), kit::day));
      dates_.push_back(dates_.empty() ? date : std::max(date, dates_.back()));
      const auto place = static_cast<std::size_t>(dates_.back() - dates_.front()) + 1;
      if (place < sessions_.size()) continue;
      sessions_.resize(place, sessions_.back());
      sessions_.push_back(sessions_.back() + 1);
    }
    if (!ends.empty() && (ends.front() >= to_ || (ends.back() < from_ && !venue_.bars.open()))) {
      setup.notice(concat("the rule applies from ", kit::format_time(from_), " until ",
                          kit::format_time(to_), ", so never to these bars"));
    }
  }

  template <class Pack>
  struct PackScratch {
    explicit PackScratch(const VenueSignals& venue) : batch(venue), risks(venue.assets()) {}

    Batch<Pack> batch;
    std::vector<DayTradeRisk<typename Pack::Real>> risks;
  };

  void ready(Setup& setup) { venue_.ready(setup); }
  ForEachWidth<PackScratch> open_scratch() const { return ForEachWidth<PackScratch>(venue_); }

  void reset(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) {
      const PackView<kit::OneLane> view{venue_, lanes, lane};
      auto account = view.recall<AccountMemory<double>>(account_);
      account.closed_trades = counted(view, closed_trades_);
      if (account.begun == 0) {
        account.last_equity = view.equity();
        for (std::size_t asset = 0; asset < venue_.assets(); ++asset) {
          view.remember(SymbolMemory<double>{.held = view.held(asset)}, symbols_, asset,
                        venue_.assets());
        }
      }
      view.remember(account, account_);
      add_day_trades(lanes, lane, 0, 0);
    }
    step(lanes);
  }

  void act(const Lanes& lanes) const {
    auto& scratch = lanes.scratch<ForEachWidth<PackScratch>>();
    kit::for_each_pack(lanes, [&]<class Pack>(Pack, std::size_t first) {
      judge(PackView<Pack>{venue_, lanes, first}, scratch.of<Pack>());
    });
  }

  void step(const Lanes& lanes) const {
    prepare_rows(venue_, lanes, dates_);
    kit::for_each_pack(lanes, [&]<class Pack>(Pack, std::size_t first) {
      follow(PackView<Pack>{venue_, lanes, first});
    });
  }

 private:
  template <class Real>
  struct AccountMemory {
    Real begun;
    Real date;  // Days since 1970.
    Real closed_trades;
    Real filled_orders;  // In this step, up to the last pass.
    Real last_equity;
    Real closing_equity;  // Of the session before.

    auto fields() {
      return std::array{&begun,         &date,        &closed_trades,
                        &filled_orders, &last_equity, &closing_equity};
    }
  };
  static_assert(sizeof(AccountMemory<double>) == 48, "snapshots and journals hold it");

  template <class Pack, class Column>
  static typename Pack::Real counted(const PackView<Pack>& view, Column column) {
    std::array<double, Pack::width> values;
    for (std::size_t lane = 0; lane < Pack::width; ++lane) {
      values[lane] = static_cast<double>(view.lanes[column][view.first + lane]);
    }
    return Pack::load(values.data());
  }

  template <class Pack>
  void judge(const PackView<Pack>& view, PackScratch<Pack>& scratch) const {
    using Real = typename Pack::Real;
    using Whole = typename Pack::Whole;
    auto& batch = scratch.batch;
    auto& risks = scratch.risks;
    batch.load(view);
    const Whole now = view.read(time_);
    const auto applies =
        now >= Whole(from_) && now < Whole(to_) &&
        view.template recall<AccountMemory<Real>>(account_).closing_equity < min_equity_;
    Real spare = allowed_ - counted(view, day_trades_);
    for (std::size_t asset = 0; asset < risks.size(); ++asset) {
      DayTradeRisk<Real>& risk = risks[asset];
      risk = {view.template recall<SymbolMemory<Real>>(symbols_, asset, risks.size())};
      if (venue_.working) {
        risk.recount(view, asset, true, [&](const Whole& id) { return batch.cancels(asset, id); });
      } else {
        risk.limit_working(choose(batch.cancels(asset, Whole(0)), Real(0), Real(HUGE_VAL)));
      }
      spare = spare - risk.day_trades();
    }
    for (const auto& group : batch.trades) {
      const OrderPack<Pack>& order = batch.orders[group.index];
      const auto& [held, unit_value] = batch.quotes[group.asset];
      DayTradeRisk<Real>& risk = risks[group.asset];
      const Real change =
          PackView<Pack>::change(order, view.units_per_size(order, group.asset, unit_value), held);
      const auto bracket = order.stop_loss != 0.0 || order.take_profit != 0.0;
      const auto reduce_only = order.reduce_only();
      const Real without = risk.day_trades();
      // By the time that it fills, a target close to the position may call for the other side.
      const auto could_turn =
          group.lanes() && applies && order.is_target() && abs(change) < 0.25 * abs(held);
      Real turned = 0.0;
      if (any(could_turn)) {
        risk.count(could_turn, -change, reduce_only, PackView<Pack>::always(false));
        turned = risk.day_trades();
        risk.count(could_turn, -change, reduce_only, PackView<Pack>::always(false), -1);
      }
      risk.count(group.lanes(), change, reduce_only, bracket);
      const Real added = risk.day_trades() - without;
      const auto refused = group.lanes() && applies && added > 0.0 && added > spare;
      const auto passed = group.lanes() && !refused;
      batch.reject(view, group.index, refused, ENVRACK_REASON_PATTERN_DAY_TRADER);
      batch.restate(view, group.index, passed && could_turn && turned > without + added, could_turn,
                    change, held);
      risk.count(refused, change, reduce_only, bracket, -1);
      risk.add_size(order, passed, change, true);
      spare = spare - choose(passed, added, 0.0);
    }
    batch.close_gaps(view);
    for (std::size_t asset = 0; asset < risks.size(); ++asset) {
      view.template remember<SymbolMemory<Real>>(risks[asset], symbols_, asset, risks.size());
    }
    kit::store_each<Pack>(view.lanes[sizes_] + view.first * 2 * risks.size(), 2 * risks.size(),
                          [&](std::size_t at) -> Real& {
                            return at % 2 == 0 ? risks[at / 2].to_buy : risks[at / 2].to_sell;
                          });
  }

  /// Counts the day trades of the bar that has just closed, from how positions changed.
  template <class Pack>
  void follow(const PackView<Pack>& view) const {
    using Real = typename Pack::Real;
    const auto before = view.template recall<AccountMemory<Real>>(account_);
    const Real date = view.by_row(dates_);
    const auto new_day = before.begun == 0.0 || date != before.date;
    const AccountMemory<Real> now{1.0,
                                  date,
                                  counted(view, closed_trades_),
                                  counted(view, venue_.filled_orders),
                                  view.equity(),
                                  choose(new_day, before.last_equity, before.closing_equity)};
    view.remember(now, account_);
    const Real fills =
        view.lanes.pass() > 0 ? now.filled_orders - before.filled_orders : now.filled_orders;
    Evidence<Real> evidence{.unseen = now.closed_trades - before.closed_trades};
    for (std::size_t asset = 0; asset < venue_.assets(); ++asset) {
      DayTradeRisk<Real> risk{
          view.template recall<SymbolMemory<Real>>(symbols_, asset, venue_.assets())};
      risk.opened = choose(new_day, 0.0, risk.opened);
      risk.held = risk.held * view.split(asset);
      follow_symbol(view, asset, fills, risk, evidence);
      view.template remember<SymbolMemory<Real>>(risk, symbols_, asset, venue_.assets());
    }
    const Real found = evidence.day_trades();
    kit::for_each_set(new_day || found != 0.0, [&](std::size_t lane) {
      const std::size_t passed =
          sessions_between(Pack::get(before.date, lane), Pack::get(date, lane));
      add_day_trades(view.lanes, view.first + lane, passed, Pack::get(found, lane));
    });
  }

  template <class Pack, class Real>
  void follow_symbol(const PackView<Pack>& view, std::size_t asset, const Real& fills,
                     DayTradeRisk<Real>& risk, Evidence<Real>& evidence) const {
    auto mixed = fills > 1.0 && risk.buys > 0.0 && risk.sells > 0.0;
    if (venue_.working && any(mixed)) {
      // A side whose orders are all still there in full has not traded.
      DayTradeRisk<Real> left = risk;
      left.recount(view, asset, false,
                   [](const auto& /*id*/) { return PackView<Pack>::always(false); });
      mixed = mixed && left.to_buy != view.read(sizes_, 2 * asset, 2 * venue_.assets()) &&
              left.to_sell != view.read(sizes_, 2 * asset + 1, 2 * venue_.assets());
    }
    evidence.take(risk, view.held(asset), mixed, fills);
    if (stop_loss_ && take_profit_) {
      const Real levels = view.read_asset(stop_loss_, asset) + view.read_asset(take_profit_, asset);
      risk.bracketed = choose(levels > 0.0, Real(1), Real(0));
    }
    risk.limit_working(counted(view, venue_.open_orders));
  }

  /// Days before the first bar go uncounted, which keeps a day trade for longer and never shorter.
  std::size_t sessions_between(double one_date, double another) const {
    const auto up_to = [&](double date) {
      const auto last = static_cast<double>(sessions_.size() - 1);
      return sessions_[static_cast<std::size_t>(std::clamp(date - dates_.front() + 1, 0., last))];
    };
    return static_cast<std::size_t>(std::abs(up_to(one_date) - up_to(another)));
  }

  /// Moves on by some sessions, and adds to the last.
  void add_day_trades(const Lanes& lanes, std::size_t lane, std::size_t sessions,
                      double found) const {
    double* by_day = lanes[by_day_] + lane * days_;
    const std::size_t passed = std::min(sessions, days_);
    if (passed > 0) {
      std::copy_backward(by_day, by_day + days_ - passed, by_day + days_);
      std::fill_n(by_day, passed, 0);
    }
    by_day[0] += found;
    lanes[day_trades_][lane] =
        static_cast<std::int64_t>(std::accumulate(by_day, by_day + days_, 0.));
  }

  VenueSignals venue_;
  double allowed_;
  std::size_t days_;
  double min_equity_;
  std::int64_t from_;
  std::int64_t to_;
  std::vector<int> sessions_{0};  // By day, from the one before the first bar: trading days so far.
  std::vector<double> dates_;     // By bar: its trading day.
  Input<Time> time_;
  Input<std::int64_t> closed_trades_;
  Input<double> stop_loss_, take_profit_;
  Output<std::int64_t> day_trades_;
  Output<double> account_;
  Output<double> by_day_;  // Today first.
  Output<double> symbols_;
  Output<double> sizes_;  // Each symbol's `to_buy` and `to_sell`, as the pass's orders left them.
};

}  // namespace envrack::gates

ENVRACK_PLUGIN(envrack::gates::PatternDayTrader)
