// What an adapter must say about its venue's bars. A function asks once, and throws what faults.hpp
// lists.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace envrack::live {

struct Bar {
  std::int64_t stamp = 0;  // Its start.
  double open = 0;
  double high = 0;
  double low = 0;
  double close = 0;
  double volume = 0;

  bool operator==(const Bar&) const = default;
};

struct BarPage {
  std::vector<Bar> bars;  // Oldest first. The last may be unfinished.
  std::string next;       // Empty on the last page.
};

/// Times are nanoseconds since 1970.
class MarketData {
 public:
  MarketData() = default;
  MarketData(const MarketData&) = delete;
  MarketData& operator=(const MarketData&) = delete;
  virtual ~MarketData() = default;

  /// The venue's time. It may lag behind the true one, and must never run ahead.
  virtual std::int64_t clock() = 0;
  /// One symbol's bars that start at `from` or later. Those that end by `to` must be complete, and
  /// later ones may be left out. `token` is empty, or the last page's `next`.
  virtual BarPage page(const std::string& symbol, std::int64_t from, std::int64_t to,
                       const std::string& token) = 0;
  /// A market that trades at all hours lacks bars only before a symbol was listed.
  virtual bool never_closes() const { return false; }
  /// Whether past prices are scaled for splits or dividends.
  virtual bool adjusts() const { return false; }
  /// What the user should know of these closed bars, such as a split in them. It is shown the
  /// history, and then all new bars after the last one before them. It must not throw.
  virtual std::vector<std::string> remarks(const std::string& /*symbol*/,
                                           const std::vector<Bar>& /*bars*/) {
    return {};
  }
};

}  // namespace envrack::live
