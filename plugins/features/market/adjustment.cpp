#include "adjustment.hpp"

#include <algorithm>

namespace envrack::market {

Scale scale_of(const std::string& column) {
  const std::string name = kit::lower_case(column);
  if (name == "open" || name == "high" || name == "low" || name == "close") return Scale::price;
  return name == "volume" ? Scale::volume : Scale::none;
}

Factors factors_of(const std::vector<trading::CorporateAction>& actions, std::size_t symbol,
                   const std::vector<std::size_t>& rows) {
  auto next = std::partition_point(actions.begin(), actions.end(),
                                   [&](const auto& action) { return action.asset < symbol; });
  Factors factors;
  double price = 1;
  double shares = 1;
  for (const std::size_t row : rows) {
    for (; next != actions.end() && next->asset == symbol && next->row <= row; ++next) {
      shares *= next->split;
      price *= next->split;
      if (next->dividend > 0) price /= 1 - next->dividend * next->split / next->last_close;
      if (price > 1e-100 && price < 1e100 && shares > 1e-100 && shares < 1e100) continue;
      throw Refusal("corporate_actions",
                    "together they scale the prices by more than the limit of 1e100; check that "
                    "the columns hold splits and dividends");
    }
    factors.price.push_back(price);
    factors.volume.push_back(1 / shares);
  }
  return factors;
}

}  // namespace envrack::market
