// The exchange alpaca.
#include <algorithm>
#include <envrack/kit/json_writer.hpp>

#include "../adapters.hpp"
#include "dividends.hpp"
#include "hours.hpp"
#include "report.hpp"

namespace envrack::live::alpaca {
namespace {

using kit::concat;

constexpr const char* paper_host = "paper-api.alpaca.markets";
constexpr const char* real_host = "api.alpaca.markets";

/// Regulation T's, for what is held overnight. An account may have more within the day.
constexpr double most_leverage = 2;
constexpr std::int64_t oldest_quote = 5 * kit::minute;
/// No market-on-close order is taken from this long before the close until the evening.
constexpr std::int64_t auction_cut_off = 10 * kit::minute;
constexpr std::int64_t auction_reopens = 19 * kit::hour;

constexpr const char* no_shorts =
    "this Alpaca account may not sell short, which takes margin and $2,000 of equity";

/// For a flag that only warns of an order that Alpaca would refuse or hold. One that is left out
/// must not halt the run, and Alpaca has dropped fields before.
bool denies(const Json& reply, const char* flag) {
  return reply.has(flag) && !reply[flag].boolean();
}

class Brokerage : public Venue {
 public:
  Brokerage(Client& client, const VenueSettings& settings, bool crypto)
      : client_(client),
        api_(client, true),
        settings_(settings),
        // Any other base_url serves the data too, so that a stand-in never leads to the real host.
        data_(site().host == paper_host || site().host == real_host
                  ? Site::at("https://data.alpaca.markets")
                  : site()),
        dividends_(api_, settings_, data_),
        crypto_(crypto) {}

  std::int64_t clock() override {
    const Json clock = api_.get(site(), "/v2/clock");
    const std::int64_t now = time_of(clock["timestamp"].text());
    if (crypto_) return now;
    is_open_ = !denies(clock, "is_open");
    next_close_ = clock.has("next_close") ? time_of(clock["next_close"].text()) : 0;
    return now_ = now;
  }

  bool is_open() const override { return is_open_; }

  SymbolRules rules(std::size_t symbol) override {
    const std::string& name = settings_.symbols[symbol];
    const Json asset = asset_of(symbol);
    if (asset["symbol"].text() != name ||
        asset["class"].text() != (crypto_ ? "crypto" : "us_equity")) {
      throw Refusal(concat("Alpaca knows ", name, " under another name or class; write a stock ",
                           "like AAPL, and a pair like BTC/USD"));
    }
    if (!asset["tradable"].boolean()) throw Refusal(name + " cannot be traded at Alpaca");
    if (settings_.leverage > 1 && denies(asset, "marginable")) {
      throw Refusal(name + " is not marginable at Alpaca; drop it, or drop `leverage`");
    }
    if (symbol == 0 && uses_margin()) check_margin();
    // Nothing bounds how late an order may turn up, so the wait is far beyond any of its timeouts.
    SymbolRules rules{.min_opening_value = Decimal::of(crypto_ ? 10 : 1),
                      .lost_after = 5 * kit::minute,
                      .refuses_opposing = true};
    if (crypto_) {
      rules.lot = asset["min_trade_increment"].amount();
      rules.min_quantity = asset["min_order_size"].amount();
      rules.tick = asset["price_increment"].amount();
      rules.unreported_fee = std::max(0.005, settings_.fee * 2);
      return rules;
    }
    // Only a plain market order can trade a part of a share, and no short can.
    const auto is_plain = [](const std::string& need) {
      return need == "market" || need == "cancel" || need == "day" || need == "short";
    };
    const bool parts =
        asset["fractionable"].boolean() && std::ranges::all_of(settings_.needs, is_plain);
    rules.lot = Decimal::of(parts ? 1e-9 : 1);
    rules.short_lot = Decimal::of(1);
    rules.tick = Decimal::of(0.01);
    rules.tick_below_one = Decimal::of(0.0001);
    return rules;
  }

  Balances balances() override {
    const Json account = api_.get(site(), "/v2/account");
    if (account["trading_blocked"].boolean())
      throw Halt("Alpaca has blocked this account's trading");
    may_short_ = settings_.shorts && !denies(account, "shorting_enabled");
    Decimal power = account[crypto_ ? "non_marginable_buying_power" : "buying_power"].decimal();
    if (account.has("regt_buying_power")) {
      power = std::min(power, account["regt_buying_power"].decimal());
    }
    Balances balances{.symbols = holdings(), .cash = account["cash"].decimal()};
    // Alpaca values a market order up to 4% above the price.
    balances.spendable = power * Decimal::of(0.96);
    if (!uses_margin()) balances.spendable = std::min(*balances.spendable, balances.cash);
    return balances;
  }

