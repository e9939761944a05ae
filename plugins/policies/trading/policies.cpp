// The trading policies: baselines to set a trained policy beside, and experts to learn from.
#include <algorithm>
#include <cmath>
#include <envrack/kit/rolling.hpp>
#include <envrack/trading/bars.hpp>
#include <envrack/trading/corporate_actions.hpp>
#include <vector>

#include "sides.hpp"
#include "steering.hpp"

namespace envrack::policies {
namespace {

constexpr char exposure_parameter[] = R"json({"type": "object", "properties": {
  "exposure": {"type": "number", "exclusiveMinimum": 0, "default": 1,
    "description": "What all positions together may be worth, as a multiple of equity."})json";

constexpr char rule_parameters[] = R"json(,
  "length": {"type": "integer", "minimum": 1, "maximum": 1000000, "default": 20,
    "description": "How many of a symbol's bars it looks back over."},
  "short": {"type": "boolean",
    "description": "Go short, and not flat, where it expects a fall. Default: where the action can."},)json";

/// Buys equal values of the symbols, and sets them equal again every so many steps.
class Holder {
 public:
  /// With `every` 0, never. A symbol with no bar then has its part kept in cash until it trades.
  Holder(Setup& setup, std::int64_t every)
      : every_(every),
        holdings_(setup, every == 0 ? Sharing::all_symbols : Sharing::present_symbols),
        steering_(Steering::of(setup, holdings_, {.entries = true, .holding = every != 1})),
        stances_(setup.state<Stance>("wishes", holdings_.assets())) {}

  void act(const Lanes& lanes) const {
    const std::size_t assets = holdings_.assets();
    for (const std::size_t lane : lanes) {
      Stance* stances = lanes[stances_] + lane * assets;
      // Only a reset leaves a stance flat.
      const bool is_due = stances[0] == Stance::flat || every_ == 1 ||
                          (every_ > 0 && lanes.step()[lane] % every_ == 0);
      for (std::size_t asset = 0; asset < assets; ++asset) {
        Stance& stance = stances[asset];
        if (is_due) {
          stance =
              every_ == 0 || holdings_.trades(lanes, lane, asset) ? Stance::long_ : Stance::keep;
        } else if (stance == Stance::asked) {
          stance = holdings_.units(lanes, lane, asset) > 0 ? Stance::keep : Stance::long_;
        }
      }
    }
    steering_->steer(lanes, lanes[stances_] + lanes.first() * assets);
  }

 private:
  std::int64_t every_;
  AccountShares holdings_;
  std::unique_ptr<const Steering> steering_;
  Output<Stance> stances_;
};

struct BuyAndHold : Holder {
  static constexpr auto schema = kit::join_schema(exposure_parameter, "}}");
  static constexpr About about{.kind = Kind::policy,
                               .name = "buy_and_hold",
                               .summary = "Buys equal values of the symbols once, and holds them.",
                               .schema = schema.data()};

  explicit BuyAndHold(Setup& setup) : Holder(setup, 0) {}
};

struct EqualWeight : Holder {
  static constexpr auto schema = kit::join_schema(exposure_parameter, R"json(,
    "every": {"type": "integer", "minimum": 1, "maximum": 1000000, "default": 1,
      "description": "The steps from one rebalancing to the next."}}})json");
  static constexpr About about{.kind = Kind::policy,
                               .name = "equal_weight",
                               .summary = "Trades back to equal values of all symbols.",
                               .schema = schema.data()};

  explicit EqualWeight(Setup& setup) : Holder(setup, setup.parameter("every").integer()) {}
};

/// Takes in each symbol the side that a rule gives for its newest bar.
class Follower {
 public:
  Follower(Setup& setup, const SideRule& rule)
      : holdings_(setup, Sharing::present_symbols),
        steering_(Steering::of(setup, holdings_, {.shorts = true, .exits = true})),
        sides_(sides_of(setup, rule)),
        rows_(trading::execution_bars(setup).rows()),
        bar_(setup.input<std::int64_t>("bar")) {}

