#include "window.hpp"

#include <envrack/trading/contract.h>

#include <algorithm>
#include <cmath>
#include <envrack/trading/detail/indicator_names.hpp>
#include <limits>
#include <optional>
#include <utility>

#include "normalize.hpp"
#include "reader.hpp"

namespace envrack::market {
namespace {

namespace ta = detail::ta;
using detail::no_value;
using kit::concat;

constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

std::vector<std::string> default_columns(const Reader& reader) {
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
  const std::vector<std::string> names{"none",   "log_return", "relative",
                                       "zscore", "minmax",     "rolling_zscore"};
  const auto found = std::find(names.begin(), names.end(), value.text());
  if (found == names.end()) value.refuse(kit::unknown_name("method", value.text(), names));
  const auto method = static_cast<Method>(found - names.begin());
  if (!has_rows && (method == Method::zscore || method == Method::minmax)) {
    value.refuse(
        concat(*found, " measures within a window of two rows or more; use rolling_zscore"));
  }
  return method;
}

/// What to show, and which of the table's columns that takes.
class Recipe {
 public:
  Recipe(Setup& setup, const Reader& reader, const std::string& parameter, bool has_rows)
      : reader_(reader), close_column_(setup.parameter("close_column").text()) {
    const Value given = setup.parameter(parameter);
    names_ = given.exists() ? given.texts() : default_columns(reader);
    for (std::size_t i = 0; i < names_.size(); ++i) add(names_[i], concat(parameter, ".", i));
    read_methods(setup.parameter("normalize"), has_rows);
    for (const Column& column : columns_) {
      const bool against_close =
          column.method == Method::relative || column.method == Method::log_return;
      if (against_close && column.measure != Measure::amount)
        close_ = input(close_column_, "close_column");
    }
    warn_of_short_history(setup);
  }

  const std::vector<std::string>& names() const { return names_; }
  const std::vector<Column>& columns() const { return columns_; }
  const std::vector<const envrack_column*>& inputs() const { return inputs_; }

  /// Any column of the table may hold prices, but for flags and the volume.
  bool shows_levels() const {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].method != Method::none) continue;
      if (columns_[i].measure != Measure::amount) return true;
      const Origin& origin = origins_[i];
      if (origin.indicator || names_[i] == "volume") continue;
      if (inputs_[origin.inputs[0]]->type != ENVRACK_FLAG) return true;
    }
    return false;
  }

  Sheet sheet_of(Track track) const {
    // Before a listing the table holds zeros, which are no prices.
    const auto listed = static_cast<std::size_t>(
        std::find(track.present.begin(), track.present.end(), 1) - track.present.begin());
    for (Series& values : track.columns) values = detail::without_first(listed, std::move(values));
    Sheet sheet;
    for (std::size_t i = 0; i < origins_.size(); ++i) {
      const Origin& origin = origins_[i];
      if (origin.indicator) {
        sheet.columns.push_back(compute(origin, track, names_[i]));
      } else {
        sheet.columns.push_back(track.columns[origin.inputs[0]]);
      }
    }
    if (close_) sheet.close = std::move(track.columns[*close_]);
    sheet.known_at = std::move(track.known_at);
    sheet.present = std::move(track.present);
    return sheet;
  }

  /// When the first full window of a sheet is known. Gaps in a plain column do not hold it up.
  std::int64_t warm_at(const Sheet& sheet, std::size_t length, std::size_t lookback) const {
    std::size_t first = 0;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const std::size_t start = origins_[i].indicator ? ta::first_value(sheet.columns[i]) : 0;
      first = std::max(first, start + history_of(columns_[i].method, lookback));
    }
    return first + length <= sheet.known_at.size() ? sheet.known_at[first + length - 1] : never;
  }

 private:
  struct Origin {
    std::optional<ta::Indicator> indicator;
    std::vector<std::size_t> inputs;  // For an indicator, in the order of its `reads`.
  };

  std::size_t input(const std::string& name, const std::string& parameter) {
    const envrack_column* column = &reader_.numbers(name, parameter);
    const auto found = std::find(inputs_.begin(), inputs_.end(), column);
    if (found != inputs_.end()) return static_cast<std::size_t>(found - inputs_.begin());
    inputs_.push_back(column);
    return inputs_.size() - 1;
  }

  void add(const std::string& name, const std::string& parameter) {
    if (reader_.find_column(name) != nullptr) {
      const std::string lower = kit::lower_case(name);
      const bool of_bar = lower == "open" || lower == "high" || lower == "low" || lower == "close";
      const bool is_price =
          name == close_column_ || (of_bar && reader_.find_column(close_column_) != nullptr);
      origins_.push_back({std::nullopt, {input(name, parameter)}});
      columns_.push_back({name, Method::none, is_price ? Measure::price : Measure::amount});
      return;
    }
    const auto indicator = ta::find_indicator(name, parameter);
    if (!indicator) {
      std::vector<std::string> known = reader_.table().column_names();
      for (const ta::Formula& formula : ta::formulas()) known.push_back(ta::full_name(formula));
      throw Refusal(parameter, kit::unknown_name("column or indicator", name, known));
    }
    Origin origin{indicator, {}};
    for (const char initial : indicator->formula->reads) {
      const char* other = initial == 'h' ? "high" : initial == 'l' ? "low" : "volume";
      origin.inputs.push_back(initial == 'c' ? input(close_column_, "close_column")
                                             : input(other, parameter));
    }
    origins_.push_back(origin);
    const ta::Unit unit = indicator->formula->unit;
    columns_.push_back({name, Method::none,
                        unit == ta::Unit::price      ? Measure::price
                        : unit == ta::Unit::distance ? Measure::distance
                                                     : Measure::amount});
  }

  void read_methods(const Value& given, bool has_rows) {
    for (const Value& item : given.items()) {
      const auto found = std::find(names_.begin(), names_.end(), item.key());
      if (found == names_.end()) item.refuse(kit::unknown_name("column", item.key(), names_));
      Column& column = columns_[static_cast<std::size_t>(found - names_.begin())];
      column.method = read_method(item, has_rows);
      if (!has_rows && column.method == Method::relative && column.measure == Measure::amount) {
        item.refuse("this is no price, and has no window to be relative to; use rolling_zscore");
      }
    }
    if (!given.is_text()) return;
    const Method method = read_method(given, has_rows);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const bool no_price = columns_[i].measure == Measure::amount;
      const bool oscillator = no_price && origins_[i].indicator;
      const bool flag =
          !origins_[i].indicator && inputs_[origins_[i].inputs[0]]->type == ENVRACK_FLAG;
      if (flag || (method == Method::log_return && oscillator)) continue;
      if (method == Method::relative && (oscillator || (no_price && !has_rows))) continue;
      columns_[i].method = method;
    }
  }

  void warn_of_short_history(Setup& setup) const {
    const Value continues = setup.constant(ENVRACK_TRADING_CONTINUES_HISTORY);
    if (!reader_.table().open() || (continues.is_number() && continues.number() == 1)) return;
    for (std::size_t i = 0; i < origins_.size(); ++i) {
      const auto& indicator = origins_[i].indicator;
      if (!indicator || !indicator->formula->cumulative()) continue;
      setup.notice(concat("'", names_[i],
                          "' adds up the whole history, and the live data do not continue the "
                          "training file, so its level is not what the policy saw in training"));
    }
  }

  /// An indicator runs over the symbol's own bars, and holds its value through a halt.
  static Series compute(const Origin& origin, const Track& track, const std::string& name) {
    std::vector<Flag> used = track.present;
    for (const std::size_t input : origin.inputs) {
      std::fill_n(used.begin(), ta::first_value(track.columns[input]), 0);
    }
    const ta::Indicator indicator = origin.indicator.value_or(ta::Indicator{});
    ta::Bars bars;
    for (std::size_t i = 0; i < origin.inputs.size(); ++i) {
      const char initial = indicator.formula->reads[i];
      Series& own = initial == 'h'   ? bars.high
                    : initial == 'l' ? bars.low
                    : initial == 'c' ? bars.close
                                     : bars.volume;
      own.reserve(used.size());
      for (std::size_t row = 0; row < used.size(); ++row) {
        if (used[row] != 0) own.push_back(track.columns[origin.inputs[i]][row]);
      }
    }
    const Series values = indicator(bars);
    const std::size_t first = ta::first_value(values);
    std::size_t seen = 0;
    return detail::series_of(used.size(), [&](std::size_t row) {
      seen += used[row];
      if (seen <= first) return no_value;
      if (!std::isfinite(values[seen - 1])) narrow(values[seen - 1], name, track.known_at[row]);
      return values[seen - 1];
    });
  }

  const Reader& reader_;
  std::string close_column_;
  std::vector<std::string> names_;
  std::vector<Column> columns_;
  std::vector<Origin> origins_;
  std::vector<const envrack_column*> inputs_;
  std::optional<std::size_t> close_;
};

