// Shows a strategy through the signals and events of the trading contract.
#pragma once

#include <envrack/trading/account.hpp>
#include <envrack/trading/working.hpp>
#include <set>
#include <utility>

#include "broker.hpp"

namespace envrack::live {

class AccountView {
 public:
  /// What has been counted in a step, since its news may come in several parts.
  struct Counted {
    std::int64_t step = 0;
    std::set<std::pair<std::size_t, std::int64_t>> fills{};  // Symbols and ids.
    std::set<std::size_t> liquidations{};
  };

  AccountView(Setup& setup, const Mandate& mandate, const Table& bars);

  /// The bar that the lane stands on. `has_closed` is true in the step in which it did.
  CurrentBar moment(const Lanes& lanes, bool has_closed) const;
  void deliver(const Lanes& lanes, const std::vector<News>& all, Counted& counted) const;
  /// The strategy's exact book overrides the running sums that `deliver` leaves.
  void show(const Lanes& lanes, const Broker& broker) const;

 private:
  void show_orders(const Lanes& lanes, const Broker& broker, std::size_t symbol) const;

  trading::Account account_;
  trading::WorkingOrders working_;
  Output<double> working_stop_loss_, working_take_profit_;
  Table bars_;
};

}  // namespace envrack::live
