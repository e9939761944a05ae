#include "reporter.hpp"

#include <envrack/trading/events.hpp>

namespace envrack::simulated {
namespace {

trading::EventStamp stamp_of(const SimulatedModel& model, std::size_t lane, std::size_t row,
                             std::size_t asset, Moment moment) {
  const bool named = asset != Reporter::no_asset;
  return {lane, model.market.time_of(row, moment),
          static_cast<std::int64_t>(moment == Moment::last_close ? row - 1 : row),
          named ? std::string_view(model.account.symbols[asset]) : ""};
}

}  // namespace

std::size_t Reporter::row_of(std::size_t lane) const {
  return static_cast<std::size_t>((*lanes_)[model_.account.bar][lane]);
}

void Reporter::rejected(std::size_t lane, std::size_t asset, int reason, std::int64_t order) const {
  model_.account.reports.rejected(*lanes_, lane, asset, reason, {}, order);
}

void Reporter::trimmed(std::size_t lane, std::size_t asset, int reason, std::int64_t order) const {
  model_.account.reports.trimmed(*lanes_, lane, asset, reason, {}, order);
}

void Reporter::cancelled(std::size_t lane, std::size_t asset, int reason,
                         std::int64_t order) const {
  model_.account.reports.cancelled(*lanes_, lane, asset, reason, order);
}

void Reporter::split(std::size_t lane, std::size_t asset, double ratio) const {
  (*lanes_)[model_.state.split_ratio][lane * model_.market.width + asset] = ratio;
  if (!recording_) return;
  stamp_of(model_, lane, row_of(lane), asset, Moment::open).emit_split(*lanes_, ratio);
}

void Reporter::fill(std::size_t lane, std::size_t asset, Moment moment,
                    const BookedFill& fill) const {
  const trading::EventStamp when = stamp_of(model_, lane, row_of(lane), asset, moment);
  when.emit_fill(*lanes_, fill.quantity, fill.price, fill.point, fill.fee, fill.cause, fill.order,
                 fill.mid);
  if (fill.forgiven != 0) charge(lane, asset, moment, -fill.forgiven, "insurance");
}

void Reporter::charge(std::size_t lane, std::size_t asset, Moment due, double amount,
                      const char* cause) const {
  stamp_of(model_, lane, row_of(lane), asset, due).emit_charge(*lanes_, amount, cause);
}

void Reporter::funding(std::size_t lane, std::size_t asset, Moment until, double value) const {
  trading::EventStamp when = stamp_of(model_, lane, row_of(lane), asset, until);
  const auto [from, to] = model_.market.span(row_of(lane), until);
  for (const Carry::FundingRate& payment : model_.carry.payments(asset, from, to)) {
    when.time = payment.time;
    if (payment.rate != 0) when.emit_charge(*lanes_, value * payment.rate, "funding");
  }
}

}  // namespace envrack::simulated
