// Binance spot, through its REST API.
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <array>

#include "adapters.hpp"

namespace envrack::live {
namespace {

using kit::concat;

constexpr std::int64_t millisecond = 1'000'000;
constexpr std::int64_t receive_window = 5 * kit::second;
constexpr std::int64_t engine_timeout = 10 * kit::second;
constexpr std::size_t page_size = 1000;

constexpr std::int64_t bad_timestamp = -1021;
constexpr std::int64_t cancel_refused = -2011;
constexpr std::int64_t no_such_order = -2013;
constexpr std::int64_t archived = -2026;  // It ended unfilled, over 90 days ago.

template <class T, class Value>
bool among(const Value& value, std::initializer_list<T> list) {
  return std::find(list.begin(), list.end(), value) != list.end();
}

std::int64_t time_in(const Json& milliseconds) {
  const std::int64_t value = milliseconds.integer();
  if (value <= 0 || value > std::int64_t{UINT32_MAX} * 1000)
    throw Trouble("a time is out of range");
  return value * millisecond;
}

std::string signature_of(const std::string& text, const std::string& secret) {
  std::array<unsigned char, 32> digest{};
  if (HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()),
           reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data(),
           nullptr) == nullptr) {
    throw Barred("OpenSSL could not sign the request");
  }
  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex;
  for (const unsigned char byte : digest) hex += concat(digits[byte >> 4U], digits[byte & 15U]);
  return hex;
}

class BinanceApi {
 public:
  BinanceApi(Client& client, Site site) : client_(client), site_(std::move(site)) {}

  std::int64_t weight_limit = 6000;
  VenueClock clock;
  bool stale_clock = true;

  /// The error `harmless` gives null.
  Json call(Request request, std::int64_t harmless = 0) {
    request.path = "/api/v3/" + request.path;
    const Reply reply = client_.send(site_, request);
    if (reply.count("x-mbx-used-weight-1m") > weight_limit / 10 * 9) {
      Client::pause(site_, Duration(kit::minute - clock.now() % kit::minute));
    }
    if (reply.ok()) {
      Json result = Json::parse(reply.body);
      if (result.is_null()) throw Trouble("the reply is empty");
      return result;
    }
    const std::string answer = concat(request.method, " ", request.path, ": HTTP ", reply.status);
    std::int64_t code = 0;
    std::string why;
    try {
      const Json error = Json::parse(reply.body);
      code = error["code"].integer();
      why = concat(answer, ", error ", code, ": ", client_.quote(error["msg"].text()));
    } catch (const Trouble&) {
      throw Trouble(answer);  // It was not Binance that answered.
    }
    if (code >= 0 || among(code, {-1000, -1001, -1006, -1007, -1008})) throw Trouble(why);
    // Something on the way has sent the order twice, so the first may be working.
    if (why.find("Duplicate order") != std::string::npos) throw Trouble(why);
    if (code == harmless || (code == archived && harmless != 0)) return {};
    if (code == bad_timestamp) stale_clock = true;
    if (among<std::int64_t>(code, {-1003, -1015, bad_timestamp})) throw TurnedAway(why);
    if (among(code, {-1002, -1022, -2014, -2015})) {
      throw Barred(concat(why, "; check BINANCE_API_KEY and BINANCE_API_SECRET, and that they are ",
                          "for ", site_.host, " and may trade"));
    }
    throw Declined(why);
  }

  Json get(const std::string& path, const Query& query) {
    return call({.path = path, .query = query_text(query)});
  }

  std::int64_t read_clock() {
    const std::int64_t time = clock.set(time_in(get("time", {})["serverTime"]));
    stale_clock = false;
    return time;
  }

 private:
  Client& client_;
  Site site_;
};

class BinanceVenue : public Venue {
 public:
  BinanceVenue(Client& client, const Settings& settings)
      : api_(client, settings.site),
        key_(client.key("BINANCE_API_KEY")),
        secret_(client.key("BINANCE_API_SECRET")),
        symbol_(settings.symbols.at(0)),
        fee_(Decimal::of(settings.fee)),
        needs_(settings.needs) {
    if (settings.symbols.size() > 1) throw Refusal("this exchange trades one symbol");
  }

