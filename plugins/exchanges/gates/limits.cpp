// Gate `limits`: its settings, and how it follows the account. limits_judge.hpp judges orders.
#include <envrack/trading/find_zone.hpp>
#include <envrack/trading/per_symbol.hpp>

#include "limits_judge.hpp"

namespace envrack::gates {

inline constexpr auto limits_schema = kit::join_schema(R"({"type": "object", "properties": {
  "max_weight": {"type": ["number", "object"], "minimum": 0, "x-harmless": true,
    "additionalProperties": {"type": "number", "minimum": 0},
    "description": "The most that one position may be worth, over equity; or an object with one a symbol."},
  "max_gross": {"type": "number", "minimum": 0, "x-harmless": true,
    "description": "The most that longs plus shorts may be worth, over equity."},
  "max_net": {"type": "number", "minimum": 0, "x-harmless": true,
    "description": "The most that longs less shorts may be worth, either way, over equity."},)",
                                                       basket_parameters, R"(
  "max_turnover": {"type": "number", "exclusiveMinimum": 0, "x-harmless": true,
    "description": "The most that may be bought plus sold in a day, over equity."},
  "long_only": {"type": "boolean", "default": false, "x-harmless": true,
    "description": "A sale may not go short."},
  "max_daily_loss": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1, "x-harmless": true,
    "description":
      "Once this fraction of the day's first equity is lost, nothing may be opened until the next day."},
  "close_on_loss": {"type": "boolean", "default": false, "x-harmless": true,
    "description": "The daily loss stop also closes every position."},
  "timezone": {"type": "string",
    "description": "A day begins at midnight here: an IANA name, or an offset such as -05:00. Default: the env's."}}})");

class Limits {
 public:
  static constexpr About about{.kind = Kind::exchange,
                               .name = "limits",
                               .version = "1.1.0",
                               .summary =
                                   "A gate on weight, exposure by group or in all, turnover, short "
                                   "sales and the day's loss.",
                               .schema = limits_schema.data()};

  explicit Limits(Setup& setup)
      : venue_(setup),
        rules_(read_rules(setup)),
        day_(venue_.memory<LimitsDay<double>>(setup, "limits_day", 1,
                                              venue_.bars.open() ? flags::kept : 0)),
        pending_(venue_.memory<PendingTrades<double>>(setup, "limits_working", venue_.assets())) {
    if (rules_.daily_loss != no_limit) {
      stopped_ =
          setup.declare<Flag>({"loss_stopped", "Today's loss limit has been reached", flags::info});
    }
    // A bar that ends after midnight, and so an overnight gap, belongs to the new day.
    // So does a daily bar, whose loss would otherwise never stop anything.
    const kit::Zone zone = trading::read_timezone(setup);
    for (const std::int64_t end : venue_.bars.known_at()) {
      const std::int64_t local = zone.to_local(end);
      const std::int64_t date = kit::floor_divide(local, kit::day);
      const bool at_midnight = local == date * kit::day && venue_.bars.period() < kit::day;
      dates_.push_back(static_cast<double>(date) + (at_midnight ? 0 : 0.5));
    }
  }

  void ready(Setup& setup) {
    venue_.ready(setup);
    const bool brackets = venue_.action_needs("bracket");
    rules_.tracks_orders = !venue_.working || rules_.turnover != no_limit;
    rules_.fill_limits = FillLimits(setup, venue_);
    rules_.can_cancel = venue_.action_needs("cancel");
    rules_.can_reduce_only =
        venue_.orders.columns().flags && trading::venue_supports(setup, "reduce_only");
    rules_.sales_may_be_overtaken =
        trading::venue_supports(setup, "short") &&
        (brackets || venue_.leverage > 1 || venue_.action_needs("reduce_only"));
    if (brackets) {
      closed_trades_ = setup.input<std::int64_t>("closed_trades");
      closed_before_ = setup.previous<std::int64_t>("closed_trades");
    }
    const auto needed = [&](const char* type) { return venue_.action_needs(type); };
    if (rules_.long_only && rules_.sales_may_be_overtaken && !rules_.can_reduce_only &&
        std::ranges::any_of(std::array{"limit", "stop", "stop_limit", "market_on_close"}, needed)) {
      setup.notice(
          "long_only refuses every sale but a market order, since a bracket or a liquidation could "
          "turn a waiting one into a short; set action.reduce_only to true to allow them");
    }
  }

