#include "flows.hpp"

#include <algorithm>
#include <cmath>
#include <envrack/trading/book_columns.hpp>

namespace envrack::market {
namespace {

using kit::concat;

/// 1 for a word that says yes, -1 for one that says no, and NaN for any other.
double sign_of(const std::string& text, bool is_side) {
  const std::string word = kit::lower_case(text);
  if (!is_side) return word == "true" ? 1 : word == "false" ? -1 : kit::no_value;
  if (word == "buy" || word == "b") return 1;
  if (word == "sell" || word == "s") return -1;
  return word.empty() || word == "unknown" ? 0 : kit::no_value;
}

double sign_of(double number, bool is_side) {
  if (number == 1) return 1;
  if (is_side && std::isnan(number)) return 0;
  return number == (is_side ? -1 : 0) ? -1 : kit::no_value;
}

}  // namespace

void Flow::add(const std::vector<std::int64_t>& known_at, const Series& amounts) {
  known_at_.append(known_at);
  amounts_.append(amounts);
}

Flow::Totals Flow::over(std::int64_t time, std::int64_t span) const {
  const auto first =
      std::upper_bound(known_at_.begin(), known_at_.end(), kit::saturating_add(time, -span));
  Totals totals;
  for (auto row = static_cast<std::size_t>(first - known_at_.begin());
       row < known_at_.size() && known_at_[row] <= time; ++row) {
    totals.net += amounts_[row];
    totals.gross += std::abs(amounts_[row]);
  }
  return totals;
}

void add_trades(const TableReader& trades, const PickedRows& rows, Flow& flow) {
  const envrack_column* amount = trading::find_amount_column(trades.table());
  const envrack_column* side =
      kit::find_any_column(trades.table(), {"side", "taker_side", "aggressor"});
  const bool is_side = side != nullptr;
  if (!is_side) side = kit::find_any_column(trades.table(), {"is_buyer_maker", "isBuyerMaker"});
  if (amount == nullptr || side == nullptr) {
    throw Refusal("trades", concat("table '", trades.table().name(),
                                   "' needs a column `amount`, and `side` (the taker's: buy or "
                                   "sell) or `is_buyer_maker`. It has: ",
                                   kit::join(trades.table().column_names())));
  }
  amount = &trades.numbers(amount->name, "trades");
  const std::vector<std::string> words = kit::names_of(side->categories);
  Series signs;
  for (const std::string& word : words) signs.push_back(sign_of(word, is_side));

  const Series amounts = kit::series_of(rows.rows.size(), [&](std::size_t i) {
    const double cell = rows.value(*side, i);
    const bool is_word = cell >= 0 && cell < static_cast<double>(words.size());
    const double sign = is_word ? signs[static_cast<std::size_t>(cell)]
                                : sign_of(words.empty() ? cell : kit::no_value, is_side);
    if (std::isnan(sign)) {
      throw Refusal(
          "trades",
          concat("table '", trades.table().name(), "' has ", side->name, " '",
                 is_word ? words[static_cast<std::size_t>(cell)] : concat(cell), "' at ",
                 kit::format_time(trades.table().stamps()[rows.rows[i]]), "; write ",
                 is_side ? "the taker's side as buy or sell, or 1 or -1" : "true or false"));
    }
    const double size = std::abs(rows.value(*amount, i));
    return std::isnan(size) ? 0 : (is_side ? sign : -sign) * size;
  });
  flow.add(rows.known_at, amounts);
}

}  // namespace envrack::market
