// Alpaca's stocks and crypto, through its REST API.
#include <algorithm>
#include <array>
#include <cstdio>

#include "adapters.hpp"

namespace envrack::live {
namespace {

using kit::concat;

constexpr const char* paper_host = "paper-api.alpaca.markets";
constexpr const char* real_host = "api.alpaca.markets";

bool is_crypto(const std::string& symbol) { return symbol.find('/') != std::string::npos; }

/// Reads 2024-03-01T09:30:00.123-05:00, or the same with Z.
std::int64_t time_of(const Json& value) {
  const std::string& text = value.text();
  int year = 0, hours = 0, minutes = 0, zone_hours = 0, zone_minutes = 0, length = 0, seconds = 0;
  unsigned month = 0, day = 0;
  bool good = std::sscanf(text.c_str(), "%4d-%2u-%2uT%2d:%2d:%2d%n", &year, &month, &day, &hours,
                          &minutes, &seconds, &length) == 6;
  const char* rest = text.c_str() + length;
  std::int64_t fraction = 0;
  if (*rest == '.') {
    for (std::int64_t unit = kit::second; *++rest >= '0' && *rest <= '9';) {
      fraction += (*rest - '0') * (unit /= 10);
    }
  }
  if (*rest == '+' || *rest == '-') {
    good = good && std::sscanf(rest + 1, "%2d:%2d", &zone_hours, &zone_minutes) == 2;
  } else {
    good = good && *rest == 'Z';
  }
  const auto date = std::chrono::year(year) / std::chrono::month(month) / std::chrono::day(day);
  if (!good || !date.ok() || year < 1970 || year > 2200) throw Trouble("a time cannot be read");
  const std::int64_t offset = (*rest == '-' ? -1 : 1) * (zone_hours * 60 + zone_minutes);
  return std::chrono::sys_days(date).time_since_epoch().count() * kit::day +
         (hours * 60 + minutes - offset) * kit::minute + seconds * kit::second + fraction;
}

class AlpacaApi {
 public:
  AlpacaApi(Client& client, bool with_keys) : client_(client) {
    if (!with_keys) return;
    headers_.push_back("APCA-API-KEY-ID: " + client.key("APCA_API_KEY_ID"));
    headers_.push_back("APCA-API-SECRET-KEY: " + client.key("APCA_API_SECRET_KEY"));
  }

  /// A status among `harmless` is returned like a success, if it is Alpaca's own answer.
  Reply call(const Site& site, Request request, std::initializer_list<long> harmless = {}) {
    request.headers = headers_;
    if (!request.body.empty()) request.headers.emplace_back("Content-Type: application/json");
    Reply reply = client_.send(site, request);
    if (reply.ok()) return reply;
    std::string why = concat(request.method, " ", request.path, ": HTTP ", reply.status);
    std::string message;
    try {
      message = Json::parse(reply.body)["message"].text();
      why += ": " + client_.quote(message);
    } catch (const Trouble&) {
      if (reply.status != 401) throw Trouble(why);  // It was not Alpaca that answered.
    }
    if (reply.status == 403 && message.find("subscription") != std::string::npos) {
      throw Barred(why + "; use the feed iex, or for history give a `to` over 15 minutes ago");
    }
    if (reply.status == 401 || (reply.status == 403 && request.method != "POST")) {
      throw Barred(concat(why,
                          "; check APCA_API_KEY_ID and APCA_API_SECRET_KEY, and that they are ",
                          "for ", site.host));
    }
    // Something on the way has sent the order twice, so the first may be working.
    if (message.find("must be unique") != std::string::npos) throw Trouble(why);
    if (std::ranges::find(harmless, reply.status) != harmless.end()) return reply;
    throw Declined(why);
  }

  Json get(const Site& site, const std::string& path, const Query& query = {}) {
    return Json::parse(call(site, {.path = path, .query = query_text(query)}).body);
  }

