// Plays one bar's snapshots and trades against one lane's orders.
#pragma once

#include <envrack/trading/bars.hpp>
#include <envrack/trading/books.hpp>
#include <span>

#include "tape.hpp"

namespace envrack::order_book {

enum class Stage : std::int64_t { travelling, awaiting_stop, awaiting_book, resting, finished };

/// An order that has been sent. It has no padding, so equal orders have equal bytes.
struct Working {
  trading::Order order;
  Stage stage;
  std::int64_t arrives;
  std::int64_t cancel_arrives;
  std::int64_t cancel_reason;
  std::int64_t last_traded;  // The bar of its last fill, or 0.
  // Once it has met the book; unsigned.
  double left;
  double slice;  // What an iceberg shows at a time.
  double shown;
  double ahead;  // Others' size before it at its price.
};

struct Desk {
  std::uint64_t orders;
  /// How many snapshots are known, and how much of the newest this lane has traded with.
  std::uint64_t snapshot;
  double bought;
  double sold;
};
static_assert(sizeof(Working) == 152 && sizeof(Desk) == 32, "snapshots hold this layout");

struct Model {
  explicit Model(Setup& setup);

  double cash, leverage, maker_fee, taker_fee, tick;
  bool shorts;
  std::int64_t latency;
  std::int64_t max_age = 0;
  std::size_t max_open_orders;
  trading::Ledger ledger;
  trading::Band band;
  trading::Account account;
  Tape tape;
  std::span<const std::int64_t> bar_ends;
  std::span<const double> closes;
  Input<double> price;
  Output<Desk> desk;
  Output<Working> working;
  trading::Orders orders;
};

class Matcher {
 public:
  Matcher(const Model& model, const Lanes& lanes, std::size_t lane);

  void play();

 private:
  void receive(const trading::Order& order);
  void cancel(int reason, bool targets_only);
  void follow_tape(std::int64_t end);
  void deliver();
  void on_trade(const Quote& trade);
  void on_snapshot();

  void meet_book(Working& working);
  double size_up(const Working& working) const;
  void take(Working& working, double side);
  void rest(Working& working, double side);
  double fill_resting(Working& working, double offered, bool through);
  double fill(Working& working, double side, double quantity, double price, bool maker);
  void liquidate_at(double price);
  void lapse(Working& working, int reason);
  void forget_finished();

  template <class Visit>
  void each_offer(double side, double limit, const Visit& visit) const;
  template <class Visit>
  void each_resting(double side, const Visit& visit);
  double displayed(double side, double price) const;
  double& taken(double side) const { return side > 0 ? desk_.bought : desk_.sold; }
  double held() const { return books_.position(0).quantity; }
  std::span<Working> orders() const { return {working_, desk_.orders}; }

  const Model& model_;
  const Tape& tape_;
  const Lanes& lanes_;
  std::size_t lane_;
  trading::Books books_;
  Desk& desk_;
  Working* working_;
  std::int64_t bar_;
  std::int64_t now_;
};

}  // namespace envrack::order_book
