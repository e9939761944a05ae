// The parameters that `bars` and `table` share. schemas.hpp explains them.
#pragma once

#include <cstdint>
#include <envrack/kit/zone.hpp>
#include <envrack/setup.hpp>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "times/written_time.hpp"

namespace envrack::files {

/// A column by its name, or by its position from 1.
struct ColumnChoice {
  std::string name;
  std::size_t position = 0;
  std::string parameter{};  // The one to blame.
};

struct ReadOptions {
  explicit ReadOptions(const Setup& setup);

  /// To end a refusal of rows in which no time was found.
  std::string advice_on_no_times() const {
    return timed ? "" : ". If it is a list with no times, as of sectors, set `timed` to false";
  }

  kit::Zone zone;
  /// By role. A time or a volume may have several.
  std::map<std::string, std::vector<ColumnChoice>> columns;
  std::vector<std::string> names;
  std::set<std::string> symbols;
  std::string files;
  std::string encoding;
  std::string date_format;
  std::string time_unit;
  std::string repeated_hour;
  std::optional<std::int64_t> date;
  DateOrder date_order = DateOrder::unknown;
  char separator = 0;
  char decimal = 0;
  bool drop_bad_rows = false;
  bool widen_bars = false;
  bool from_trades = false;  // Each row is a trade, whose price stands for all four.
  bool follow = false;
  /// False for a list with no times, such as of sectors. If it is absent, the file tells.
  std::optional<bool> timed = true;
  std::function<void()> throw_if_cancelled;
};

std::vector<Value> one_or_more(const Value& given);

}  // namespace envrack::files