 private:
  Client& client_;
  std::vector<std::string> headers_;
};

class AlpacaVenue : public Venue {
 public:
  AlpacaVenue(Client& client, const Settings& settings)
      : api_(client, true),
        site_(settings.site),
        // Any other base_url serves the data too, so that a stand-in never leads to the real host.
        data_(site_.host == paper_host || site_.host == real_host
                  ? Site::at("https://data.alpaca.markets")
                  : site_),
        symbol_(settings.symbols.at(0)),
        crypto_(is_crypto(symbol_)),
        fee_(Decimal::of(settings.fee)),
        needs_(settings.needs) {
    if (settings.symbols.size() > 1) throw Refusal("this exchange trades one symbol");
  }

  std::int64_t clock() override { return time_of(api_.get(site_, "/v2/clock")["timestamp"]); }

  Rules rules(std::size_t /*symbol*/) override {
    const Json asset = api_.get(site_, "/v2/assets/" + url_encoded(symbol_));
    if (asset["symbol"].text() != symbol_ || (asset["class"].text() == "crypto") != crypto_ ||
        (!crypto_ && asset["class"].text() != "us_equity")) {
      throw Refusal(concat("Alpaca knows ", symbol_, " under another name or class; write a stock ",
                           "like AAPL, and a pair like BTC/USD"));
    }
    if (!asset["tradable"].boolean()) throw Refusal(symbol_ + " cannot be traded at Alpaca");
    // Nothing bounds how late an order may turn up, so the wait is far beyond any of its timeouts.
    Rules rules{
        .least_opening = Decimal::of(1), .lost_after = 5 * kit::minute, .refuses_opposing = true};
    if (crypto_) {
      rules.lot = asset["min_trade_increment"].amount();
      rules.least_quantity = asset["min_order_size"].amount();
      rules.tick = asset["price_increment"].amount();
      rules.unreported_fee = std::max(0.005, fee_.number() * 2);
      return rules;
    }
    // Only a plain market order can trade a part of a share.
    const bool parts =
        asset["fractionable"].boolean() && std::ranges::all_of(needs_, [](const std::string& need) {
          return need == "market" || need == "cancel" || need == "day";
        });
    rules.lot = Decimal::of(parts ? 1e-9 : 1);
    rules.tick = Decimal::of(0.01);
    rules.tick_below_one = Decimal::of(0.0001);
    return rules;
  }

  Balances balances() override {
    const Json account = api_.get(site_, "/v2/account");
    if (account["trading_blocked"].boolean())
      throw Halt("Alpaca has blocked this account's trading");
    const Decimal power =
        account[crypto_ ? "non_marginable_buying_power" : "buying_power"].decimal();
    Balances balances{.symbols = {{}}, .cash = account["cash"].decimal()};
    // Alpaca values a market purchase up to 4% above the price.
    balances.spendable = std::min(balances.cash, power * Decimal::of(0.96));
    std::string plain = symbol_;
    std::erase(plain, '/');
    // The whole list, since a 404 for one symbol might come from anywhere.
    const Json positions = api_.get(site_, "/v2/positions");
    for (const Json& position : positions.items()) {
      const std::string& name = position["symbol"].text();
      if (name == symbol_ || name == plain)
        balances.symbols[0].quantity = position["qty"].decimal();
    }
    return balances;
  }

  Quote quote(std::size_t /*symbol*/) override {
    if (!crypto_) {
      const Json quotes =
          api_.get(data_, "/v2/stocks/quotes/latest", {{"symbols", symbol_}})["quotes"];
      if (!quotes.has(symbol_)) return {};
      return {quotes[symbol_]["bp"].number(), quotes[symbol_]["ap"].number()};
    }
    const Json book = api_.get(data_, "/v1beta3/crypto/us/latest/orderbooks",
                               {{"symbols", symbol_}})["orderbooks"][symbol_];
    const auto best = [](const Json& side) {
      return side.items().empty() ? 0 : side.at(0)["p"].number();
    };
    return {best(book["b"]), best(book["a"])};
  }

