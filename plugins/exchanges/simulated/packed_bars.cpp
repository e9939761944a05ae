#include "packed_bars.hpp"

#include "impact.hpp"
#include "precomputed.hpp"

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
  if (!market.trades(row, asset)) found |= PackedBars::halted;
  if (!market.trades(row - 1, asset) || market.expired(row - 1, asset))
    found |= PackedBars::was_halted;
  if (is_dry(cell)) found |= PackedBars::dry;
  if (is_dry(cell - market.width)) found |= PackedBars::was_dry;
  if (market.expired(row, asset)) found |= PackedBars::expired;
  if (eventful) found |= PackedBars::eventful;
  return static_cast<std::uint8_t>(found);
}

double funding_until(const Market& market, const Carry& carry, std::size_t row, std::size_t asset,
                     Moment until) {
  const auto [from, to] = market.span(row, until);
  double sum = 0;
  for (const Carry::FundingRate& payment : carry.payments(asset, from, to)) sum += payment.rate;
  return sum;
}

/// What later rows can change about the first `rows`: whether an asset has volume, on which bar it
/// expires, and the funding that had fallen due.
std::vector<std::int64_t> hindsight(const Market& market, const Carry& carry, std::size_t rows) {
  std::vector<std::int64_t> facts;
  for (std::size_t asset = 0; asset < market.width && rows > 0; ++asset) {
    facts.push_back(market.assets[asset].has_volume ? 1 : 0);
    facts.push_back(market.assets[asset].expiry);
    if (!carry.funds()) continue;
    facts.push_back(std::ssize(carry.payments(asset, INT64_MIN, market.end(rows - 1))));
  }
  return facts;
}

struct PackedSoFar {
  std::size_t rows = 0;
  kit::GrowingArray<std::uint8_t> conditions;
  kit::GrowingArray<double> values;
  std::vector<ImpactMeter> meters;
  std::vector<std::int64_t> hindsight;
  kit::GrowingArray<double> splits, dividends;  // That it was made from.
};

}  // namespace

PackedBars::PackedBars(Setup& setup, const Settings& settings, const Market& market,
                       const Carry& carry)
    : fields(settings.volume_share > 0 || settings.has_impact || carry.funds() ? 8 : 4) {
  const std::vector<ImpactMeter> new_meters = read_impact(setup, market);
  const std::size_t rows = market.bars.rows();
  const std::size_t width = market.width;
  const auto record = [&](PackedSoFar& packed, std::size_t row, std::size_t asset, double* values) {
    const auto out = [&](Field field) -> double& { return values[field * width + asset]; };
    const std::size_t cell = market.cell(row, asset);
    if (settings.has_impact) out(impact) = packed.meters[asset].next(market, row, asset);
    if (row == 0) return;
    out(last_close) = market.close[cell - width];
    out(open) = packed.conditions[cell] == 0 ? market.open[cell] : 0;
    // An option's high and low come from a model that cannot know how much time value was left
    // at either. Orders could farm that error, so they meet its opens alone.
    const bool is_option = market.right != nullptr && market.right[cell] != 0;
    out(high) = is_option ? market.open[cell] : market.high[cell];
    out(low) = is_option ? market.open[cell] : market.low[cell];
    if (fields == 4) return;
    out(volume) = market.volume[cell];
    if (!carry.funds()) return;
    out(funding_before) = funding_until(market, carry, row, asset, Moment::open);
    out(funding_within) = funding_until(market, carry, row, asset, Moment::close);
  };
  const auto& whole = precompute<PackedSoFar>(setup, "tape", [&](PackedSoFar& packed) {
    const std::size_t first = packed.rows;
    // An array that has not moved has kept its values.
    const bool same_actions = packed.splits.data() == market.splits.data() &&
                              packed.dividends.data() == market.dividends.data();
    if (first > 0 && (!same_actions || packed.hindsight != hindsight(market, carry, first))) {
      return false;
    }
    packed.splits = market.splits;
    packed.dividends = market.dividends;
    if (first == 0) packed.meters = new_meters;
    const auto for_each_cell = [&](std::size_t from, const auto& visit) {
      for (std::size_t row = from; row < rows; ++row) {
        for (std::size_t asset = 0; asset < width; ++asset) visit(row, asset);
      }
    };
    packed.conditions.append((rows - first) * width, [&](std::uint8_t* added) {
      for_each_cell(std::max<std::size_t>(first, 1), [&](std::size_t row, std::size_t asset) {
        added[market.cell(row - first, asset)] = conditions_of(settings, market, row, asset);
      });
    });
    packed.values.append((rows - first) * fields * width, [&](double* added) {
      for_each_cell(first, [&](std::size_t row, std::size_t asset) {
        record(packed, row, asset, added + (row - first) * fields * width);
      });
    });
    packed.rows = rows;
    packed.hindsight = hindsight(market, carry, rows);
    return true;
  });
  conditions = whole.conditions;
  values_ = whole.values;
}

}  // namespace envrack::simulated
