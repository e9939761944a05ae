#include <envrack/live/exchange.hpp>
#include <envrack/trading/bars.hpp>

#include "account_view.hpp"

namespace envrack::live {

struct Exchange::LaneObject::State {
  explicit State(const Mandate& mandate) : broker(mandate) {}

  Broker broker;
  AccountView::Counted counted;
  bool restored = false;  // The gates' memories have been taken from the journal.
};

struct Exchange::Parts {
  /// One element of a gate's signal.
  struct Durable {
    std::string name;
    Output<double> signal;
    std::size_t index;
  };

  Parts(Setup& setup, const VenueProfile& profile, const Table& bars)
      : mandate(setup, profile, bars), view(setup, mandate, bars) {}

  void attend(const Lanes& lanes, bool bar_has_closed,
              const std::function<void(Broker&)>& work) const {
    LaneObject::State& lane = *lanes.object<LaneObject>(0).state;
    Broker& broker = lane.broker;
    try {
      broker.attend(caller_of(lanes), view.moment(lanes, bar_has_closed), [&] { work(broker); });
    } catch (...) {
      // What did happen still belongs in the events.
      if (lanes.step()[0] > 0) view.deliver(lanes, broker.take_news(), lane.counted);
      throw;
    }
    view.deliver(lanes, broker.take_news(), lane.counted);
    view.show(lanes, broker);
  }

  void remember_gates(const Lanes& lanes, Broker& broker) const {
    std::map<std::string, double> values;
    for (const auto& [name, signal, index] : durables) values[name] = lanes[signal][index];
    broker.remember_gates(values);
  }

  Mandate mandate;
  AccountView view;
  trading::Orders orders;
  std::vector<Durable> durables;
};

Exchange::Exchange(Setup& setup, const About& about, const VenueProfile& profile)
    : parts_(std::make_shared<Parts>(setup, profile, trading::execution_bars(setup))) {
  if ((about.flags & ENVRACK_COMPONENT_EXTERNAL) == 0) {
    throw Refusal(
        "this adapter lacks the flag ENVRACK_COMPONENT_EXTERNAL, so its venue could be played at "
        "random or copied; its author must add it to `about`");
  }
  setup.publish_constant(ENVRACK_TRADING_CAPITAL, setup.parameter("capital").number());
  const Mandate& mandate = parts_->mandate;
  if (mandate.max_order_value == 0) return;
  setup.publish_constant(ENVRACK_TRADING_MAX_ORDER_VALUE,
                         mandate.max_order_value / (1 + mandate.headroom));
}

void Exchange::ready(Setup& setup) {
  parts_->orders = trading::Orders::read(setup);
  parts_->mandate.settings.needs = setup.constant(ENVRACK_TRADING_NEEDS).texts();
  for (const envrack_signal* signal : setup.signals()) {
    const std::string name = signal->name;
    if (name.starts_with(ENVRACK_TRADING_DURABLE_PREFIX) && (signal->flags & flags::kept) != 0) {
      const Output<double> kept = setup.edit<double>(name, count_of(*signal));
      for (std::size_t i = 0; i < count_of(*signal); ++i) {
        parts_->durables.push_back({kit::concat(name, "[", i, "]"), kept, i});
      }
    }
  }
}

Exchange::LaneObject Exchange::open_lane(const Lanes& /*lanes*/) const {
  return {std::make_shared<LaneObject::State>(parts_->mandate)};
}

void Exchange::reset(const Lanes& lanes) const {
  parts_->attend(lanes, false, [&](Broker& broker) {
    // Within a process the signals are kept, and may be newer than the journal.
    const bool first = !std::exchange(lanes.object<LaneObject>(0).state->restored, true);
    const auto& stored = broker.strategy().book.gates;
    for (const auto& [name, signal, index] : parts_->durables) {
      const auto found = stored.find(name);
      if (first && found != stored.end()) lanes[signal][index] = found->second;
    }
    broker.start();
    parts_->remember_gates(lanes, broker);
  });
}

void Exchange::act(const Lanes& lanes) const {
  parts_->attend(lanes, false, [&](Broker& broker) {
    parts_->remember_gates(lanes, broker);
    std::vector<trading::TaggedOrder> orders(parts_->orders.count(lanes, 0));
    for (std::size_t i = 0; i < orders.size(); ++i)
      orders[i] = parts_->orders.get_tagged(lanes, 0, i);
    broker.submit(orders);
  });
}

void Exchange::idle(const Lanes& lanes) const {
  parts_->attend(lanes, false, [&](Broker& broker) {
    parts_->remember_gates(lanes, broker);  // Gates step after the venue, and the run may end here.
    broker.watch();
  });
}

void Exchange::step(const Lanes& lanes) const { parts_->attend(lanes, true, &Broker::settle); }

}  // namespace envrack::live
