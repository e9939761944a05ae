#include "window_plan.hpp"

#include <envrack/trading/contract.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <envrack/trading/bar_observation.hpp>
#include <envrack/trading/warm_up.hpp>
#include <limits>
#include <utility>

namespace envrack::market {
namespace {

using kit::concat;
using trading::Indicator;
using trading::Measure;
using trading::PriceHistory;
using trading::WindowColumn;
using Method = trading::Normalization;

constexpr std::array<std::pair<const char*, Series PriceHistory::*>, 4> history_columns{
    {{"high", &PriceHistory::high},
     {"low", &PriceHistory::low},
     {"close", &PriceHistory::close},
     {"volume", &PriceHistory::volume}}};

std::vector<std::string> default_columns(const TableReader& reader) {
  std::vector<std::string> names{"open", "high", "low", "close", "volume"};
  const auto exists = [&](const std::string& name) { return reader.find_column(name) != nullptr; };
  if (std::all_of(names.begin(), names.end(), exists)) return names;
  names = reader.table().column_names();
  std::erase_if(names, [&](const std::string& name) {
    return reader.table().column(name).type != ENVRACK_F64;
  });
  if (names.empty()) {
    throw Refusal("table", concat("table '", reader.table().name(), "' has no column of numbers"));
  }
  return names;
}

Method read_method(const Value& value, bool has_rows) {
  const Method method = trading::read_normalization(value);
  if (!has_rows && (method == Method::zscore || method == Method::minmax)) {
    value.refuse(value.text() +
                 " measures within a window of two rows or more; use rolling_zscore");
  }
  return method;
}

/// An indicator runs over the symbol's own bars, and holds its value through a halt.
Series compute(const Indicator& indicator, const std::vector<std::size_t>& inputs,
               const TimeframeRows& joined, const std::string& name,
               WindowPlan::Past::ColumnPast& past) {
  std::vector<Flag> used = joined.present;
  for (const std::size_t input : inputs) {
    std::fill_n(used.begin(), kit::first_valid_row(joined.columns[input]), 0);
  }
  PriceHistory history;
  auto input = inputs.begin();
  for (const auto& [column, member] : history_columns) {
    if (!indicator.reads(column)) continue;
    const Series& all = joined.columns[*input++];
    Series& own = history.*member;
    own.reserve(used.size());
    for (std::size_t row = 0; row < used.size(); ++row) {
      if (used[row] != 0) own.push_back(all[row]);
    }
  }
  const Series values = indicator.next(std::move(history), past.memory);
  auto next = values.begin();
  return kit::series_of(used.size(), [&](std::size_t row) {
    if (used[row] == 0) return past.held;
    const double value = *next++;
    const bool is_cold = std::isnan(value) && std::isnan(past.held);
    if (!is_cold && !std::isfinite(value)) trading::to_observed(value, name, joined.known_at[row]);
    return past.held = value;
  });
}

}  // namespace

WindowPlan::WindowPlan(Setup& setup, const TableReader& reader, const std::string& parameter,
                       bool has_rows)
    : reader_(reader),
      close_column_(setup.parameter("close_column").text()),
      warms_up_(trading::warms_up(setup, reader.table())) {
  if (reader.adjusts() && scale_of(close_column_) != Scale::price) {
    throw Refusal("close_column",
                  "`corporate_actions` adjusts the columns open, high, low, close and volume "
                  "alone; choose one of the four prices, or remove it");
  }
  const Value given = setup.parameter(parameter);
  names_ = given.exists() ? given.texts() : default_columns(reader);
  for (std::size_t i = 0; i < names_.size(); ++i) add(names_[i], concat(parameter, ".", i));
  read_methods(setup.parameter("normalize"), has_rows);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    WindowColumn& column = columns_[i];
    column.lookback = static_cast<std::size_t>(setup.parameter("lookback").integer());
    // The other methods give the same for any scale.
    column.rebased =
        reader.adjusts() && column.method == Method::none && sources_[i].scale != Scale::none;
    if (column.needs_close()) close_ = input(close_column_, "close_column");
  }
  warn_of_short_history(setup);
}

bool WindowPlan::shows_levels() const {
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (columns_[i].method != Method::none) continue;
    if (columns_[i].measure != Measure::other) return true;
    const ColumnSource& source = sources_[i];
    if (source.indicator || names_[i] == "volume") continue;
    if (inputs_[source.inputs[0]]->type != ENVRACK_FLAG) return true;
  }
  return false;
}

