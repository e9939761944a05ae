// What a venue has said can keep a market order from filling whole.
#pragma once

#include <cmath>

#include "pack_view.hpp"

namespace envrack::gates {

class FillLimits {
 public:
  FillLimits() = default;
  FillLimits(const Setup& setup, const VenueSignals& venue)
      : most_value_(kit::number_or(setup.constant(ENVRACK_TRADING_MAX_ORDER_VALUE), HUGE_VAL)),
        shorts_(trading::venue_supports(setup, "short")),
        any_(!shorts_ || most_value_ < HUGE_VAL) {
    for (const std::string& symbol : venue.symbols) {
      const auto stated = [&](const char* prefix) {
        const double value = kit::number_or(setup.constant(prefix + symbol), 0);
        if (!(value >= 0 && value < HUGE_VAL)) {
          throw Refusal(concat("the venue's '", prefix, symbol, "' must be finite and at least 0"));
        }
        any_ = any_ || value > 0;
        return value;
      };
      lots_.emplace_back(stated(ENVRACK_TRADING_LOT_PREFIX));
      volume_shares_.push_back(stated(ENVRACK_TRADING_VOLUME_SHARE_PREFIX));
      if (volume_shares_.back() > 0) volumes_ = venue.bars.values<double>("volume").data();
    }
  }

  explicit operator bool() const { return any_; }

  double most_value() const { return most_value_; }

  /// The unsigned quantity that a `change` should trade in the next bar, if that has the volume of
  /// the newest.
  template <class Pack, class Real = typename Pack::Real>
  Real filled(const PackView<Pack>& view, std::size_t asset, const Real& held,
              const Real& change) const {
    const trading::Grid& lot = lots_[asset];
    const auto [removed, added] = trading::in_lots(lot, held, change);
    const Real quantity = removed + (shorts_ ? added : choose(change > 0.0, added, 0.0));
    if (volume_shares_[asset] == 0) return quantity;
    const Real volume = Pack::gather([&](std::size_t lane) {
      const std::size_t row =
          trading::bar_row(view.lanes, view.venue.bar, view.first + lane, view.venue.bars.rows());
      return volumes_ + row * lots_.size() + asset;
    });
    return lesser(quantity, lot.down(volume_shares_[asset] * volume));
  }

 private:
  std::vector<trading::Grid> lots_;    // By asset.
  std::vector<double> volume_shares_;  // By asset; 0 is no cap.
  const double* volumes_ = nullptr;
  double most_value_ = HUGE_VAL;  // Of one order.
  bool shorts_ = true;
  bool any_ = false;
};

}  // namespace envrack::gates
