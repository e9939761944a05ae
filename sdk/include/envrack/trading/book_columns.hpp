// Finds the levels of an order book among a table's columns, by the words in their names:
// asks[0].price and bids[0].amount, ask_price_1 and bid_size_1, "Ask Price 1", or plain ask_price.
#pragma once

#include <array>
#include <charconv>
#include <cstddef>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "../kit/table_tools.hpp"

namespace envrack::detail {

/// Removes the first of `words` that `text` holds.
inline bool take_word(std::string& text, std::initializer_list<std::string_view> words) {
  for (const std::string_view word : words) {
    const std::size_t at = text.find(word);
    if (at == std::string::npos) continue;
    text.erase(at, word.size());
    return true;
  }
  return false;
}

}  // namespace envrack::detail

namespace envrack::trading {

/// The names of one level's columns.
struct BookLevel {
  std::string bid_price, bid_amount, ask_price, ask_amount;
};

/// From the best level on. Refuses a table with none, or with a level that is incomplete or
/// ambiguous, blaming `parameter`.
inline std::vector<BookLevel> find_book_levels(const Table& table, const std::string& parameter) {
  const std::string where = kit::concat("table '", table.name(), "' ");
  std::map<std::size_t, std::array<std::string, 4>> found;
  for (const std::string& name : table.column_names()) {
    std::string rest = kit::lower_case(name);
    const bool bid = detail::take_word(rest, {"bids", "bid"});
    if (!bid && !detail::take_word(rest, {"asks", "ask"})) continue;
    // In "asksize" the first "s" went with the side.
    const bool amount = detail::take_word(
        rest, {"amount", "size", "ize", "quantity", "qty", "volume", "vol", "sz"});
    if (!amount) detail::take_word(rest, {"price", "px"});
    detail::take_word(rest, {"best", "level"});
    std::erase_if(rest,
                  [](char c) { return std::string_view("[]._- ").find(c) != std::string::npos; });
    std::size_t number = 0;
    if (std::from_chars(rest.data(), rest.data() + rest.size(), number).ptr !=
        rest.data() + rest.size()) {
      continue;
    }
    std::string& slot = found[number][(bid ? 0 : 2) + (amount ? 1 : 0)];
    if (!slot.empty()) {
      throw Refusal(parameter,
                    kit::concat(where, "has both '", slot, "' and '", name, "'; remove one"));
    }
    slot = name;
  }
  if (found.empty() || found.begin()->first > 1) {
    throw Refusal(parameter, kit::concat(where,
                                         "has no best level of a book; name its columns like "
                                         "asks[0].price and bids[0].amount, or ask_price_1 and "
                                         "bid_size_1. It has: ",
                                         kit::join(table.column_names())));
  }
  constexpr std::array roles{"bid price", "bid amount", "ask price", "ask amount"};
  std::vector<BookLevel> levels;
  for (std::size_t number = found.begin()->first; number <= found.rbegin()->first; ++number) {
    const std::array<std::string, 4>& names = found[number];
    for (std::size_t i = 0; i < roles.size(); ++i) {
      if (!names[i].empty()) continue;
      throw Refusal(parameter,
                    kit::concat(where, "has no ", roles[i], " for level ", number,
                                "; every level needs a price and an amount on both sides"));
    }
    levels.push_back({names[0], names[1], names[2], names[3]});
  }
  return levels;
}

/// The sizes in a table of trades, or null.
inline const envrack_column* find_amount_column(const Table& trades) {
  return kit::find_any_column(trades, {"amount", "size", "qty", "quantity", "volume"});
}

}  // namespace envrack::trading
