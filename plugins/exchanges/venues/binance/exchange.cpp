// The exchange binance.
#include "../adapters.hpp"
#include "api.hpp"
#include "signer.hpp"

namespace envrack::live::binance {
namespace {

using kit::concat;

constexpr std::int64_t receive_window = 5 * kit::second;
constexpr std::int64_t engine_timeout = 10 * kit::second;

constexpr std::int64_t cancel_refused = -2011;
constexpr std::int64_t no_such_order = -2013;

class Spot : public Venue {
 public:
  Spot(Client& client, const VenueSettings& settings)
      : api_(client, settings.site),
        key_(client.read_key("BINANCE_API_KEY")),
        signer_(client),
        settings_(settings),
        bases_(settings.symbols.size()) {}

  std::int64_t clock() override { return api_.read_clock(); }

  SymbolRules rules(std::size_t symbol) override {
    const Json pair = pair_of(symbol);
    bases_[symbol] = pair["baseAsset"].text();
    if (symbol == 0) quote_ = pair["quoteAsset"].text();
    if (pair["quoteAsset"].text() != quote_) {
      throw Refusal(concat(name(0), " is paid for in ", quote_, ", and ", name(symbol),
                           " is not; a strategy has one currency, so list pairs that share it"));
    }
    const bool has_stops = std::ranges::any_of(
        pair["orderTypes"].items(), [](const Json& type) { return type.text() == "STOP_LOSS"; });
    for (const std::string& need : settings_.needs) {
      if ((need == "bracket" && !(has_stops && pair["ocoAllowed"].boolean())) ||
          (need == "iceberg" && !pair["icebergAllowed"].boolean())) {
        throw Refusal(
            concat("Binance takes no ", need, " orders for ", name(symbol), "; change the action"));
      }
    }
    SymbolRules rules{.lost_after = receive_window + engine_timeout + kit::second};
    for (const Json& filter : pair["filters"].items()) read_filter(filter, rules);
    if (!rules.tick.positive()) rules.tick = Decimal::of(1e-8);
    return rules;
  }

  Balances balances() override {
    const Json account = call("GET", "account", {{"omitZeroBalances", "true"}});
    Balances balances;
    balances.symbols.resize(bases_.size());
    for (const Json& balance : account["balances"].items()) {
      const std::string& asset = balance["asset"].text();
      if (asset == quote_) balances.cash = balance["free"].amount();
      const auto base = std::ranges::find(bases_, asset);
      if (base == bases_.end()) continue;
      balances.symbols[static_cast<std::size_t>(base - bases_.begin())].quantity =
          balance["free"].amount() + balance["locked"].amount();
    }
    return balances;
  }

  Quote quote(std::size_t symbol) override {
    const Json book = api_.get("depth", {{"symbol", name(symbol)}, {"limit", "5"}});
    const auto best = [](const Json& side) {
      return side.items().empty() ? 0 : side.at(0).at(0).number();
    };
    return {best(book["bids"]), best(book["asks"])};
  }

  std::string objection(const Ticket& ticket) override {
    const Json pair = pair_of(ticket.symbol);
    if (!pair.has("status") || pair["status"].text() == "TRADING") return "";
    return concat("Binance has given ", name(ticket.symbol), " the status ", pair["status"].text());
  }

