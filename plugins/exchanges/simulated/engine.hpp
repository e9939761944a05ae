// Plays one bar for one lane, with any orders and any instrument. engine.cpp has the order of
// events, matching.cpp what becomes of an order, and exits.cpp the exits that need none.
#pragma once

#include <span>

#include "model.hpp"

namespace envrack::simulated {

class Engine {
 public:
  Engine(const Model& model, const Lanes& lanes, std::size_t lane);

  void reset();
  void play();

 private:
  enum class Moment { last_close, open, close };

  /// The terms on which something may trade now.
  struct Offer {
    double price;  // Before the spread and slippage.
    double slippage = 0;
    double worst = 0;  // A limit, or 0.
    bool maker = false;
    bool at_worst = false;  // It fills at its limit, whatever the price.
  };

  /// What an account under account-wide margin adds up to at the present marks.
  struct Totals {
    double worth = 0;
    double initial = 0;
    double maintenance = 0;
  };

  // engine.cpp
  void stand_at(Moment moment);
  void add_up();
  void receive(const trading::Order& order);
  void cancel(std::size_t asset, int reason, bool targets_only);
  void open_bar();
  void cross_bar(std::size_t asset);
  void follow_leg(std::size_t asset, double direction);
  void close_bar();
  void lapse(std::size_t asset, Working& order, int reason);
  void forget_finished(std::size_t asset);

  // matching.cpp
  void sweep(bool closing_auction);
  void meet_price(std::size_t asset, Working& order, bool reduce_only);
  void meet_level(std::size_t asset, Working& order, double level);
  void execute(std::size_t asset, Working& order, const Offer& offer, bool reduce_only);
  double enter(std::size_t asset, Working& order, double wanted, double price, bool maker);
  void note_trade(Working& order);
  bool is_needless(std::size_t asset, const Working& order) const;
  void book(std::size_t asset, double quantity, double price, double fee, const char* cause,
            bool rolls = false);

  // pricing.hpp
  double unit_margin(std::size_t asset, double side, double price, bool initial) const;
  Totals share_of(std::size_t asset, double price) const;
  double fill_price(std::size_t asset, double side, const Offer& offer) const;
  double level_for(std::size_t asset, double side, double limit) const;
  double unit_fee(std::size_t asset, double price, bool maker) const;
  double unit_value(std::size_t asset, const trading::Sizer& sizer, double price) const;
  double sizing_equity(std::size_t asset, double price) const;
  double affordable(std::size_t asset, double side, double price, double fee) const;

  // exits.cpp
  double liquidation_price(std::size_t asset) const;
  double trigger_of_liquidation(std::size_t asset) const;
  void arm_bracket(std::size_t asset, const Working& order, double price);
  bool exit_against(std::size_t asset, double reached, double gap_price);
  void exit_in_favour(std::size_t asset, double reached, double gap_price);
  void exit_at_open(std::size_t asset);
  void leave_bracket(std::size_t asset, const Offer& offer, const char* cause);
  void liquidate(std::size_t asset, double price);
  void call_margin();
  void roll(std::size_t asset);
  void settle(std::size_t asset);

  std::span<Working> orders_of(std::size_t asset) const {
    return {working_ + asset * settings_.max_open_orders, desks_[asset].orders};
  }
  double held(std::size_t asset) const { return books_.position(asset).quantity; }
  double point(std::size_t asset, double price) const {
    return market_.point(asset, closed_row_, price);
  }
  double equity() const { return books_.cash() + totals_.worth; }
  /// Whether the asset can be traded at this moment.
  bool tradable(std::size_t asset) const {
    return market_.trades(trading_row_, asset) &&
           !(moment_ == Moment::last_close && market_.expired(trading_row_, asset));
  }

  /// Whether its price counts: orders wait through a bar that has no volume.
  bool liquid(std::size_t asset) const {
    return desks_[asset].room > 0 || market_.volume[market_.cell(trading_row_, asset)] > 0;
  }

  const Model& model_;
  const Settings& settings_;
  const Market& market_;
  const Lanes& lanes_;
  std::size_t lane_;
  trading::Books books_;
  Desk* desks_;
  Working* working_;
  std::size_t row_;  // The bar being played.

  Moment moment_ = Moment::last_close;
  std::size_t trading_row_ = 0;  // The bar that the moment belongs to.
  std::size_t closed_row_ = 0;   // The newest bar that has closed by then.
  std::int64_t time_ = 0;
  const double* marks_ = nullptr;
  Totals totals_;
  double basis_ = 0;  // The equity that a portfolio's orders are sized on.
};

}  // namespace envrack::simulated