  ForEachWidth<LimitsJudge> open_scratch() const {
    return ForEachWidth<LimitsJudge>(venue_, rules_);
  }

  void reset(const Lanes& lanes) const {
    if (!venue_.real) {
      // A paper account starts afresh. Only a stop that was hit on live bars lasts out its day.
      for (const std::size_t lane : lanes) {
        const PackView<kit::OneLane> view{venue_, lanes, lane};
        auto day = view.recall<LimitsDay<double>>(day_);
        day.first_equity = day.last_equity = view.equity();
        day.turnover = 0;
        view.remember(day, day_);
      }
    }
    step(lanes);
  }

  void act(const Lanes& lanes) const {
    auto& judges = lanes.scratch<ForEachWidth<LimitsJudge>>();
    kit::for_each_pack(lanes, [&]<class Pack>(Pack, std::size_t first) {
      const PackView<Pack> view{venue_, lanes, first};
      judges.of<Pack>().judge(view, rules_,
                              view.template recall<LimitsDay<typename Pack::Real>>(day_), pending_);
    });
  }

  void step(const Lanes& lanes) const {
    prepare_rows(venue_, lanes, dates_);
    kit::for_each_pack(lanes, [&]<class Pack>(Pack, std::size_t first) {
      const PackView<Pack> view{venue_, lanes, first};
      typename Pack::Real traded = 0.0;
      for (std::size_t asset = 0; asset < venue_.assets(); ++asset) {
        traded = traded + follow_position(view, asset);
      }
      follow_day(view, traded);
    });
  }

 private:
  LimitRules read_rules(const Setup& setup) const {
    const auto limit = [&](const char* name) {
      return kit::number_or(setup.parameter(name), no_limit);
    };
    LimitRules rules{.weights = {},
                     .gross = limit("max_gross"),
                     .net = limit("max_net"),
                     .turnover = limit("max_turnover"),
                     .daily_loss = limit("max_daily_loss"),
                     .long_only = setup.parameter("long_only").boolean(),
                     .closes = setup.parameter("close_on_loss").boolean()};
    const Value weights = setup.parameter("max_weight");
    for (const Value& one : trading::read_per_symbol(weights, venue_.symbols)) {
      rules.weights.push_back(kit::number_or(one, no_limit));
    }
    if (rules.closes && rules.daily_loss == no_limit) {
      throw Refusal("close_on_loss", "it needs max_daily_loss; give that too");
    }
    rules.baskets = read_baskets(setup, venue_.symbols);
    if (!rules.baskets.empty()) {
      rules.baskets.push_back({std::vector<Flag>(venue_.assets(), 1), rules.gross, rules.net});
    }
    const auto has_net = [](const auto& limits) { return limits.net != no_limit; };
    rules.limits_net = has_net(rules) || std::ranges::any_of(rules.baskets, has_net);
    if (!rules.long_only && !weights.exists() && rules.baskets.empty() &&
        std::min({rules.gross, rules.net, rules.turnover, rules.daily_loss}) == no_limit) {
      throw Refusal(
          "it limits nothing; give max_weight, max_gross, max_net, max_turnover, "
          "long_only, max_daily_loss or groups");
    }
    return rules;
  }

