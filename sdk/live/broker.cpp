#include "broker.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace envrack::live {

using namespace std::chrono_literals;
using kit::concat;

constexpr Duration longest_gap = 5s;  // Between two looks at a venue that is being watched.

Broker::Broker(Mandate mandate)
    : mandate_(std::move(mandate)),
      client_(mandate_.timing),
      venue_(mandate_.profile.connect(client_, mandate_.settings)),
      strategy_(mandate_),
      reconciler_(strategy_, *venue_, client_),
      dealer_(strategy_, reconciler_, *venue_, client_),
      brackets_(strategy_, reconciler_, dealer_, client_),
      queue_(strategy_, reconciler_, dealer_, brackets_, client_) {
  reconciler_.accepts_balance = mandate_.accept_balance;
}

Broker::~Broker() {
  if (!strategy_.has_book()) return;
  try {
    client_.timing = {std::min<Duration>(client_.timing.timeout, 2s), 500ms};
    if (!halted_ && has_started_ && !strategy_.book.orders.empty()) reconciler_.run();
  } catch (const std::exception&) {
    reconciler_.confirmed = false;
  }
  // A lane object has no other way to speak as it closes, and this must not go unsaid.
  std::fputs(statement().c_str(), stderr);
  if (waiting().empty()) return;
  try {
    queue_.drop("the run stopped");
    strategy_.save_events();
  } catch (const std::exception& why) {
    std::fprintf(stderr, "  %s\n", why.what());
  }
}

std::string Broker::statement() const {
  const StrategyBook& book = strategy_.book;
  std::vector<std::string> positions;
  std::string bare;
  for (std::size_t symbol = 0; symbol < strategy_.symbols(); ++symbol) {
    positions.push_back(book.holdings[symbol].position.text());
    if (!brackets_.is_missing(symbol)) continue;
    bare += concat("  the bracket of the position", strategy_.of(symbol),
                   " is NOT in place at the venue, or is being cancelled\n");
  }
  std::string text =
      concat(mandate_.identity.venue, " ", kit::join(mandate_.settings.symbols), ": stopped with ",
             positions.size() == 1 ? "a position" : "positions", " of ", kit::join(positions),
             " and ", book.orders.size(), " open order", book.orders.size() == 1 ? "" : "s",
             reconciler_.confirmed ? "" : " by the journal, which the venue has not confirmed",
             "; nothing was closed or cancelled on stopping\n");
  for (const OpenOrder& order : book.orders) {
    const char* state = !order.acknowledged ? "unknown" : order.cancelling ? "cancelling" : "open";
    text += concat("  ", state, ": ", strategy_.describe(order.ticket), "\n");
  }
  for (const OrderQueue::Waiting& one : waiting()) {
    text += concat("  NOT sent: an order", strategy_.of(one.symbol()), " that waited for ",
                   one.waits_for, "\n");
  }
  if (dealer_.any(&OpenOrder::asks_for_bracket)) {
    bare += "  what an open entry trades from now on has NO bracket until the next run\n";
  }
  return concat(text, bare, "  journal: ", strategy_.journal_path(), "\n");
}

void Broker::attend(Caller caller, const CurrentBar& moment, const std::function<void()>& work) {
  const CallerScope scope(client_, std::move(caller));
  strategy_.moment = moment;
  strategy_.marks = moment.closes;
  try {
    if (std::exchange(halted_, false)) queue_.drop("the run halted");
    work();
    strategy_.save_events();
  } catch (const Halt& halt) {
    halted_ = true;
    throw Halt(concat("halted: ", halt.what()));
  }
}

void Broker::read_rules() {
  std::vector<SymbolRules> all;
  // A symbol at a time, so that many symbols do not use up the patience of one.
  while (all.size() < strategy_.symbols()) {
    client_.retry([&] {
      if (all.empty()) strategy_.clock.set(venue_->clock());
      SymbolRules rules = venue_->rules(all.size());
      if (!rules.lot.positive() || !rules.tick.positive()) throw Trouble("it gives no lot or tick");
      if (rules.lost_after <= 0) throw Refusal("this adapter gives no `lost_after` in its rules");
      rules.min_quantity = std::max(rules.min_quantity, rules.lot).ceil(rules.lot);
      all.push_back(rules);
    });
  }
  strategy_.rules = all;
}

