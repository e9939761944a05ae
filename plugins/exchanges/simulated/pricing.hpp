// What one unit costs, is worth and needs as margin. The engine asks these for every order.
#pragma once

#include "engine.hpp"

namespace envrack::simulated {

/// Rounds up (direction 1) or down (-1) to a multiple of `step`, if there is one.
inline double round_to(double value, double step, double direction) {
  if (step == 0 || !std::isfinite(value)) return value;
  const double steps = direction * std::ceil(direction * value / step - 1e-9);
  // Dividing by 100 gives the double nearest to a decimal price; multiplying by 0.01 may not.
  const double inverse = 1 / step;
  return (inverse == std::floor(inverse) ? steps / inverse : steps * step) + 0.0;
}

/// The equity that one unit needs behind it, to be opened or to be kept.
inline double Engine::unit_margin(std::size_t asset, double side, double price,
                                  bool initial) const {
  const Asset& terms = market_.assets[asset];
  if (terms.initial_margin > 0) return initial ? terms.initial_margin : terms.maintenance_margin;
  const double value = price * point(asset, price);
  if (!market_.is_option(trading_row_, asset)) {
    return initial ? value / settings_.leverage : value * settings_.maintenance_rate;
  }
  if (side < 0) return market_.short_option_margin(trading_row_, closed_row_, asset);
  return initial ? value : 0;
}

/// What a position adds to the totals at this price.
inline Engine::Totals Engine::share_of(std::size_t asset, double price) const {
  const trading::Position position = books_.position(asset);
  if (position.quantity == 0) return {};
  const double side = kit::sign_of(position.quantity);
  const double size = std::abs(position.quantity);
  return {settings_.ledger.worth(position, price, point(asset, price)),
          size * unit_margin(asset, side, price, true),
          size * unit_margin(asset, side, price, false)};
}

inline double Engine::fill_price(std::size_t asset, double side, const Offer& offer) const {
  if (offer.at_worst) return offer.worst;
  const double quoted = offer.price * (1 + side * (offer.slippage + settings_.half_spread)) +
                        side * market_.quoted_half_spread(trading_row_, asset);
  const double price = side == 0 ? quoted : round_to(quoted, market_.assets[asset].tick, side);
  return offer.worst > 0 && side * price > side * offer.worst ? offer.worst : price;
}

/// The price of the bars at which the other side of the spread meets a limit.
inline double Engine::level_for(std::size_t asset, double side, double limit) const {
  return (limit - side * market_.quoted_half_spread(trading_row_, asset)) /
         (1 + side * settings_.half_spread);
}

inline double Engine::unit_fee(std::size_t asset, double price, bool maker) const {
  return price * point(asset, price) * (maker ? settings_.maker_fee : settings_.taker_fee) +
         settings_.fee_per_unit;
}

/// What one unit counts for in an order's size.
inline double Engine::unit_value(std::size_t asset, const trading::Sizer& sizer,
                                 double price) const {
  const double value = price * point(asset, price);
  if (!sizer.is_fraction) return value;
  // A short option uses far more buying power than its premium.
  const bool margined = market_.is_option(trading_row_, asset) &&
                        (sizer.size > 0 || sizer.is_target || held(asset) <= 0);
  const double used =
      margined ? unit_margin(asset, sizer.size < 0 ? -1 : 1, price, true) * settings_.leverage
               : value;
  return used +
         trading::buying_power(settings_.leverage, settings_.taker_fee) * settings_.fee_per_unit;
}

/// Equity with this asset at the price that it is about to trade at.
inline double Engine::sizing_equity(std::size_t asset, double price) const {
  const trading::Position position = books_.position(asset);
  const double worth = settings_.ledger.worth(position, price, point(asset, price));
  if (market_.width == 1) return books_.cash() + worth;
  return basis_ +
         (worth - settings_.ledger.worth(position, marks_[asset], point(asset, marks_[asset])));
}

/// The largest quantity that can be added to the position.
inline double Engine::affordable(std::size_t asset, double side, double price, double fee) const {
  if (settings_.isolated) return books_.cash() / (settings_.ledger.posted(side, price, 1.) + fee);
  const Totals marked = share_of(asset, marks_[asset]);
  const Totals repriced = share_of(asset, price);
  const double spare = (equity() - marked.worth + repriced.worth) -
                       (totals_.initial - marked.initial + repriced.initial);
  return spare / (unit_margin(asset, side, price, true) + fee);
}

}  // namespace envrack::simulated
