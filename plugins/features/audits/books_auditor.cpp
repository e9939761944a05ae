#include "books_auditor.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <envrack/trading/bars.hpp>
#include <envrack/trading/orders.hpp>
#include <initializer_list>
#include <string_view>
#include <utility>

namespace envrack::audits {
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

bool has_cause(const envrack_value& fill, std::initializer_list<std::string_view> causes) {
  const envrack_value* cause = member(fill, "cause", ENVRACK_VALUE_TEXT);
  return cause != nullptr && std::ranges::count(causes, std::string_view(cause->text)) > 0;
}

std::string first_time(std::size_t lane, const Doubt& doubt) {
  return concat("lane ", lane, ", episode ", doubt.episode, ", step ", doubt.step);
}

void require_equal(const Lanes& lanes, const std::string& what, double stated, double rebuilt,
                   double scale) {
  const double error = std::abs(stated - rebuilt);
  if (error <= tolerance * scale) return;
  throw Refusal(lanes.first(),
                concat("the venue's ", what, " is ", stated, ", but its events add up to ", rebuilt,
                       error < 1e-6 * scale ? "; if they are rounded, write all 17 digits"
                                            : "; keep both with trading::Bookkeeper"));
}

}  // namespace

BooksAuditor::BooksAuditor(Setup& setup)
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
      position_value_(optional_input<double>(setup, "position_value")),
      unrealized_pnl_(optional_input<double>(setup, "unrealized_pnl")),
      holdings_(setup.state<RebuiltHolding>("holdings", symbols_.size())),
      totals_(setup.state<EpisodeTotals>("totals")),
      counts_(
          setup.declare<AuditCounts>({.name = "tally", .flags = flags::private_ | flags::kept})) {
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
  const Value supports = setup.constant(ENVRACK_TRADING_SUPPORTS);
  bans_shorts_ = supports.exists() && std::ranges::count(supports.texts(), "short") == 0;
}

void BooksAuditor::reset(const Lanes& lanes) const {
  for (const std::size_t lane : lanes) take_up(lanes, lane);
}

/// Starts again from the venue's own word.
void BooksAuditor::take_up(const Lanes& lanes, std::size_t lane) const {
  EpisodeTotals& totals = lanes[totals_][lane];
  totals.realised = totals.equity = lanes[equity_][lane];
  totals.largest = std::max(totals.largest, std::abs(totals.equity));
  totals.bar = lanes[bar_][lane];
  for (std::size_t asset = 0; RebuiltHolding & held : holdings(lanes, lane)) {
    const double price = read(lanes, price_, lane, asset);
    held.quantity = read(lanes, position_, lane, asset);
    held.cost = held.quantity * read(lanes, entry_price_, lane, asset, price);
    held.largest = std::max(held.largest, std::abs(held.quantity));
    held.point = read(lanes, point_value_, lane, asset++, 1);
    totals.realised -= (held.quantity * price - held.cost) * held.point;
  }
}

void BooksAuditor::inspect(const Lanes& lanes, const envrack_value& events) const {
  const std::size_t lane = lanes.first();
  AuditCounts& counts = lanes[counts_][lane];
  ++counts.steps;
  StepCosts costs;
  for (const envrack_value* const* event = events.items; *event != nullptr; ++event) {
    if (is_booking((*event)->key)) book(lanes, **event, costs);
  }
  if (counts.fills + counts.others > 0) return compare(lanes, costs);
  // So far this may be a venue that sends no events at all.
  if (needs_event(lanes)) counts.silent.note(lanes);
  bound_by_signals(lanes);
  take_up(lanes, lane);
}

std::size_t BooksAuditor::asset_of(const Lanes& lanes, const envrack_value& event) const {
  if (symbols_.size() == 1) return 0;
  const envrack_value* symbol = member(event, "symbol", ENVRACK_VALUE_TEXT);
  const auto found = std::ranges::find(symbols_, symbol != nullptr ? symbol->text : "");
  if (found != symbols_.end()) return static_cast<std::size_t>(found - symbols_.begin());
  throw Refusal(lanes.first(), concat("a '", event.key, "' event names none of the env's symbols"));
}

