// The funding rates that perpetuals have paid, as a long table that `simulated` can charge.
#pragma once

#include <cstdint>
#include <envrack/envrack.hpp>
#include <map>
#include <string>
#include <vector>

#include "bridge.hpp"

namespace envrack::live::ccxt {

/// A bridge to the public data that a source's parameters name.
Bridge public_bridge(Client& client, const Setup& setup);

class FundingRates {
 public:
  explicit FundingRates(Setup& setup);

  void grow(Setup& setup, std::int64_t time, std::int64_t timeout);

 private:
  std::int64_t start_of_history(const Setup& setup) const;
  void read_clock();
  std::map<std::int64_t, double> fetch(std::size_t symbol);
  bool take_up_rates();
  void publish(Setup& setup) const;

  std::vector<std::string> symbols_;
  Client client_;
  Bridge bridge_;
  std::int64_t until_ = INT64_MAX;
  std::int64_t now_ = 0;
  std::vector<std::int64_t> since_;  // By symbol: where the next request starts.
  std::vector<bool> has_rate_;       // Whether a rate was paid at that very time.
  std::vector<std::int64_t> stamps_;
  std::vector<std::int32_t> payers_;
  std::vector<double> rates_;
};

}  // namespace envrack::live::ccxt