  void place(const Ticket& ticket) override {
    Query query{{"symbol", name(ticket.symbol)},
                {"side", ticket.buys ? "BUY" : "SELL"},
                {"quantity", ticket.quantity.text()},
                {"newOrderRespType", "ACK"}};
    const auto add = [&](const Query& more) {
      query.insert(query.end(), more.begin(), more.end());
    };
    const std::vector<std::string> ids = client_ids(ticket);
    const bool is_pair = ids.size() > 1;
    add({{is_pair ? "listClientOrderId" : "newClientOrderId", ticket.id}});
    if (is_pair) {
      add({{"aboveType", "LIMIT_MAKER"},
           {"abovePrice", ticket.limit.text()},
           {"aboveClientOrderId", ids[0]}});
      add({{"belowType", "STOP_LOSS"},
           {"belowStopPrice", ticket.stop.text()},
           {"belowClientOrderId", ids[1]}});
    } else if (ticket.stop.positive()) {
      add({{"type", "STOP_LOSS"}, {"stopPrice", ticket.stop.text()}});
    } else if (ticket.limit.positive()) {
      const bool at_once = ticket.lifetime == ENVRACK_LIFETIME_IMMEDIATE_OR_CANCEL;
      add({{"type", "LIMIT"},
           {"price", ticket.limit.text()},
           {"timeInForce", at_once ? "IOC" : "GTC"}});
      if (ticket.display.positive()) add({{"icebergQty", ticket.display.text()}});
    } else {
      add({{"type", "MARKET"}});
    }
    // Signed with the journal's time, so that the order expires when the journal says it does.
    const Json reply =
        api_.call(sign("POST", is_pair ? "orderList/oco" : "order", query, ticket.sent_at));
    if (reply[is_pair ? "listClientOrderId" : "clientOrderId"].text() != ticket.id) {
      throw Trouble("the reply is about another order");
    }
  }

  std::optional<OrderState> look_up(const Ticket& ticket) override {
    const std::vector<std::string> ids = client_ids(ticket);
    OrderState report{.final = true};
    Decimal executed;
    for (std::size_t leg = 0; leg < ids.size(); ++leg) {
      // Cancelling frees a client id, so Binance's own is used once it is known.
      const bool known = leg < ticket.legs.size();
      const std::string& id = known ? ticket.legs[leg] : ids[leg];
      const Json order =
          call("GET", "order",
               {{"symbol", name(ticket.symbol)}, {known ? "orderId" : "origClientOrderId", id}},
               no_such_order);
      if (order.is_null() && (leg == 0 || known)) return std::nullopt;
      if (order[known ? "orderId" : "clientOrderId"].text() != id) {
        throw Trouble("the reply is about another order");
      }
      const Decimal quantity = order["executedQty"].amount();
      if (leg == 0 || quantity.positive()) report.status = order["status"].text();
      report.final =
          report.final && among(order["status"].text(),
                                {"FILLED", "CANCELED", "REJECTED", "EXPIRED", "EXPIRED_IN_MATCH"});
      report.stopped = quantity.positive() && ticket.stop.positive() && leg + 1 == ids.size();
      report.legs.push_back(std::to_string(order["orderId"].integer()));
      executed += quantity;
    }
    if (executed == ticket.booked.filled) {
      report.totals = ticket.booked;
      return report;
    }
    for (const std::string& leg : report.legs) add_trades(ticket, leg, report.totals);
    if (report.totals.filled < executed || (report.final && report.totals.filled != executed)) {
      throw Trouble("an order's trades do not add up to what it has executed");
    }
    return report;
  }

  void cancel(const Ticket& ticket) override {
    for (const std::string& leg : ticket.legs) {
      call("DELETE", "order", {{"symbol", name(ticket.symbol)}, {"orderId", leg}}, cancel_refused);
    }
  }

 private:
  const std::string& name(std::size_t symbol) const { return settings_.symbols[symbol]; }

  Json pair_of(std::size_t symbol) {
    const Json info = api_.get("exchangeInfo", {{"symbol", name(symbol)}});
    for (const Json& limit : info["rateLimits"].items()) {
      if (limit["rateLimitType"].text() == "REQUEST_WEIGHT" &&
          limit["interval"].text() == "MINUTE" && limit["intervalNum"].integer() == 1) {
        api_.weight_limit = limit["limit"].integer();
      }
    }
    const Json& pair = info["symbols"].at(0);
    if (pair["symbol"].text() != name(symbol)) throw Trouble("the reply is about another symbol");
    return pair;
  }

