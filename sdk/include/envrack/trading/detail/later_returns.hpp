// The returns that a search for leaks compares columns with.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "../bars.hpp"
#include "rank_correlation.hpp"

namespace envrack::detail {

/// With fewer independent samples, chance alone can reach any correlation.
inline constexpr std::size_t fewest_samples = 20;

class LaterReturns {
 public:
  using Rows = std::vector<std::size_t>;

  /// Takes the env's bars as they were before `execute_on` joined them, as far as `until`.
  LaterReturns(const Setup& setup, std::int64_t until) : bars_(finest_bars(setup)) {
    ends_ = bars_.known_at().first(bars_.rows_known_by(until));
    closes_ = bars_.values("close").data();
    symbols_ = bars_.column("close").width;
    const envrack_column* flags = bars_.find_column("traded");
    if (flags != nullptr && flags->type == ENVRACK_FLAG && flags->width == symbols_) {
      traded_ = static_cast<const Flag*>(flags->values);
    }
  }

  std::span<const std::int64_t> ends() const { return ends_; }
  std::int64_t period() const { return bars_.period(); }
  std::size_t symbols() const { return symbols_; }

  bool has_bar(std::size_t row, std::size_t symbol) const {
    return close(row, symbol) != 0 && (traded_ == nullptr || traded_[row * symbols_ + symbol] != 0);
  }

  /// Of the returns over `span` bars after each row. It is valid until other rows are asked for.
  const Ranks& after(const Rows& rows, std::size_t symbol, std::size_t span) {
    if (rows != ranked_rows_ || ranked_.size() > most_ranked) {
      ranked_.clear();
      ranked_rows_ = rows;
    }
    if (const auto found = ranked_.find({symbol, span}); found != ranked_.end())
      return found->second;
    const auto later = [&](std::size_t row) { return change(row, row + span, symbol); };
    return ranked_.emplace(std::pair(symbol, span), ranks_at(rows, later)).first->second;
  }

  /// For each symbol, the sum of the weights of the rows after which it rises, less those after
  /// which it falls. It sorts nothing, so that it can be asked of all symbols.
  std::vector<double> directions(const Rows& rows, const std::vector<double>& weights,
                                 std::size_t span) const {
    std::vector<double> sums(symbols_);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double* now = closes_ + rows[i] * symbols_;
      const double* later = closes_ + std::min(rows[i] + span, ends_.size() - 1) * symbols_;
      const double weight = weights[i];
      for (std::size_t symbol = 0; symbol < symbols_; ++symbol) {
        // The sign, with no branch.
        const double move = later[symbol] - now[symbol];
        sums[symbol] += weight * (std::copysign(0.5, move) - std::copysign(0.5, 0 - move));
      }
    }
    return sums;
  }

  /// The rank correlation that a symbol's own past has at least with its return over `span` bars:
  /// high if it bounces between bid and ask, keeps to a peg, or was drawn from a formula.
  double foretold_by_past(std::size_t symbol, std::size_t span) {
    const auto [known, fresh] = foretold_.emplace(std::pair(symbol, span), 0);
    if (!fresh) return known->second;
    Rows rows;
    const std::size_t stride = std::max(span, ends_.size() / 2048);
    for (std::size_t row = span; row + span < ends_.size(); row += stride) {
      if (has_bar(row, symbol)) rows.push_back(row);
    }
    if (rows.size() >= fewest_samples / 2) {
      known->second = foretold_at(rows, rows.size(), symbol, span);
    }
    return known->second;
  }

  /// The same at these rows alone, of which so many are `independent`.
  double foretold_at(const Rows& rows, std::size_t independent, std::size_t symbol,
                     std::size_t span) const {
    constexpr std::size_t lags = 8;
    double most = 0;
    const Ranks later = ranks_at(rows, [&](auto row) { return change(row, row + span, symbol); });
    const auto weigh = [&](const auto& predictor) {
      const double measured = ranks_at(rows, predictor).correlation(later);
      most = std::max(most, least_correlation(measured, static_cast<double>(independent), 2));
    };
    const auto back = [&](std::size_t row, std::size_t lag) {
      return row - std::min(row, lag * span);
    };
    weigh([&](std::size_t row) { return close(row, symbol); });
    const auto above_mean = [&](std::size_t row) {
      double sum = 0;
      for (std::size_t lag = 1; lag <= lags; ++lag) sum += change(back(row, lag), row, symbol);
      return sum;
    };
    weigh(above_mean);
    weigh([&](std::size_t row) { return above_mean(row) > 0 ? 1.0 : 0.0; });
    for (std::size_t lag = 0; lag < lags; ++lag) {
      weigh([&](std::size_t row) { return change(back(row, lag + 1), back(row, lag), symbol); });
    }
    if (span > 1)
      weigh([&](std::size_t row) { return change(row - (row > 0 ? 1 : 0), row, symbol); });
    return most;
  }

 private:
  static constexpr std::size_t most_ranked = 256;

  static Table finest_bars(const Setup& setup) {
    Table joined = trading::execution_bars(setup);
    const Value name = setup.constant(ENVRACK_TRADING_BARS);
    const auto source = name.is_text() ? setup.find_table(name.text()) : std::nullopt;
    const envrack_column* closes = source ? source->find_column("close") : nullptr;
    const bool fits = closes != nullptr && closes->type == ENVRACK_F64 && closes->flags == 0 &&
                      closes->width == joined.column("close").width;
    return fits ? *source : joined;
  }

  template <class Function>
  static Ranks ranks_at(const Rows& rows, const Function& value_at) {
    std::vector<double> values(rows.size());
    std::transform(rows.begin(), rows.end(), values.begin(), value_at);
    return Ranks(values);
  }

  double close(std::size_t row, std::size_t symbol) const {
    return closes_[std::min(row, ends_.size() - 1) * symbols_ + symbol];
  }
  /// It is finite, even where a price is 0.
  double change(std::size_t from, std::size_t to, std::size_t symbol) const {
    const double share = (close(to, symbol) - close(from, symbol)) / std::abs(close(from, symbol));
    return std::isfinite(share) ? share : 0;
  }

  Table bars_;
  std::span<const std::int64_t> ends_;
  const double* closes_ = nullptr;
  const Flag* traded_ = nullptr;
  std::size_t symbols_ = 1;
  Rows ranked_rows_;
  std::map<std::pair<std::size_t, std::size_t>, Ranks> ranked_;  // By symbol and span.
  std::map<std::pair<std::size_t, std::size_t>, double> foretold_;
};

}  // namespace envrack::detail
