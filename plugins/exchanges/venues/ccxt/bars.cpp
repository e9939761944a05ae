// The source `ccxt_bars`.
#include <envrack/kit/text.hpp>

#include "components.hpp"
#include "funding.hpp"

namespace envrack::live::ccxt {
namespace {

class Candles : public MarketData {
 public:
  Candles(Client& client, const Setup& setup) : bridge_(public_bridge(client, setup)) {
    const Value period = setup.parameter("period");
    if (!period.exists()) throw Refusal("period", "give the length of a bar, such as 1h");
    if (period.duration() % millisecond != 0) period.refuse("no venue has such bars");
    period_ = period.duration() / millisecond;
    const CallerScope scope(client, {.cancelled = [&] { return setup.cancelled(); }});
    bridge_.run("offer_bars", object().field("period", period_));
  }

  bool never_closes() const override { return true; }

  std::int64_t clock() override { return bridge_.run("clock").integer() * millisecond; }

  BarPage page(const std::string& symbol, std::int64_t from, std::int64_t to,
               const std::string& token) override {
    const std::int64_t since = token.empty() ? from / millisecond : std::stoll(token);
    if (since + period_ > to / millisecond) return {};
    const Json answer = bridge_.run("bars", object()
                                                .field("symbol", symbol)
                                                .field("period", period_)
                                                .field("since", since)
                                                .field("until", to / millisecond));
    BarPage page;
    for (const Json& row : answer["rows"].items()) {
      page.bars.push_back({row.at(0).integer() * millisecond, row.at(1).number(),
                           row.at(2).number(), row.at(3).number(), row.at(4).number(),
                           row.at(5).number()});
    }
    if (answer["next"].integer() != 0) page.next = answer["next"].text();
    return page;
  }

 private:
  Bridge bridge_;
  std::int64_t period_ = 0;  // In milliseconds.
};

}  // namespace

CcxtBars::CcxtBars(Setup& setup) {
  if (setup.parameter("makes").text() == "funding") {
    rates_ = std::make_shared<FundingRates>(setup);
  } else {
    bars_.emplace(setup, connect_to<Candles>);
  }
}

void CcxtBars::grow(Setup& setup, std::int64_t time, std::int64_t timeout) {
  if (bars_) {
    bars_->grow(setup, time, timeout);
  } else {
    rates_->grow(setup, time, timeout);
  }
}

}  // namespace envrack::live::ccxt
