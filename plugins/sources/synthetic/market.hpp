// The made-up market that every synthetic table of one seed describes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <envrack/random.hpp>
#include <envrack/setup.hpp>
#include <string>
#include <vector>

namespace envrack::synthetic {

/// Each use of randomness has a stream of its own, so that turning one on changes no other.
enum class RandomStream : std::uint8_t { regimes, prices, gaps, halts, planted, mood, news, tape };

/// The parameters that shape the bars. The schema explains them.
struct MarketSpec {
  std::uint64_t seed = 0;
  std::size_t rows = 0;
  std::vector<std::string> symbols;  // Sorted. Empty for one unnamed symbol.
  std::int64_t start = 0;
  std::int64_t period = 0;
  bool weekdays = false;
  double price = 0;
  double drift = 0;
  double volatility = 0;
  double correlation = 0;
  double regime_length = 0;
  double gaps = 0;
  double jumps = 0;
  double halts = 0;
  double planted = 0;

  std::size_t width() const { return symbols.empty() ? 1 : symbols.size(); }
  /// A symbol's draws follow its name, and not its place among the others.
  Random random(RandomStream stream, std::size_t symbol) const;
  Random random(RandomStream stream) const;
};

/// Columns hold rows x symbols values.
struct MarketBars {
  std::vector<std::int64_t> starts, ends;
  std::vector<double> open, high, low, close, volume, signal, control;
  std::vector<std::uint8_t> traded;
};

MarketBars make_market(const Setup& setup, const MarketSpec& spec);

void publish_sentiment(Setup& setup, const MarketSpec& spec, const MarketBars& market);
void publish_news(Setup& setup, const MarketSpec& spec, const MarketBars& market);
void publish_book(Setup& setup, const MarketSpec& spec, const MarketBars& market);
void publish_trades(Setup& setup, const MarketSpec& spec, const MarketBars& market);

}  // namespace envrack::synthetic
