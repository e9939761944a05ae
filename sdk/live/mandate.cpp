#include "mandate.hpp"

#include <algorithm>
#include <envrack/kit/time.hpp>
#include <envrack/trading/orders.hpp>
#include <envrack/trading/terms.hpp>
#include <set>

namespace envrack::live {
namespace {

using kit::concat;
using kit::number_or;

bool is_allowed(const Setup& setup, const std::string& name) {
  return kit::boolean_or(setup.constant(ENVRACK_ALLOW_PREFIX + name), false);
}

bool contains(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

/// As BTC/USDT and ETH/USDT do. Names that are spelt otherwise cannot be told.
bool name_other_assets(const std::string& one, const std::string& other) {
  const std::size_t slash = one.find('/');
  return slash != std::string::npos && other.find('/') != std::string::npos &&
         !other.starts_with(one.substr(0, slash + 1));
}

std::string journal_path(const Setup& setup, const Identity& identity) {
  const Value given = setup.parameter("journal");
  if (given.exists()) return given.path();
  std::vector<std::string> symbols = identity.symbols;
  std::ranges::sort(symbols);
  std::string name = concat(identity.venue, "-", kit::join(symbols, "+"),
                            identity.real_money ? "-real" : "-test", ".journal");
  if (name.size() > 200) throw Refusal("journal", "the symbols make too long a name; give one");
  std::ranges::replace(name, '/', '-');
  std::ranges::replace(name, ':', '-');
  return setup.host().resolve_path(&setup.host(), name.c_str());
}

}  // namespace

std::vector<std::string> venue_symbols(const Setup& setup) {
  const Value one = setup.parameter("symbol");
  const Value several = setup.parameter("symbols");
  if (one.exists() == several.exists()) {
    throw Refusal("symbols", one.exists() ? "keep either this or `symbol`"
                                          : "name what to trade, as the venue names it");
  }
  std::map<std::string, std::string> by_bars;
  if (one.exists()) by_bars[one.text()] = one.text();
  for (const Value& name : several.items()) {
    by_bars[several.is_list() ? name.text() : name.key()] = name.text();
  }
  const std::vector<std::string> bars = trading::symbols_of(setup);
  // A lone symbol's bars often have no name. Their prices are checked against its quote.
  if (bars.size() == 1 && by_bars.size() == 1) {
    const auto& [name, at_venue] = *by_bars.begin();
    if (one.exists() || !name_other_assets(bars[0], name)) return {at_venue};
  }
  std::vector<std::string> symbols;
  for (const std::string& name : bars) {
    if (by_bars.contains(name)) symbols.push_back(by_bars[name]);
  }
  if (symbols.size() != bars.size() || symbols.size() != by_bars.size()) {
    throw Refusal(one.exists() ? "symbol" : "symbols",
                  concat("the env has ", kit::join(bars),
                         ", and the exchange must trade just those. List them in `symbols`, or map "
                         "each to the venue's name with an object, or choose in env.symbols"));
  }
  if (std::set(symbols.begin(), symbols.end()).size() < symbols.size()) {
    several.refuse("two of the env's symbols stand for the same one of the venue's");
  }
  return symbols;
}

Mandate::Mandate(Setup& setup, VenueProfile given, const Table& bars)
    : profile(std::move(given)),
      settings{.symbols = venue_symbols(setup),
               .real_money = setup.parameter("real_money").boolean(),
               .fee = number_or(setup.parameter("fee"), profile.fee)},
      identity{profile.name, settings.symbols, settings.real_money,
               Decimal::of(setup.parameter("capital").number())},
      journal(journal_path(setup, identity)),
      timing(timing_of(setup)),
      headroom(setup.parameter("headroom").number()),
      max_order_value(number_or(setup.parameter("max_order_value"), 0)),
      band(trading::rebalance_band_of(setup)),
      max_delay(kit::optional_duration(setup.parameter("max_delay"))
                    .value_or(std::max(bars.period(), 10 * kit::second))),
      ruin_share(number_or(setup.constant(ENVRACK_TRADING_RUIN_SHARE), 0)),
      adopt(setup.parameter("adopt").boolean()),
      accept_balance(is_allowed(setup, "accept-balance")) {
  choose_site(setup);
  choose_margin(setup);
  if (bars.open()) return;
  throw Refusal(
      concat("a venue trades now, so it needs a live source, and these bars are finished; use ",
             profile.source.empty() ? "one" : concat("the source \"", profile.source, "\""),
             ", or the exchange \"simulated\""));
}

void Mandate::choose_site(Setup& setup) {
  const bool real = settings.real_money;
  const Value given = setup.parameter("base_url");
  settings.site = Site::at(given.exists() ? given.text()
                           : real         ? profile.real_url
                                          : profile.test_url);
  const Site& site = settings.site;
  const bool is_test = contains(profile.test_hosts, site.host);
  if (!real && !is_test && !site.loopback) {
    given.refuse(concat(site.host, " is not one of ", profile.name, "'s test hosts (",
                        kit::join(profile.test_hosts),
                        "), so it counts as real money, which needs \"real_money\": true"));
  }
  if (!real) return;
  if (is_test && site.host != Site::at(profile.real_url).host) {
    given.refuse(site.host + " is a test host; drop either it or real_money");
  }
  if (max_order_value == 0) {
    throw Refusal("max_order_value", "real money needs a cap on an order's value; give one");
  }
  if (!is_allowed(setup, "real-money")) {
    throw Refusal("real_money",
                  "the run must agree to it too: give `envrack run` --allow real-money, or `make` "
                  "allow=[\"real-money\"]");
  }
  setup.notice(concat("trading REAL MONEY at ", site.host));
}

void Mandate::choose_margin(const Setup& setup) {
  if (profile.market == MarketType::spot) {
    const bool shorts = kit::boolean_or(setup.parameter("short"), false);
    if (!shorts && number_or(setup.parameter("leverage"), 1) == 1) return;
    throw Refusal(shorts ? "short" : "leverage",
                  "these symbols can only be bought for cash; drop it");
  }
  const trading::MarginTerms margin(setup, is_perpetual());
  settings.leverage = margin.leverage;
  settings.shorts = margin.shorts;
  if (!is_perpetual()) return;
  if (const Value mode = setup.parameter("margin"); mode.exists()) {
    settings.margin = mode.text() == "isolated" ? MarginMode::isolated : MarginMode::account;
  }
  const bool isolated =
      settings.margin ? settings.margin == MarginMode::isolated : settings.symbols.size() == 1;
  if (isolated) accounting = margin.isolated();
}

std::vector<std::string> Mandate::abilities() const {
  std::vector<std::string> all = profile.supports;
  all.insert(all.end(), {"id", "reduce_only"});
  if (settings.shorts) all.emplace_back("short");
  return all;
}

}  // namespace envrack::live
