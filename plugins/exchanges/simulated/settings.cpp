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

bool is_margined(Instrument instrument) {
  return instrument == Instrument::forex || instrument == Instrument::future;
}

void read_margin(const Setup& setup, std::size_t assets, Settings& settings) {
  const bool may_isolate = assets == 1 && settings.instrument == Instrument::crypto;
  const bool margined = is_margined(settings.instrument);
  const Value margin = setup.parameter("margin");
  settings.isolated = margin.exists() ? margin.text() == "isolated" : may_isolate;
  if (settings.isolated && !may_isolate) {
    margin.refuse("only a single crypto asset can have isolated margin; use \"account\"");
  }
  settings.credits_shorts = !settings.isolated && !margined;
  settings.accounting = settings.isolated ? settings.margin.isolated()
                        : margined        ? trading::Accounting::margined()
                                          : trading::Accounting::paid_in_full();
  if (margined && setup.parameter("borrow_rate").number() > 0) {
    throw Refusal("borrow_rate",
                  "forex and futures borrow no money; remove it. For forex, set "
                  "instrument.swap_long and instrument.swap_short");
  }
  if (!settings.margin.shorts && setup.parameter("short_rate").number() > 0) {
    throw Refusal("short_rate",
                  "this account cannot go short; set \"short\" to true, or remove it");
  }
}

void read_fills(const Setup& setup, Settings& settings) {
  settings.fills_at_close = setup.parameter("fill").text() == "close";
  settings.pessimistic_gaps = setup.parameter("gap_fills").text() == "pessimistic";
  settings.costs = {settings.fees.taker, settings.fees.maker};
  for (std::size_t cost = index_of(Cost::fee_per_unit); cost < cost_names.size(); ++cost) {
    settings.costs[cost] = trading::UniformRange(setup.parameter(cost_names[cost]));
  }
  settings.costs_vary = std::ranges::any_of(settings.costs, &trading::UniformRange::varies);
  settings.volume_share = kit::number_or(setup.parameter("max_volume_share"), 0);
  settings.has_impact = setup.parameter("impact").exists();
  const double slippage =
      std::max(settings.cost(Cost::slippage).high, settings.cost(Cost::stop_loss_slippage).high);
  if (settings.cost(Cost::spread).high / 2 + slippage >= 1) {
    throw Refusal("spread",
                  "with the slippage it takes a sale's whole price; both are shares, so "
                  "write 0.001 for 0.1%");
  }
  if (settings.volume_share > 0 && settings.fills_at_close) {
    throw Refusal("max_volume_share",
                  "\"fill\": \"close\" trades on a bar whose volume is already "
                  "spent; use \"next_open\", or remove the cap");
  }
}

}  // namespace

Settings::Settings(const Setup& setup, std::size_t assets)
    : instrument(read_instrument(setup.parameter("instrument"))),
      cash(setup.parameter("cash")),
      margin(setup, is_margined(instrument)),
      initial_rate(1 / margin.leverage),
      fees(setup, margin.leverage),
      band(trading::rebalance_band_of(setup)),
      max_open_orders(trading::max_open_orders_of(setup)) {
  read_margin(setup, assets, *this);
  read_fills(setup, *this);
  const Value unaffordable = setup.parameter("unaffordable");
  trims = unaffordable.exists() ? unaffordable.text() == "trim" : assets > 1;
  day_starts = time_of_day(setup.parameter("day_starts"));
  delist_after = setup.parameter("delist_after").integer();
  delist_recovery = setup.parameter("delist_recovery").number();
  rolls = kit::boolean_or(setup.parameter("instrument.roll"), true);
}

bool Settings::free_of_costs() const {
  return fees.are_zero() && cost(Cost::fee_per_unit).high == 0 && cost(Cost::spread).high == 0 &&
         cost(Cost::slippage).high == 0 && !has_impact;
}

std::int64_t time_of_day(const Value& value) {
  const std::int64_t time = value.duration();
  if (time >= kit::day) value.refuse("give less than a day, such as 22h or 90m");
  return time;
}

}  // namespace envrack::simulated
