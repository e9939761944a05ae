// The source binance_bars.
#include "../adapters.hpp"
#include "api.hpp"

namespace envrack::live::binance {
namespace {

using kit::concat;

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

  BarPage page(const std::string& symbol, std::int64_t from, std::int64_t /*to*/,
               const std::string& token) override {
    const Json rows =
        api_.get("klines", {{"symbol", symbol},
                            {"interval", interval_},
                            {"startTime", token.empty() ? concat(from / millisecond) : token},
                            {"limit", concat(page_size)}});
    BarPage page;
    for (const Json& row : rows.items()) {
      page.bars.push_back({time_in(row.at(0)), row.at(1).number(), row.at(2).number(),
                           row.at(3).number(), row.at(4).number(), row.at(5).number()});
    }
    if (page.bars.size() >= page_size) page.next = concat(page.bars.back().stamp / millisecond + 1);
    return page;
  }

 private:
  Api api_;
  std::string interval_;
};

}  // namespace
}  // namespace envrack::live::binance

envrack::live::BinanceBars::BinanceBars(Setup& setup)
    : BarSource(setup, connect_to<binance::BinanceData>) {}
