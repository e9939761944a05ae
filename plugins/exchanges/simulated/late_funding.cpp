#include "late_funding.hpp"

#include <envrack/kit/time.hpp>
#include <envrack/trading/events.hpp>

namespace envrack::simulated {

void LateFunding::PositionHistory::add(const HeldSince& holding) {
  const auto used = static_cast<std::size_t>(count);
  if (used > 0 && holdings.at(used - 1).quantity == holding.quantity) return;
  if (used < most_changes) {
    ++count;
  } else {
    std::shift_left(holdings.begin(), holdings.end(), 1);
  }
  holdings.at(static_cast<std::size_t>(count) - 1) = holding;
}

std::span<const LateFunding::HeldSince> LateFunding::PositionHistory::from(
    std::int64_t time) const {
  const auto all =
      std::span(holdings).first(std::min(static_cast<std::size_t>(count), most_changes));
  const auto later = std::partition_point(
      all.begin(), all.end(), [time](const HeldSince& holding) { return holding.since < time; });
  return later == all.begin() ? all.first(0) : std::span(later - 1, all.end());
}

LateFunding::LateFunding(Setup& setup, const SimulatedModel& model)
    : model_(model),
      histories_(setup.state<PositionHistory>("funding_history", model.market.width)) {}

void LateFunding::charge(const Lanes& lanes) const {
  const Market& market = model_.market;
  for (const std::size_t lane : lanes) {
    const std::int64_t played_until = market.closes_at(row_of(lanes, lane) - 1);
    for (std::size_t asset = 0; asset < market.width; ++asset) {
      PositionHistory& history = lanes[histories_][lane * market.width + asset];
      if (!model_.carry.funds()) {
        history.count = 0;  // A table that is swapped in later charges nothing from before.
      } else if (history.count == 0) {
        history.paid_until = played_until;
      } else {
        for (const auto& payment : model_.carry.payments(asset, history.paid_until, played_until)) {
          pay(lanes, lane, asset, history, payment);
        }
      }
    }
  }
}

void LateFunding::pay(const Lanes& lanes, std::size_t lane, std::size_t asset,
                      const PositionHistory& history, const Carry::FundingRate& payment) const {
  const Market& market = model_.market;
  const trading::Account& account = model_.account;
  const std::span<const HeldSince> held = history.from(payment.time);
  if (payment.rate == 0 || (!held.empty() && held.front().quantity == 0)) return;
  std::size_t row = row_of(lanes, lane);
  while (row > 0 && market.closes_at(row - 1) >= payment.time) --row;
  if (held.empty() || row == 0) {
    lanes.notice(kit::concat("the funding of '", account.symbols[asset], "' at ",
                             kit::format_time(payment.time), " is not charged, since it came so ",
                             "late that its position or its bar is no longer known"));
    return;
  }
  if (payment.time <= market.opens_at(row)) --row;
  const Asset& terms = market.assets[asset];
  const double price = market.close[market.cell(row, asset)];
  const double point = terms.point(price, terms.rates.empty() ? 0 : terms.rates[row]);
  const double amount = held.front().quantity * price * point * payment.rate;
  lanes[account.cash][lane] -= amount;
  lanes[account.charges][lane] += amount;
  const std::size_t place = lane * market.width + asset;
  const auto on_its_side = [&](double quantity) { return quantity * held.front().quantity > 0; };
  if (on_its_side(lanes[account.position][place]) &&
      std::ranges::all_of(held, on_its_side, &HeldSince::quantity)) {
    lanes[account.trade_profit][place] -= amount;
  }
  if (!lanes.recording()) return;
  trading::EventStamp{lane, payment.time, lanes[account.bar][lane], account.symbols[asset]}
      .emit_charge(lanes, amount, "funding");
}

void LateFunding::remember(const Lanes& lanes) const {
  const Market& market = model_.market;
  if (!model_.carry.funds()) return;
  for (const std::size_t lane : lanes) {
    const std::size_t row = row_of(lanes, lane);
    for (std::size_t asset = 0; asset < market.width; ++asset) {
      const std::size_t place = lane * market.width + asset;
      PositionHistory& history = lanes[histories_][place];
      for (const Moment until : {Moment::open, Moment::close}) {
        const auto [from, to] = market.span(row, until);
        const Output<double> funded = model_.state.funded[until == Moment::open ? 0 : 1];
        if (from < to) history.add({from, lanes[funded][place]});
      }
      const auto paid = model_.carry.payments(asset, history.paid_until, market.closes_at(row));
      if (!paid.empty()) history.paid_until = paid.back().time;
    }
  }
}

}  // namespace envrack::simulated
