// A table of option quotes.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sources.hpp"

namespace envrack::derivatives {

struct Contract {
  double right = 0;  // 1 for a call, -1 for a put.
  double strike = 0;
  std::int64_t expiry = 0;
  bool operator==(const Contract&) const = default;
};

struct OptionQuote {
  std::int64_t known_at;
  Contract contract;
  double bid;
  double ask;
};

class Chain {
 public:
  /// Leaves out quotes that are missing, crossed or have no ask, and says how many.
  explicit Chain(Setup& setup);

  /// The quotes that became known after `from`, up to `to`, oldest first.
  std::span<const OptionQuote> between(std::int64_t from, std::int64_t to) const;

  /// The newest quote for a contract among `quotes`, or null.
  static const OptionQuote* find(std::span<const OptionQuote> quotes, const Contract& contract);
  /// Of the first expiry that is no earlier than the one wanted, or else of the last that is after
  /// `now`, the contract with the nearest strike.
  static std::optional<Contract> nearest(std::span<const OptionQuote> quotes,
                                         const Contract& wanted, std::int64_t now);

  /// The distinct times of the quotes, and the underlying's price at each.
  void snapshots(const Setup& setup, std::vector<std::int64_t>& times,
                 std::vector<double>& spots) const;

 private:
  Table table_;
  std::int64_t delay_;
  std::vector<OptionQuote> quotes_;
};

}  // namespace envrack::derivatives
