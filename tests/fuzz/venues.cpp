// What the live venues read: amounts, replies and the order journal.
#include <algorithm>
#include <envrack/error.hpp>

#include <envrack/live/decimal.hpp>
#include <envrack/live/faults.hpp>
#include <envrack/live/json.hpp>
#include "fuzz.hpp"
#include "journal.hpp"

namespace envrack::fuzz {
namespace {

void check_amount(std::string_view text) {
  const auto amount = live::Decimal::parse(text);
  if (!amount) return;
  require(live::Decimal::parse(amount->text()) == amount, "an amount reads back as it was written");
  const auto lot = live::Decimal::of(0.003);
  require(amount->floor(lot) <= *amount && *amount - amount->floor(lot) < lot,
          "rounding down loses less than a lot");
}

void read_every_way(const live::Json& value) {
  const auto attempt = [](const auto& read) {
    try {
      read();
    } catch (const live::Trouble&) {
      return;
    }
  };
  attempt([&] { check_amount(value.text()); });
  attempt([&] { value.number(); });
  attempt([&] { value.integer(); });
  attempt([&] { std::for_each(value.items().begin(), value.items().end(), read_every_way); });
  attempt([&] { std::for_each(value.members().begin(), value.members().end(), read_every_way); });
}

void check_journal(std::string_view bytes) {
  const std::string path = write_scratch("journal", bytes);
  const live::Identity identity{"binance", {"BTCUSDT"}, false, live::Decimal::of(1000)};
  live::StrategyBook book;
  try {
    live::Journal journal(path, identity);
    if (!journal.recovered()) return;
    book = *journal.recovered();
    journal.write({0, "again"}, book);
  } catch (const Refusal&) {
    return;
  }
  const live::StrategyBook again = live::Journal(path, identity).recovered().value();
  require(again.cash == book.cash && again.holdings[0].position == book.holdings[0].position &&
              again.gates == book.gates && again.orders.size() == book.orders.size(),
          "a book reads back as it was written");
}

}  // namespace

void venues(std::string_view input) {
  check_amount(input);
  if (input.starts_with(R"({"envrack_)")) check_journal(input);
  try {
    read_every_way(live::Json::parse(input));
  } catch (const live::Trouble&) {
    return;
  }
}

}  // namespace envrack::fuzz
