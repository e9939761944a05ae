#include "journal_lines.hpp"

#include <envrack/random.h>
#include <envrack/trading/contract.h>

#include <algorithm>
#include <envrack/kit/json_writer.hpp>
#include <envrack/kit/time.hpp>
#include <envrack/live/faults.hpp>
#include <envrack/live/json.hpp>

namespace envrack::live {
namespace {

using kit::JsonWriter;

// The stored fields, for reading and writing alike. Changing them needs a new `journal_format`.

template <class Order, class Visit>
void each_order_field(Order& order, const Visit& visit) {
  visit("id", order.ticket.id);
  visit("legs", order.ticket.legs);
  visit("buys", order.ticket.buys);
  visit("quantity", order.ticket.quantity);
  visit("limit", order.ticket.limit);
  visit("stop", order.ticket.stop);
  visit("display", order.ticket.display);
  visit("on_close", order.ticket.on_close);
  visit("lifetime", order.ticket.lifetime);
  visit("sent_at", order.ticket.sent_at);
  visit("filled", order.ticket.booked.filled);
  visit("value", order.ticket.booked.value);
  visit("asset_fee", order.ticket.booked.asset_fee);
  visit("cash_fee", order.ticket.booked.cash_fee);
  visit("cause", order.cause);
  visit("acknowledged", order.acknowledged);
  visit("is_target", order.is_target);
  visit("cancelling", order.cancelling);
  visit("unit_cost", order.unit_cost);
  visit("stop_loss", order.stop_loss);
  visit("take_profit", order.take_profit);
}

template <class Order, class Visit>
void each_order_field_since_2(Order& order, const Visit& visit) {
  visit("serial", order.serial);
  visit("order", order.id);
  visit("flags", order.flags);
  visit("made_pair", order.made_pair);
  visit("reduces", order.ticket.reduces);
  visit("post_only", order.ticket.post_only);
}

template <class AnyHolding, class Visit>
void each_holding_field(AnyHolding& holding, const Visit& visit) {
  visit("position", holding.position);
  visit("untouched", holding.untouched);
  visit("fee_allowance", holding.fee_allowance);
  visit("entry_price", holding.entry_price);
  visit("opened_at", holding.opened_at);
  visit("stop_level", holding.stop_level);
  visit("target_level", holding.target_level);
}

template <class AnyBook, class Visit>
void each_book_field(AnyBook& book, const Visit& visit) {
  visit("cash", book.cash);
  visit("ruined", book.ruined);
  visit("acted_at", book.acted_at);
  visit("gates", book.gates);
}

template <class AnyBook, class Visit>
void each_book_field_since_2(AnyBook& book, const Visit& visit) {
  visit("serial", book.serial);
  visit("held_at", book.held_at);
  visit("payments_since", book.payments.since);
  visit("payments", book.payments.booked);
  visit("forced_since", book.forced_fills.since);
  visit("forced", book.forced_fills.booked);
}

struct FieldWriter {
  JsonWriter& json;

  template <class T>
  void operator()(const char* name, const T& value) const {
    json.field(name, value);
  }
  void operator()(const char* name, const Decimal& value) const { json.field(name, value.text()); }
  void operator()(const char* name, const std::vector<std::string>& texts) const {
    json.key(name).open('[');
    for (const std::string& text : texts) json.value(text);
    json.close(']');
  }
  template <class Number>
  void operator()(const char* name, const std::map<std::string, Number>& numbers) const {
    json.key(name).open('{');
    for (const auto& [key, number] : numbers) json.field(key, number);
    json.close('}');
  }
};

struct FieldReader {
  const Json& json;

