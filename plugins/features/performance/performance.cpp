// The usual measures of an equity curve, as episode results.
#include <envrack/trading/contract.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <envrack/plugin.hpp>

#include "year_length.hpp"

namespace performance {
namespace {

using envrack::Input;
using envrack::Lanes;
using envrack::NumberInput;
using envrack::Output;
using envrack::Setup;

/// What a gain with no risk scores, and the most that Calmar can be.
constexpr double riskless = 1000;

/// The curve since the reset, which after a swap is not the start of the episode.
struct Curve {
  double first_equity;
  double first_bar;
  double first_trades;
  double first_wins;
  double steps;
  double mean;
  double squared_deviations;  // By Welford's update.
  double squared_losses;
  double peak;

  void add(double previous, double equity) {
    const double change = previous > 0 ? (equity - previous) / previous : 0;
    const double surprise = change - mean;
    steps += 1;
    mean += surprise / steps;
    squared_deviations += surprise * (change - mean);
    squared_losses += change < 0 ? change * change : 0;
    peak = std::max(peak, equity);
  }
};
static_assert(sizeof(Curve) == 72, "snapshots hold this layout");

double periods_per_year(Setup& setup) {
  const auto given = setup.parameter("periods_per_year");
  if (given.exists()) return given.number();
  const auto bars = setup.find_table(ENVRACK_TRADING_EXECUTION_BARS);
  if (!bars || bars->stamps().empty() || bars->stamps().front() == bars->stamps().back()) {
    given.refuse("the env has no execution bars to infer it from; give it, such as 252 for days");
  }
  const YearLength year = infer_year_length(bars->stamps());
  setup.notice(envrack::kit::concat("ratios assume ", year.periods_per_year, " periods a year (",
                                    year.reason, "); set periods_per_year to change that"));
  return year.periods_per_year;
}

class Performance {
 public:
  static constexpr envrack::About about{
      .kind = envrack::Kind::feature,
      .name = "performance",
      .summary = "Return, Sharpe, Sortino, drawdown, Calmar and trades, as episode results.",
      .schema = R"({"properties": {
    "periods_per_year": {"type": "number", "exclusiveMinimum": 0, "x-harmless": true,
      "description": "Execution bars in a year. Default: inferred from their times."}}})"};

  explicit Performance(Setup& setup)
      : periods_per_year_(periods_per_year(setup)),
        equity_(setup.input<double>("equity")),
        previous_(setup.previous<double>("equity")),
        curve_(setup.state<Curve>("curve")) {
    const auto result = [&](const char* name, const char* description) {
      return setup.declare<double>({name, description, envrack::flags::result});
    };
    return_ = result("return", "Equity over starting equity, less 1.");
    sharpe_ = result("sharpe", "Mean return over its sample deviation, annualised.");
    sortino_ = result("sortino", "Mean return over the root mean square of losses, annualised.");
    max_drawdown_ = result("max_drawdown", "The deepest fall from a peak, as a share of it.");
    calmar_ = result("calmar", "Compound yearly growth over the maximum drawdown.");
    if (setup.find_table(ENVRACK_TRADING_EXECUTION_BARS) && setup.find_signal("bar") != nullptr) {
      bar_ = setup.number("bar");
    }
    if (setup.find_signal("closed_trades") != nullptr) {
      closed_trades_ = setup.number("closed_trades");
      winning_trades_ = setup.number("winning_trades");
      trades_ = result("trades", "Trades closed.");
      win_rate_ = result("win_rate", "The share of closed trades that won, or 0 with none.");
    }
  }

  void reset(const Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      Curve& curve = lanes[curve_][i];
      curve.first_equity = curve.peak = lanes[equity_][i];
      if (bar_) curve.first_bar = lanes.number(bar_, i);
      if (!trades_) continue;
      curve.first_trades = lanes.number(closed_trades_, i);
      curve.first_wins = lanes.number(winning_trades_, i);
    }
  }

  void step(const Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      Curve& curve = lanes[curve_][i];
      curve.add(lanes[previous_][i], lanes[equity_][i]);
      rate_curve(lanes, i, curve);
      if (trades_) rate_trades(lanes, i, curve);
    }
  }

 private:
  void rate_curve(const Lanes& lanes, std::size_t i, const Curve& curve) const {
    const double equity = lanes[equity_][i];
    // With action repeat or brackets, one step covers several bars.
    const double bars = bar_ ? lanes.number(bar_, i) - curve.first_bar : curve.steps;
    const double years = std::max(bars, 1.0) / periods_per_year_;
    const double yearly_mean = curve.mean * std::sqrt(curve.steps / years);
    const double growth = curve.first_equity > 0 ? equity / curve.first_equity : 1;
    double& max_drawdown = lanes[max_drawdown_][i];
    if (curve.peak > 0) max_drawdown = std::max(max_drawdown, (curve.peak - equity) / curve.peak);

    lanes[return_][i] = growth - 1;
    if (curve.steps > 1) {
      lanes[sharpe_][i] =
          ratio(yearly_mean, std::sqrt(curve.squared_deviations / (curve.steps - 1)));
    }
    lanes[sortino_][i] = ratio(yearly_mean, std::sqrt(curve.squared_losses / curve.steps));
    // Compounding a short episode's gain over a year can overflow.
    const double yearly_growth = std::pow(std::max(growth, 0.0), 1 / years) - 1;
    lanes[calmar_][i] = std::min(ratio(yearly_growth, max_drawdown), riskless);
  }

  void rate_trades(const Lanes& lanes, std::size_t i, const Curve& curve) const {
    const double trades = lanes.number(closed_trades_, i) - curve.first_trades;
    const double wins = lanes.number(winning_trades_, i) - curve.first_wins;
    lanes[trades_][i] = trades;
    lanes[win_rate_][i] = trades > 0 ? wins / trades : 0;
  }

  /// The floor keeps rounding noise in a flat curve from scoring.
  static double ratio(double gain, double risk) {
    constexpr double noise = 1e-12;
    if (risk >= noise) return gain / risk;
    return std::abs(gain) < noise ? 0 : std::copysign(riskless, gain);
  }

  double periods_per_year_;
  Input<double> equity_;
  Input<double> previous_;
  NumberInput bar_;
  NumberInput closed_trades_;
  NumberInput winning_trades_;
  Output<Curve> curve_;
  Output<double> return_;
  Output<double> sharpe_;
  Output<double> sortino_;
  Output<double> max_drawdown_;
  Output<double> calmar_;
  Output<double> trades_;
  Output<double> win_rate_;
};

}  // namespace
}  // namespace performance

ENVRACK_PLUGIN(performance::Performance)
