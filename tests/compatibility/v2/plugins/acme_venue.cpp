// A live venue on the SDK's core: perpetual futures at Acme, an exchange that is made up.
#include <envrack/live/bar_source.hpp>
#include <envrack/live/exchange.hpp>

namespace {

using namespace envrack;
using namespace envrack::live;

constexpr std::int64_t millisecond = 1'000'000;

/// Acme explains a refusal as {"error": "..."}. After anything else the outcome is unknown.
Json answer_in(const HttpReply& reply, const Client& client) {
  Json answer = Json::parse(reply.body);
  if (reply.ok()) return answer;
  const std::string why = client.redact(answer["error"].text());
  if (reply.status == 401) throw Barred(why + "; check ACME_API_KEY");
  if (reply.status == 409) throw Trouble(why);  // It has seen that id, so the order may be working.
  throw Declined(why);
}

class AcmeVenue : public Venue {
 public:
  AcmeVenue(Client& client, VenueSettings settings)
      : client_(client), settings_(std::move(settings)), key_(client.read_key("ACME_API_KEY")) {}

  std::int64_t clock() override { return get("/time")["time"].integer() * millisecond; }

  SymbolRules rules(std::size_t symbol) override {
    const Json market = market_of(symbol);
    return {.lot = market["lot"].amount(),
            .max_quantity = market["most"].amount(),
            .min_opening_value = market["least_value"].amount(),
            .tick = market["tick"].amount(),
            .lost_after = 30 * kit::second};
  }

  PerpetualTerms terms(std::size_t symbol) override {
    const Json market = market_of(symbol);
    const bool isolated = market["margin"].text() == "isolated";
    return {market["leverage"].number(), isolated ? MarginMode::isolated : MarginMode::account,
            market["one_way"].boolean()};
  }

  Quote quote(std::size_t symbol) override {
    const Json market = market_of(symbol);
    return {market["bid"].number(), market["ask"].number()};
  }

  Balances balances() override {
    const Json account = get("/account");
    Balances balances{.cash = account["free"].decimal()};
    for (const std::string& symbol : settings_.symbols) {
      const Json& held = account["positions"][symbol];
      balances.symbols.push_back({held["quantity"].decimal(), held["liquidation_price"].number()});
    }
    return balances;
  }

  void place(const Ticket& ticket) override {
    kit::JsonWriter json;
    json.open('{').field("id", ticket.id).field("symbol", settings_.symbols[ticket.symbol]);
    json.field("side", ticket.buys ? "buy" : "sell").field("quantity", ticket.quantity.text());
    if (ticket.limit.positive()) json.field("limit", ticket.limit.text());
    if (ticket.stop.positive()) json.field("stop", ticket.stop.text());
    json.field("reduce_only", ticket.reduces).field("post_only", ticket.post_only).close('}');
    const HttpReply reply = send({.method = "POST", .path = "/order", .body = json.text()});
    if (answer_in(reply, client_)["id"].text() != ticket.id) throw Trouble("that is another order");
  }

  std::optional<OrderState> look_up(const Ticket& ticket) override {
    const Json order = get("/order", {{"id", ticket.id}})["order"];
    if (order.is_null()) return std::nullopt;
    return OrderState{.totals = {.filled = order["filled"].amount(),
                                 .value = order["value"].amount(),
                                 .cash_fee = order["fee"].decimal()},
                      .final = order["status"].text() != "open",
                      .status = order["status"].text()};
  }

  void cancel(const Ticket& ticket) override {
    send({.method = "DELETE", .path = "/order", .query = query_text({{"id", ticket.id}})});
  }

  std::vector<Payment> payments(std::int64_t since) override {
    std::vector<Payment> all;
    each_entry("/funding", since, [&](const Json& entry, std::size_t symbol, std::int64_t time) {
      all.push_back({entry["id"].text(), symbol, time, entry["paid"].decimal()});
    });
    return all;
  }

