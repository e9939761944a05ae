// Shows the last 16 values of the close's distance from its average, in ATRs, as z-scores.
#include <envrack/envrack.hpp>
#include <envrack/trading/indicators.hpp>
#include <envrack/trading/windows.hpp>

using namespace envrack;

class TrendWindow {
 public:
  static constexpr About about{
      .kind = Kind::feature, .name = "trend_window", .summary = "The trend, in ATRs."};

  explicit TrendWindow(Setup& setup) {
    const trading::SideTable bars(trading::execution_bars(setup), "", 0);
    const trading::SymbolRows own = bars.rows_of(setup.constant("trading.symbols").texts().at(0));
    const auto read = [&](const char* name) {
      const envrack_column& column = bars.numbers(name, "");
      return kit::series_of(own.size(), [&](std::size_t i) { return own.value(column, i); });
    };
    const trading::PriceHistory past{
        .high = read("high"), .low = read("low"), .close = read("close")};
    const kit::Series average = trading::Indicator("ema_20")(past);
    const kit::Series range = trading::Indicator("atr_14")(past);
    const kit::Series trend = kit::series_of(own.size(), [&](std::size_t i) {
      return range[i] > 0 ? (past.close[i] - average[i]) / range[i] : kit::no_value;
    });

    windows_ = trading::Windows(
        setup, {.length = 16, .columns = {{"trend", trading::Normalization::zscore}}});
    windows_.add({.known_at = own.known_at, .columns = {trend}});
    const std::size_t first_full = kit::first_valid_row(trend) + 15;
    setup.warm_at(first_full < own.size() ? own.known_at[first_full] : INT64_MAX);
  }

  void observe(const Lanes& lanes) const { windows_.observe(lanes); }

 private:
  trading::Windows windows_;
};

ENVRACK_PLUGIN(TrendWindow)
