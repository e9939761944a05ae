// What a strategy asks of its venue: it sends an order once, cancels, and waits for both.
#pragma once

#include <functional>

#include "reconciler.hpp"

namespace envrack::live {

class Dealer {
 public:
  /// `declined` is also an order that the venue took, and ended at once with nothing filled.
  enum class Sent { taken, declined, turned_away };
  using Filter = std::function<bool(const OpenOrder&)>;

  Dealer(Strategy& strategy, Reconciler& reconciler, Venue& venue, Client& client)
      : strategy_(strategy), reconciler_(reconciler), venue_(venue), client_(client) {}

  bool is_open() const { return venue_.is_open(); }
  bool any(const Filter& chosen) const;
  /// The bar's close on both sides where the venue has no quote. It moves the symbol's mark.
  Quote quote(std::size_t symbol);
  /// Until then a quote serves for two seconds.
  void forget_quotes() { quotes_.clear(); }
  /// Halts unless the account holds the symbol as the manifest says. Gives a perpetual's mode.
  std::optional<MarginMode> check_terms(std::size_t symbol);
  /// Why the venue would refuse the order just now, whatever the strategy did first. Or nothing.
  std::string objection(const Ticket& ticket);

  /// Journals, sends and reconciles. `quote` is for the record.
  Sent send(OpenOrder order, const Quote& quote);
  /// Marks the orders, to be cancelled by `press_cancels`. `reason` is for the agent's.
  void give_up(const Filter& chosen, int reason);
  /// Asks for all that are marked to be cancelled, and waits a little for those that are new.
  void press_cancels();
  /// Both of those. Returns whether the orders have all ended, by a fill or otherwise.
  bool cancel(const Filter& chosen, int reason);
  /// While the market is open, waits a little for the orders to end. Returns whether they have.
  bool await(const Filter& chosen, const std::function<void()>& meanwhile = {});

 private:
  void ask_to_cancel();

  Strategy& strategy_;
  Reconciler& reconciler_;
  Venue& venue_;
  Client& client_;
  std::map<std::size_t, std::pair<Quote, SteadyClock::time_point>> quotes_;
  std::vector<std::string> newly_given_up_;
};

inline Dealer::Filter exits_of(std::size_t symbol) {
  return [=](const OpenOrder& order) { return order.is_exit() && order.ticket.symbol == symbol; };
}

inline Dealer::Filter agents_orders_of(std::size_t symbol) {
  return [=](const OpenOrder& order) { return !order.is_exit() && order.ticket.symbol == symbol; };
}

}  // namespace envrack::live