  static std::vector<Stance> open_scratch() { return {}; }

  void act(const Lanes& lanes) const {
    const std::size_t assets = holdings_.assets();
    auto& stances = lanes.scratch<std::vector<Stance>>();
    stances.resize(std::max(stances.size(), lanes.size() * assets));
    Stance* next = stances.data();
    for (const std::size_t lane : lanes) {
      const Stance* row = sides_ + trading::bar_row(lanes, bar_, lane, rows_) * assets;
      if (assets == 1) {
        *next++ = *row;
      } else {
        next = std::copy_n(row, assets, next);
      }
    }
    steering_->steer(lanes, stances.data());
  }

 protected:
  static std::size_t length_of(const Setup& setup) {
    return static_cast<std::size_t>(setup.parameter("length").integer());
  }

  /// Long above `margin`, and short below its negative.
  static Stance side_of(double lead, double margin) {
    return lead > margin ? Stance::long_ : lead < -margin ? Stance::short_ : Stance::flat;
  }

 private:
  AccountShares holdings_;
  std::unique_ptr<const Steering> steering_;
  const Stance* sides_;
  std::size_t rows_;
  Input<std::int64_t> bar_;
};

struct Momentum : Follower {
  static constexpr auto schema = kit::join_schema(exposure_parameter, rule_parameters, R"json(
    "threshold": {"type": "number", "minimum": 0, "default": 0,
      "description": "It stays flat unless the price has moved by more than this fraction."},)json",
                                                  trading::corporate_actions_parameter, "}}");
  static constexpr About about{.kind = Kind::policy,
                               .name = "momentum",
                               .summary = "Is long what has risen, and short what has fallen.",
                               .schema = schema.data()};

  explicit Momentum(Setup& setup)
      : Follower(setup, rule(length_of(setup), setup.parameter("threshold").number())) {}

  static SideRule rule(std::size_t length, double threshold) {
    return {length + 1, [=](const kit::Series& closes) {
              std::vector<Stance> sides(closes.size());
              for (std::size_t row = length; row < closes.size(); ++row) {
                const double then = closes[row - length];
                sides[row] = side_of(closes[row] - then, threshold * std::abs(then));
              }
              return sides;
            }};
  }
};

struct MeanReversion : Follower {
  static constexpr auto schema = kit::join_schema(exposure_parameter, rule_parameters, R"json(
    "threshold": {"type": "number", "minimum": 0, "default": 1,
      "description": "It stays flat within this many standard deviations of the mean."},)json",
                                                  trading::corporate_actions_parameter, "}}");
  static constexpr About about{
      .kind = Kind::policy,
      .name = "mean_reversion",
      .summary = "Is long what lies far below its mean, and short what lies far above.",
      .schema = schema.data()};

  explicit MeanReversion(Setup& setup)
      : Follower(setup, rule(length_of(setup), setup.parameter("threshold").number())) {}

  static SideRule rule(std::size_t length, double threshold) {
    // No close lies further from a mean that it is part of.
    const double furthest = std::sqrt(static_cast<double>(length - 1));
    if (threshold >= furthest) {
      throw Refusal("length",
                    kit::concat("among ", length, " closes none can lie more than ", threshold,
                                " deviations from the mean; raise it, or lower `threshold`"));
    }
    return {length, [=](const kit::Series& closes) {
              const std::vector<kit::Moments> moments = kit::rolling_moments(closes, length);
              std::vector<Stance> sides(closes.size());
              for (std::size_t row = 0; row < closes.size(); ++row) {
                sides[row] =
                    side_of(moments[row].mean - closes[row], threshold * moments[row].deviation());
              }
              return sides;
            }};
  }
};

}  // namespace
}  // namespace envrack::policies

ENVRACK_PLUGIN(envrack::policies::BuyAndHold, envrack::policies::EqualWeight,
               envrack::policies::Momentum, envrack::policies::MeanReversion)
