#include "reader.hpp"

#include <envrack/trading/contract.h>

#include <algorithm>
#include <cmath>
#include <envrack/trading/detail/resample.hpp>
#include <utility>

namespace envrack::market {
namespace {

using kit::concat;

std::size_t place_in(const std::vector<std::string>& names, const std::string& name) {
  return static_cast<std::size_t>(std::find(names.begin(), names.end(), name) - names.begin());
}

std::string envs_table(const Setup& setup) {
  const Value name = setup.constant(ENVRACK_TRADING_BARS);
  return name.exists() ? name.text() : ENVRACK_TRADING_EXECUTION_BARS;
}

Table table_named_by(const Setup& setup, const std::string& parameter) {
  const Value name = setup.parameter(parameter);
  return setup.table(name.exists() ? name.text() : envs_table(setup), parameter);
}

Series filled_forward(Series values) {
  for (std::size_t row = 1; row < values.size(); ++row) {
    if (std::isnan(values[row])) values[row] = values[row - 1];
  }
  return values;
}

}  // namespace

std::optional<std::int64_t> read_duration(const Setup& setup, const std::string& parameter) {
  const Value value = setup.parameter(parameter);
  return value.exists() ? std::optional(value.duration()) : std::nullopt;
}

std::vector<std::size_t> choose(const Value& list, const std::vector<std::string>& known) {
  std::vector<std::size_t> chosen;
  for (const Value& item : list.items()) {
    chosen.push_back(place_in(known, item.text()));
    if (chosen.back() == known.size()) {
      item.refuse(kit::unknown_name("output", item.text(), known));
    }
  }
  return chosen;
}

Reader::Reader(Setup& setup, const std::string& parameter, const Reader* symbols_of)
    : execution_(trading::execution_bars(setup)), table_(table_named_by(setup, parameter)) {
  if (!table_.timed() && table_.rows() > 0) {
    throw Refusal(parameter, concat("table '", table_.name(),
                                    "' has no times, so nothing says when a row is known"));
  }
  if (std::max(table_.rows(), execution_.rows()) >= UINT32_MAX) {
    throw Refusal(parameter, concat("table '", table_.name(), "' has over 4 billion rows"));
  }
  envs_own_ = table_.name() == envs_table(setup) || table_.name() == ENVRACK_TRADING_EXECUTION_BARS;
  read_timing(setup);
  if (execution_.open() && !table_.open() && !envs_own_) {
    setup.notice(concat("the bars are live, and table '", table_.name(),
                        "' will not grow; if its file does, give that source \"follow\": true"));
  }
  find_layout(setup, parameter);
  choose_symbols(setup, symbols_of);
  find_rows();
}

void Reader::read_timing(const Setup& setup) {
  const auto delay = read_duration(setup, "delay");
  if (table_.dates_only() && !delay) {
    throw Refusal("delay", concat("table '", table_.name(),
                                  "' is stamped only with dates, and a day's value is not known at "
                                  "that day's midnight; state how long after it each row is "
                                  "published, such as \"delay\": \"1d\""));
  }
  delay_ = delay.value_or(0);
  max_age_ = read_duration(setup, "max_age");
  if (!max_age_ && !envs_own_ && (table_.open() || execution_.open())) {
    throw Refusal("max_age", concat("the data are live, so if table '", table_.name(),
                                    "' stopped growing its last row would be shown for ever; state "
                                    "when a row is too old, such as \"max_age\": \"2d\""));
  }
}

void Reader::find_layout(const Setup& setup, const std::string& parameter) {
  const Value named = setup.parameter("symbol_column");
  if (named.exists()) {
    symbol_column_ = &table_.column(named.text(), "symbol_column");
    if (symbol_column_->type != ENVRACK_I32 && table_.rows() > 0) {
      named.refuse(concat("column '", named.text(), "' does not hold text"));
    }
  } else {
    symbol_column_ = detail::find_symbol_column(table_, parameter);
  }
  if (symbol_column_ != nullptr) {
    offered_ = kit::names_of(symbol_column_->categories);
    return;
  }
  const envrack_column* traded = table_.find_column("traded");
  if (traded != nullptr && traded->type == ENVRACK_FLAG) traded_ = traded;
  for (const std::string& name : table_.column_names()) {
    if (offered_.empty()) offered_ = kit::names_of(table_.column(name).labels);
  }
}

void Reader::choose_symbols(Setup& setup, const Reader* symbols_of) {
  const Value given = setup.parameter("symbols");
  const bool is_long = symbol_column_ != nullptr;
  symbols_ = symbols_of != nullptr ? symbols_of->symbols_
             : given.exists()      ? given.texts()
                                   : setup.constant(ENVRACK_TRADING_SYMBOLS).texts();
  if (symbols_.empty()) symbols_ = {"asset"};
  if (!is_long && offered_.empty()) {
    const bool stated = given.exists() && symbols_of == nullptr;
    if (symbols_.size() > 1 && symbols_of != nullptr) {
      throw Refusal(concat("table '", table_.name(), "' needs a column `symbol`, since '",
                           symbols_of->table_.name(), "' has several symbols"));
    }
    if (stated) given.refuse(concat("table '", table_.name(), "' has no symbols to choose from"));
    symbols_.resize(1);
    places_ = {0};
    return;
  }
  std::vector<std::string> missing;
  for (const std::string& symbol : symbols_) {
    places_.push_back(place_in(offered_, symbol));
    if (places_.back() == offered_.size()) missing.push_back(symbol);
  }
  if (missing.empty()) return;
  const std::string where = concat("table '", table_.name(), "'");
  const bool unrelated = missing.size() == symbols_.size();
  const bool unnamed = symbols_ == std::vector<std::string>{"asset"};
  // A symbol may have no news yet. One that is missing from a finished table is more likely a typo.
  const bool may_come = is_long && table_.open() && !unnamed;
  if (given.exists() && !may_come) {
    given.refuse(concat(where, ": ", kit::unknown_name("symbol", missing[0], offered_)));
  }
  if (unrelated && !is_long && symbols_of == nullptr) {
    symbols_ = offered_;
    places_.resize(symbols_.size());
    for (std::size_t i = 0; i < places_.size(); ++i) places_[i] = i;
  } else if (unnamed && offered_.size() <= 1) {
    places_ = {0};
  } else if (unrelated && !may_come && !offered_.empty()) {
    throw Refusal("symbols", concat(where, " has none of the env's symbols (",
                                    kit::unknown_name("symbol", missing[0], offered_),
                                    "); name the ones to show in `symbols`"));
  } else {
    setup.notice(concat(where, " has no rows for ", kit::join(missing), ", shown as zeros"));
  }
}

void Reader::find_rows() {
  if (symbol_column_ != nullptr) {
    rows_.resize(symbols_.size());
    std::vector<std::vector<std::size_t>*> by_code(offered_.size());
    for (std::size_t i = 0; i < places_.size(); ++i) {
      if (places_[i] < offered_.size()) by_code[places_[i]] = &rows_[i];
    }
    const auto* codes = static_cast<const std::int32_t*>(symbol_column_->values);
    for (std::size_t row = 0; row < table_.rows(); ++row) {
      const auto code = static_cast<std::size_t>(codes[row]);
      if (code < by_code.size() && by_code[code] != nullptr) by_code[code]->push_back(row);
    }
    return;
  }
  rows_.resize(1);
  rows_[0].reserve(table_.rows());
  for (std::size_t row = 0; row < table_.rows(); ++row) {
    const auto trades = [&](std::size_t place) {
      return place < traded_->width &&
             static_cast<const Flag*>(traded_->values)[row * traded_->width + place] != 0;
    };
    if (traded_ == nullptr || std::any_of(places_.begin(), places_.end(), trades)) {
      rows_[0].push_back(row);
    }
  }
}

std::vector<std::string> Reader::axis() const {
  return symbols_.size() > 1 ? symbols_ : std::vector<std::string>();
}

const envrack_column& Reader::numbers(const std::string& name, const std::string& parameter) const {
  const envrack_column* found = find_column(name);
  const envrack_column& column = found != nullptr ? *found : table_.column(name, parameter);
  const std::string where = concat("column '", name, "' of table '", table_.name(), "' ");
  if (column.categories != nullptr || column.type == ENVRACK_BYTES) {
    throw Refusal(parameter, where + "holds text; choose a column of numbers");
  }
  if (column.width > 1 && (symbol_column_ != nullptr || column.width != offered_.size())) {
    throw Refusal(parameter, where + "holds several values a row, and not one for each symbol");
  }
  return column;
}

Selection Reader::select(std::size_t symbol) const {
  Selection chosen;
  const bool is_long = symbol_column_ != nullptr;
  if (!is_long && !offered_.empty() && places_[symbol] >= offered_.size()) return chosen;
  chosen.rows = rows_[is_long ? symbol : 0];
  chosen.place = is_long ? 0 : places_[symbol];
  chosen.known_at.resize(chosen.rows.size());
  chosen.present.resize(chosen.rows.size());
  const auto known_at = table_.known_at();
  for (std::size_t i = 0; i < chosen.rows.size(); ++i) {
    chosen.known_at[i] = kit::saturating_add(known_at[chosen.rows[i]], delay_);
    chosen.present[i] = traded_ == nullptr || chosen.value(*traded_, i) != 0 ? 1 : 0;
  }
  return chosen;
}

Track Reader::track(std::size_t symbol, const std::vector<const envrack_column*>& columns,
                    std::int64_t timeframe, const detail::UtcOffset& zone) const {
  Selection chosen = select(symbol);
  const std::size_t rows = chosen.rows.size();
  const auto read = [&](const envrack_column& column) {
    return detail::series_of(rows, [&](std::size_t i) { return chosen.value(column, i); });
  };
  Track track;
  if (timeframe == table_.period() || rows == 0) {
    for (const envrack_column* column : columns) {
      track.columns.push_back(filled_forward(read(*column)));
    }
    track.known_at = std::move(chosen.known_at);
    track.present = std::move(chosen.present);
    return track;
  }

  std::vector<std::int64_t> stamps(rows);
  for (std::size_t i = 0; i < rows; ++i) {
    stamps[i] = table_.stamps()[chosen.rows[i]];
    chosen.known_at[i] = table_.known_at()[chosen.rows[i]];
  }
  // An unfinished last bin can stay, since it is not shown before its end...
  detail::Bins bins = detail::bin_rows(stamps, chosen.known_at, timeframe, zone);
  if (table_.open() && !envs_own_ && table_.period() > 0) {
    // ...or before the end of a bar that may yet start in it.
    const std::int64_t overhang = (stamps.back() - bins.last_end) % table_.period();
    if (overhang != 0) {
      bins.known_at.back() =
          std::max(bins.known_at.back(), bins.last_end + table_.period() + overhang);
    }
  }
  for (const envrack_column* column : columns) {
    const Series joined = detail::aggregate(bins, detail::aggregate_of(column->name),
                                            read(*column).data(), 1, chosen.present.data());
    track.columns.push_back(filled_forward(joined));
  }
  for (std::size_t bin = 0; bin < bins.known_at.size(); ++bin) {
    track.known_at.push_back(kit::saturating_add(bins.known_at[bin], delay_));
    track.present.push_back(*std::max_element(chosen.present.data() + bins.first_row[bin],
                                              chosen.present.data() + bins.first_row[bin + 1]));
  }
  return track;
}

RowCounts Reader::rows_by_bar(const std::vector<std::int64_t>& known_at) const {
  RowCounts counts;
  counts.reserve(clock().size());
  std::uint32_t known = 0;
  for (const std::int64_t time : clock()) {
    while (known < known_at.size() && known_at[known] <= time) ++known;
    const bool stale =
        known > 0 && max_age_ && kit::saturating_add(known_at[known - 1], *max_age_) < time;
    counts.push_back(stale ? 0 : known);
  }
  return counts;
}

}  // namespace envrack::market