trading::WindowRows WindowPlan::rows_of(TimeframeRows joined, std::size_t length,
                                        Past& past) const {
  past.columns.resize(columns_.size());
  // Before a listing the table holds zeros, which are no prices.
  const auto listed =
      past.listed
          ? 0
          : static_cast<std::size_t>(std::find(joined.present.begin(), joined.present.end(), 1) -
                                     joined.present.begin());
  past.listed = past.listed || listed < joined.present.size();
  for (Series& values : joined.columns) values = kit::with_leading_gaps(listed, std::move(values));
  trading::WindowRows rows;
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    const auto& [indicator, inputs, scale] = sources_[i];
    rows.columns.push_back(indicator
                               ? compute(*indicator, inputs, joined, names_[i], past.columns[i])
                               : joined.columns[inputs[0]]);
    rows.factors.push_back(columns_[i].rebased ? joined.factors.of(scale) : Series());
  }
  if (close_) rows.close = std::move(joined.columns[*close_]);
  rows.known_at = std::move(joined.known_at);
  rows.present = std::move(joined.present);
  note_warm_up(rows, length, past);
  return rows;
}

void WindowPlan::note_warm_up(const trading::WindowRows& rows, std::size_t length,
                              Past& past) const {
  const std::size_t before = std::exchange(past.rows, past.rows + rows.known_at.size());
  std::size_t first = 0;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    std::size_t& cold = past.columns[i].cold_rows;
    if ((warms_up_ || sources_[i].indicator) && cold == before) {
      cold += kit::first_valid_row(rows.columns[i]);
    }
    first = std::max(first, cold + columns_[i].history());
  }
  const std::size_t full = first + length - 1;
  if (full >= before && full < past.rows) past.warm = rows.known_at[full - before];
}

std::size_t WindowPlan::input(const std::string& name, const std::string& parameter) {
  const envrack_column* column = &reader_.numbers(name, parameter);
  const auto found = std::find(inputs_.begin(), inputs_.end(), column);
  if (found != inputs_.end()) return static_cast<std::size_t>(found - inputs_.begin());
  inputs_.push_back(column);
  return inputs_.size() - 1;
}

void WindowPlan::add(const std::string& name, const std::string& parameter) {
  if (reader_.find_column(name) != nullptr) {
    const Scale scale = scale_of(name);
    const bool is_price = name == close_column_ ||
                          (scale == Scale::price && reader_.find_column(close_column_) != nullptr);
    sources_.push_back({std::nullopt, {input(name, parameter)}, scale});
    columns_.push_back({name, Method::none, is_price ? Measure::price : Measure::other});
    return;
  }
  if (!Indicator::exists(name)) {
    std::vector<std::string> known = reader_.table().column_names();
    for (const std::string& other : Indicator::names()) known.push_back(other);
    throw Refusal(parameter, kit::unknown_name("column or indicator", name, known));
  }
  const Indicator indicator(name, parameter);
  ColumnSource source{indicator, {}, indicator.totals_volume() ? Scale::volume : Scale::none};
  if (indicator.measure() != Measure::other) source.scale = Scale::price;
  for (const auto& [column, member] : history_columns) {
    if (!indicator.reads(column)) continue;
    source.inputs.push_back(member == &PriceHistory::close ? input(close_column_, "close_column")
                                                           : input(column, parameter));
  }
  sources_.push_back(source);
  columns_.push_back({name, Method::none, indicator.measure()});
}

void WindowPlan::read_methods(const Value& given, bool has_rows) {
  for (const Value& item : given.items()) {
    const auto found = std::find(names_.begin(), names_.end(), item.key());
    if (found == names_.end()) item.refuse(kit::unknown_name("column", item.key(), names_));
    WindowColumn& column = columns_[static_cast<std::size_t>(found - names_.begin())];
    column.method = read_method(item, has_rows);
    if (!has_rows && column.method == Method::relative && column.measure == Measure::other) {
      item.refuse("this is no price, and has no window to be relative to; use rolling_zscore");
    }
  }
  if (!given.is_text()) return;
  const Method method = read_method(given, has_rows);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const bool no_price = columns_[i].measure == Measure::other;
    const bool oscillator = no_price && sources_[i].indicator;
    const bool flag =
        !sources_[i].indicator && inputs_[sources_[i].inputs[0]]->type == ENVRACK_FLAG;
    if (flag || (method == Method::log_return && oscillator)) continue;
    if (method == Method::relative && (oscillator || (no_price && !has_rows))) continue;
    columns_[i].method = method;
  }
}

void WindowPlan::warn_of_short_history(Setup& setup) const {
  const Value continues = setup.constant(ENVRACK_TRADING_CONTINUES_HISTORY);
  if (!reader_.table().open() || (continues.is_number() && continues.number() == 1)) return;
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    const auto& indicator = sources_[i].indicator;
    if (!indicator || !indicator->totals_volume()) continue;
    setup.notice(concat("'", names_[i],
                        "' adds up the whole history, and the live data do not continue the "
                        "training file, so its level is not what the policy saw in training"));
  }
}

}  // namespace envrack::market
