// Features `window` and `indicators`. The second is the newest row of the first.
#pragma once

#include <envrack/plugin.hpp>
#include <envrack/trading/corporate_actions.hpp>
#include <envrack/trading/windows.hpp>

#include "schema.hpp"
#include "signal_window.hpp"

namespace envrack::market {

inline constexpr char window_parameters[] = R"json(
  "table": {"type": "string", "description": "The table to read. Default: the env's bars."},
  "timeframe": {"type": "string",
    "description": "Join rows into bars of this length. Default: the env's `execute_on`; a table of coarser bars, or of instants, is read as it is."},
  "timezone": {"type": "string",
    "description": "The zone from whose midnight a timeframe's bars are counted. Default: the env's, or UTC."},
  "close_column": {"type": "string", "default": "close",
    "description": "The column that indicators and normalisations take for the close."},
  "lookback": {"type": "integer", "minimum": 2, "maximum": 1000000, "default": 100,
    "description": "The rows over which rolling_zscore measures."},)json";

inline constexpr auto window_schema =
    join_schema(R"json({
  "type": "object", "required": ["length"], "properties": {
  "length": {"type": "integer", "minimum": 1, "maximum": 1000000, "description": "How many rows to show."},
  "columns": {"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": 10000,
    "uniqueItems": true,
    "description": "Columns of the table, or indicators such as rsi_14. Default: the five of a bar, or else every column of numbers."},
  "normalize": {"type": ["string", "object"], "default": "none",
    "additionalProperties": {"type": "string"},
    "description": "none, log_return, relative, zscore, minmax or rolling_zscore; or an object that gives one of these for some columns."},
  )json",
                signal_window_parameters, window_parameters, trading::corporate_actions_parameter,
                ",", reader_parameters);

inline constexpr auto indicators_schema =
    join_schema(R"json({
  "type": "object", "required": ["names"], "properties": {
  "names": {"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": 10000,
    "uniqueItems": true,
    "description": "Indicators with their periods, such as rsi_14, macd_hist or bb_upper_20_2, or columns of the table."},
  "normalize": {"type": ["string", "object"], "default": "none",
    "additionalProperties": {"type": "string"},
    "description": "none, log_return, relative or rolling_zscore; or an object that gives one of these for some names."},
  )json",
                window_parameters, trading::corporate_actions_parameter, ",", reader_parameters);

class WindowFeature {
 public:
  static constexpr About about{.kind = Kind::feature,
                               .name = "window",
                               .summary =
                                   "The last rows of any table's columns or indicators, or the "
                                   "last steps of signals, oldest first.",
                               .schema = window_schema.data()};

  explicit WindowFeature(Setup& setup);

  void ready(Setup& setup) {
    if (signals_) signals_->ready(setup);
  }
  void reset(const Lanes& lanes) const {
    if (signals_) signals_->reset(lanes);
  }
  void step(const Lanes& lanes) const {
    if (signals_) signals_->step(lanes);
  }
  void observe(const Lanes& lanes) const {
    signals_ ? signals_->observe(lanes) : observe_strided(lanes, 0);
  }
  /// The host calls it only for a table's window, whose values are sure to be finite.
  void observe_strided(const Lanes& lanes, std::size_t stride) const {
    windows_.observe(lanes, stride);
  }

 protected:
  /// `length` 0 gives the newest row, with no axis of rows.
  WindowFeature(Setup& setup, const std::string& names_parameter, std::size_t length);

 private:
  std::optional<SignalWindow> signals_;  // If it is there, no table is read.
  trading::Windows windows_;
};

class IndicatorsFeature : public WindowFeature {
 public:
  static constexpr About about{.kind = Kind::feature,
                               .name = "indicators",
                               .summary = "Technical indicators by name, with TA-Lib's formulas.",
                               .schema = indicators_schema.data()};

  explicit IndicatorsFeature(Setup& setup) : WindowFeature(setup, "names", 0) {}
};

}  // namespace envrack::market
