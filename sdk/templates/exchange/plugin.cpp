// A gate: it stands before the venue in the manifest's "exchange" list, and edits the orders that
// pass. This one caps target fractions, and lets orders in other units through.
#include <envrack/envrack.hpp>
#include <envrack/trading/account.hpp>
#include <envrack/trading/order_editor.hpp>

using envrack::trading::OrderEditor;
using envrack::trading::OrderReports;
using envrack::trading::TaggedOrder;

class Gate {
 public:
  static constexpr envrack::About about{.kind = envrack::Kind::exchange,
                                        .name = "@name@",
                                        .version = "1.0.0",
                                        .summary = "Caps target fractions.",
                                        .schema = R"({"properties": {
        "cap": {"type": "number", "minimum": 0, "default": 0.5,
                "description": "The largest target, as a share of buying power."}
      }})"};

  explicit Gate(envrack::Setup& setup)
      : cap_(setup.parameter("cap").number()), reports_(OrderReports::edit(setup)) {}

  // The action, which declares the orders, is created after the gates.
  void ready(envrack::Setup& setup) { orders_ = OrderEditor(setup); }

  void act(const envrack::Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      // Return false to drop an order.
      orders_.filter(lanes, i, [&](TaggedOrder& order) {
        if (order.unit == ENVRACK_UNIT_TARGET_FRACTION && std::abs(order.size) > cap_) {
          order.size = std::copysign(cap_, order.size);
          reports_.trimmed(lanes, i, order.asset, ENVRACK_REASON_GATE, "above the cap", order.id);
        }
        return true;
      });
    }
  }

 private:
  double cap_;
  OrderReports reports_;
  OrderEditor orders_;
};

ENVRACK_PLUGIN(Gate)
