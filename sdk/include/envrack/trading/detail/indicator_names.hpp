// Indicators by name, with their periods in it: rsi_14, macd_hist_12_26_9, bb_upper_20_2.5.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "../../error.hpp"
#include "../../kit/text.hpp"
#include "indicator_formulas.hpp"

namespace envrack::detail::ta {

/// The numbers in a name.
struct Periods {
  std::array<double, 3> values{};
  std::size_t operator[](std::size_t i) const { return static_cast<std::size_t>(values[i]); }
};

struct Definition {
  std::string_view name;
  Periods defaults;        // As many as it takes, then zeros.
  std::string_view reads;  // The initials of high, low, close and volume.
  trading::Measure measure;
  Series (*compute)(const Inputs&, const Periods&);

  std::size_t period_count() const {
    return static_cast<std::size_t>(std::find(defaults.values.begin(), defaults.values.end(), 0) -
                                    defaults.values.begin());
  }
};

inline Series macd_hist(const Inputs& bars, const Periods& n) {
  const Series line = macd(bars, n[0], n[1]);
  return minus(line, ema(bars, line, n[2]));
}

inline Series sma_cross(const Inputs& bars, const Periods& n) {
  return cross(sma(bars.close, n[0]), sma(bars.close, n[1]));
}

inline Series crosses_towards(double sign, Series crosses) {
  for (double& value : crosses) {
    if (!std::isnan(value)) value = value == sign ? 1 : 0;
  }
  return crosses;
}

/// %B, or with `width` the distance between the bands over their middle.
inline Series bollinger_shape(const Inputs& bars, const Periods& n, bool width) {
  const auto moments = rolling_moments(bars.close, n[0]);
  return series_from(n[0] - 1, bars.rows(), [&](std::size_t row) {
    const double span = 2 * n.values[1] * moments[row].deviation();
    return width ? ratio(span, moments[row].mean, 0)
                 : 0.5 + ratio(bars.close[row] - moments[row].mean, span, 0);
  });
}

inline Series simple_return(const Inputs& bars, const Periods& n) {
  return series_from(n[0], bars.rows(), [&](std::size_t row) {
    return ratio(bars.close[row], bars.close[row - n[0]], 1) - 1;
  });
}

inline const std::vector<Definition>& definitions() {
  using B = const Inputs&;
  using N = const Periods&;
  using enum trading::Measure;
  // clang-format off
  static const std::vector<Definition> all{
    {"sma", {{20}}, "c", price, [](B b, N n) { return sma(b.close, n[0]); }},
    {"ema", {{20}}, "c", price, [](B b, N n) { return ema(b, b.close, n[0]); }},
    {"rsi", {{14}}, "c", other, [](B b, N n) { return rsi(b, n[0]); }},
    {"macd", {{12, 26, 9}}, "c", distance,
     [](B b, N n) { return with_leading_gaps(n[1] + n[2] - 2, macd(b, n[0], n[1])); }},
    {"macd_signal", {{12, 26, 9}}, "c", distance,
     [](B b, N n) { return ema(b, macd(b, n[0], n[1]), n[2]); }},
    {"macd_hist", {{12, 26, 9}}, "c", distance, macd_hist},
    {"macd_cross", {{12, 26, 9}}, "c", other, [](B b, N n) { return cross(macd_hist(b, n)); }},
    {"stoch_fast_k", {{14}}, "hlc", other, [](B b, N n) { return stochastic(b, n[0]); }},
    {"stoch_fast_d", {{14, 3}}, "hlc", other,
     [](B b, N n) { return sma(stochastic(b, n[0]), n[1]); }},
    {"stoch_slow_k", {{14, 3, 3}}, "hlc", other,
     [](B b, N n) { return sma(stochastic(b, n[0]), n[1]); }},
    {"stoch_slow_d", {{14, 3, 3}}, "hlc", other,
     [](B b, N n) { return sma(sma(stochastic(b, n[0]), n[1]), n[2]); }},
    {"bb_upper", {{20, 2}}, "c", price, [](B b, N n) { return band(b.close, n[0], n.values[1]); }},
    {"bb_middle", {{20, 2}}, "c", price, [](B b, N n) { return sma(b.close, n[0]); }},
    {"bb_lower", {{20, 2}}, "c", price, [](B b, N n) { return band(b.close, n[0], -n.values[1]); }},
    {"bb_percent_b", {{20, 2}}, "c", other, [](B b, N n) { return bollinger_shape(b, n, false); }},
    {"bb_width", {{20, 2}}, "c", other, [](B b, N n) { return bollinger_shape(b, n, true); }},
    {"atr", {{14}}, "hlc", distance, [](B b, N n) { return wilder(b, true_range(b), n[0]); }},
    {"atr_ratio", {{14, 20}}, "hlc", other,
     [](B b, N n) { return over_mean(wilder(b, true_range(b), n[0]), n[1]); }},
    {"adx", {{14}}, "hlc", other, [](B b, N n) { return adx(b, n[0]); }},
    {"plus_di", {{14}}, "hlc", other, [](B b, N n) { return directional(b, n[0], true); }},
    {"minus_di", {{14}}, "hlc", other, [](B b, N n) { return directional(b, n[0], false); }},
    {"obv", {}, "cv", other, [](B b, N) { return obv(b); }},
    {"ad", {}, "hlcv", other, [](B b, N) { return ad(b); }},
    {"mfi", {{14}}, "hlcv", other, [](B b, N n) { return mfi(b, n[0]); }},
    {"cmf", {{20}}, "hlcv", other, [](B b, N n) { return cmf(b, n[0]); }},
    {"vwap", {{20}}, "hlcv", price, [](B b, N n) { return vwap(b, n[0]); }},
    {"volume_ratio", {{20}}, "v", other, [](B b, N n) { return over_mean(b.volume, n[0]); }},
    {"pivot", {}, "hlc", price, [](B b, N) { return pivot(b, 0); }},
    {"r1", {}, "hlc", price, [](B b, N) { return pivot(b, 1); }},
    {"r2", {}, "hlc", price, [](B b, N) { return pivot(b, 2); }},
    {"s1", {}, "hlc", price, [](B b, N) { return pivot(b, -1); }},
    {"s2", {}, "hlc", price, [](B b, N) { return pivot(b, -2); }},
    {"sma_cross", {{20, 50}}, "c", other, sma_cross},
    {"ema_cross", {{20, 50}}, "c", other,
     [](B b, N n) { return cross(ema(b, b.close, n[0]), ema(b, b.close, n[1])); }},
    {"golden_cross", {{20, 50}}, "c", other,
     [](B b, N n) { return crosses_towards(1, sma_cross(b, n)); }},
    {"death_cross", {{20, 50}}, "c", other,
     [](B b, N n) { return crosses_towards(-1, sma_cross(b, n)); }},
    {"return", {{1}}, "c", other, simple_return},
    {"log_return", {{1}}, "c", other, [](B b, N n) { return log_return(b, n[0]); }},
    {"volatility", {{20}}, "c", other, [](B b, N n) { return volatility(b, n[0]); }}};
  // clang-format on
  return all;
}

/// "macd_12_26_9"
inline std::string full_name(const Definition& definition) {
  std::string name(definition.name);
  for (std::size_t i = 0; i < definition.period_count(); ++i)
    name += kit::concat("_", definition.defaults[i]);
  return name;
}

/// `numbers` is what follows the indicator's name, such as "_20_2".
inline Periods read_periods(const Definition& definition, std::string_view numbers,
                            const std::string& parameter) {
  const auto refusal = [&, given = numbers](std::string_view why) {
    return Refusal(parameter, kit::concat("'", definition.name, given, "': ", why, ", as in ",
                                          full_name(definition)));
  };
  Periods periods = definition.defaults;
  for (std::size_t i = 0; !numbers.empty(); ++i) {
    if (i == definition.period_count()) throw refusal("too many numbers; write it");
    const std::string_view word = numbers.substr(1, numbers.find('_', 1) - 1);
    numbers.remove_prefix(word.size() + 1);
    double& value = periods.values[i];
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    const bool is_width = i == 1 && definition.name.starts_with("bb_");
    if (error != std::errc() || end != word.data() + word.size() || !(value > 0 && value <= 1e6) ||
        (!is_width && value != std::floor(value))) {
      throw refusal("a period is a whole number from 1 to 1000000");
    }
  }
  if ((definition.name.starts_with("macd") || definition.name.ends_with("cross")) &&
      periods[0] >= periods[1]) {
    throw refusal("the first period must be shorter than the second");
  }
  return periods;
}

}  // namespace envrack::detail::ta