void Broker::check_terms() {
  for (std::size_t symbol = 0; symbol < strategy_.symbols(); ++symbol) {
    if (dealer_.check_terms(symbol) != MarginMode::account || mandate_.settings.margin ||
        has_started_) {
      continue;
    }
    client_.notice(concat("the account holds ", strategy_.name(symbol),
                          " on cross margin, so the strategy can lose more than its capital",
                          mandate_.accounting.is_isolated()
                              ? ", and nothing is liquidated at `liquidation_price`"
                              : "",
                          "; give `margin` to choose"));
  }
}

/// A position that is valued at another symbol's bars would set off ruin and the gates.
void Broker::refuse_foreign_bars() {
  dealer_.forget_quotes();
  for (std::size_t symbol = 0; symbol < strategy_.symbols(); ++symbol) {
    if (strategy_.is_flat(symbol)) continue;
    const std::string why = why_bars_seem_foreign(strategy_, symbol, dealer_.quote(symbol));
    const double entry = strategy_.book.holdings[symbol].entry_price;
    // After a real crash it is the quote that has left the entry, and the position must be managed.
    if (!why.empty() && std::abs(std::log(strategy_.marks[symbol] / entry)) <
                            std::abs(std::log(strategy_.moment.closes[symbol] / entry))) {
      throw Refusal(
          concat("the position", strategy_.of(symbol), " was entered at ", entry, ", ", why));
    }
  }
}

void Broker::start() {
  const char* advice = "; check the symbol";
  try {
    read_rules();
    advice = "";
    if (strategy_.has_book() && !has_started_) {
      // Whatever is refused next, what has filled meanwhile gets its exits. But a balance is
      // accepted at the bar's close, so that waits until the bars are known to be right.
      if (!reconciler_.accepts_balance) take_stock();
      refuse_foreign_bars();
    }
    check_terms();
  } catch (const Declined& why) {
    throw Refusal(concat(why.what(), advice));
  }
  if (!has_started_) note_run();
  if (!strategy_.has_book()) open_book();
  refuse_netting();
  has_started_ = true;
  settle();
  reconciler_.accepts_balance = false;
  refuse_netting();  // Leave to accept the balance is no leave to keep such a holding.
  queue_.note_reset();
  strategy_.take_news();
  if (!strategy_.book.ruined) return;
  throw Halt(concat("this strategy is ruined: its equity fell below ", mandate_.ruin_share,
                    " of its capital. To go on, settle what is open and name a new journal"));
}

void Broker::note_run() {
  const VenueSettings& settings = mandate_.settings;
  kit::JsonWriter event = strategy_.event("run");
  event.field("leverage", settings.leverage).field("short", settings.shorts);
  event.field("fee", settings.fee).field("headroom", mandate_.headroom).key("symbols").open('{');
  for (std::size_t symbol = 0; symbol < strategy_.symbols(); ++symbol) {
    const SymbolRules& rules = strategy_.rules[symbol];
    event.key(strategy_.name(symbol)).open('{').field("lot", rules.lot.number());
    event.field("tick", rules.tick.number()).field("close", strategy_.moment.closes[symbol]);
    event.close('}');
  }
  strategy_.record(event.close('}'));
}

void Broker::open_book() {
  Balances balances;
  client_.retry([&] { balances = venue_->balances(); });
  const Decimal capital = mandate_.identity.capital;
  StrategyBook book{.cash = capital};
  double tied_up = 0;
  for (std::size_t symbol = 0; symbol < strategy_.symbols(); ++symbol) {
    const Decimal quantity = balances.symbols.at(symbol).quantity;
    const double close = strategy_.moment.closes[symbol];
    Holding& held = book.holdings.emplace_back();
    (mandate_.adopt ? held.position : held.untouched) = quantity;
    if (quantity < Decimal() && !mandate_.settings.shorts) {
      throw Refusal(concat("the account is short ", (-quantity).text(), strategy_.of(symbol),
                           ", and a purchase would change that position; close it first"));
    }
    if (held.position == Decimal()) continue;
    if (close <= 0) throw Refusal(strategy_.name(symbol) + " has no bar yet to adopt it at");
    held.entry_price = close;
    held.opened_at = strategy_.moment.bar_start;
    book.cash -= held.position * Decimal::of(close);
    tied_up += size_of(held.position).number() * close / mandate_.settings.leverage;
  }
  const Decimal free = capital - Decimal::of(tied_up);
  if (free < Decimal()) {
    throw Refusal(concat("the holding to adopt ties up ", tied_up, ", more than the capital of ",
                         capital.text(), "; raise `capital`, or drop `adopt`"));
  }
  if (free > balances.cash) {
    throw Refusal(concat("the capital calls for ", free.text(), " in cash, and the account has ",
                         balances.cash.text(), "; lower `capital`"));
  }
  book.payments.since = book.forced_fills.since = strategy_.clock.now();
  strategy_.book = book;
  refuse_netting();
  strategy_.save("started");
  for (std::size_t symbol = 0; symbol < strategy_.symbols(); ++symbol) {
    const Decimal untouched = book.holdings[symbol].untouched;
    if (!untouched.positive()) continue;
    client_.notice(concat("the account already holds ", untouched.text(), strategy_.of(symbol),
                          ", which stays untouched"));
  }
}