std::int64_t read_timeframe(Setup& setup, const Reader& reader) {
  const Table& table = reader.table();
  const auto given = read_duration(setup, "timeframe");
  if (!given) return table.period() == 0 ? 0 : std::max(table.period(), reader.execution_period());
  if (*given == 0) throw Refusal("timeframe", "a bar must last some time; try 1h");
  if (*given < table.period()) {
    throw Refusal("timeframe", concat(kit::format_duration(*given), " is finer than the ",
                                      kit::format_duration(table.period()), " bars of table '",
                                      table.name(), "'; choose a longer timeframe or finer data"));
  }
  if (table.open() && *given != table.period() && !detail::bins_are_fixed(*given)) {
    setup.notice(concat("bars of ", kit::format_duration(*given),
                        " are counted from the first day of the data, so live they may be cut "
                        "elsewhere than in training"));
  }
  return *given;
}

}  // namespace

Window::Window(Setup& setup)
    : Window(setup, "columns", static_cast<std::size_t>(setup.parameter("length").integer())) {}

Window::Window(Setup& setup, const std::string& names_parameter, std::size_t length) {
  const Reader reader(setup, "table");
  const Recipe recipe(setup, reader, names_parameter, length > 1);
  const std::int64_t timeframe = read_timeframe(setup, reader);
  const detail::UtcOffset zone = read_zone(setup);
  const auto lookback = static_cast<std::size_t>(setup.parameter("lookback").integer());
  declare(setup,
          concat(length > 0 ? "The last rows, oldest first," : "Indicators", " of table '",
                 reader.table().name(), "'"),
          reader.axis(), length, recipe.names(), recipe.shows_levels() ? 0 : flags::level_free);
  const std::size_t rows = std::max<std::size_t>(length, 1);
  // A late listing does not hold up the others: it shows zeros until it has its own history.
  std::int64_t warm = never;
  for (std::size_t symbol = 0; symbol < reader.symbol_count(); ++symbol) {
    if (setup.cancelled()) throw Cancelled();
    Sheet sheet = recipe.sheet_of(reader.track(symbol, recipe.inputs(), timeframe, zone));
    warm = std::min(warm, recipe.warm_at(sheet, rows, lookback));
    RowCounts counts = reader.rows_by_bar(sheet.known_at);
    add(normalize(std::move(sheet), recipe.columns(), rows, lookback), std::move(counts));
  }
  setup.warm_at(warm);
}

}  // namespace envrack::market
