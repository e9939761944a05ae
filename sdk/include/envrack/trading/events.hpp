// The events of contract.h from which an account can be rebuilt. Bookkeeper emits them by itself.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "../kit/json_writer.hpp"
#include "../kit/time.hpp"
#include "../lanes.hpp"

namespace envrack::trading {

/// Where and when something was booked. `symbol` is empty for the account as a whole.
struct EventStamp {
  std::size_t lane = 0;
  std::int64_t time = 0;
  std::int64_t bar = 0;
  std::string_view symbol{};

  /// `order` is the id of the order that traded, or 0 for a forced exit. `mid` is the market's
  /// price before the spread, slippage and impact, from which an evaluation knows what those cost.
  /// With 0 the event has no such field.
  void emit_fill(const Lanes& lanes, double quantity, double price, double point, double fee,
                 const char* cause, std::int64_t order, double mid = 0) const {
    kit::JsonWriter json = begin();
    json.field("quantity", quantity).field("price", price).field("point_value", point);
    json.field("fee", fee).field("cause", cause).field("order", order);
    if (mid != 0) json.field("mid", mid);
    lanes.emit(lane, "fill", json.close('}').text());
  }

  void emit_charge(const Lanes& lanes, double amount, const char* cause) const {
    kit::JsonWriter json = begin();
    lanes.emit(lane, "charge",
               json.field("amount", amount).field("cause", cause).close('}').text());
  }

  void emit_split(const Lanes& lanes, double ratio) const {
    lanes.emit(lane, "split", begin().field("ratio", ratio).close('}').text());
  }

 private:
  kit::JsonWriter begin() const {
    kit::JsonWriter json;
    json.open('{').field("time", kit::format_time(time)).field("bar", bar).field("symbol", symbol);
    return json;
  }
};

}  // namespace envrack::trading