  std::int64_t clock() override { return api_.read_clock(); }

  Rules rules(std::size_t /*symbol*/) override {
    const Json info = api_.get("exchangeInfo", {{"symbol", symbol_}});
    for (const Json& limit : info["rateLimits"].items()) {
      if (limit["rateLimitType"].text() == "REQUEST_WEIGHT" &&
          limit["interval"].text() == "MINUTE" && limit["intervalNum"].integer() == 1) {
        api_.weight_limit = limit["limit"].integer();
      }
    }
    const Json& pair = info["symbols"].at(0);
    if (pair["symbol"].text() != symbol_) throw Trouble("the reply is about another symbol");
    base_ = pair["baseAsset"].text();
    quote_ = pair["quoteAsset"].text();
    const bool has_stops = std::ranges::any_of(
        pair["orderTypes"].items(), [](const Json& type) { return type.text() == "STOP_LOSS"; });
    for (const std::string& need : needs_) {
      if ((need == "bracket" && !(has_stops && pair["ocoAllowed"].boolean())) ||
          (need == "iceberg" && !pair["icebergAllowed"].boolean())) {
        throw Refusal(
            concat("Binance takes no ", need, " orders for ", symbol_, "; change the action"));
      }
    }
    Rules rules{.lost_after = receive_window + engine_timeout + kit::second};
    for (const Json& filter : pair["filters"].items()) read_filter(filter, rules);
    if (!rules.tick.positive()) rules.tick = Decimal::of(1e-8);
    return rules;
  }

  Balances balances() override {
    const Json account = call("GET", "account", {{"omitZeroBalances", "true"}});
    Balances balances{.symbols = {{}}};
    for (const Json& balance : account["balances"].items()) {
      const std::string& asset = balance["asset"].text();
      if (asset == base_)
        balances.symbols[0].quantity = balance["free"].amount() + balance["locked"].amount();
      if (asset == quote_) balances.cash = balances.spendable = balance["free"].amount();
    }
    return balances;
  }

  Quote quote(std::size_t /*symbol*/) override {
    const Json book = api_.get("depth", {{"symbol", symbol_}, {"limit", "5"}});
    const auto best = [](const Json& side) {
      return side.items().empty() ? 0 : side.at(0).at(0).number();
    };
    return {best(book["bids"]), best(book["asks"])};
  }

