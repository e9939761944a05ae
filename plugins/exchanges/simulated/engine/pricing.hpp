// What one unit costs, is worth and needs as margin.
#pragma once

#include "engine.hpp"

namespace envrack::simulated {

template <class Pack, EngineScope scope>
typename Pack::Real Engine<Pack, scope>::point(const Symbol& symbol, const Real& price) const {
  return general ? symbol.terms->point(price, symbol.quote.rate[index_of(moment_)]) : Real(1.0);
}

/// The equity that one unit needs behind it, to be opened or to be kept. `side` may have any size.
template <class Pack, EngineScope scope>
typename Pack::Real Engine<Pack, scope>::unit_margin(const Symbol& symbol, const Real& side,
                                                     const Real& price, bool initial) const {
  const Asset& terms = *symbol.terms;
  if (general && terms.initial_margin > 0)
    return initial ? terms.initial_margin : terms.maintenance_margin;
  const Real value = price * point(symbol, price);
  const Real usual = value * (initial ? settings_.initial_rate : settings_.margin.maintenance_rate);
  if (!has_options()) return usual;
  const Real of_option =
      choose(side < 0.0, symbol.quote.short_margin[index_of(moment_)], initial ? value : Real(0.0));
  return choose(symbol.quote.option[half()], of_option, usual);
}

/// What a position adds to the totals at this price.
template <class Pack, EngineScope scope>
MarginTotals<typename Pack::Real> Engine<Pack, scope>::share_of(const Symbol& symbol,
                                                                const Real& price) const {
  const Real& quantity = symbol.held.quantity;
  return {settings_.accounting.worth(symbol.held, price, point(symbol, price)),
          abs(quantity) * unit_margin(symbol, quantity, price, true),
          abs(quantity) * unit_margin(symbol, quantity, price, false)};
}

template <class Pack, EngineScope scope>
typename Pack::Real Engine<Pack, scope>::fill_price(const Symbol& symbol, const Real& side,
                                                    const Offer& offer,
                                                    const Real& slippage) const {
  Real price = offer.price * (1.0 + side * (slippage + costs_.half_spread));
  if (has_options()) price = price + side * symbol.quote.half_spread[half()];
  if (symbol.terms->tick)
    price = choose(side == 0.0, price, symbol.terms->tick.toward(price, side));
  if (!any(offer.limited)) return price;
  const Mask held_back = offer.at_limit || side * price > side * offer.limit;
  return choose(offer.limited && held_back, offer.limit, price);
}

/// The price of the bars at which a fill is made. Only its event needs it.
template <class Pack, EngineScope scope>
typename Pack::Real Engine<Pack, scope>::mid_of(const Symbol& symbol, const Real& side,
                                                const Offer& offer) const {
  if (!recording()) return 0.0;
  return choose(offer.at_limit, level_for(symbol, side, offer.limit), offer.price);
}

/// The share of the price by which trading this much more moves it, on average. All that trades in
/// a bar counts as one order, so that cutting an order up saves nothing.
template <class Pack, EngineScope scope>
typename Pack::Real Engine<Pack, scope>::impact_of(const Symbol& symbol,
                                                   const Real& quantity) const {
  // This is (total^1.5 - taken^1.5) / quantity, with no difference to lose its digits.
  const Real total = symbol.taken + quantity;
  const Real before = sqrt(symbol.taken);
  const Real after = sqrt(total);
  const Real mean = (total + symbol.taken + before * after) / (before + after);
  return choose(total > 0.0, lesser(symbol.quote.impact * mean, most_impact), 0.0);
}

/// The most that may trade on these terms. An order with a limit cannot pay for its impact, so it
/// gets only as much as the market has moved past the limit to pay for.
template <class Pack, EngineScope scope>
typename Pack::Real Engine<Pack, scope>::room_for(const Symbol& symbol, const Real& side,
                                                  const Offer& offer) const {
  const Real room = settings_.volume_share > 0 ? greater(symbol.room, 0.0) : Real(endless);
  if (!settings_.has_impact || !any(offer.limited)) return room;
  const Real past = side * (level_for(symbol, side, offer.limit) - offer.furthest) / offer.furthest;
  const Real root = greater(past, 0.0) / symbol.quote.impact;
  const Real allowed = greater(root * root - symbol.taken, 0.0);
  return choose(offer.limited && symbol.quote.impact > 0.0, lesser(room, allowed), room);
}

/// The price of the bars at which the other side of the spread meets a limit.
template <class Pack, EngineScope scope>
typename Pack::Real Engine<Pack, scope>::level_for(const Symbol& symbol, const Real& side,
                                                   const Real& limit) const {
  const Real level = has_options() ? limit - side * symbol.quote.half_spread[half()] : limit;
  return settings_.cost(Cost::spread).high > 0 ? level / (1.0 + side * costs_.half_spread) : level;
}

template <class Pack, EngineScope scope>
typename Pack::Real Engine<Pack, scope>::unit_fee(const Symbol& symbol, const Real& price,
                                                  const Mask& maker) const {
  return price * point(symbol, price) * choose(maker, costs_.maker_fee, costs_.taker_fee) +
         costs_.fee_per_unit;
}

/// What one unit counts for in an order's size.
template <class Pack, EngineScope scope>
typename Pack::Real Engine<Pack, scope>::unit_value(const Symbol& symbol, const Sizer& sizer,
                                                    const Real& power, const Real& price) const {
  const Real value = price * point(symbol, price);
  if (!has_options() && settings_.cost(Cost::fee_per_unit).high == 0) return value;
  Real used = value;
  if (has_options()) {  // A short option uses far more buying power than its premium.
    const Mask margined = symbol.quote.option[half()] &&
                          (sizer.size > 0.0 || sizer.is_target || symbol.held.quantity <= 0.0);
    const Real margin = unit_margin(symbol, sizer.size, price, true);
    used = choose(margined, margin * settings_.margin.leverage, value);
  }
  return choose(sizer.is_fraction, used + power * costs_.fee_per_unit, value);
}

/// Equity with this symbol at the price that it is about to trade at.
template <class Pack, EngineScope scope>
typename Pack::Real Engine<Pack, scope>::sizing_equity(const Symbol& symbol,
                                                       const Real& price) const {
  if (assets() > 1 && all(price == mark(symbol))) return basis_;
  const Real worth = settings_.accounting.worth(symbol.held, price, point(symbol, price));
  return assets() == 1 ? money_.balance.cash + worth : basis_ + (worth - symbol.share.worth);
}

/// What the account can put behind new positions, with this symbol at that price.
template <class Pack, EngineScope scope>
typename Pack::Real Engine<Pack, scope>::spare_at(const Symbol& symbol, const Real& price) const {
  if (settings_.isolated) return money_.balance.cash;
  const Real spare = equity() - money_.totals.initial;
  if (all(price == mark(symbol))) return spare;
  const MarginTotals<Real> repriced = share_of(symbol, price);
  return spare +
         ((repriced.worth - symbol.share.worth) - (repriced.initial - symbol.share.initial));
}

}  // namespace envrack::simulated
