// The rewards that need only an `equity` signal.
#include <cmath>
#include <cstddef>
#include <envrack/kit/logarithm.hpp>
#include <envrack/trading/reward.hpp>

#include "arithmetic.hpp"
#include "window_ratio.hpp"

namespace rewards {
namespace {

using envrack::About;
using envrack::Input;
using envrack::Kind;
using envrack::Lanes;
using envrack::Output;
using envrack::Setup;
using envrack::trading::Info;

struct Pnl {
  static constexpr About about{.name = "pnl", .summary = "The change in equity."};

  double compute(double previous, double equity, const Info& /*info*/) const {
    return equity - previous;
  }
};

struct LogReturn {
  static constexpr About about{.name = "log_return",
                               .summary = "The logarithm of equity over previous equity.",
                               .schema = R"({"properties": {
    "floor": {"type": "number", "minimum": 1e-300, "exclusiveMaximum": 1, "default": 1e-8,
      "description":
        "The lowest ratio of equity to previous equity that counts. Ruin pays ln(floor)."}}})"};

  double floor;

  explicit LogReturn(Setup& setup) : floor(setup.parameter("floor").number()) {}

  double compute(double previous, double equity, const Info& /*info*/) const {
    const double growth = envrack::kit::natural_log(larger(equity / previous, floor));
    return (previous > 0 ? growth : 0.0) + nan_unless_finite(equity);
  }
};

class DrawdownPenalty {
 public:
  static constexpr About about{
      .kind = Kind::reward,
      .name = "drawdown_penalty",
      .summary = "The change in equity, less a charge on every step spent below the peak.",
      .schema = R"({"properties": {
    "penalty_coeff": {"type": "number", "minimum": 0, "default": 1, "x-harmless": true,
      "description":
        "Each step is charged this, times the drawdown as a fraction, times equity."}}})"};

  explicit DrawdownPenalty(Setup& setup)
      : coefficient_(setup.parameter("penalty_coeff").number()),
        equity_(setup.input<double>("equity")),
        previous_(setup.previous<double>("equity")),
        reward_(setup.reward()),
        peak_(setup.state<double>("peak")) {}

  void step(const Lanes& lanes) const {
    const double* equity = lanes[equity_];
    const double* previous = lanes[previous_];
    double* reward = lanes[reward_];
    double* peaks = lanes[peak_];
    lanes.for_each([=, coefficient = coefficient_](std::size_t i) {
      const double now = equity[i];
      const double peak = larger(larger(peaks[i], previous[i]), now);
      const double charge = coefficient * ((peak - now) / peak) * now;
      reward[i] = now - previous[i] - (now > 0 ? charge : 0.0);
      peaks[i] = peak;
    });
  }

 private:
  double coefficient_;
  Input<double> equity_;
  Input<double> previous_;
  Output<double> reward_;
  Output<double> peak_;
};

/// Moody and Saffell, "Learning to trade via direct reinforcement", 2001.
class DifferentialSharpe {
 public:
  static constexpr About about{
      .kind = Kind::reward,
      .name = "differential_sharpe",
      .summary = "How much this step's return moves an exponentially weighted Sharpe ratio.",
      .schema = R"({"properties": {
    "eta": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1, "default": 0.01,
      "description": "The weight of the newest return in the moving averages."},
    "clip": {"type": "number", "exclusiveMinimum": 0, "default": 10, "x-harmless": true,
      "description": "The reward is held between -clip and clip."},
    "variance_floor": {"type": "number", "minimum": 1e-100, "default": 1e-12, "x-harmless": true,
      "description": "A step pays 0 unless the moving variance is above this."},
    "warm_up": {"type": "integer", "minimum": 0,
      "description": "This many first steps pay 0. Default: 1/eta, rounded up."}}})"};

  explicit DifferentialSharpe(Setup& setup)
      : eta_(setup.parameter("eta").number()),
        cap_(setup.parameter("clip").number()),
        floor_(setup.parameter("variance_floor").number()),
        warm_up_(setup.parameter("warm_up").exists() ? setup.parameter("warm_up").number()
                                                     : std::ceil(1 / eta_)),
        equity_(setup.input<double>("equity")),
        previous_(setup.previous<double>("equity")),
        reward_(setup.reward()),
        mean_(setup.state<double>("mean")),
        mean_square_(setup.state<double>("mean_square")),
        samples_(setup.state<double>("samples")) {}

  void step(const Lanes& lanes) const {
    const double* equity = lanes[equity_];
    const double* previous = lanes[previous_];
    double* reward = lanes[reward_];
    double* means = lanes[mean_];
    double* mean_squares = lanes[mean_square_];
    double* samples = lanes[samples_];
    lanes.for_each([=, eta = eta_, cap = cap_, floor = floor_, warm_up = warm_up_](std::size_t i) {
      const double change = simple_return(previous[i], equity[i]);
      const double a = means[i];
      const double b = mean_squares[i];
      const double da = change - a;
      const double db = change * change - b;
      const double variance = b - a * a;
      const double slope = capped((b * da - a * db / 2) / (variance * std::sqrt(variance)), cap);
      const double guarded = variance > floor ? slope : 0.0;
      reward[i] = (samples[i] >= warm_up ? guarded : 0.0) + nan_unless_finite(equity[i]);
      means[i] = a + eta * da;
      mean_squares[i] = b + eta * db;
      samples[i] += 1;
    });
  }

 private:
  double eta_;
  double cap_;
  double floor_;
  double warm_up_;
  Input<double> equity_;
  Input<double> previous_;
  Output<double> reward_;
  Output<double> mean_;
  Output<double> mean_square_;
  Output<double> samples_;
};

}  // namespace
}  // namespace rewards

ENVRACK_PLUGIN(envrack::trading::Reward<rewards::Pnl>, envrack::trading::Reward<rewards::LogReturn>,
               rewards::Sharpe, rewards::Sortino, rewards::DrawdownPenalty,
               rewards::DifferentialSharpe)
