// Technical indicators by name, with TA-Lib's formulas. docs/reference/components/features.md lists
// them.
//
//   const kit::Series rsi = Indicator("rsi_14")(PriceHistory{.close = closes});
#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "detail/indicator_names.hpp"
#include "price_history.hpp"

namespace envrack::trading {

class Indicator {
 public:
  /// The name holds the periods, as in rsi_14 or bb_upper_20_2.5. Refuses an unknown name or bad
  /// periods, blaming `parameter`.
  explicit Indicator(std::string_view name, const std::string& parameter = "")
      : definition_(definition_of(name)) {
    if (definition_ == nullptr)
      throw Refusal(parameter, kit::unknown_name("indicator", name, names()));
    periods_ =
        detail::ta::read_periods(*definition_, name.substr(definition_->name.size()), parameter);
  }

  /// Whether `name` is an indicator's, whatever its periods.
  static bool exists(std::string_view name) { return definition_of(name) != nullptr; }

  /// Every indicator, with its usual periods.
  static std::vector<std::string> names() {
    std::vector<std::string> all;
    for (const auto& definition : detail::ta::definitions())
      all.push_back(detail::ta::full_name(definition));
    return all;
  }

  /// Whether it needs PriceHistory's "high", "low", "close" or "volume".
  bool reads(std::string_view column) const {
    const bool known =
        column == "high" || column == "low" || column == "close" || column == "volume";
    return known && definition_->reads.find(column[0]) != std::string_view::npos;
  }
  Measure measure() const { return definition_->measure; }
  /// Whether it is a running total of volume, which never forgets where the history began.
  bool totals_volume() const { return definition_->name == "obv" || definition_->name == "ad"; }

  /// One value a row, which depends on no later row. Rows are gaps until there is enough history.
  kit::Series operator()(const PriceHistory& history) const {
    detail::Recursions none;
    return compute(history, none);
  }

  /// What `next` remembers of a history. It starts empty, and does not grow with the rows.
  class Memory {
    friend Indicator;
    PriceHistory recent_;
    std::size_t rows_ = 0;
    detail::Recursions recursions_;
  };

  /// For live data: the values of the `added` rows, which follow those that `memory` has seen. They
  /// are bit for bit what the whole history gives.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): it is changed through `columns`.
  kit::Series next(PriceHistory added, Memory& memory) const {
    constexpr std::array columns{&PriceHistory::high, &PriceHistory::low, &PriceHistory::close,
                                 &PriceHistory::volume};
    // No formula looks further back, or takes longer to start.
    const std::size_t reach = 2 * (periods_[0] + periods_[1] + periods_[2] + 1);
    const std::size_t count = added.rows();
    if (count == 0) return {};
    for (const auto column : columns) {
      kit::Series& recent = memory.recent_.*column;
      (added.*column).insert((added.*column).begin(), recent.begin(), recent.end());
      recent = detail::last_of(added.*column, reach);
    }
    memory.recursions_.begin(memory.rows_ > reach ? reach : 0, reach);
    memory.rows_ += count;
    kit::Series values = compute(added, memory.recursions_);
    values.erase(values.begin(), values.end() - static_cast<std::ptrdiff_t>(count));
    return values;
  }

 private:
  kit::Series compute(const PriceHistory& history, detail::Recursions& recursions) const {
    const auto lacks = [&](std::string_view column, const kit::Series& values) {
      return reads(column) && values.size() != history.rows();
    };
    if (lacks("high", history.high) || lacks("low", history.low) || lacks("close", history.close) ||
        lacks("volume", history.volume)) {
      throw std::invalid_argument(
          kit::concat(definition_->name, " lacks rows of a column it reads"));
    }
    return definition_->compute({history, recursions}, periods_);
  }

  static const detail::ta::Definition* definition_of(std::string_view name) {
    for (const detail::ta::Definition& definition : detail::ta::definitions()) {
      if (!name.starts_with(definition.name)) continue;
      const std::string_view rest = name.substr(definition.name.size());
      if (rest.empty() || (rest.size() > 1 && rest[0] == '_' && rest[1] >= '-' && rest[1] <= '9')) {
        return &definition;
      }
    }
    return nullptr;
  }

  const detail::ta::Definition* definition_;
  detail::ta::Periods periods_;
};

}  // namespace envrack::trading
