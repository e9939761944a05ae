#include "tape.hpp"

#include "impact.hpp"

namespace envrack::simulated {
namespace {

std::uint8_t conditions_of(const Settings& settings, const Market& market, std::size_t row,
                           std::size_t asset) {
  const std::size_t cell = market.cell(row, asset);
  const auto is_dry = [&](std::size_t at) {
    return market.assets[asset].has_volume && !(market.volume[at] > 0) && !settings.fills_at_close;
  };
  const bool eventful =
      (market.roll_from != nullptr && market.roll_from[cell] != 0) ||
      (!market.splits.empty() && (market.splits[cell] != 1 || market.dividends[cell] != 0));
  unsigned found = 0;
  if (!market.trades(row, asset)) found |= Tape::halted;
  if (!market.trades(row - 1, asset) || market.expired(row - 1, asset)) found |= Tape::was_halted;
  if (is_dry(cell)) found |= Tape::dry;
  if (is_dry(cell - market.width)) found |= Tape::was_dry;
  if (market.expired(row, asset)) found |= Tape::expired;
  if (eventful) found |= Tape::eventful;
  return static_cast<std::uint8_t>(found);
}

double funding_until(const Market& market, const Carry& carry, std::size_t row, std::size_t asset,
                     Moment until) {
  const auto [from, to] = market.span(row, until);
  double sum = 0;
  for (const Carry::Payment& payment : carry.payments(asset, from, to)) sum += payment.rate;
  return sum;
}

}  // namespace

Tape::Tape(Setup& setup, const Settings& settings, const Market& market, const Carry& carry)
    : fields(settings.volume_share > 0 || settings.has_impact || carry.funds() ? 8 : 4),
      conditions(market.bars.rows() * market.width),
      lines_(conditions.size() * fields / 8 + 1) {
  const std::vector<double> scales = read_impact(setup, market);
  for (std::size_t row = 1; row < market.bars.rows(); ++row) {
    for (std::size_t asset = 0; asset < market.width; ++asset) {
      const std::size_t cell = market.cell(row, asset);
      const auto out = [&](Field field) -> double& {
        const std::size_t at = (row * fields + field) * market.width + asset;
        return lines_[at / 8].values[at % 8];
      };
      conditions[cell] = conditions_of(settings, market, row, asset);
      out(last_close) = market.close[cell - market.width];
      out(open) = conditions[cell] == 0 ? market.open[cell] : 0;
      // An option's high and low come from a model that cannot know how much time value was left
      // at either. Orders could farm that error, so they meet its opens alone.
      const bool is_option = market.right != nullptr && market.right[cell] != 0;
      out(high) = is_option ? market.open[cell] : market.high[cell];
      out(low) = is_option ? market.open[cell] : market.low[cell];
      if (fields == 4) continue;
      out(volume) = market.volume[cell];
      if (settings.has_impact) out(impact) = scales[cell];
      if (!carry.funds()) continue;
      out(funding_before) = funding_until(market, carry, row, asset, Moment::open);
      out(funding_within) = funding_until(market, carry, row, asset, Moment::close);
    }
  }
}

}  // namespace envrack::simulated
