#include <envrack/live/exchange.hpp>

#include <algorithm>
#include <envrack/trading/bars.hpp>
#include <envrack/trading/books.hpp>
#include <envrack/trading/terms.hpp>

namespace envrack::live {
namespace {

using kit::concat;
using kit::number_or;

bool is_allowed(const Setup& setup, const std::string& name) {
  return kit::boolean_or(setup.constant(ENVRACK_ALLOW_PREFIX + name), false);
}

std::string journal_path(const Setup& setup, const Identity& identity) {
  const Value given = setup.parameter("journal");
  if (given.exists()) return given.path();
  std::string name = concat(identity.venue, "-", identity.symbol,
                            identity.real_money ? "-real" : "-test", ".journal");
  std::replace(name.begin(), name.end(), '/', '-');
  return setup.host().resolve_path(&setup.host(), name.c_str());
}

/// A spot account never sells more than it holds, so any venue can keep an order reduce-only.
std::vector<std::string> abilities(const Profile& profile) {
  std::vector<std::string> all = profile.supports;
  all.emplace_back("reduce_only");
  return all;
}

}  // namespace

Exchange::Exchange(Setup& setup, const Profile& profile)
    : account_(setup, abilities(profile), 1),
      working_(trading::WorkingOrders::declare(setup, most_open_orders)),
      bars_(trading::execution_bars(setup)),
      connect_(profile.connect) {
  const double capital = setup.parameter("capital").number();
  settings_.identity = {profile.name, setup.parameter("symbol").text(),
                        setup.parameter("real_money").boolean(), Decimal::of(capital)};
  settings_.max_order_value = number_or(setup.parameter("max_order_value"), 0);
  choose_site(setup, profile);
  if (!bars_.open()) {
    throw Refusal(
        concat("a venue trades now, so it needs a live source, and these bars are "
               "finished; use the source \"",
               profile.name, "_bars\", or the exchange \"simulated\""));
  }
  if (account_.symbols.size() != 1) {
    throw Refusal("a venue trades one symbol, and the env has several; choose one in env.symbols");
  }
  const Value delay = setup.parameter("max_delay");
  settings_.max_delay =
      delay.exists() ? delay.duration() : std::max(bars_.period(), 10 * kit::second);
  settings_.journal = journal_path(setup, settings_.identity);
  settings_.timing = timing_of(setup);
  settings_.fee = number_or(setup.parameter("fee"), profile.fee);
  settings_.headroom = setup.parameter("headroom").number();
  settings_.band = trading::band_of(setup);
  settings_.ruin_share = number_or(setup.constant(ENVRACK_TRADING_RUIN_SHARE), 0);
  settings_.adopt = setup.parameter("adopt").boolean();
  settings_.accept_balance = is_allowed(setup, "accept-balance");
  setup.publish_constant(ENVRACK_TRADING_CAPITAL, capital);
  working_stop_loss_ = setup.declare<double>({"working_stop_loss", "The bracket's stop, or 0"});
  working_take_profit_ =
      setup.declare<double>({"working_take_profit", "The bracket's target, or 0"});
}

void Exchange::choose_site(Setup& setup, const Profile& profile) {
  const bool real = settings_.identity.real_money;
  const Value given = setup.parameter("base_url");
  settings_.site = Site::at(given.exists() ? given.text()
                            : real         ? profile.real_url
                                           : profile.test_url);
  const Site& site = settings_.site;
  const bool is_test = std::ranges::find(profile.test_hosts, site.host) != profile.test_hosts.end();
  if (!real && !is_test && !site.loopback) {
    given.refuse(concat(site.host, " is not one of ", profile.name, "'s test hosts (",
                        kit::join(profile.test_hosts),
                        "), so it counts as real money, which needs \"real_money\": true"));
  }
  if (!real) return;
  if (is_test) given.refuse(site.host + " is a test host; drop either it or real_money");
  if (settings_.max_order_value == 0) {
    throw Refusal("max_order_value", "real money needs a cap on an order's value; give one");
  }
  if (!is_allowed(setup, "real-money")) {
    throw Refusal("real_money",
                  "the run must agree to it too: give `envrack run` --allow real-money, or `make` "
                  "allow=[\"real-money\"]");
  }
  setup.notice(concat("trading REAL MONEY at ", site.host));
}

void Exchange::ready(Setup& setup) {
  orders_ = trading::Orders::read(setup);
  settings_.needs = setup.constant(ENVRACK_TRADING_NEEDS).texts();
  for (const envrack_signal* signal : setup.signals()) {
    const std::string name = signal->name;
    if (name.starts_with(ENVRACK_TRADING_DURABLE_PREFIX) && (signal->flags & flags::kept) != 0) {
      const Output<double> kept = setup.edit<double>(name, count_of(*signal));
      for (std::size_t i = 0; i < count_of(*signal); ++i) {
        durables_.push_back({concat(name, "[", i, "]"), kept, i});
      }
    }
  }
}

Exchange::Desk Exchange::open_lane(const Lanes& /*lanes*/) const {
  return {std::make_unique<Broker>(settings_, connect_), {}};
}

void Exchange::reset(const Lanes& lanes) const {
  attend(lanes, false, [&](Broker& broker) {
    // Within a process the signals are kept, and may be newer than the journal.
    const bool first = !std::exchange(lanes.object<Desk>(0).restored, true);
    for (const auto& [name, signal, index] : durables_) {
      const auto found = broker.book().gates.find(name);
      if (first && found != broker.book().gates.end()) lanes[signal][index] = found->second;
    }
    broker.start();
    remember_gates(lanes, broker);
  });
}

void Exchange::act(const Lanes& lanes) const {
  attend(lanes, false, [&](Broker& broker) {
    remember_gates(lanes, broker);
    for (std::size_t i = 0; i < orders_.count(lanes, 0); ++i)
      broker.submit(orders_.get_tagged(lanes, 0, i));
  });
}

void Exchange::idle(const Lanes& lanes) const {
  attend(lanes, false, [&](Broker& broker) {
    remember_gates(lanes, broker);  // Gates step after the venue, and the run may end here.
    broker.watch();
  });
}

void Exchange::step(const Lanes& lanes) const { attend(lanes, true, &Broker::settle); }

void Exchange::remember_gates(const Lanes& lanes, Broker& broker) const {
  std::map<std::string, double> values;
  for (const auto& [name, signal, index] : durables_) values[name] = lanes[signal][index];
  broker.remember_gates(values);
}

void Exchange::attend(const Lanes& lanes, bool bar_has_closed,
                      const std::function<void(Broker&)>& work) const {
  Desk& desk = lanes.object<Desk>(0);
  const std::size_t row = trading::bar_row(lanes, account_.bar, 0, bars_.rows());
  const Moment moment{.time = bars_.known_at()[row],
                      .bar_start = bars_.stamps()[row] + (bar_has_closed ? 0 : 1),
                      .close = bars_.values("close")[row],
                      .newest = row + 1 == bars_.rows()};
  try {
    desk.broker->attend(caller_of(lanes), moment, [&] { work(*desk.broker); });
  } catch (...) {
    if (lanes.step()[0] > 0) deliver(lanes, desk);  // What did happen still belongs in the events.
    throw;
  }
  deliver(lanes, desk);
  show(lanes, *desk.broker);
  show_orders(lanes, *desk.broker);
}

void Exchange::deliver(const Lanes& lanes, Desk& desk) const {
  const trading::Books books(account_, ledger_, lanes, 0);
  if (std::exchange(desk.counted_step, lanes.step()[0]) != lanes.step()[0]) desk.counted.clear();
  for (const News& news : desk.broker->take_news()) {
    switch (news.kind) {
      case News::Kind::fill:
        if (desk.counted.insert(news.order).second) books.count_filled_order();
        books.fill({.quantity = news.position - books.position(0).quantity,
                    .price = news.price,
                    .fee = news.fee,
                    .cause = news.text.c_str(),
                    .time = news.time,
                    .order = news.order});
        break;
      case News::Kind::fee:
        lanes[account_.fees][0] += news.fee;
        lanes[account_.trade_profit][0] -= news.fee;
        lanes[account_.position][0] = news.position;
        break;
      case News::Kind::rejected:
        account_.reports.rejected(lanes, 0, 0, news.reason, news.text, news.order);
        break;
      case News::Kind::trimmed:
        account_.reports.trimmed(lanes, 0, 0, news.reason, news.text, news.order);
        break;
      case News::Kind::cancelled:
        account_.reports.cancelled(lanes, 0, 0, news.reason, news.order);
        break;
    }
  }
}

/// The broker's exact book overrides the bookkeeper's running sums.
void Exchange::show(const Lanes& lanes, const Broker& broker) const {
  const trading::Books books(account_, ledger_, lanes, 0);
  const Book& book = broker.book();
  const auto row = lanes[account_.bar][0];
  const auto stamps = bars_.stamps();
  const auto opened =
      std::lower_bound(stamps.begin(), stamps.end(), book.opened_at) - stamps.begin();
  lanes[account_.cash][0] = broker.cash();
  lanes[account_.position][0] = broker.position();
  lanes[account_.entry_price][0] = book.entry_price;
  lanes[account_.holding_time][0] =
      broker.position() != 0 ? std::max<std::int64_t>(row + 1 - opened, 0) : 0;
  books.mark(&bars_.values("close")[static_cast<std::size_t>(row)]);
}

void Exchange::show_orders(const Lanes& lanes, const Broker& broker) const {
  const Book& book = broker.book();
  std::size_t count = 0;
  for (const Working& order : book.orders) {
    if (order.is_exit() || count == working_.capacity()) continue;
    const Ticket& ticket = order.ticket;
    const Decimal change = ticket.buys ? order.left() : -order.left();
    const trading::Order shown{
        .size = (order.is_target ? book.position + change : change).number(),
        .unit = order.is_target ? ENVRACK_UNIT_TARGET_QUANTITY : ENVRACK_UNIT_QUANTITY,
        .type = ticket.on_close           ? ENVRACK_ORDER_MARKET_ON_CLOSE
                : ticket.limit.positive() ? ENVRACK_ORDER_LIMIT
                                          : ENVRACK_ORDER_MARKET,
        .limit = ticket.limit.number()};
    working_.set(lanes, 0, count++, {shown, order.id(), order.flags});
  }
  working_.keep(lanes, 0, 0, count);
  lanes[account_.open_orders][0] = static_cast<std::int64_t>(count);
  lanes[working_stop_loss_][0] = book.stop_level.number();
  lanes[working_take_profit_][0] = book.target_level.number();
}

}  // namespace envrack::live
