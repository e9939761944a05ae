// The exchange `ccxt`.
#include <cctype>
#include <envrack/kit/text.hpp>

#include "bridge.hpp"
#include "components.hpp"

namespace envrack::live::ccxt {
namespace {

/// The venues that have passed the fault campaign.
VenueProfile profile_of(const Value& venue) {
  if (!venue.exists()) throw Refusal("venue", "choose binanceusdm, bitget, bybit or okx");
  const std::string name = venue.text();
  if (name == "binance" || name == "binanceusdm") {
    return {.name = "binanceusdm",
            .test_url = "https://demo-fapi.binance.com",
            .real_url = "https://fapi.binance.com",
            .test_hosts = {"demo-fapi.binance.com"},
            .fee = 0.0005};
  }
  if (name == "bybit") {
    return {.name = name,
            .test_url = "https://api-demo.bybit.com",
            .real_url = "https://api.bybit.com",
            .test_hosts = {"api-demo.bybit.com", "api-testnet.bybit.com"},
            .fee = 0.00055};
  }
  if (name == "okx") {
    return {.name = name,
            .test_url = "https://www.okx.com",
            .real_url = "https://www.okx.com",
            .test_hosts = {"www.okx.com"},
            .fee = 0.0005};
  }
  if (name == "bitget") {
    return {.name = name,
            .test_url = "https://api.bitget.com",
            .real_url = "https://api.bitget.com",
            .test_hosts = {"api.bitget.com"},
            .fee = 0.0006};
  }
  venue.refuse(
      kit::concat("'", name, "' has not passed envrack's fault campaign, so it cannot be ",
                  "traded; choose binanceusdm, bitget, bybit or okx, or trade its bars on ",
                  "the exchange \"simulated\""));
}

kit::JsonWriter describe_account(Client& client, const std::string& venue,
                                 const VenueSettings& settings) {
  std::string prefix = venue + "_API_";
  for (char& letter : prefix) letter = static_cast<char>(std::toupper(letter));
  kit::JsonWriter json = describe_component(venue, settings.symbols);
  json.key("account").open('{').key("keys").open('{');
  json.field("apiKey", client.read_key((prefix + "KEY").c_str()));
  json.field("secret", client.read_key((prefix + "SECRET").c_str()));
  if (venue == "okx" || venue == "bitget") {
    json.field("password", client.read_key((prefix + "PASSWORD").c_str()));
  }
  json.close('}').field("real_money", settings.real_money);
  json.field("fee", settings.fee).field("leverage", settings.leverage).key("margin");
  if (!settings.margin) return json.value(nullptr).close('}');
  return json.value(settings.margin == MarginMode::isolated ? "isolated" : "account").close('}');
}

kit::JsonWriter with_ticket(const Ticket& ticket) {
  kit::JsonWriter json = object();
  json.key("ticket").open('{').field("id", ticket.id).field("symbol", ticket.symbol);
  json.field("buys", ticket.buys).field("quantity", ticket.quantity.text());
  json.field("limit", ticket.limit.text()).field("stop", ticket.stop.text());
  json.field("post_only", ticket.post_only).field("reduces", ticket.reduces);
  json.field("is_exit", ticket.is_exit).field("sent_at", ticket.sent_at / millisecond);
  json.field("at_once", ticket.lifetime == ENVRACK_LIFETIME_IMMEDIATE_OR_CANCEL);
  json.key("legs").open('[');
  for (const std::string& leg : ticket.legs) json.value(leg);
  const FillTotals& booked = ticket.booked;
  json.close(']').key("booked").open('[');
  json.value(booked.filled.text()).value(booked.value.text()).value(booked.cash_fee.text());
  return json.close(']').close('}');
}

class PerpetualAccount : public Venue {
 public:
  PerpetualAccount(Client& client, const envrack_ext_helper& service, const std::string& venue,
                   const VenueSettings& settings)
      : bridge_(client, service, describe_account(client, venue, settings), settings.site),
        has_terms_(settings.symbols.size()) {
    bridge_.run("open");
  }

  std::int64_t clock() override { return bridge_.run("clock").integer() * millisecond; }

