// Tells the user, while a feature is composed, of columns that know the future.
#pragma once

#include <cstddef>
#include <cstdint>
#include <envrack/trading/leaks.hpp>
#include <envrack/trading/normalization.hpp>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "table_reader.hpp"

namespace envrack::market {

/// It looks at a sample, so that its cost has a bound whatever the size of the data.
class LeakNotices {
 public:
  /// The feature must have declared its main output, whose last axis names its columns.
  /// `inputs` are those of the table's columns that it comes from, if the feature can tell.
  LeakNotices(Setup& setup, const TableReader& reader,
              const std::vector<const envrack_column*>& inputs = {});

  /// One symbol of a window.
  void examine(std::size_t symbol, const trading::WindowRows& rows);
  /// The whole observation, at each of the env's bars.
  void examine(std::span<const float> by_bar);
  std::vector<std::string> notices() const;
  /// How many of the env's bars it searches. The notices stay the same while this does.
  std::size_t bars() const { return search_ ? clock_.size() : 0; }

 private:
  void examine(std::size_t symbol, std::size_t column, std::span<const std::int64_t> known_at,
               const std::function<double(std::size_t)>& value_in);

  std::span<const std::int64_t> clock_;
  std::string observation_;
  std::vector<std::string> labels_;
  std::vector<std::string> symbols_;
  std::size_t samples_ = 0;
  std::size_t every_ = 1;  // Of so many symbols, one is examined.
  bool live_ = false;
  std::optional<trading::LeakSearch> search_;  // Empty if there is nothing to look for.
};

/// All of that, for an observation that is given whole at each of the env's bars.
void notice_leaks(Setup& setup, const TableReader& reader, std::span<const float> by_bar);

}  // namespace envrack::market
