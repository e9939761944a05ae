// The source alpaca_bars.
#include <algorithm>
#include <numeric>

#include "../adapters.hpp"
#include "api.hpp"
#include "hours.hpp"
#include "splits.hpp"

namespace envrack::live::alpaca {
namespace {

using kit::concat;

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

/// Adds a part to the newest of the bars, or starts the next with it.
void join(std::vector<Bar>& bars, Bar part, std::int64_t period) {
  part.stamp -= part.stamp % period;
  if (bars.empty() || bars.back().stamp != part.stamp) return bars.push_back(part);
  Bar& bar = bars.back();
  bar.high = std::max(bar.high, part.high);
  bar.low = std::min(bar.low, part.low);
  bar.close = part.close;
  bar.volume += part.volume;
}

class AlpacaData : public MarketData {
 public:
  AlpacaData(Client& client, const Setup& setup)
      : site_(Site::at(setup.parameter("base_url").text())),
        any_symbol_(source_symbols(setup).front()),
        crypto_(are_crypto(setup, source_symbols(setup))),
        period_(setup.parameter("period").duration()),
        timeframe_(timeframe_of(period_)),
        api_(client, !crypto_) {
    if (crypto_) return;
    for (const char* name : {"feed", "adjustment"}) {
      query_.emplace_back(name, setup.parameter(name).text());
    }
    adjusts_ = setup.parameter("adjustment").text() != "raw";
    if (period_ >= kit::day) return;
    const Value session = setup.parameter("session");
    tells_of_hours_ = !session.exists();
    regular_only_ = session.exists() && session.text() == "regular";
    // Alpaca's bar from 9:00 to 10:00 begins with trades before the open.
    if (regular_only_) timeframe_ = timeframe_of(std::gcd(period_, 30 * kit::minute));
  }

  bool adjusts() const override { return adjusts_; }

  /// The data host has no clock but the date on its replies.
  std::int64_t clock() override {
    const std::int64_t date = ask({{"symbols", any_symbol_}, {"limit", "1"}}).date();
    if (date == 0) throw Trouble("the reply has no date");
    return date;
  }

  BarPage page(const std::string& symbol, std::int64_t from, std::int64_t to,
               const std::string& token) override {
    if (!regular_only_) return venue_page(symbol, from, to, token);
    // A bar may span two of the venue's pages. So the last is held back, and the next page starts
    // with it.
    const std::int64_t start = token.empty() ? from : time_of(token);
    BarPage joined;
    BarPage parts;
    do {
      const std::string before = parts.next;
      parts = venue_page(symbol, start, to, before);
      if (!before.empty() && parts.next == before)
        throw Trouble("the venue's pages do not move on");
      for (const Bar& part : parts.bars) {
        if (in_regular_hours(part.stamp)) join(joined.bars, part, period_);
      }
    } while (!parts.next.empty() && joined.bars.size() < 2);
    if (parts.next.empty()) return joined;
    joined.next = kit::format_time(joined.bars.back().stamp);
    joined.bars.pop_back();
    return joined;
  }

  std::vector<std::string> remarks(const std::string& symbol,
                                   const std::vector<Bar>& bars) override {
    if (crypto_) return {};
    std::vector<std::string> found = splits_in(api_, site_, symbol, bars, period_);
    const auto is_regular = [](const Bar& bar) { return in_regular_hours(bar.stamp); };
    if (tells_of_hours_ && !std::ranges::all_of(bars, is_regular)) {
      tells_of_hours_ = false;
      found.emplace_back(
          "the bars include extended hours. A simulated order fills in those, and one sent to "
          "Alpaca waits for the open. Set `session` to regular to leave them out, or to extended "
          "to keep them");
    }
    return found;
  }

 private:
  BarPage venue_page(const std::string& symbol, std::int64_t from, std::int64_t to,
                     const std::string& token) {
    // With no end, a plan whose feed is delayed would get a newest bar that lacks its last minutes.
    Query query{{"symbols", symbol},
                {"start", kit::format_time(from - from % kit::second)},
                {"end", kit::format_time(to - to % kit::second)},
                {"limit", "10000"}};
    if (!token.empty()) query.emplace_back("page_token", token);
    const Json reply = Json::parse(ask(query).body);
    BarPage page;
    if (!reply["next_page_token"].is_null()) page.next = reply["next_page_token"].text();
    if (!reply["bars"].has(symbol)) return page;
    for (const Json& bar : reply["bars"][symbol].items()) {
      page.bars.push_back({time_of(bar["t"].text()), bar["o"].number(), bar["h"].number(),
                           bar["l"].number(), bar["c"].number(), bar["v"].number()});
    }
    return page;
  }

  HttpReply ask(Query query) {
    query.emplace_back("timeframe", timeframe_);
    query.insert(query.end(), query_.begin(), query_.end());
    const char* path = crypto_ ? "/v1beta3/crypto/us/bars" : "/v2/stocks/bars";
    return api_.call(site_, {.path = path, .query = query_text(query)});
  }

  Site site_;
  std::string any_symbol_;
  bool crypto_;
  std::int64_t period_;
  std::string timeframe_;
  Api api_;
  Query query_;
  bool adjusts_ = false;
  bool regular_only_ = false;
  bool tells_of_hours_ = false;
};

}  // namespace
}  // namespace envrack::live::alpaca

envrack::live::AlpacaBars::AlpacaBars(Setup& setup)
    : BarSource(setup, connect_to<alpaca::AlpacaData>) {}