  void place(const Ticket& ticket) override {
    const bool limited = ticket.limit.positive();
    const bool stops = ticket.stop.positive();
    kit::JsonWriter json;
    json.open('{').field("symbol", symbol_).field("client_order_id", ticket.id);
    json.field("side", ticket.buys ? "buy" : "sell").field("qty", ticket.quantity.text());
    json.field("type", limited ? "limit" : stops ? "stop" : "market");
    json.field("time_in_force", time_in_force(ticket));
    if (limited && stops) {
      json.field("order_class", "oco");
      json.key("take_profit").open('{').field("limit_price", ticket.limit.text()).close('}');
      json.key("stop_loss").open('{').field("stop_price", ticket.stop.text()).close('}');
    } else if (limited || stops) {
      json.field(limited ? "limit_price" : "stop_price",
                 (limited ? ticket.limit : ticket.stop).text());
    }
    const Reply reply =
        api_.call(site_, {.method = "POST", .path = "/v2/orders", .body = json.close('}').text()});
    if (Json::parse(reply.body)["client_order_id"].text() != ticket.id) {
      throw Trouble("the reply is about another order");
    }
  }

  std::optional<Report> look_up(const Ticket& ticket) override {
    const Reply reply = api_.call(site_,
                                  {.path = "/v2/orders:by_client_order_id",
                                   .query = query_text({{"client_order_id", ticket.id}})},
                                  {404});
    if (!reply.ok()) return std::nullopt;
    Json order = Json::parse(reply.body);
    const bool is_pair = ticket.limit.positive() && ticket.stop.positive();
    if (is_pair) {
      order =
          api_.get(site_, "/v2/orders/" + url_encoded(order["id"].text()), {{"nested", "true"}});
    }
    if (order["client_order_id"].text() != ticket.id)
      throw Trouble("the reply is about another order");
    Report report{.final = true};
    add_leg(order, report);
    if (is_pair) add_leg(order["legs"].at(0), report);
    // Alpaca reports fees only at the day's end. A purchase of crypto pays in the asset.
    if (!crypto_ || !ticket.buys) report.progress.cash_fee = report.progress.value * fee_;
    return report;
  }

  void cancel(const Ticket& /*ticket*/, const std::string& leg) override {
    api_.call(site_, {.method = "DELETE", .path = "/v2/orders/" + url_encoded(leg)}, {404, 422});
  }

 private:
  const char* time_in_force(const Ticket& ticket) const {
    if (ticket.on_close) return "cls";
    if (ticket.lifetime == ENVRACK_LIFETIME_IMMEDIATE_OR_CANCEL) return "ioc";
    const bool market = !ticket.limit.positive() && !ticket.stop.positive();
    return !crypto_ && (market || ticket.lifetime == ENVRACK_LIFETIME_DAY) ? "day" : "gtc";
  }

  static void add_leg(const Json& leg, Report& report) {
    constexpr std::array endings{"filled", "canceled", "expired", "rejected", "replaced"};
    const std::string& status = leg["status"].text();
    const Decimal filled = leg["filled_qty"].amount();
    if (status == "filled" && filled != leg["qty"].amount()) {
      throw Trouble("an order is said to be filled, and its quantities differ");
    }
    report.final = report.final && std::ranges::find(endings, status) != endings.end();
    if (report.legs.empty() || filled.positive()) report.status = status;
    report.legs.push_back(leg["id"].text());
    if (!filled.positive()) return;
    report.stopped = report.stopped || leg["type"].text() == "stop";
    report.progress.filled += filled;
    report.progress.value += filled * leg["filled_avg_price"].amount();
  }

