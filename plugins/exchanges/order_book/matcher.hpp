// Plays one bar's snapshots and trades against one lane's orders.
#pragma once

#include <envrack/trading/bars.hpp>
#include <envrack/trading/bookkeeper.hpp>
#include <envrack/trading/terms.hpp>
#include <envrack/trading/working.hpp>
#include <limits>
#include <span>
#include <vector>

#include "tape.hpp"

namespace envrack::order_book {

inline constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

enum class OrderStage : std::int64_t {
  travelling,
  awaiting_stop,
  awaiting_book,
  resting,
  finished
};

/// How far an order has come. It has no padding, so equal orders have equal bytes.
struct OrderJourney {
  OrderStage stage;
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

struct SentOrder : OrderJourney {
  trading::TaggedOrder order;
};

struct LaneState {
  std::uint64_t orders;
  /// How many snapshots are known, and how much of the newest this lane has traded with.
  std::uint64_t snapshot;
  double bought;
  double sold;
};
static_assert(sizeof(SentOrder) == 168 && sizeof(LaneState) == 32, "snapshots hold this layout");

/// How many rows are known by some time.
struct KnownRows {
  std::size_t trades;
  std::size_t snapshots;
};

/// When a later price first went through a snapshot's best ask, and its best bid; or `never`.
struct Overtaken {
  std::int64_t asks;
  std::int64_t bids;
};

struct OrderBookModel {
  explicit OrderBookModel(Setup& setup);

  trading::UniformRange cash;
  trading::MarginTerms margin;
  trading::Fees fees;
  trading::Grid tick;
  std::int64_t latency;
  std::int64_t max_age = 0;
  trading::Accounting accounting;
  trading::RebalanceBand band;
  trading::Account account;
  trading::WorkingOrders working;
  Tape tape;
  std::span<const std::int64_t> bar_ends;
  std::span<const KnownRows> known;  // At each bar's end.
  std::span<const double> closes;
  std::span<const Overtaken> overtaken;  // For each snapshot.
  Input<double> price;
  Output<LaneState> state;
  Output<SentOrder> sent;
  Output<double> fee_draw;
  trading::Orders orders;
};

class Matcher {
 public:
  Matcher(const OrderBookModel& model, const Lanes& lanes, std::size_t lane);

  void play();
  /// Copies the orders to the signals that publish them.
  void publish() const;

 private:
  struct Arrival;

  // orders.cpp
  void receive(std::size_t index);
  template <class Chosen>
  bool cancel(int reason, const Chosen& chosen);
  void end_cancelled(SentOrder& sent);
  void lapse(SentOrder& sent, int reason);
  void forget_finished();

  // matcher.cpp
  void follow_tape(std::int64_t end);
  void deliver();
  void on_trade(const PriceLevel& trade);
  void on_snapshot();

  void meet_book(SentOrder& sent);
  double highest_fee(const trading::Order& order) const;
  double side_of(const trading::Order& order) const;
  double size_up(const SentOrder& sent) const;
  void take(SentOrder& sent, double side);
  void rest(SentOrder& sent, double side);
  double fill_resting(SentOrder& sent, double offered, bool through);
  double fill(SentOrder& sent, double side, double quantity, double price, bool maker);
  void liquidate_at(double price);
  void liquidate_before(const SentOrder& sent, double price);
  double average_price(double side, double quantity, double limit, double otherwise) const;
  bool book_is_fresh() const;
  double mid_price() const;
  bool can_meet_book(const trading::Order& order) const;

  template <class Visit>
  void each_offer(double side, double limit, const Visit& visit) const;
  template <class Visit>
  void each_resting(double side, const Visit& visit);
  double displayed(double side, double price) const;
  double& taken(double side) const { return side > 0 ? state_.bought : state_.sold; }
  double fee_rate(const trading::UniformRange& fee) const {
    return fee.at(lanes_[model_.fee_draw][lane_]);
  }
  double held() const { return books_.position(0).quantity; }
  std::span<SentOrder> orders() const { return {sent_, state_.orders}; }

  const OrderBookModel& model_;
  const Tape& tape_;
  const Lanes& lanes_;
  std::size_t lane_;
  trading::Bookkeeper books_;
  LaneState& state_;
  SentOrder* sent_;
  std::int64_t bar_ = 0;
  std::int64_t now_ = 0;
};

}  // namespace envrack::order_book
