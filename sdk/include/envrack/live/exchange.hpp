// The exchange component that every adapter derives from: its guards, and the account's signals.
#pragma once

#include <envrack/envrack.hpp>
#include <envrack/trading/account.hpp>
#include <envrack/trading/ledger.hpp>
#include <envrack/trading/working.hpp>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "../../../live/broker.hpp"
#include "schema.hpp"

namespace envrack::live {

/// What an adapter says of itself.
struct Profile {
  std::string name;
  std::string test_url;
  std::string real_url;
  std::vector<std::string> test_hosts;  // Any other, but loopback, is taken for real money.
  std::vector<std::string> supports;    // Abilities of the trading contract.
  double fee = 0;                       // Unless the manifest gives one.
  Connect connect = nullptr;
};

class Exchange {
 public:
  struct Desk {
    std::unique_ptr<Broker> broker;
    std::set<std::int64_t> counted;  // The orders that have traded in this step.
    std::int64_t counted_step = 0;
    bool restored = false;  // The gates' memories have been taken from the journal.
  };

  Exchange(Setup& setup, const Profile& profile);

  void ready(Setup& setup);
  Desk open_lane(const Lanes& lanes) const;
  void reset(const Lanes& lanes) const;
  void act(const Lanes& lanes) const;
  void idle(const Lanes& lanes) const;
  void step(const Lanes& lanes) const;

 private:
  /// One element of a gate's signal.
  struct Durable {
    std::string name;
    Output<double> signal;
    std::size_t index;
  };

  void choose_site(Setup& setup, const Profile& profile);
  void attend(const Lanes& lanes, bool bar_has_closed,
              const std::function<void(Broker&)>& work) const;
  void deliver(const Lanes& lanes, Desk& desk) const;
  void show(const Lanes& lanes, const Broker& broker) const;
  void show_orders(const Lanes& lanes, const Broker& broker) const;
  void remember_gates(const Lanes& lanes, Broker& broker) const;

  trading::Account account_;
  trading::WorkingOrders working_;
  Output<double> working_stop_loss_, working_take_profit_;
  Table bars_;
  Connect connect_;
  Settings settings_;
  trading::Ledger ledger_ = trading::Ledger::isolated(1, 0);
  trading::Orders orders_;
  std::vector<Durable> durables_;
};

}  // namespace envrack::live