  void place(const Ticket& ticket) override {
    Query query{{"symbol", symbol_},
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

  std::optional<Report> look_up(const Ticket& ticket) override {
    const std::vector<std::string> ids = client_ids(ticket);
    Report report{.final = true};
    Decimal executed;
    for (std::size_t leg = 0; leg < ids.size(); ++leg) {
      // Cancelling frees a client id, so Binance's own is used once it is known.
      const bool known = leg < ticket.legs.size();
      const std::string& id = known ? ticket.legs[leg] : ids[leg];
      const Json order =
          call("GET", "order", {{"symbol", symbol_}, {known ? "orderId" : "origClientOrderId", id}},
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
      report.progress = ticket.booked;
      return report;
    }
    for (const std::string& leg : report.legs) add_trades(leg, report.progress);
    if (report.progress.filled < executed || (report.final && report.progress.filled != executed)) {
      throw Trouble("an order's trades do not add up to what it has executed");
    }
    return report;
  }

  void cancel(const Ticket& /*ticket*/, const std::string& leg) override {
    call("DELETE", "order", {{"symbol", symbol_}, {"orderId", leg}}, cancel_refused);
  }

 private:
  static std::vector<std::string> client_ids(const Ticket& ticket) {
    if (!ticket.limit.positive() || !ticket.stop.positive()) return {ticket.id};
    return {ticket.id + "-t", ticket.id + "-s"};
  }

  static void read_filter(const Json& filter, Rules& rules) {
    const std::string& type = filter["filterType"].text();
    if (type == "PRICE_FILTER") rules.tick = filter["tickSize"].amount();
    if (type == "ICEBERG_PARTS") rules.iceberg_parts = filter["limit"].integer();
    if (type == "NOTIONAL" || type == "MIN_NOTIONAL") {
      rules.least_opening = rules.least_closing = filter["minNotional"].amount();
    }
    if (type != "LOT_SIZE" && type != "MARKET_LOT_SIZE") return;
    rules.lot = std::max(rules.lot, filter["stepSize"].amount());
    rules.least_quantity = std::max(rules.least_quantity, filter["minQty"].amount());
    const Decimal most = filter["maxQty"].amount();
    if (most.positive() && (!rules.most_quantity.positive() || most < rules.most_quantity)) {
      rules.most_quantity = most;
    }
  }

  void add_trades(const std::string& order, Progress& sum) {
    for (std::int64_t from = 0;;) {
      Query query{{"symbol", symbol_}, {"orderId", order}, {"limit", concat(page_size)}};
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
        if (paid_in == base_) {
          sum.asset_fee += fee;
        } else {
          // A fee in BNB is not the strategy's to pay, and must still count against it.
          sum.cash_fee += paid_in == quote_ || !fee.positive() ? fee : value * fee_;
        }
      }
      if (trades.items().size() < page_size) return;
    }
  }

  Request sign(const std::string& method, const std::string& path, Query query,
               std::int64_t time) const {
    query.emplace_back("recvWindow", concat(receive_window / millisecond));
    query.emplace_back("timestamp", concat(time / millisecond));
    const std::string text = query_text(query);
    return {.method = method,
            .path = path,
            .query = concat(text, "&signature=", signature_of(text, secret_)),
            .headers = {"X-MBX-APIKEY: " + key_}};
  }

  Json call(const std::string& method, const std::string& path, const Query& query,
            std::int64_t harmless = 0) {
    if (api_.stale_clock) api_.read_clock();
    return api_.call(sign(method, path, query, api_.clock.now()), harmless);
  }

  BinanceApi api_;
  std::string key_;
  std::string secret_;
  std::string symbol_;
  Decimal fee_;
  std::vector<std::string> needs_;
  std::string base_;
  std::string quote_;
};

class BinanceData : public MarketData {
 public:
  BinanceData(Client& client, const Setup& setup)
      : api_(client, Site::at(setup.parameter("base_url").text())),
        interval_(kit::format_duration(setup.parameter("period").duration())) {
    const std::vector<std::string> offered{"1s", "1m", "3m", "5m",  "15m", "30m", "1h", "2h",
                                           "4h", "6h", "8h", "12h", "1d",  "3d",  "1w"};
    if (interval_ == "7d") interval_ = "1w";
    if (std::ranges::find(offered, interval_) == offered.end()) {
      throw Refusal("period", concat("Binance has bars of ", kit::join(offered),
                                     "; take a shorter one, and set env.execute_on"));
    }
  }

  std::int64_t clock() override { return api_.read_clock(); }

  Page page(const std::string& symbol, std::int64_t from, std::int64_t /*to*/,
            const std::string& token) override {
    const Json rows =
        api_.get("klines", {{"symbol", symbol},
                            {"interval", interval_},
                            {"startTime", token.empty() ? concat(from / millisecond) : token},
                            {"limit", concat(page_size)}});
    Page page;
    for (const Json& row : rows.items()) {
      page.bars.push_back({time_in(row.at(0)), row.at(1).number(), row.at(2).number(),
                           row.at(3).number(), row.at(4).number(), row.at(5).number()});
    }
    if (page.bars.size() >= page_size) page.next = concat(page.bars.back().stamp / millisecond + 1);
    return page;
  }

 private:
  BinanceApi api_;
  std::string interval_;
};

}  // namespace

Binance::Binance(Setup& setup)
    : Exchange(setup, {.name = "binance",
                       .source = "binance_bars",
                       .test_url = "https://testnet.binance.vision",
                       .real_url = "https://api.binance.com",
                       .test_hosts = {"testnet.binance.vision", "demo-api.binance.com"},
                       .supports = {"market", "limit", "cancel", "immediate_or_cancel", "iceberg",
                                    "bracket"},
                       .fee = 0.001,
                       .connect = connect_to<BinanceVenue, Venue, Settings>}) {}

BinanceBars::BinanceBars(Setup& setup) : BarSource(setup, connect_to<BinanceData>) {}

}  // namespace envrack::live