  void operator()(const char* name, std::string& value) const { value = json[name].text(); }
  void operator()(const char* name, bool& value) const { value = json[name].boolean(); }
  void operator()(const char* name, double& value) const { value = json[name].number(); }
  void operator()(const char* name, std::int64_t& value) const { value = json[name].integer(); }
  void operator()(const char* name, Decimal& value) const { value = json[name].decimal(); }
  void operator()(const char* name, std::vector<std::string>& texts) const {
    for (const Json& item : json[name].items()) texts.push_back(item.text());
  }
  template <class Number>
  void operator()(const char* name, std::map<std::string, Number>& numbers) const {
    for (const Json& member : json[name].members()) {
      FieldReader{json[name]}(member.key().c_str(), numbers[member.key()]);
    }
  }
};

/// Format 1 stored no id, since it followed from the ticket's.
std::int64_t id_in_format_1(const Ticket& ticket) {
  std::uint64_t hash = 0;
  for (const char letter : ticket.id) hash = envrack_mix(hash, static_cast<unsigned char>(letter));
  return ENVRACK_FIRST_VENUE_ID + static_cast<std::int64_t>(hash >> 16U);  // Exact as a double.
}

OpenOrder order_in(const Json& stored, const std::vector<std::string>& symbols, bool is_format_1) {
  OpenOrder order;
  each_order_field(order, FieldReader{stored});
  order.ticket.is_exit = order.cause == "exit";
  if (is_format_1) {
    order.ticket.reduces = !order.ticket.buys;
    order.id = order.is_exit() ? 0 : id_in_format_1(order.ticket);
    return order;
  }
  each_order_field_since_2(order, FieldReader{stored});
  const auto found = std::ranges::find(symbols, stored["symbol"].text());
  if (found == symbols.end()) throw Trouble("an order is of another symbol");
  order.ticket.symbol = static_cast<std::size_t>(found - symbols.begin());
  return order;
}

}  // namespace

std::string header_line(const Identity& identity) {
  JsonWriter json;
  json.open('{').field("envrack_journal", journal_format).field("venue", identity.venue);
  std::vector<std::string> symbols = identity.symbols;
  std::ranges::sort(symbols);
  if (symbols.size() == 1) {
    json.field("symbol", symbols[0]);
  } else {
    FieldWriter{json}("symbols", symbols);
  }
  json.field("real_money", identity.real_money).field("capital", identity.capital.text());
  return json.close('}').text();
}

std::int64_t format_in(const std::string& header) {
  return Json::parse(header)["envrack_journal"].integer();
}

Identity identity_in(const std::string& header) {
  const Json json = Json::parse(header);
  Identity identity{
      json["venue"].text(), {}, json["real_money"].boolean(), json["capital"].decimal()};
  if (json.has("symbols")) {
    FieldReader{json}("symbols", identity.symbols);
  } else {
    identity.symbols = {json["symbol"].text()};
  }
  return identity;
}

std::string book_line(const JournalEntry& entry, const StrategyBook& book,
                      const std::vector<std::string>& symbols) {
  JsonWriter json;
  const FieldWriter write{json};
  json.open('{').field("time", kit::format_time(entry.time)).field("what", entry.what);
  each_book_field(book, write);
  if (symbols.size() == 1) {
    each_holding_field(book.holdings[0], write);
  } else {
    json.key("holdings").open('{');
    for (std::size_t symbol = 0; symbol < symbols.size(); ++symbol) {
      json.key(symbols[symbol]).open('{');
      each_holding_field(book.holdings[symbol], write);
      json.close('}');
    }
    json.close('}');
  }
  each_book_field_since_2(book, write);
  json.key("orders").open('[');
  for (const OpenOrder& order : book.orders) {
    json.open('{').field("symbol", symbols[order.ticket.symbol]);
    each_order_field(order, write);
    each_order_field_since_2(order, write);
    json.close('}');
  }
  json.close(']').key("events");
  return kit::concat(json.text(), "[", kit::join(entry.events, ","), "]}");
}

StrategyBook book_in(const std::string& line, const std::vector<std::string>& symbols) {
  const Json json = Json::parse(line);
  // A journal that began in format 1 keeps its old lines, so each line is judged by itself.
  const bool is_format_1 = !json.has("events");
  StrategyBook book;
  each_book_field(book, FieldReader{json});
  if (!is_format_1) each_book_field_since_2(book, FieldReader{json});
  for (const std::string& symbol : symbols) {
    const Json& stored = symbols.size() == 1 ? json : json["holdings"][symbol];
    each_holding_field(book.holdings.emplace_back(), FieldReader{stored});
  }
  for (const Json& order : json["orders"].items()) {
    book.orders.push_back(order_in(order, symbols, is_format_1));
  }
  return book;
}

}  // namespace envrack::live