  std::vector<ForcedFill> forced_fills(std::int64_t since) override {
    std::vector<ForcedFill> all;
    each_entry("/liquidations", since,
               [&](const Json& entry, std::size_t symbol, std::int64_t time) {
                 all.push_back({entry["id"].text(), symbol, time, entry["side"].text() == "buy",
                                entry["quantity"].amount(), entry["value"].amount(),
                                entry["paid"].decimal()});
               });
    return all;
  }

 private:
  HttpReply send(HttpRequest request) {
    request.headers = {"Authorization: " + key_, "Content-Type: application/json"};
    return client_.send(settings_.site, request);
  }

  Json get(const std::string& path, const Query& query = {}) {
    return answer_in(send({.path = path, .query = query_text(query)}), client_);
  }

  Json market_of(std::size_t symbol) {
    return get("/market", {{"symbol", settings_.symbols[symbol]}});
  }

  template <class Take>
  void each_entry(const std::string& path, std::int64_t since, const Take& take) {
    const Json list = get(path, {{"since", std::to_string(since / millisecond)}});
    for (const Json& entry : list["entries"].items()) {
      for (std::size_t symbol = 0; symbol < settings_.symbols.size(); ++symbol) {
        if (entry["symbol"].text() != settings_.symbols[symbol]) continue;
        take(entry, symbol, entry["time"].integer() * millisecond);
      }
    }
  }

  Client& client_;
  VenueSettings settings_;
  std::string key_;
};

struct Acme : Exchange {
  static constexpr auto schema = exchange_schema(perpetual_parameters);
  static constexpr About about{.kind = Kind::exchange,
                               .name = "acme",
                               .summary = "Trades perpetual futures on Acme.",
                               .schema = schema.data(),
                               .flags = ENVRACK_COMPONENT_EXTERNAL};

  explicit Acme(Setup& setup)
      : Exchange(setup, about,
                 {.name = "acme",
                  .source = "acme_bars",
                  .test_url = "https://sandbox.acme.example",
                  .real_url = "https://api.acme.example",
                  .test_hosts = {"sandbox.acme.example"},
                  .supports = {"market", "limit", "stop", "cancel", "post_only", "bracket"},
                  .fee = 0.0005,
                  .market = MarketType::perpetual,
                  .connect = connect_to<AcmeVenue>}) {}
};

class AcmeData : public MarketData {
 public:
  AcmeData(Client& client, const Setup& setup)
      : client_(client),
        site_(Site::at(setup.parameter("base_url").text())),
        seconds_(std::to_string(setup.parameter("period").duration() / kit::second)) {}

  std::int64_t clock() override { return get("/time", {})["time"].integer() * millisecond; }

  BarPage page(const std::string& symbol, std::int64_t from, std::int64_t /*to*/,
               const std::string& /*token*/) override {
    const std::string since = std::to_string(from / millisecond);
    const Json list = get("/bars", {{"symbol", symbol}, {"seconds", seconds_}, {"since", since}});
    BarPage page;
    for (const Json& bar : list["bars"].items()) {
      page.bars.push_back({bar.at(0).integer() * kit::second, bar.at(1).number(),
                           bar.at(2).number(), bar.at(3).number(), bar.at(4).number(),
                           bar.at(5).number()});
    }
    return page;
  }

 private:
  Json get(const std::string& path, const Query& query) {
    return answer_in(client_.send(site_, {.path = path, .query = query_text(query)}), client_);
  }

  Client& client_;
  Site site_;
  std::string seconds_;
};

struct AcmeBars : BarSource {
  static constexpr auto schema = source_schema(R"(
    "base_url": {"type": "string", "default": "https://api.acme.example"},
    "settle": {"type": "string", "default": "1s"},)");
  static constexpr About about{.kind = Kind::source,
                               .name = "acme_bars",
                               .summary = "Acme's history, and then each bar as it closes.",
                               .schema = schema.data()};

  explicit AcmeBars(Setup& setup) : BarSource(setup, connect_to<AcmeData>) {}
};

}  // namespace

ENVRACK_PLUGIN(Acme, AcmeBars)