  SymbolRules rules(std::size_t symbol) override {
    const Json rules = bridge_.run("rules", object().field("symbol", symbol));
    return {.lot = rules["lot"].amount(),
            .min_quantity = rules["least_quantity"].amount(),
            .max_quantity = rules["most_quantity"].amount(),
            .min_opening_value = rules["least_opening"].amount(),
            .tick = rules["tick"].amount(),
            .lost_after = rules["lost_after"].integer() * millisecond};
  }

  Balances balances() override {
    const Json account = bridge_.run("balances");
    Balances balances{.cash = account["cash"].amount(), .spendable = account["spendable"].amount()};
    for (const Json& held : account["symbols"].items()) {
      balances.symbols.push_back({held["quantity"].decimal(), held["liquidation_price"].number()});
    }
    return balances;
  }

  Quote quote(std::size_t symbol) override {
    const Json quote = bridge_.run("quote", object().field("symbol", symbol));
    return {quote["bid"].number(), quote["ask"].number()};
  }

  void place(const Ticket& ticket) override { bridge_.place(with_ticket(ticket)); }

  std::optional<OrderState> look_up(const Ticket& ticket) override {
    const Json order = bridge_.run("look_up", with_ticket(ticket));
    if (order.is_null()) return std::nullopt;
    const Json& progress = order["progress"];
    OrderState report{.totals = {.filled = progress["filled"].amount(),
                                 .value = progress["value"].amount(),
                                 .cash_fee = progress["fee"].decimal()},
                      .final = order["final"].boolean(),
                      .status = order["status"].text()};
    for (const Json& leg : order["legs"].items()) report.legs.push_back(leg.text());
    return report;
  }

  void cancel(const Ticket& ticket) override {
    for (const std::string& leg : ticket.legs) {
      bridge_.run("cancel", with_ticket(ticket).field("leg", leg));
    }
  }

  /// They may be set only as a run starts. A later change is someone's doing, and halts it.
  PerpetualTerms terms(std::size_t symbol) override {
    const Json terms = bridge_.run(
        "terms", object().field("symbol", symbol).field("may_set", !has_terms_[symbol]));
    has_terms_[symbol] = true;
    return {terms["leverage"].number(),
            terms["margin"].text() == "isolated" ? MarginMode::isolated : MarginMode::account,
            terms["one_way"].boolean()};
  }

  std::vector<Payment> payments(std::int64_t since) override {
    const Json listed = bridge_.run("payments", object().field("since", since / millisecond));
    std::vector<Payment> payments;
    for (const Json& paid : listed.items()) {
      payments.push_back({paid["id"].text(), static_cast<std::size_t>(paid["symbol"].integer()),
                          paid["time"].integer() * millisecond, paid["amount"].decimal()});
    }
    return payments;
  }

  std::vector<ForcedFill> forced_fills(std::int64_t since) override {
    const Json listed = bridge_.run("forced_fills", object().field("since", since / millisecond));
    std::vector<ForcedFill> fills;
    for (const Json& fill : listed.items()) {
      fills.push_back({fill["id"].text(), static_cast<std::size_t>(fill["symbol"].integer()),
                       fill["time"].integer() * millisecond, fill["buys"].boolean(),
                       fill["quantity"].amount(), fill["value"].amount(), fill["fee"].decimal()});
    }
    return fills;
  }

 private:
  Bridge bridge_;
  std::vector<bool> has_terms_;
};

VenueProfile profile_for(const Setup& setup) {
  const Value venue = setup.parameter("venue");
  VenueProfile profile = profile_of(venue);
  profile.source = "ccxt_bars";
  profile.market = MarketType::perpetual;
  profile.supports = {"market",  "limit",     "stop",  "stop_limit", "immediate_or_cancel",
                      "bracket", "post_only", "cancel"};
  profile.connect = [service = &helper_service(setup.host()), name = std::string(venue.text())](
                        Client& client, const VenueSettings& settings) {
    return std::make_unique<PerpetualAccount>(client, *service, name, settings);
  };
  return profile;
}

}  // namespace

Perpetuals::Perpetuals(Setup& setup) : Exchange(setup, about, profile_for(setup)) {}

}  // namespace envrack::live::ccxt
