#include "funding_names.hpp"

#include <envrack/trading/contract.h>

#include <algorithm>
#include <cctype>
#include <envrack/kit/text.hpp>

namespace envrack::simulated {
namespace {

using kit::concat;

/// For BTC/USDT:USDT: btc, btcusdt and btcusdtusdt.
std::vector<std::string> beginnings(const std::string& name) {
  std::vector<std::string> all;
  std::string letters;
  for (const char letter : kit::lower_case(name) + " ") {
    if (std::ispunct(static_cast<unsigned char>(letter)) == 0 && letter != ' ') {
      letters += letter;
    } else {
      all.push_back(letters);
    }
  }
  return all;
}

/// Whether one spells the first words of the other.
bool are_alike(const std::string& one, const std::string& other) {
  const std::vector<std::string> ones = beginnings(one);
  const std::vector<std::string> others = beginnings(other);
  return std::ranges::count(ones, others.back()) + std::ranges::count(others, ones.back()) > 0;
}

void doubt_stranger(Setup& setup, const std::string& symbol, const std::string& stranger) {
  const std::string only = concat("has rates only for '", stranger, "'");
  const std::string bars = setup.constant(ENVRACK_TRADING_BARS).text();
  if (setup.constant("detail.symbol_of." + bars).exists()) {
    setup.parameter("funding")["table"].refuse(
        concat("it ", only, ", and '", symbol, "' is traded; give that symbol's rates, or if the ",
               "two are the same, give env.symbols the table's name"));
  }
  setup.notice(concat("the funding table ", only, ", and they are charged to ",
                      symbol == "asset"
                          ? "bars that have no name; if that is right, name them so in env.symbols"
                          : concat("'", symbol, "'; if that is right, give the two one name")));
}

}  // namespace

void FundingNames::add(const std::vector<std::string>& listed,
                       const std::vector<std::string>& symbols) {
  for (const std::string& name : listed) {
    if (std::ranges::count(listed_, name) == 0) listed_.push_back(name);
  }
  if (symbols.size() == 1 && listed_.size() == 1) {
    chosen_ = listed_;  // A table of one symbol serves one asset, and goes on doing so as it grows.
  } else if (chosen_.empty() || std::ranges::count(listed_, symbols[0]) > 0) {
    chosen_ = symbols;
  }
}

void FundingNames::check(Setup& setup, const std::vector<std::string>& symbols) const {
  for (std::size_t asset = 0; asset < symbols.size(); ++asset) {
    if (!are_alike(symbols[asset], of(asset))) doubt_stranger(setup, symbols[asset], of(asset));
  }
  for (const std::string& name : listed_) {
    if (std::ranges::count(chosen_, name) > 0) continue;
    for (const std::string& own : chosen_) {
      if (!are_alike(name, own)) continue;
      setup.notice(concat("the funding table's rows for '", name, "' are not charged; if they are ",
                          "rates of '", own, "', spell them so"));
    }
  }
}

}  // namespace envrack::simulated
