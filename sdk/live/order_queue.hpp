// The agent's orders, from their arrival until they are sent. Most go at once. One waits for a
// cancel that takes time, for the close of a reversal, for the sales that pay for it, or for the
// open.
#pragma once

#include <string>
#include <vector>

#include "brackets.hpp"
#include "sizing.hpp"

namespace envrack::live {

class OrderQueue {
 public:
  struct Waiting {
    trading::TaggedOrder order{};  // With its id.
    std::int64_t serial = 0;
    std::int64_t since = 0;  // `max_delay` counts from then. 0: from the next open.
    std::int64_t asked_at = 0;
    bool has_closed = false;  // It is a reversal, whose first part has been sent.
    bool is_done = false;     // All of it has been rejected, or handed to the dealer.
    std::string waits_for = "its turn";

    std::size_t symbol() const { return static_cast<std::size_t>(order.asset); }
  };

  OrderQueue(Strategy& strategy, Reconciler& reconciler, Dealer& dealer, Brackets& brackets,
             Client& client)
      : strategy_(strategy),
        reconciler_(reconciler),
        dealer_(dealer),
        brackets_(brackets),
        client_(client) {}

  /// Takes in one bar's orders, and sends what it can.
  void submit(const std::vector<trading::TaggedOrder>& orders);
  /// Sends what no longer has to wait. Call it after a reconciliation.
  void advance();
  /// Rejects those that have waited for too long. `advance` does it too.
  void expire();
  /// Rejects all that wait.
  void drop(const std::string& why);
  /// The policy will now be shown the newest bar, which it may have acted on already.
  void note_reset();

  const std::vector<Waiting>& waiting() const { return waiting_; }
  bool waits_in(std::size_t symbol) const;

 private:
  class Intake;

  bool is_repeat(const trading::Order& order) const;
  Waiting receive(const trading::TaggedOrder& order);
  bool has_any(std::size_t symbol) const;
  std::string why_too_late(std::int64_t since) const;
  void reject(const Waiting& one, int reason, const std::string& why);
  void give_up(const Waiting& one, const std::string& why);
  void refuse_for_now(const Waiting& one, const std::string& why);
  void send_round(bool may_open);
  bool frees_money(const OpenOrder& order) const;
  bool is_unpaid(const Waiting& one) const;
  /// Returns whether it is done with.
  bool attempt(Waiting& one, bool may_open);
  /// Rejects an order that the venue would refuse, before anything is cancelled for its sake.
  bool is_barred(const Waiting& one, const Ticket& ticket);
  bool keeps_exits_overnight(std::size_t symbol, const Ticket& ticket);
  bool exits_are_in_the_way(const Ticket& ticket) const;
  void send(Waiting& one, const Sized& sized, const Quote& quote);

  Strategy& strategy_;
  Reconciler& reconciler_;
  Dealer& dealer_;
  Brackets& brackets_;
  Client& client_;
  std::vector<Waiting> waiting_;
  std::int64_t queued_on_ = 0;     // The end of the last bar from which an order was queued.
  std::int64_t acted_before_ = 0;  // That of the last bar that was acted on, as of the last reset.
  std::chrono::system_clock::time_point looked_at_;  // This clock runs on while a machine sleeps.
  std::map<std::size_t, std::int64_t> waiting_for_open_;  // By symbol: since the end of this bar.
};

}  // namespace envrack::live
