#include "settings.hpp"

#include <algorithm>
#include <envrack/kit/time.hpp>

namespace envrack::simulated {
namespace {

using kit::concat;

bool among(const std::vector<std::string>& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

/// Refuses the keys that belong to another kind.
Instrument read_instrument(const Value& instrument) {
  struct Kind {
    const char* name;
    Instrument instrument;
    std::vector<std::string> keys;
  };
  const std::vector<Kind> kinds{
      {"crypto", Instrument::crypto, {"type"}},
      {"stock", Instrument::stock, {"type"}},
      {"forex",
       Instrument::forex,
       {"type", "multiplier", "pair", "currency", "rates", "swap_long", "swap_short", "rollover"}},
      {"future",
       Instrument::future,
       {"type", "multiplier", "initial_margin", "maintenance_margin", "expiry", "roll"}},
      {"option", Instrument::option, {"type", "multiplier", "short_margin"}}};
  for (const Kind& kind : kinds) {
    if (!instrument.exists() || instrument["type"].text() != kind.name) continue;
    for (const Value& member : instrument.items()) {
      if (among(kind.keys, member.key())) continue;
      member.refuse(concat("it does not apply to the type \"", kind.name,
                           "\", which takes: ", kit::join(kind.keys)));
    }
    return kind.instrument;
  }
  return Instrument::crypto;
}

void read_margin(const Setup& setup, std::size_t assets, Settings& settings) {
  const bool may_isolate = assets == 1 && settings.instrument == Instrument::crypto;
  const bool margined =
      settings.instrument == Instrument::forex || settings.instrument == Instrument::future;
  const Value margin = setup.parameter("margin");
  settings.leverage = setup.parameter("leverage").number();
  settings.maintenance_rate = setup.parameter("maintenance_rate").number();
  settings.shorts = kit::boolean_or(setup.parameter("short"), settings.leverage > 1 || margined);
  settings.isolated = margin.exists() ? margin.text() == "isolated" : may_isolate;
  if (settings.isolated && !may_isolate) {
    margin.refuse("only a single crypto asset can have isolated margin; use \"account\"");
  }
  if (settings.isolated && settings.leverage > 125) {
    throw Refusal("leverage", "isolated margin allows at most 125; lower it");
  }
  if (settings.maintenance_rate * settings.leverage >= 1) {
    throw Refusal(
        "maintenance_rate",
        concat("at a leverage of ", settings.leverage, " a position would be liquidated ",
               "as it opens; keep this below ", 1 / settings.leverage, " or lower the leverage"));
  }
  settings.ledger = settings.isolated
                        ? trading::Ledger::isolated(settings.leverage, settings.maintenance_rate)
                    : margined ? trading::Ledger::margined()
                               : trading::Ledger::paid_in_full();
  if (margined && setup.parameter("borrow_rate").number() > 0) {
    throw Refusal("borrow_rate",
                  "forex and futures borrow no money; remove it. For forex, set "
                  "instrument.swap_long and instrument.swap_short");
  }
  if (!settings.shorts && setup.parameter("short_rate").number() > 0) {
    throw Refusal("short_rate",
                  "this account cannot go short; set \"short\" to true, or remove it");
  }
}

void read_fills(const Setup& setup, Settings& settings) {
  const auto number = [&](const char* name) { return setup.parameter(name).number(); };
  settings.fills_at_close = setup.parameter("fill").text() == "close";
  settings.pessimistic_gaps = setup.parameter("gap_fills").text() == "pessimistic";
  settings.taker_fee = number_or(setup.parameter("taker_fee"), number("fee"));
  settings.maker_fee = number_or(setup.parameter("maker_fee"), number("fee"));
  settings.fee_per_unit = number("fee_per_unit");
  settings.half_spread = number("spread") / 2;
  settings.slippage = number("slippage");
  settings.stop_loss_slippage = number("stop_loss_slippage");
  settings.volume_share = number_or(setup.parameter("max_volume_share"), 0);
  if (settings.half_spread + std::max(settings.slippage, settings.stop_loss_slippage) >= 1) {
    throw Refusal("spread",
                  "with the slippage it takes a sale's whole price; both are shares, so "
                  "write 0.001 for 0.1%");
  }
  if (settings.maker_fee * settings.leverage <= -1) {
    throw Refusal("maker_fee", "the rebate exceeds a position's margin; write -0.0001 for 0.01%");
  }
  if (settings.volume_share > 0 && settings.fills_at_close) {
    throw Refusal("max_volume_share",
                  "\"fill\": \"close\" trades on a bar whose volume is already "
                  "spent; use \"next_open\", or remove the cap");
  }
}

}  // namespace

Settings::Settings(const Setup& setup, std::size_t assets)
    : instrument(read_instrument(setup.parameter("instrument"))) {
  const Value cash = setup.parameter("cash");
  least_cash = cash.is_list() ? cash.numbers().front() : cash.number();
  most_cash = cash.is_list() ? cash.numbers().back() : least_cash;
  if (most_cash < least_cash) cash.refuse("write the range with its low end first");
  read_margin(setup, assets, *this);
  read_fills(setup, *this);
  band = {setup.parameter("rebalance_band").number(), setup.parameter("min_rebalance").number()};
  const Value unaffordable = setup.parameter("unaffordable");
  trims = unaffordable.exists() ? unaffordable.text() == "trim" : assets > 1;
  max_open_orders = static_cast<std::size_t>(setup.parameter("max_open_orders").integer());
  day_starts = time_of_day(setup.parameter("day_starts"));
  delist_after = setup.parameter("delist_after").integer();
  delist_recovery = setup.parameter("delist_recovery").number();
  rolls = kit::boolean_or(setup.parameter("instrument.roll"), true);
}

bool Settings::margin_covers_fee(double side) const {
  const double price = ledger.liquidation_price(trading::Position{side, 1}, 0.);
  return taker_fee * price <= maintenance_rate;
}

bool Settings::free_of_costs() const {
  return taker_fee == 0 && maker_fee == 0 && fee_per_unit == 0 && half_spread == 0 && slippage == 0;
}

std::int64_t time_of_day(const Value& value) {
  const std::int64_t time = value.duration();
  if (time >= kit::day) value.refuse("give less than a day, such as 22h or 90m");
  return time;
}

}  // namespace envrack::simulated
