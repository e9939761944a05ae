// Keeps a strategy's book equal to the venue's: fills, fees, payments and liquidations.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "strategy.hpp"

namespace envrack::live {

class Reconciler {
 public:
  Reconciler(Strategy& strategy, Venue& venue, Client& client)
      : strategy_(strategy), book_(strategy.book), venue_(venue), client_(client) {}

  /// Books what has happened to the orders. Halts unless the holdings then equal the venue's.
  void run();
  /// Books funding and the like.
  void collect_payments();

  /// For the next `run`s: a holding that differs is taken as it is.
  bool accepts_balance = false;
  /// The venue has agreed with the book since anything was last sent.
  bool confirmed = false;
  /// By symbol, the last exit that the venue took and then rejected.
  std::map<std::size_t, Ticket> rejected_exits;

 private:
  void follow_orders(std::vector<std::string>& lost);
  void take_report(std::size_t index, const OrderState& report);
  /// Returns whether an order that was to reduce the position has turned it round.
  bool book_fill(const OpenOrder& order, const OrderState& report);
  void set_bracket(const OpenOrder& order, const FillTotals& totals);
  void write_off(const std::string& id);
  Decimal excess(std::size_t symbol) const;
  void check_holding(std::size_t symbol, std::optional<Decimal>& last_excess);
  void book_forced_fills();
  void accept_holding(std::size_t symbol);

  Strategy& strategy_;
  StrategyBook& book_;
  Venue& venue_;
  Client& client_;
};

}  // namespace envrack::live
