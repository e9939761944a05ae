// The names of indicators, with the periods that they give.
#include <envrack/trading/indicators.hpp>
#include <optional>

#include "fuzz.hpp"

namespace envrack::fuzz {
namespace {

trading::PriceHistory wavy_bars(std::size_t rows) {
  trading::PriceHistory bars;
  for (std::size_t row = 0; row < rows; ++row) {
    bars.close.push_back(100.0 + static_cast<double>(row * row % 7));
    bars.high.push_back(bars.close.back() + static_cast<double>(row % 2));
    bars.low.push_back(bars.close.back() - static_cast<double>(row % 3));
    bars.volume.push_back(static_cast<double>(row % 4));
  }
  return bars;
}

}  // namespace

void indicators(std::string_view input) {
  std::optional<trading::Indicator> indicator;
  try {
    indicator.emplace(input);
  } catch (const Refusal&) {
    return;
  }
  const auto all = (*indicator)(wavy_bars(60));
  const auto early = (*indicator)(wavy_bars(25));
  require(all.size() == 60 && early.size() == 25, "an indicator has a value a row");
  for (std::size_t row = kit::first_valid_row(all); row < all.size(); ++row) {
    require(std::isfinite(all[row]), "values are finite from the first on");
    require(row >= early.size() || early[row] == all[row], "a row depends on no later one");
  }
}

}  // namespace envrack::fuzz