/// A gain is taken against the average price, at the point value of the fill that takes it.
void BooksAuditor::book(const Lanes& lanes, const envrack_value& event, StepCosts& costs) const {
  const std::string_view name = event.key;
  EpisodeTotals& totals = lanes[totals_][lanes.first()];
  AuditCounts& counts = lanes[counts_][lanes.first()];
  ++(name == "fill" ? counts.fills : counts.others);
  if (name == "charge") {
    costs.charges += number(lanes, event, "amount");
    return;
  }
  RebuiltHolding& held = holdings(lanes, lanes.first())[asset_of(lanes, event)];
  if (name == "split") {
    held.quantity *= number(lanes, event, "ratio");
    held.largest *= number(lanes, event, "ratio");
    return;
  }
  double quantity = number(lanes, event, "quantity");
  const double price = number(lanes, event, "price");
  const double point = point_value_ ? number(lanes, event, "point_value") : 1;
  costs.fees += number(lanes, event, "fee");
  weigh_fill(lanes, event);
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

/// The lowest price at which a bar lets one buy (1), or the highest at which to sell (-1). An order
/// may also fill at the close before, so the cell must not be in the first row.
double BooksAuditor::best_price(std::size_t cell, double side) const {
  const double before = closes_[cell - symbols_.size()];
  const double best = side > 0 ? std::min(lows_[cell], before) : std::max(highs_[cell], before);
  return best - side * std::abs(best) * beyond_bar;
}

void BooksAuditor::weigh_fill(const Lanes& lanes, const envrack_value& fill) const {
  AuditCounts& counts = lanes[counts_][lanes.first()];
  if (number(lanes, fill, "fee") < 0 &&
      has_cause(fill, {"market", "market_on_close", "stop", "stop_loss", "liquidation"})) {
    counts.rebates.note(lanes);
  }
  // These take the price of another contract, or of a settlement.
  if (has_cause(fill, {"roll", "expiry", "delisting"})) return;
  const std::size_t width = symbols_.size();
  const std::size_t rows = closes_.size() / width;
  const envrack_value* bar = member(fill, "bar", ENVRACK_VALUE_NUMBER);
  const double row = bar != nullptr ? bar->number : static_cast<double>(lanes[bar_][lanes.first()]);
  if (row < 1 || row >= static_cast<double>(rows)) return;
  const double side = number(lanes, fill, "quantity") > 0 ? 1 : -1;
  const double best =
      best_price(static_cast<std::size_t>(row) * width + asset_of(lanes, fill), side);
  if (side * (best - number(lanes, fill, "price")) > 0) counts.bargains.note(lanes);
}

void BooksAuditor::compare(const Lanes& lanes, const StepCosts& costs) const {
  const std::size_t lane = lanes.first();
  EpisodeTotals& totals = lanes[totals_][lane];
  totals.realised -= costs.fees + costs.charges;
  double equity = totals.realised;
  double gross = 0;
  for (std::size_t asset = 0; const RebuiltHolding& held : holdings(lanes, lane)) {
    const std::string name = symbols_.size() > 1 ? "position in " + symbols_[asset] : "position";
    require_equal(lanes, name, read(lanes, position_, lane, asset), held.quantity, held.largest);
    if (bans_shorts_ && held.quantity < -tolerance * held.largest) {
      throw Refusal(lane, concat("the venue's ", name, " is ", held.quantity,
                                 ", but it does not list the ability \"short\"; list it, or cut "
                                 "each sale with Bookkeeper::allowed_quantity"));
    }
    const double price = read(lanes, price_, lane, asset);
    const double value = held.quantity * price;
    const double point = read(lanes, point_value_, lane, asset++, 1);
    equity += (value - held.cost) * point;
    gross += std::abs(held.quantity) * price * point;
    totals.largest = std::max({totals.largest, std::abs(value * point), std::abs(equity)});
  }
  if (fees_) require_equal(lanes, "'fees'", lanes[fees_][lane], costs.fees, totals.largest);
  if (charges_) {
    require_equal(lanes, "'charges'", lanes[charges_][lane], costs.charges, totals.largest);
  }
  require_equal(lanes, "equity", lanes[equity_][lane], equity, totals.largest);
  if (position_value_) {
    require_equal(lanes, "'position_value'", lanes[position_value_][lane], gross, totals.largest);
  }
  if (unrealized_pnl_) {
    require_equal(lanes, "'unrealized_pnl'", lanes[unrealized_pnl_][lane], equity - totals.realised,
                  totals.largest);
  }
}

bool BooksAuditor::needs_event(const Lanes& lanes) const {
  const std::size_t lane = lanes.first();
  bool moved = (fees_ && lanes[fees_][lane] != 0) || (charges_ && lanes[charges_][lane] != 0) ||
               (filled_orders_ && lanes[filled_orders_][lane] != 0);
  for (std::size_t asset = 0; const RebuiltHolding& held : holdings(lanes, lane)) {
    moved = moved || held.quantity != read(lanes, position_, lane, asset++);
  }
  return moved;
}

/// With no events the fills' prices are unknown. But a position that was only held gains what its
/// price did, and one market order can do no better than the best price of its bar.
void BooksAuditor::bound_by_signals(const Lanes& lanes) const {
  const std::size_t lane = lanes.first();
  const std::size_t width = symbols_.size();
  const EpisodeTotals& totals = lanes[totals_][lane];
  const std::size_t row = trading::bar_row(lanes, bar_, lane, closes_.size() / width);
  const double fees = fees_ ? lanes[fees_][lane] : 0;
  bool traded = fees != 0 || (filled_orders_ && lanes[filled_orders_][lane] != 0);
  double expected = totals.realised - fees - (charges_ ? lanes[charges_][lane] : 0);
  double scale = totals.largest;
  for (std::size_t asset = 0; const RebuiltHolding& held : holdings(lanes, lane)) {
    const std::size_t cell = row * width + asset;
    const double price = read(lanes, price_, lane, asset);
    const double change = read(lanes, position_, lane, asset) - held.quantity;
    const double point = read(lanes, point_value_, lane, asset++, 1);
    expected += (held.quantity * price - held.cost) * point;
    scale = std::max(scale, (std::abs(held.quantity) + std::abs(change)) * price * point);
    if (change == 0) continue;
    traded = true;
    if (row == 0 || point != held.point) return;
    expected += change * (price - best_price(cell, change > 0 ? 1 : -1)) * point;
  }
  if (traded && (!market_orders_only_ || lanes[bar_][lane] != totals.bar + 1)) return;
  ++lanes[counts_][lane].bounded;
  const double stated = lanes[equity_][lane];
  const double excess = traded ? stated - expected : std::abs(stated - expected);
  if (excess <= tolerance * scale) return;
  throw Refusal(lane,
                concat("the venue's equity is ", stated, ", but its positions and costs give ",
                       traded ? "at most " : "", expected, "; keep it with trading::Bookkeeper"));
}

/// Empty if there are none.
std::string BooksAuditor::doubts(const Lanes& lanes) const {
  constexpr std::array kinds{
      std::pair{&AuditCounts::rebates, "took liquidity at a negative fee"},
      std::pair{&AuditCounts::bargains, "beat the best price of their bar by more than 1%"}};
  std::string text;
  for (const auto& [kind, what] : kinds) {
    std::int64_t count = 0;
    std::string first;
    for (const std::size_t lane : lanes) {
      const Doubt& doubt = lanes[counts_][lane].*kind;
      if (count == 0) first = first_time(lane, doubt);
      count += doubt.count;
    }
    if (count > 0) text += concat(count, " fills ", what, " (first in ", first, "); ");
  }
  return text;
}

Summary BooksAuditor::conclude(const Lanes& lanes) const {
  AuditCounts all{};
  for (const std::size_t lane : lanes) {
    const AuditCounts& counts = lanes[counts_][lane];
    all.steps += counts.steps;
    all.fills += counts.fills;
    all.others += counts.others;
    all.silent.count += counts.silent.count;
    all.bounded += counts.bounded;
  }
  for (const std::size_t lane : lanes) {
    const AuditCounts& counts = lanes[counts_][lane];
    if (counts.silent.count == 0 || all.fills + all.others == 0) continue;
    throw Refusal(concat(first_time(lane, counts.silent),
                         ": the venue traded or charged with no event, though "
                         "it sends them at other times; keep both with trading::Bookkeeper"));
  }
  if (all.silent.count > 0) {
    return {
        concat("THE BOOKS WERE NOT AUDITED: the venue trades, and sends no 'fill' events. Only "
               "its signals were compared, in ",
               all.bounded, " of ", all.steps, " steps; keep its account with trading::Bookkeeper"),
        ENVRACK_AUDIT_WARNING};
  }
  if (all.fills == 0) {
    return {concat("THE BOOKS WERE NOT AUDITED: nothing traded in ", all.steps,
                   " random steps; check a manifest in which orders fill"),
            ENVRACK_AUDIT_WARNING};
  }
  if (const std::string found = doubts(lanes); !found.empty()) {
    return {concat("THE FILLS MAY BE FREE MONEY: ", found, "the books do follow from all ",
                   all.fills, " fills"),
            ENVRACK_AUDIT_WARNING};
  }
  return {concat("equity, positions and costs follow from ", all.fills, " fills and ", all.others,
                 " charges or splits, in ", all.steps, " steps")};
}

}  // namespace envrack::audits

extern "C" ENVRACK_EXPORT const envrack_plugin* envrack_entry() {
  return envrack::audits::AuditEntry<envrack::audits::BooksAuditor>::plugin();
}
