// One strategy's dealings with a venue, from its start to its last words.
#pragma once

#include <functional>
#include <memory>

#include "order_queue.hpp"

namespace envrack::live {

class Broker {
 public:
  /// Reads the keys and locks the journal. It sends nothing yet.
  explicit Broker(Mandate mandate);
  Broker(const Broker&) = delete;
  Broker& operator=(const Broker&) = delete;
  /// Says on standard error what is still open. It cancels and closes nothing.
  ~Broker();

  /// Runs `work` for a caller, at a moment. Every function that may ask the venue runs within it.
  void attend(Caller caller, const CurrentBar& moment, const std::function<void()>& work);

  /// Takes up the account as it is, at a reset. Halts if the strategy is ruined.
  void start();
  void submit(const std::vector<trading::TaggedOrder>& orders);
  /// Books what has happened, keeps the brackets in place, and notes ruin.
  void settle();
  /// Between bars: sends what has waited, and sees to it that a bracket follows its entry soon.
  void watch();
  void remember_gates(const std::map<std::string, double>& values);

  const Strategy& strategy() const { return strategy_; }
  const std::vector<OrderQueue::Waiting>& waiting() const { return queue_.waiting(); }
  std::vector<News> take_news() { return strategy_.take_news(); }

 private:
  void read_rules();
  void check_terms();
  void refuse_foreign_bars();
  /// Books what has happened to the orders, and places any stop that is missing.
  void take_stock();
  void note_run();
  void open_book();
  void refuse_netting() const;
  bool is_still_night();
  std::string statement() const;

  Mandate mandate_;
  Client client_;
  std::unique_ptr<Venue> venue_;
  Strategy strategy_;
  Reconciler reconciler_;
  Dealer dealer_;
  Brackets brackets_;
  OrderQueue queue_;
  bool has_started_ = false;
  bool halted_ = false;
  SteadyClock::time_point next_watch_;
  SteadyClock::time_point next_night_watch_;
  Duration watch_gap_{};
};

}  // namespace envrack::live
