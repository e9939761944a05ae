#include "auditor.hpp"

#include <algorithm>
#include <cmath>
#include <envrack/trading/bars.hpp>
#include <envrack/trading/orders.hpp>
#include <string_view>

namespace envrack::books_audit {
namespace {

using kit::concat;

constexpr double tolerance = 1e-9;  // Of the largest amount so far.
/// A venue may trade on quotes that the bars do not show, but not this far outside them.
constexpr double beyond_bar = 0.01;

template <class T>
Input<T> optional_input(Setup& setup, const char* name, std::size_t count = 1) {
  return setup.find_signal(name) != nullptr ? setup.input<T>(name, count) : Input<T>();
}

const envrack_value* member(const envrack_value& event, std::string_view name, std::int32_t kind) {
  if (event.kind != ENVRACK_VALUE_OBJECT || event.items == nullptr) return nullptr;
  for (const envrack_value* const* item = event.items; *item != nullptr; ++item) {
    if ((*item)->key == name && (*item)->kind == kind) return *item;
  }
  return nullptr;
}

double number(const Lanes& lanes, const envrack_value& event, const char* name) {
  if (const auto* found = member(event, name, ENVRACK_VALUE_NUMBER)) return found->number;
  throw Refusal(lanes.first(), concat("a '", event.key, "' event has no number '", name,
                                      "'; trading/contract.h lists its fields"));
}

bool is_booking(std::string_view name) {
  return name == "fill" || name == "charge" || name == "split";
}

void require_equal(const Lanes& lanes, const std::string& what, double stated, double rebuilt,
                   double scale) {
  const double error = std::abs(stated - rebuilt);
  if (error <= tolerance * scale) return;
  throw Refusal(lanes.first(),
                concat("the venue's ", what, " is ", stated, ", but its events add up to ", rebuilt,
                       error < 1e-6 * scale ? "; if they are rounded, write all 17 digits"
                                            : "; keep both with trading::Books"));
}

}  // namespace

Auditor::Auditor(Setup& setup)
    : symbols_(trading::symbols_of(setup)),
      bar_(setup.input<std::int64_t>("bar")),
      filled_orders_(optional_input<std::int64_t>(setup, "filled_orders")),
      price_(setup.input<double>("price", symbols_.size())),
      equity_(setup.input<double>("equity")),
      position_(setup.input<double>("position", symbols_.size())),
      entry_price_(optional_input<double>(setup, "entry_price", symbols_.size())),
      point_value_(optional_input<double>(setup, "point_value", symbols_.size())),
      fees_(optional_input<double>(setup, "fees")),
      charges_(optional_input<double>(setup, "charges")),
      holdings_(setup.state<Holding>("holdings", symbols_.size())),
      totals_(setup.state<Totals>("totals")),
      tally_(setup.declare<Tally>({.name = "tally", .flags = flags::private_ | flags::kept})) {
  const Table bars = trading::execution_bars(setup);
  highs_ = bars.values("high");
  lows_ = bars.values("low");
  closes_ = bars.values("close");
  const std::vector<std::string> needs = setup.constant(ENVRACK_TRADING_NEEDS).texts();
  const envrack_signal* sizes = setup.find_signal("order_size");
  market_orders_only_ = sizes != nullptr && count_of(*sizes) <= symbols_.size() &&
                        std::ranges::all_of(needs, [](const std::string& need) {
                          return need == "market" || need == "short";
                        });
}

void Auditor::reset(const Lanes& lanes) const {
  for (const std::size_t lane : lanes) take_up(lanes, lane);
}

/// Starts again from the venue's own word.
void Auditor::take_up(const Lanes& lanes, std::size_t lane) const {
  Totals& totals = lanes[totals_][lane];
  totals.realised = totals.equity = lanes[equity_][lane];
  totals.largest = std::max(totals.largest, std::abs(totals.equity));
  totals.bar = lanes[bar_][lane];
  for (std::size_t asset = 0; Holding & held : holdings(lanes, lane)) {
    const double price = read(lanes, price_, lane, asset);
    held.quantity = read(lanes, position_, lane, asset);
    held.cost = held.quantity * read(lanes, entry_price_, lane, asset, price);
    held.largest = std::max(held.largest, std::abs(held.quantity));
    held.point = read(lanes, point_value_, lane, asset++, 1);
    totals.realised -= (held.quantity * price - held.cost) * held.point;
  }
}

void Auditor::inspect(const Lanes& lanes, const envrack_value& events) const {
  const std::size_t lane = lanes.first();
  Tally& tally = lanes[tally_][lane];
  ++tally.steps;
  Costs costs;
  for (const envrack_value* const* event = events.items; *event != nullptr; ++event) {
    if (is_booking((*event)->key)) book(lanes, **event, costs);
  }
  if (tally.fills + tally.others > 0) return compare(lanes, costs);
  // So far this may be a venue that sends no events at all.
  if (needs_event(lanes) && tally.silent++ == 0) {
    tally.silent_episode = lanes.episode()[lane];
    tally.silent_step = lanes.step()[lane];
  }
  bound_by_signals(lanes);
  take_up(lanes, lane);
}

std::size_t Auditor::asset_of(const Lanes& lanes, const envrack_value& event) const {
  if (symbols_.size() == 1) return 0;
  const envrack_value* symbol = member(event, "symbol", ENVRACK_VALUE_TEXT);
  const auto found = std::ranges::find(symbols_, symbol != nullptr ? symbol->text : "");
  if (found != symbols_.end()) return static_cast<std::size_t>(found - symbols_.begin());
  throw Refusal(lanes.first(), concat("a '", event.key, "' event names none of the env's symbols"));
}

/// A gain is taken against the average price, at the point value of the fill that takes it.
void Auditor::book(const Lanes& lanes, const envrack_value& event, Costs& costs) const {
  const std::string_view name = event.key;
  Totals& totals = lanes[totals_][lanes.first()];
  Tally& tally = lanes[tally_][lanes.first()];
  ++(name == "fill" ? tally.fills : tally.others);
  if (name == "charge") {
    costs.charges += number(lanes, event, "amount");
    return;
  }
  Holding& held = holdings(lanes, lanes.first())[asset_of(lanes, event)];
  if (name == "split") {
    held.quantity *= number(lanes, event, "ratio");
    held.largest *= number(lanes, event, "ratio");
    return;
  }
  double quantity = number(lanes, event, "quantity");
  const double price = number(lanes, event, "price");
  const double point = point_value_ ? number(lanes, event, "point_value") : 1;
  costs.fees += number(lanes, event, "fee");
  held.largest = std::max(held.largest, std::abs(held.quantity) + std::abs(quantity));
  totals.largest = std::max(totals.largest, std::abs(quantity * price * point));
  if (held.quantity * quantity < 0) {
    const double share = std::min(-quantity / held.quantity, 1.0);
    totals.realised += share * (held.quantity * price - held.cost) * point;
    quantity += share * held.quantity;
    held.quantity *= 1 - share;
    held.cost *= 1 - share;
  }
  held.quantity += quantity;
  held.cost += quantity * price;
}

void Auditor::compare(const Lanes& lanes, const Costs& costs) const {
  const std::size_t lane = lanes.first();
  Totals& totals = lanes[totals_][lane];
  totals.realised -= costs.fees + costs.charges;
  double equity = totals.realised;
  for (std::size_t asset = 0; const Holding& held : holdings(lanes, lane)) {
    require_equal(lanes, symbols_.size() > 1 ? "position in " + symbols_[asset] : "position",
                  read(lanes, position_, lane, asset), held.quantity, held.largest);
    const double value = held.quantity * read(lanes, price_, lane, asset);
    const double point = read(lanes, point_value_, lane, asset++, 1);
    equity += (value - held.cost) * point;
    totals.largest = std::max({totals.largest, std::abs(value * point), std::abs(equity)});
  }
  if (fees_) require_equal(lanes, "'fees'", lanes[fees_][lane], costs.fees, totals.largest);
  if (charges_) {
    require_equal(lanes, "'charges'", lanes[charges_][lane], costs.charges, totals.largest);
  }
  require_equal(lanes, "equity", lanes[equity_][lane], equity, totals.largest);
}

bool Auditor::needs_event(const Lanes& lanes) const {
  const std::size_t lane = lanes.first();
  bool moved = (fees_ && lanes[fees_][lane] != 0) || (charges_ && lanes[charges_][lane] != 0) ||
               (filled_orders_ && lanes[filled_orders_][lane] != 0);
  for (std::size_t asset = 0; const Holding& held : holdings(lanes, lane)) {
    moved = moved || held.quantity != read(lanes, position_, lane, asset++);
  }
  return moved;
}

/// With no events the fills' prices are unknown. But a position that was only held gains what its
/// price did, and one market order can do no better than the best price of its bar.
void Auditor::bound_by_signals(const Lanes& lanes) const {
  const std::size_t lane = lanes.first();
  const std::size_t width = symbols_.size();
  const Totals& totals = lanes[totals_][lane];
  const std::size_t row = trading::bar_row(lanes, bar_, lane, closes_.size() / width);
  const double fees = fees_ ? lanes[fees_][lane] : 0;
  bool traded = fees != 0 || (filled_orders_ && lanes[filled_orders_][lane] != 0);
  double expected = totals.realised - fees - (charges_ ? lanes[charges_][lane] : 0);
  double scale = totals.largest;
  for (std::size_t asset = 0; const Holding& held : holdings(lanes, lane)) {
    const std::size_t cell = row * width + asset;
    const double price = read(lanes, price_, lane, asset);
    const double change = read(lanes, position_, lane, asset) - held.quantity;
    const double point = read(lanes, point_value_, lane, asset++, 1);
    expected += (held.quantity * price - held.cost) * point;
    scale = std::max(scale, (std::abs(held.quantity) + std::abs(change)) * price * point);
    if (change == 0) continue;
    traded = true;
    if (row == 0 || point != held.point) return;
    const double best = change > 0
                            ? std::min(lows_[cell], closes_[cell - width]) * (1 - beyond_bar)
                            : std::max(highs_[cell], closes_[cell - width]) * (1 + beyond_bar);
    expected += change * (price - best) * point;
  }
  if (traded && (!market_orders_only_ || lanes[bar_][lane] != totals.bar + 1)) return;
  ++lanes[tally_][lane].bounded;
  const double stated = lanes[equity_][lane];
  const double excess = traded ? stated - expected : std::abs(stated - expected);
  if (excess <= tolerance * scale) return;
  throw Refusal(lane,
                concat("the venue's equity is ", stated, ", but its positions and costs give ",
                       traded ? "at most " : "", expected, "; keep it with trading::Books"));
}

Auditor::Summary Auditor::conclude(const Lanes& lanes) const {
  Tally all{};
  for (const std::size_t lane : lanes) {
    const Tally& tally = lanes[tally_][lane];
    all.steps += tally.steps;
    all.fills += tally.fills;
    all.others += tally.others;
    all.silent += tally.silent;
    all.bounded += tally.bounded;
  }
  for (const std::size_t lane : lanes) {
    const Tally& tally = lanes[tally_][lane];
    if (tally.silent == 0 || all.fills + all.others == 0) continue;
    throw Refusal(concat("lane ", lane, ", episode ", tally.silent_episode, ", step ",
                         tally.silent_step,
                         ": the venue traded or charged with no event, though "
                         "it sends them at other times; keep both with trading::Books"));
  }
  if (all.silent > 0) {
    return {concat("THE BOOKS WERE NOT AUDITED: the venue trades, and sends no 'fill' events. Only "
                   "its signals were compared, in ",
                   all.bounded, " of ", all.steps, " steps; keep its account with trading::Books"),
            true};
  }
  if (all.fills == 0) {
    return {concat("THE BOOKS WERE NOT AUDITED: nothing traded in ", all.steps,
                   " random steps; check a manifest in which orders fill"),
            true};
  }
  return {concat("equity, positions and costs follow from ", all.fills, " fills and ", all.others,
                 " charges or splits, in ", all.steps, " steps")};
}

}  // namespace envrack::books_audit