  static std::vector<std::string> client_ids(const Ticket& ticket) {
    if (!ticket.is_pair()) return {ticket.id};
    return {ticket.id + "-t", ticket.id + "-s"};
  }

  static void read_filter(const Json& filter, SymbolRules& rules) {
    const std::string& type = filter["filterType"].text();
    if (type == "PRICE_FILTER") rules.tick = filter["tickSize"].amount();
    if (type == "ICEBERG_PARTS") rules.iceberg_parts = filter["limit"].integer();
    if (type == "NOTIONAL" || type == "MIN_NOTIONAL") {
      rules.min_opening_value = rules.min_closing_value = filter["minNotional"].amount();
    }
    if (filter.has("maxNotional")) rules.max_value = filter["maxNotional"].amount();
    if (type != "LOT_SIZE" && type != "MARKET_LOT_SIZE") return;
    rules.lot = std::max(rules.lot, filter["stepSize"].amount());
    rules.min_quantity = std::max(rules.min_quantity, filter["minQty"].amount());
    const Decimal most = filter["maxQty"].amount();
    if (most.positive() && (!rules.max_quantity.positive() || most < rules.max_quantity)) {
      rules.max_quantity = most;
    }
  }

  void add_trades(const Ticket& ticket, const std::string& order, FillTotals& sum) {
    for (std::int64_t from = 0;;) {
      Query query{
          {"symbol", name(ticket.symbol)}, {"orderId", order}, {"limit", concat(page_size)}};
      query.emplace_back("fromId", concat(from));
      const Json trades = call("GET", "myTrades", query);
      for (const Json& trade : trades.items()) {
        if (trade["orderId"].text() != order || trade["id"].integer() < from) {
          throw Trouble("the reply has trades that were not asked for");
        }
        from = trade["id"].integer() + 1;
        const Decimal value = trade["quoteQty"].amount();
        const Decimal fee = trade["commission"].decimal();
        const std::string& paid_in = trade["commissionAsset"].text();
        sum.filled += trade["qty"].amount();
        sum.value += value;
        if (paid_in == bases_[ticket.symbol]) {
          sum.asset_fee += fee;
        } else {
          // A fee in BNB is not the strategy's to pay, and must still count against it.
          sum.cash_fee +=
              paid_in == quote_ || !fee.positive() ? fee : value * Decimal::of(settings_.fee);
        }
      }
      if (trades.items().size() < page_size) return;
    }
  }

  HttpRequest sign(const std::string& method, const std::string& path, Query query,
                   std::int64_t time) const {
    query.emplace_back("recvWindow", concat(receive_window / millisecond));
    query.emplace_back("timestamp", concat(time / millisecond));
    const std::string text = query_text(query);
    return {.method = method,
            .path = path,
            .query = concat(text, "&signature=", signer_.signature_of(text)),
            .headers = {"X-MBX-APIKEY: " + key_}};
  }

  Json call(const std::string& method, const std::string& path, const Query& query,
            std::int64_t harmless = 0) {
    if (api_.stale_clock) api_.read_clock();
    return api_.call(sign(method, path, query, api_.clock.now()), harmless);
  }

  Api api_;
  std::string key_;
  Signer signer_;
  VenueSettings settings_;
  std::vector<std::string> bases_;  // The asset of each pair.
  std::string quote_;
};

}  // namespace
}  // namespace envrack::live::binance

envrack::live::Binance::Binance(Setup& setup)
    : Exchange(
          setup, about,
          {.name = "binance",
           .source = "binance_bars",
           .test_url = "https://testnet.binance.vision",
           .real_url = "https://api.binance.com",
           .test_hosts = {"testnet.binance.vision", "demo-api.binance.com"},
           .supports = {"market", "limit", "cancel", "immediate_or_cancel", "iceberg", "bracket"},
           .fee = 0.001,
           .connect = connect_to<binance::Spot>}) {}
