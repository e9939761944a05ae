// What a strategy owns and has sent. The journal keeps it.
#pragma once

#include <algorithm>
#include <envrack/live/ticket.hpp>
#include <map>
#include <string>
#include <vector>

namespace envrack::live {

/// An order that has not been seen to end.
struct OpenOrder {
  Ticket ticket{};
  std::string cause{};      // As fill events name it; "exit" for a bracket's.
  std::int64_t serial = 0;  // Which of the agent's orders it carries out. 0 for an exit.
  std::int64_t id = 0;      // As signals and events name that order.
  std::int64_t flags = 0;
  bool acknowledged = false;
  bool is_target = false;
  bool cancelling = false;
  bool made_pair = false;  // An exit with a second leg, out of reach, that only makes it a pair.
  double unit_cost = 0;    // The cash that it ties up for each unit that it would open.
  double stop_loss = 0;    // The bracket that it asks for, as shares of its fill price.
  double take_profit = 0;

  bool is_exit() const { return ticket.is_exit; }
  bool asks_for_bracket() const { return stop_loss > 0 || take_profit > 0; }
  Decimal left() const { return ticket.quantity - ticket.booked.filled; }
};

/// One symbol's part of the book.
struct Holding {
  Decimal position{};
  Decimal untouched{};         // What the account holds besides.
  Decimal fee_allowance{};     // How much of the asset the venue may yet keep back.
  double entry_price = 0;      // 0 marks the position as a remainder that is too small to close.
  std::int64_t opened_at = 0;  // It has been held in every bar stamped from then on.
  Decimal stop_level{};        // The position's bracket, or 0.
  Decimal target_level{};

  bool is_short() const { return position < Decimal(); }
  bool wants_exit() const { return stop_level.positive() || target_level.positive(); }
};

/// How far a list of the venue's has been booked: all before `since`, and those in `booked`.
struct Cursor {
  std::int64_t since = 0;
  std::map<std::string, std::int64_t> booked{};  // Their times, by id.

  bool is_new(const std::string& id, std::int64_t time) const {
    return time >= since && !booked.contains(id);
  }
  void move_to(std::int64_t time) {
    since = std::max(since, time);
    std::erase_if(booked, [&](const auto& entry) { return entry.second < since; });
  }
};

struct StrategyBook {
  /// As if each purchase were paid in full and each short sale credited, whatever the market. So
  /// equity is this and the positions' signed values.
  Decimal cash{};
  std::vector<Holding> holdings{};  // By symbol.
  bool ruined = false;
  std::int64_t acted_at = 0;  // The end of the last bar on which an order of the agent went out.
  std::int64_t held_at = 0;   // The last time at which a position is known to have been held.
  std::int64_t serial = 0;    // Of the agent's last order.
  Cursor payments{};
  Cursor forced_fills{};
  std::map<std::string, double> gates{};  // Their durable signals, by name.
  std::vector<OpenOrder> orders{};

  bool has_orders_in(std::size_t symbol) const {
    return std::ranges::any_of(orders,
                               [&](const OpenOrder& one) { return one.ticket.symbol == symbol; });
  }
};

}  // namespace envrack::live