void Broker::refuse_netting() const {
  if (!mandate_.needs_symbols_to_itself()) return;
  for (std::size_t symbol = 0; symbol < strategy_.symbols(); ++symbol) {
    const Decimal untouched = strategy_.book.holdings[symbol].untouched;
    if (untouched == Decimal() || (strategy_.has_book() && reconciler_.accepts_balance)) continue;
    throw Refusal(concat(
        "the account holds ", untouched.text(), " of ", strategy_.name(symbol),
        " that is not the strategy's, and its orders would be netted against ",
        "that; close that position",
        strategy_.has_book() ? ", and run once with --allow accept-balance" : ", or set `adopt`"));
  }
}

void Broker::submit(const std::vector<trading::TaggedOrder>& orders) {
  queue_.submit(orders);
  next_watch_ = next_night_watch_ = {};
  watch_gap_ = {};
}

void Broker::take_stock() {
  reconciler_.run();
  // An order that waits may need the exits out of its way.
  for (std::size_t symbol = 0; symbol < strategy_.symbols(); ++symbol) {
    if (brackets_.is_missing(symbol) && !queue_.waits_in(symbol)) brackets_.protect(symbol);
  }
}

void Broker::settle() {
  StrategyBook& book = strategy_.book;
  take_stock();  // Before any read that could halt.
  reconciler_.collect_payments();
  const double least = mandate_.ruin_share * mandate_.identity.capital.number();
  if (!book.ruined && strategy_.equity(strategy_.moment.closes) < least) {
    book.ruined = true;
    strategy_.save("ruined");
    client_.notice("the strategy is ruined, and trades no more; close its positions at the venue");
  }
  if (book.ruined) {
    dealer_.give_up([](const OpenOrder& order) { return !order.ticket.reduces; },
                    ENVRACK_REASON_CANCELLED);
  }
  queue_.advance();
}

/// Little can happen while the market is closed, so most looks then are only at the clock.
bool Broker::is_still_night() {
  if (venue_->is_open() || watch_gap_ < longest_gap || SteadyClock::now() >= next_night_watch_) {
    return false;
  }
  client_.retry([&] { strategy_.clock.set(venue_->clock()); });
  return !venue_->is_open();
}

void Broker::watch() {
  const bool is_urgent = !waiting().empty() || dealer_.any(&OpenOrder::cancelling);
  const bool is_bracketed = dealer_.any(&OpenOrder::asks_for_bracket) ||
                            std::ranges::any_of(strategy_.book.holdings, &Holding::wants_exit);
  if (!has_started_ || (!is_urgent && !is_bracketed) || SteadyClock::now() < next_watch_) return;
  if (is_still_night()) {
    queue_.expire();
  } else {
    reconciler_.run();
    queue_.advance();
    next_night_watch_ = SteadyClock::now() + 1min;
  }
  watch_gap_ = is_urgent ? std::clamp<Duration>(watch_gap_ * 2, 200ms, longest_gap) : longest_gap;
  next_watch_ = SteadyClock::now() + watch_gap_;
}

void Broker::remember_gates(const std::map<std::string, double>& values) {
  auto& gates = strategy_.book.gates;
  const auto before = gates;
  for (const auto& [name, value] : values) gates[name] = value;
  if (gates != before) strategy_.save("noted what the gates remember");
}

}  // namespace envrack::live