  AlpacaApi api_;
  Site site_;
  Site data_;
  std::string symbol_;
  bool crypto_;
  Decimal fee_;
  std::vector<std::string> needs_;
};

std::string timeframe_of(std::int64_t period) {
  if (period == kit::week) return "1Week";
  if (period == kit::day) return "1Day";
  if (period > 0 && period < kit::day && period % kit::hour == 0) {
    return concat(period / kit::hour, "Hour");
  }
  if (period > 0 && period < kit::hour && period % kit::minute == 0) {
    return concat(period / kit::minute, "Min");
  }
  throw Refusal("period",
                "Alpaca has bars of 1m to 59m, 1h to 23h, 1d and 1w; take one of those, "
                "and set env.execute_on");
}

class AlpacaData : public MarketData {
 public:
  AlpacaData(Client& client, const Setup& setup)
      : site_(Site::at(setup.parameter("base_url").text())),
        symbol_(source_symbols(setup).front()),
        query_{{"timeframe", timeframe_of(setup.parameter("period").duration())}},
        path_(is_crypto(symbol_) ? "/v1beta3/crypto/us/bars" : "/v2/stocks/bars"),
        api_(client, !is_crypto(symbol_)) {
    if (is_crypto(symbol_)) return;
    for (const char* name : {"feed", "adjustment"})
      query_.emplace_back(name, setup.parameter(name).text());
    adjusts_ = setup.parameter("adjustment").text() != "raw";
  }

  bool adjusts() const override { return adjusts_; }

  /// The data host has no clock but the date on its replies.
  std::int64_t clock() override {
    const std::int64_t date = ask({{"symbols", symbol_}, {"limit", "1"}}).date();
    if (date == 0) throw Trouble("the reply has no date");
    return date;
  }

  Page page(const std::string& symbol, std::int64_t from, std::int64_t to,
            const std::string& token) override {
    // With no end, a plan whose feed is delayed would get a newest bar that lacks its last minutes.
    Query query{{"symbols", symbol},
                {"start", kit::format_time(from - from % kit::second)},
                {"end", kit::format_time(to - to % kit::second)},
                {"limit", "10000"}};
    if (!token.empty()) query.emplace_back("page_token", token);
    const Json reply = Json::parse(ask(query).body);
    Page page;
    if (!reply["next_page_token"].is_null()) page.next = reply["next_page_token"].text();
    if (!reply["bars"].has(symbol)) return page;
    for (const Json& bar : reply["bars"][symbol].items()) {
      page.bars.push_back({time_of(bar["t"]), bar["o"].number(), bar["h"].number(),
                           bar["l"].number(), bar["c"].number(), bar["v"].number()});
    }
    return page;
  }

 private:
  Reply ask(Query query) {
    query.insert(query.begin(), query_.begin(), query_.end());
    return api_.call(site_, {.path = path_, .query = query_text(query)});
  }

  Site site_;
  std::string symbol_;
  Query query_;
  std::string path_;
  AlpacaApi api_;
  bool adjusts_ = false;
};

Profile profile_for(const std::string& symbol) {
  const bool crypto = is_crypto(symbol);
  if (crypto && !symbol.ends_with("/USD")) {
    throw Refusal("symbol",
                  "an Alpaca account's cash is in dollars; trade a pair that ends in /USD");
  }
  Profile profile{.name = "alpaca",
                  .source = "alpaca_bars",
                  .test_url = concat("https://", paper_host),
                  .real_url = concat("https://", real_host),
                  .test_hosts = {paper_host},
                  .supports = {"market", "limit", "cancel", "immediate_or_cancel"},
                  .fee = crypto ? 0.0025 : 0,
                  .connect = connect_to<AlpacaVenue, Venue, Settings>};
  if (!crypto)
    profile.supports.insert(profile.supports.end(), {"day", "market_on_close", "bracket"});
  return profile;
}

}  // namespace

Alpaca::Alpaca(Setup& setup) : Exchange(setup, profile_for(venue_symbols(setup)[0])) {}

AlpacaBars::AlpacaBars(Setup& setup) : BarSource(setup, connect_to<AlpacaData>) {}

}  // namespace envrack::live