  Quote quote(std::size_t symbol) override {
    const std::string& name = settings_.symbols[symbol];
    if (crypto_) {
      const Json book = api_.get(data_, "/v1beta3/crypto/us/latest/orderbooks",
                                 {{"symbols", name}})["orderbooks"][name];
      const auto best = [](const Json& side) {
        return side.items().empty() ? 0 : side.at(0)["p"].number();
      };
      return {best(book["b"]), best(book["a"])};
    }
    // The latest quote is whatever was left when the market makers went home.
    if (!is_open_) return {};
    const Json quotes = api_.get(data_, "/v2/stocks/quotes/latest", {{"symbols", name}})["quotes"];
    if (!quotes.has(name)) return {};
    const Json& latest = quotes[name];
    if (latest.has("t") && now_ - time_of(latest["t"].text()) > oldest_quote) return {};
    return {latest["bp"].number(), latest["ap"].number()};
  }

  std::string objection(const Ticket& ticket) override {
    if (ticket.on_close && is_past_cut_off()) {
      return "Alpaca takes no market-on-close order from 10 minutes before the close until 19:00 "
             "in New York";
    }
    if (time_in_force(ticket) == "ioc" && !is_open_) {
      return "Alpaca takes no immediate-or-cancel order while the market is closed";
    }
    if (ticket.buys || ticket.reduces) return "";
    if (!may_short_) return no_shorts;
    // What can be borrowed changes each morning.
    const Json asset = asset_of(ticket.symbol);
    const bool is_easy = asset.has("borrow_status")
                             ? asset["borrow_status"].text() == "easy_to_borrow"
                             : !denies(asset, "easy_to_borrow");
    if (is_easy && !denies(asset, "shortable")) return "";
    return concat("Alpaca cannot borrow ", settings_.symbols[ticket.symbol], " today");
  }

  void place(const Ticket& ticket) override {
    const std::string lifetime = time_in_force(ticket);
    HttpReply reply;
    try {
      reply = api_.call(site(), {.method = "POST", .path = "/v2/orders", .body = body_of(ticket)});
    } catch (const Declined& why) {
      if (crypto_ || (lifetime != "ioc" && lifetime != "cls")) throw;
      // The account does not say which it has, and the refusal's words are not documented.
      throw Declined(concat(why.what(), "; not every Alpaca account may use ", lifetime));
    }
    if (Json::parse(reply.body)["client_order_id"].text() != ticket.id) {
      throw Trouble("the reply is about another order");
    }
  }

  std::optional<OrderState> look_up(const Ticket& ticket) override {
    std::optional<OrderState> report = report_on(api_, site(), ticket);
    // A purchase of crypto pays in the asset.
    if (report && (!crypto_ || !ticket.buys)) {
      report->totals.cash_fee = report->totals.value * Decimal::of(settings_.fee);
    }
    return report;
  }

  void cancel(const Ticket& ticket) override {
    for (const std::string& leg : ticket.legs) {
      api_.call(site(), {.method = "DELETE", .path = "/v2/orders/" + url_encoded(leg)}, {404, 422});
    }
  }

  std::vector<Payment> payments(std::int64_t since) override {
    // Only with shorts is it certain that all of the account's shares are the strategy's.
    if (!settings_.shorts) return {};
    // The core asks again at each bar for months, so a failure loses nothing.
    const auto postpone = [&](const std::exception& why) {
      if (std::exchange(told_of_dividends_, true)) return;
      client_.notice(concat("dividends are booked only once they can be read: ", why.what()));
    };
    try {
      return dividends_.since(since);
    } catch (const Trouble& why) {
      postpone(why);
    } catch (const Halt& why) {
      postpone(why);
    }
    return {};
  }

 private:
  const Site& site() const { return settings_.site; }
  bool uses_margin() const { return settings_.shorts || settings_.leverage > 1; }

  Json asset_of(std::size_t symbol) {
    return api_.get(site(), "/v2/assets/" + url_encoded(settings_.symbols[symbol]));
  }

  std::vector<Balances::Held> holdings() {
    // The whole list, since a 404 for one symbol might come from anywhere.
    const Json positions = api_.get(site(), "/v2/positions");
    std::vector<Balances::Held> all;
    for (const std::string& name : settings_.symbols) {
      std::string plain = name;
      std::erase(plain, '/');
      Balances::Held& held = all.emplace_back();
      for (const Json& position : positions.items()) {
        const std::string& theirs = position["symbol"].text();
        if (theirs == name || theirs == plain) held.quantity = position["qty"].decimal();
      }
    }
    return all;
  }

