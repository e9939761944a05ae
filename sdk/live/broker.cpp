#include "broker.hpp"

#include <algorithm>
#include <cstdio>
#include <envrack/kit/time.hpp>

namespace envrack::live {

using namespace std::chrono_literals;
using kit::concat;

namespace {

constexpr const char* way_out =
    "check the account at the venue, and once it is as you want it, run once with --allow "
    "accept-balance";

}  // namespace

std::string describe(const Ticket& ticket) {
  return concat(ticket.buys ? "buy " : "sell ", ticket.quantity.text(),
                ticket.limit.positive() ? " at " + ticket.limit.text() : "",
                ticket.stop.positive() ? " with a stop at " + ticket.stop.text() : "",
                ticket.on_close ? " on the close" : "", " (", ticket.id, ")");
}

Broker::Broker(Settings settings, Connect connect)
    : settings_(std::move(settings)),
      client_(settings_.timing),
      venue_(connect(client_, settings_)),
      journal_(settings_.journal, settings_.identity),
      book_(journal_.recovered().value_or(Book())),
      has_book_(journal_.recovered().has_value()) {}

Broker::~Broker() {
  if (!has_book_) return;
  try {
    client_.timing = {std::min<Duration>(client_.timing.timeout, 2s), 500ms};
    if (!halted_ && rules_.lot.positive() && !book_.orders.empty()) reconcile();
  } catch (const std::exception&) {
    confirmed_ = false;
  }
  // A lane object has no other way to speak as it closes, and this must not go unsaid.
  std::fputs(statement().c_str(), stderr);
}

std::string Broker::statement() const {
  const Identity& identity = settings_.identity;
  std::string text = concat(identity.venue, " ", identity.symbol, ": stopped with a position of ",
                            book_.position.text(), " and ", book_.orders.size(), " open order",
                            book_.orders.size() == 1 ? "" : "s",
                            confirmed_ ? "" : " by the journal, which the venue has not confirmed",
                            "; nothing was closed or cancelled on stopping\n");
  for (const Working& order : book_.orders) {
    text += concat(order.acknowledged ? "  open: " : "  unknown: ", describe(order.ticket), "\n");
  }
  if (book_.wants_exit() && std::ranges::none_of(book_.orders, &Working::is_exit)) {
    text += "  the position's bracket is NOT in place at the venue\n";
  }
  if (std::ranges::any_of(book_.orders, [](const Working& order) {
        return order.stop_loss > 0 || order.take_profit > 0;
      })) {
    text += "  what an open entry buys from now on has NO bracket until the next run\n";
  }
  return concat(text, "  journal: ", journal_.path(), "\n");
}

void Broker::attend(Caller caller, const Moment& moment, const std::function<void()>& work) {
  const Attending attending(client_, std::move(caller));
  moment_ = moment;
  halted_ = false;
  try {
    work();
  } catch (const Halt& halt) {
    halted_ = true;
    throw Halt(concat("halted: ", halt.what()));
  }
}

void Broker::start() {
  client_.persist([&] {
    clock_.set(venue_->clock());
    Rules rules;
    try {
      rules = venue_->rules(settings_.needs);
    } catch (const Declined& why) {
      throw Refusal(concat(why.what(), "; check `symbol`"));
    }
    if (!rules.lot.positive() || !rules.tick.positive()) throw Trouble("it gives no lot or tick");
    rules.least_quantity = std::max(rules.least_quantity, rules.lot).ceil(rules.lot);
    rules_ = rules;
    if (!has_book_) balances_ = venue_->balances();
  });
  if (!has_book_) open_book();
  settle();
  settings_.accept_balance = false;
  acted_before_ = book_.acted_at;
  news_.clear();
  if (!book_.ruined) return;
  throw Halt(concat("this strategy is ruined: its equity fell below ", settings_.ruin_share,
                    " of its capital. To go on, settle what is open and name a new journal"));
}

void Broker::open_book() {
  Book book;
  const Decimal capital = settings_.identity.capital;
  if (balances_.holding < Decimal()) {
    throw Refusal(
        "the account is short of this symbol, and a purchase would change that position; "
        "close it first");
  }
  (settings_.adopt ? book.position : book.untouched) = balances_.holding;
  const Decimal adopted = book.position * Decimal::of(moment_.close);
  if (adopted > capital) {
    throw Refusal(concat("the holding to adopt is worth ", adopted.text(),
                         ", more than the capital of ", capital.text(),
                         "; raise `capital`, or drop `adopt`"));
  }
  book.cash = capital - adopted;
  if (book.cash > balances_.cash) {
    throw Refusal(concat("the capital calls for ", book.cash.text(),
                         " in cash, and the account has ", balances_.cash.text(),
                         "; lower `capital`"));
  }
  if (book.position.positive()) {
    book.entry_price = moment_.close;
    book.opened_at = moment_.bar_start;
  }
  book_ = book;
  save("started");
  has_book_ = true;
  if (book_.untouched.positive()) {
    client_.notice(
        concat("the account already holds ", book_.untouched.text(), ", which stays untouched"));
  }
}

void Broker::settle() {
  reconcile();
  if (!book_.ruined && below_ruin()) {
    book_.ruined = true;
    save("ruined");
  }
  if (book_.ruined) {
    cancel([](const Working& order) { return order.ticket.buys; }, ENVRACK_REASON_CANCELLED);
  }
  protect();
}

void Broker::watch() {
  const bool bracketed = std::ranges::any_of(book_.orders, [](const Working& order) {
    return order.is_exit() || order.stop_loss > 0 || order.take_profit > 0;
  });
  if (!bracketed || Steady::now() < next_watch_) return;
  next_watch_ = Steady::now() + 5s;
  reconcile();
  protect();
}

void Broker::remember_gates(const std::map<std::string, double>& values) {
  const auto before = book_.gates;
  for (const auto& [name, value] : values) book_.gates[name] = value;
  if (book_.gates != before) save("noted what the gates remember");
}

double Broker::cash() const {
  return book_.cash.number() + (is_flat() ? book_.position.number() * moment_.close : 0);
}

double Broker::equity_at(double price) const {
  return book_.cash.number() + book_.position.number() * price;
}

bool Broker::below_ruin() const {
  return equity_at(moment_.close) < settings_.ruin_share * settings_.identity.capital.number();
}

void Broker::reconcile() {
  confirmed_ = false;
  std::optional<Decimal> last_excess;
  std::vector<std::string> lost;
  // Orders and balances are read one after the other, so a fill between them is settled by
  // retrying.
  client_.persist([&] {
    clock_.set(venue_->clock());
    follow_orders(lost);
    balances_ = venue_->balances();
    check_holding(last_excess);
  });
  // Only now: that the holding has not moved is part of the proof.
  for (const std::string& id : lost) {
    const auto order =
        std::ranges::find_if(book_.orders, [&](const Working& one) { return one.ticket.id == id; });
    const std::int64_t number = order->id();
    book_.orders.erase(order);
    save(concat("order ", id, " was not found, and is written off"));
    tell(News::Kind::rejected, ENVRACK_REASON_VENUE, "the order never arrived", number);
    client_.notice(concat("order ", id, " never arrived, and is not sent again"));
  }
  confirmed_ = true;
}

void Broker::follow_orders(std::vector<std::string>& lost) {
  lost.clear();
  for (std::size_t index = 0; index < book_.orders.size();) {
    const Working order = book_.orders[index];
    const std::string unknown = concat("the order to ", describe(order.ticket), " is unknown: ");
    const std::int64_t age = clock_.now() - order.ticket.sent_at;
    std::optional<Report> report;
    try {
      report = venue_->look_up(order.ticket);
    } catch (const Trouble& trouble) {
      throw Trouble(concat(order.acknowledged ? "" : unknown, trouble.what()));
    }
    const std::size_t before = book_.orders.size();
    if (report) {
      take_report(index, *report);
    } else if (age >= rules_.lost_after && (!order.acknowledged || settings_.accept_balance)) {
      lost.push_back(order.ticket.id);
    } else if (order.acknowledged) {
      throw Trouble(concat(unknown, "the venue took it, and now cannot find it; ", way_out));
    } else {
      throw Trouble(
          concat(unknown, "no reply came, and the venue does not show it. It is never sent again; ",
                 "a run that starts ", kit::format_duration(rules_.lost_after),
                 " after it can tell whether it arrived"));
    }
    if (book_.orders.size() == before) ++index;
  }
}

void Broker::take_report(std::size_t index, const Report& report) {
  Working& order = book_.orders[index];
  Ticket& ticket = order.ticket;
  const Progress& progress = report.progress;
  const bool traded = progress.filled > ticket.booked.filled;
  const Decimal most = report.legs.size() > 1 ? ticket.quantity + ticket.quantity : ticket.quantity;
  if (progress.filled < ticket.booked.filled || progress.filled > most ||
      (traded && progress.value <= ticket.booked.value)) {
    throw Trouble(concat("the venue reports ", progress.filled.text(), " filled for ",
                         progress.value.text(), " on the order to ", describe(ticket),
                         ", which cannot follow the ", ticket.booked.filled.text(), " booked"));
  }
  if (!traded && !report.final && order.acknowledged && ticket.legs == report.legs) return;
  if (traded) {
    book_fill(order, report);
    ticket.booked = progress;
  }
  order.acknowledged = true;
  ticket.legs = report.legs;
  const std::string status = client_.quote(report.status);
  const std::string what = concat("order ", ticket.id, " is ", status, ", with ",
                                  progress.filled.text(), " filled for ", progress.value.text());
  if (report.final) {
    if (order.left().positive() && !order.cancelling && !order.is_exit()) {
      tell(progress.filled.positive() ? News::Kind::trimmed : News::Kind::rejected,
           kit::lower_case(status) == "rejected" ? ENVRACK_REASON_VENUE : ENVRACK_REASON_EXPIRED,
           status, order.id());
    }
    book_.orders.erase(book_.orders.begin() + static_cast<std::ptrdiff_t>(index));
  }
  save(what);
}

void Broker::book_fill(const Working& order, const Report& report) {
  const Ticket& ticket = order.ticket;
  const Decimal quantity = report.progress.filled - ticket.booked.filled;
  const Decimal value = report.progress.value - ticket.booked.value;
  const Decimal asset_fee = report.progress.asset_fee - ticket.booked.asset_fee;
  const Decimal cash_fee = report.progress.cash_fee - ticket.booked.cash_fee;
  const double price = value.number() / quantity.number();
  if (ticket.buys) {
    const double held = position();
    book_.entry_price = (held * book_.entry_price + value.number()) / (held + quantity.number());
    if (held == 0) book_.opened_at = moment_.bar_start;
    book_.fee_allowance += quantity * Decimal::of(rules_.unreported_fee);
  }
  book_.position += (ticket.buys ? quantity : -quantity) - asset_fee;
  book_.cash += (ticket.buys ? -value : value) - cash_fee;
  if (book_.position < Decimal() && -book_.position <= asset_fee) {
    // The fee on selling everything came out of the account's other holding. Pay that back in cash.
    book_.cash += book_.position * Decimal::of(price);
    book_.untouched += std::exchange(book_.position, Decimal());
  }
  if (ticket.buys && (order.stop_loss > 0 || order.take_profit > 0)) {
    const double average = report.progress.value.number() / report.progress.filled.number();
    const double stop = order.stop_loss > 0 ? std::max(average * (1 - order.stop_loss), 0.) : 0;
    const double target = order.take_profit > 0 ? average * (1 + order.take_profit) : 0;
    book_.stop_level = Decimal::of(stop).floor(rules_.tick_at(stop));
    book_.target_level = Decimal::of(target).ceil(rules_.tick_at(target));
  }
  const bool stopped = report.stopped || (!ticket.limit.positive() && price < book_.entry_price);
  if (!ticket.buys && book_.position * Decimal::of(price) < rules_.least_sale)
    book_.entry_price = 0;
  forget_position_if_flat();
  news_.push_back({.kind = News::Kind::fill,
                   .text = !order.is_exit() ? order.cause
                           : stopped        ? "stop_loss"
                                            : "take_profit",
                   .order = order.id(),
                   .position = position(),
                   .price = price,
                   .fee = cash_fee.number() + asset_fee.number() * price,
                   .time = clock_.now()});
}

void Broker::forget_position_if_flat() {
  if (!is_flat()) return;
  book_.entry_price = 0;
  book_.opened_at = 0;
  book_.stop_level = book_.target_level = Decimal();
}

void Broker::check_holding(std::optional<Decimal>& last_excess) {
  const Decimal expected = book_.untouched + book_.position;
  const Decimal excess = balances_.holding - expected;
  const bool oversold = book_.position < Decimal();
  if (excess == Decimal() && !oversold) return;
  // While an order works, one reading may only have caught it filling.
  const bool steady = std::exchange(last_excess, excess) == excess || book_.orders.empty();
  if (steady && excess < Decimal() && -excess <= std::min(book_.fee_allowance, book_.position)) {
    book_.position += excess;
    book_.fee_allowance = book_.orders.empty() ? Decimal() : book_.fee_allowance + excess;
    forget_position_if_flat();
    news_.push_back(
        {.kind = News::Kind::fee, .position = position(), .fee = -excess.number() * moment_.close});
    save(concat("the venue kept ", (-excess).text(), " as its fee"));
  } else if (steady && settings_.accept_balance) {
    accept_holding();
  } else if (oversold) {
    throw Halt(concat("the venue sold ", (-book_.position).text(),
                      " more than the strategy held, as when both exits of a bracket fill; ",
                      way_out));
  } else {
    throw Trouble(concat("the account holds ", balances_.holding.text(),
                         ", and the journal expects ", expected.text(), " (", book_.position.text(),
                         " of it this strategy's). Something else has traded or moved it; ",
                         way_out));
  }
}

void Broker::accept_holding() {
  if (balances_.holding < Decimal()) throw Halt("the account is short; close that position first");
  // What is missing was the strategy's first. What is extra never becomes its own.
  const Decimal kept =
      std::max(std::min(book_.position, balances_.holding - book_.untouched), Decimal());
  book_.cash += (book_.position - kept) * Decimal::of(moment_.close);
  book_.position = kept;
  book_.untouched = balances_.holding - kept;
  forget_position_if_flat();
  const std::string what = concat("accepted the account's balance: the position is ", kept.text(),
                                  ", and ", book_.untouched.text(), " stays untouched");
  save(what);
  client_.notice(what);
}

void Broker::save(const std::string& what) { journal_.write(clock_.now(), what, book_); }

void Broker::tell(News::Kind kind, int reason, const std::string& detail, std::int64_t order) {
  news_.push_back({.kind = kind, .reason = reason, .text = detail, .order = order});
}

}  // namespace envrack::live