  /// Returns the value that was traded in this pass.
  template <class Pack, class Real = typename Pack::Real>
  Real follow_position(const PackView<Pack>& view, std::size_t asset) const {
    auto pending = view.template recall<PendingTrades<Real>>(pending_, asset, venue_.assets());
    if (const Real ratio = view.split(asset); any(ratio != 1.0)) {
      for (Real* units : {&pending.buys, &pending.sells, &pending.to_target, &pending.held}) {
        *units = *units * ratio;
      }
      pending.unit_value = pending.unit_value / ratio;
    }
    const Real held = view.held(asset);
    const Real change = held - pending.held;
    const Real traded = (abs(change) + hidden(view, asset, pending, change)) * pending.unit_value;
    if (!venue_.working) {
      // What came off a position may have been a forced exit, which uses up no order.
      const auto maybe_forced =
          held * pending.held <= 0.0 || PackView<Pack>::always(bool(closed_trades_));
      const auto aims = pending.to_target != 0.0;
      const Real filled = choose(
          aims, 0.0, choose(maybe_forced, trading::part_added(pending.held, change), change));
      pending.buys = greater(pending.buys - greater(filled, 0.0), 0.0);
      pending.sells = greater(pending.sells - greater(-filled, 0.0), 0.0);
      pending.to_target = choose(aims, pending.to_target - change, 0.0);
      pending.cancel(view.read(venue_.open_orders) == typename Pack::Whole(0));
    }
    pending.held = held;
    pending.unit_value = view.unit_value(asset);
    view.remember(pending, pending_, asset, venue_.assets());
    return traded;
  }

  /// The most units that can have traded without showing in the position's `change`. A purchase and
  /// a sale in one bar hide each other, and so do an entry and its bracket's exit.
  template <class Pack, class Real>
  Real hidden(const PackView<Pack>& view, std::size_t asset, const PendingTrades<Real>& pending,
              const Real& change) const {
    if (!rules_.tracks_orders) return 0.0;
    Real bought = pending.up() - greater(change, 0.0);
    Real sold = pending.down() - greater(-change, 0.0);
    const auto mixed =
        view.read(venue_.filled_orders) > typename Pack::Whole(1) && bought > 0.0 && sold > 0.0;
    const auto exited = closed_trades_ ? view.read(closed_trades_) > view.read(closed_before_)
                                       : PackView<Pack>::always(false);
    if (!any(mixed || exited)) return 0.0;
    if (venue_.working) {
      view.each_working(asset, [&](const auto& /*order*/, const auto& listed, const Real& left) {
        bought = bought - choose(listed, greater(left, 0.0), 0.0);
        sold = sold - choose(listed, greater(-left, 0.0), 0.0);
      });
    }
    const Real once =
        choose(exited, greater(bought, sold), choose(mixed, lesser(bought, sold), 0.0));
    return 2.0 * greater(once, 0.0);
  }

  template <class Pack, class Real>
  void follow_day(const PackView<Pack>& view, const Real& traded) const {
    using kit::floor;
    auto day = view.template recall<LimitsDay<Real>>(day_);
    const Real equity = view.equity();
    const Real moment = view.by_row(dates_);
    const Real date = floor(moment);
    const auto new_day = day.begun == 0.0 || date != day.date;
    const Real first_equity = choose(day.begun == 0.0 || moment == date, equity, day.last_equity);
    const Real turnover =
        day.turnover + choose(day.last_equity > 0.0, traded / day.last_equity, 0.0);
    day = {1.0,
           date,
           choose(new_day, 0.0, day.stopped),
           choose(new_day, first_equity, day.first_equity),
           equity,
           choose(new_day, 0.0, turnover)};
    if (stopped_) {
      day.stopped = choose(equity <= day.first_equity * (1 - rules_.daily_loss), 1.0, day.stopped);
      const unsigned bits = bits_of(day.stopped != 0.0);
      Flag* stopped = view.lanes[stopped_] + view.first;
      for (std::size_t lane = 0; lane < Pack::width; ++lane) stopped[lane] = bits >> lane & 1U;
    }
    view.remember(day, day_);
  }

  VenueSignals venue_;
  LimitRules rules_;
  std::vector<double> dates_;  // By bar: days since 1970, plus a half unless it ends at midnight.
  Input<std::int64_t> closed_trades_, closed_before_;  // Only where the action uses brackets.
  Output<double> day_, pending_;
  Output<Flag> stopped_;
};

}  // namespace envrack::gates

ENVRACK_PLUGIN(envrack::gates::Limits)