  void check_margin() {
    // An account that has lost its margin must still be able to close what it holds.
    const auto is_held = [](const Balances::Held& held) { return held.quantity != Decimal(); };
    if (std::ranges::any_of(holdings(), is_held)) return;
    const Json account = api_.get(site(), "/v2/account");
    if (settings_.leverage > 1 && account.has("multiplier") &&
        settings_.leverage > account["multiplier"].number()) {
      throw Refusal(concat("this Alpaca account has a leverage of at most ",
                           account["multiplier"].number(), "; lower `leverage`"));
    }
    if (settings_.shorts && denies(account, "shorting_enabled")) {
      throw Refusal(concat(no_shorts, "; enable it there, or set `short` to false"));
    }
  }

  bool is_past_cut_off() const {
    if (is_open_) return now_ < next_close_ && next_close_ - now_ <= auction_cut_off;
    return time_of_day(now_) >= early_closing_bell && time_of_day(now_) < auction_reopens;
  }

  std::string time_in_force(const Ticket& ticket) const {
    if (ticket.on_close) return "cls";
    if (ticket.lifetime == ENVRACK_LIFETIME_IMMEDIATE_OR_CANCEL) return "ioc";
    const bool for_the_day = ticket.is_market() || ticket.lifetime == ENVRACK_LIFETIME_DAY;
    return for_the_day && !crypto_ ? "day" : "gtc";
  }

  std::string body_of(const Ticket& ticket) const {
    const bool limited = ticket.limit.positive();
    kit::JsonWriter json;
    json.open('{').field("symbol", settings_.symbols[ticket.symbol]);
    json.field("client_order_id", ticket.id).field("side", ticket.buys ? "buy" : "sell");
    json.field("qty", ticket.quantity.text()).field("time_in_force", time_in_force(ticket));
    json.field("type", limited ? "limit" : ticket.is_market() ? "market" : "stop");
    if (ticket.is_pair()) {
      json.field("order_class", "oco");
      json.key("take_profit").open('{').field("limit_price", ticket.limit.text()).close('}');
      json.key("stop_loss").open('{').field("stop_price", ticket.stop.text()).close('}');
    } else if (limited) {
      json.field("limit_price", ticket.limit.text());
    } else if (!ticket.is_market()) {
      json.field("stop_price", ticket.stop.text());
    }
    return json.close('}').text();
  }

  Client& client_;
  Api api_;
  VenueSettings settings_;
  Site data_;
  Dividends dividends_;
  bool crypto_;
  bool may_short_ = false;
  bool told_of_dividends_ = false;
  // The stock market's clock, as last read. Crypto trades at all hours.
  std::int64_t now_ = 0;
  std::int64_t next_close_ = 0;
  bool is_open_ = true;
};

VenueProfile profile_for(const Setup& setup) {
  const std::vector<std::string> symbols = venue_symbols(setup);
  const bool crypto = are_crypto(setup, symbols);
  const auto in_dollars = [](const std::string& pair) { return pair.ends_with("/USD"); };
  if (crypto && !std::ranges::all_of(symbols, in_dollars)) {
    throw Refusal(setup.parameter("symbol").exists() ? "symbol" : "symbols",
                  "an Alpaca account's cash is in dollars; trade a pair that ends in /USD");
  }
  if (!crypto && kit::number_or(setup.parameter("leverage"), 1) > most_leverage) {
    throw Refusal("leverage", concat("Alpaca allows a leverage of at most ", most_leverage,
                                     " overnight; lower it"));
  }
  VenueProfile profile{.name = "alpaca",
                       .source = "alpaca_bars",
                       .test_url = concat("https://", paper_host),
                       .real_url = concat("https://", real_host),
                       .test_hosts = {paper_host},
                       .supports = {"market", "limit", "cancel", "immediate_or_cancel"},
                       .fee = crypto ? 0.0025 : 0,
                       .market = crypto ? MarketType::spot : MarketType::margin,
                       .connect = [crypto](Client& client, const VenueSettings& settings) {
                         return std::make_unique<Brokerage>(client, settings, crypto);
                       }};
  if (!crypto)
    profile.supports.insert(profile.supports.end(), {"day", "market_on_close", "bracket"});
  return profile;
}

}  // namespace
}  // namespace envrack::live::alpaca

envrack::live::Alpaca::Alpaca(Setup& setup) : Exchange(setup, about, alpaca::profile_for(setup)) {}
