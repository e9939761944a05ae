#include "table_reader.hpp"

#include <envrack/trading/contract.h>

#include <algorithm>
#include <envrack/kit/precompute.hpp>
#include <envrack/trading/bars.hpp>
#include <utility>

namespace envrack::market {
namespace {

using kit::concat;

std::string envs_table(const Setup& setup) {
  const Value name = setup.constant(ENVRACK_TRADING_BARS);
  return name.exists() ? name.text() : ENVRACK_TRADING_EXECUTION_BARS;
}

Table open_table(const Setup& setup, const std::string& parameter) {
  const Value name = setup.parameter(parameter);
  Table table = setup.table(name.exists() ? name.text() : envs_table(setup), parameter);
  if (table.rows() >= UINT32_MAX) {
    throw Refusal(parameter, concat("table '", table.name(), "' has over 4 billion rows"));
  }
  return table;
}

/// `symbol_column` may be empty.
trading::SideTable by_symbol(const Table& table, const std::string& parameter, std::int64_t delay,
                             const std::string& symbol_column) {
  if (symbol_column.empty()) return {table, parameter, delay};
  const envrack_column& symbols = table.column(symbol_column, "symbol_column");
  if (symbols.type != ENVRACK_I32 && table.rows() > 0) {
    throw Refusal("symbol_column", concat("column '", symbol_column, "' does not hold text"));
  }
  return {table, parameter, delay, &symbols};
}

}  // namespace

std::vector<std::size_t> choose(const Value& list, const std::vector<std::string>& known) {
  std::vector<std::size_t> chosen;
  for (const Value& item : list.items()) {
    const auto found = std::find(known.begin(), known.end(), item.text());
    if (found == known.end()) item.refuse(kit::unknown_name("output", item.text(), known));
    chosen.push_back(static_cast<std::size_t>(found - known.begin()));
  }
  return chosen;
}

TableReader::TableReader(Setup& setup, const std::string& parameter, const TableReader* symbols_of)
    : execution_(trading::execution_bars(setup)),
      parameter_(parameter),
      symbol_column_(
          setup.parameter("symbol_column").exists() ? setup.parameter("symbol_column").text() : ""),
      table_(open_table(setup, parameter)),
      first_row_(table_, 0, 1),
      side_(by_symbol(first_row_.table(), parameter,
                      trading::read_delay(table_, setup.parameter("delay")), symbol_column_)),
      envs_own_(table().name() == envs_table(setup) ||
                table().name() == ENVRACK_TRADING_EXECUTION_BARS),
      max_age_(kit::optional_duration(setup.parameter("max_age"))) {
  if (!max_age_ && !envs_own_ && is_live()) {
    throw Refusal("max_age", concat("the data are live, so if table '", table().name(),
                                    "' stopped growing its last row would be shown for ever; state "
                                    "when a row is too old, such as \"max_age\": \"2d\""));
  }
  if (execution_.open() && !table().open() && !envs_own_) {
    setup.notice(concat("the bars are live, and table '", table().name(),
                        "' will not grow; if its file does, give that source \"follow\": true"));
  }
  choose_symbols(setup, symbols_of);
}

void TableReader::read_corporate_actions(Setup& setup, const kit::Zone& zone) {
  if (setup.parameter("symbol_column").exists()) {
    throw Refusal("symbol_column",
                  "`corporate_actions` tells symbols apart by a column symbol, ticker or tic; load "
                  "the prices with the source `bars`, or rename the column");
  }
  listed_ = &kit::precompute<trading::CorporateActions>(setup, "actions", {}, [&](auto& so_far) {
    so_far.update(setup, table(), symbols_, zone);
    return true;
  });
  actions_ = listed_->before(table().rows());
  warn_of_unbooked_actions(setup);
}

/// Adjusting hides from the agent a jump that its account suffers, unless the venue books it too.
void TableReader::warn_of_unbooked_actions(Setup& setup) const {
  const bool may_be_traded = envs_own_ || !side_.symbols().empty();
  const bool real_account = setup.constant(ENVRACK_TRADING_CAPITAL).exists();
  if (!may_be_traded || real_account || trading::prices_are_adjusted(setup)) return;
  const Value booked = setup.constant(ENVRACK_TRADING_CORPORATE_ACTIONS);
  if (!booked.exists() && setup.find_signal("split_ratio") != nullptr) return;
  const std::vector<std::string> traded = setup.constant(ENVRACK_TRADING_SYMBOLS).texts();
  std::vector<std::string> unbooked;
  for (const std::string kind : {"split", "dividend"}) {
    const bool hidden = std::ranges::any_of(actions_, [&](const trading::CorporateAction& action) {
      return (kind == "split" ? action.split != 1 : action.dividend != 0) &&
             std::ranges::count(traded, symbols_[action.asset]) > 0;
    });
    if (hidden && std::ranges::count(booked.texts(), kind) == 0) unbooked.push_back(kind + "s");
  }
  if (unbooked.empty()) return;
  setup.notice(concat("it adjusts for ", kit::join(unbooked, " and "),
                      " that the exchange does not book, so the account gains or loses by jumps "
                      "that the agent cannot see; give the exchange the same `corporate_actions`"));
}

void TableReader::choose_symbols(Setup& setup, const TableReader* symbols_of) {
  const Value given = setup.parameter("symbols");
  const std::vector<std::string>& offered = side_.symbols();
  const std::string where = concat("table '", table().name(), "'");
  symbols_ = symbols_of != nullptr ? symbols_of->symbols_
             : given.exists()      ? given.texts()
                                   : setup.constant(ENVRACK_TRADING_SYMBOLS).texts();
  if (symbols_.empty()) symbols_ = {"asset"};
  if (!side_.is_long() && offered.empty()) {
    if (symbols_.size() > 1 && symbols_of != nullptr) {
      throw Refusal(concat(where, " needs a column `symbol`, since '", symbols_of->table().name(),
                           "' has several symbols"));
    }
    if (given.exists() && symbols_of == nullptr) {
      given.refuse(where + " has no symbols to choose from");
    }
    symbols_.resize(1);
    return;
  }
  side_.notice_assumed_symbol(setup, symbols_[0]);
  std::vector<std::string> missing = symbols_;
  std::erase_if(missing, [&](const std::string& symbol) { return side_.find(symbol).has_value(); });
  if (missing.empty()) return;
  const bool unrelated = missing.size() == symbols_.size();
  const bool unnamed = symbols_ == std::vector<std::string>{"asset"};
  // A symbol may have no news yet. One that is missing from a finished table is more likely a typo.
  const bool may_come = side_.is_long() && table().open() && !unnamed;
  if (given.exists() && !may_come) {
    given.refuse(concat(where, ": ", kit::unknown_name("symbol", missing[0], offered)));
  }
  if (unrelated && !side_.is_long() && symbols_of == nullptr) {
    symbols_ = offered;
  } else if (unrelated && !may_come && !offered.empty()) {
    throw Refusal("symbols", concat(where, " has none of the env's symbols (",
                                    kit::unknown_name("symbol", missing[0], offered),
                                    "); name the ones to show in `symbols`"));
  } else if (!unnamed || !offered.empty()) {
    setup.notice(concat(where, " has no rows for ", kit::join(missing), ", shown as zeros"));
  }
}

std::vector<std::string> TableReader::axis() const {
  return symbols_.size() > 1 ? symbols_ : std::vector<std::string>();
}

bool TableReader::has_late_actions(const Progress& done) const {
  return adjusts() && listed_->before(done.rows) != done.actions;
}

bool TableReader::has_late_rows(const Progress& done) const {
  return done.bars > 0 && done.rows < table_.rows() &&
         delayed(table_.known_at()[done.rows]) <= clock()[done.bars - 1];
}

TableReader::NewRows::NewRows(const TableReader& reader, Progress& done)
    : reader_(reader),
      first_(done.rows),
      part_(reader.table_, first_),
      side_(by_symbol(part_.table(), reader.parameter_, reader.side_.delay(),
                      reader.symbol_column_)) {
  done = {reader.table_.rows(), reader.clock().size(), reader.actions_};
  if (side_.is_long()) return;
  std::vector<std::size_t> places;
  for (const std::string& symbol : reader.symbols_) {
    if (const auto place = side_.find(symbol)) places.push_back(*place);
  }
  shared_rows_.reserve(part_.table().rows());
  for (std::size_t row = 0; row < part_.table().rows(); ++row) {
    const auto traded = [&](std::size_t place) { return side_.traded(row, place); };
    if (std::any_of(places.begin(), places.end(), traded)) shared_rows_.push_back(row);
  }
}

PickedRows TableReader::NewRows::of(std::size_t symbol) const {
  const std::string& name = reader_.symbols_[symbol];
  const auto place = side_.find(name);
  if (!place) return {};
  PickedRows chosen{
      side_.is_long() ? side_.rows_of(name) : trading::SymbolRows{shared_rows_, {}, *place}, {}};
  chosen.known_at.resize(chosen.size());
  chosen.present.resize(chosen.size());
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    chosen.known_at[i] = side_.known_at(chosen.rows[i]);
    chosen.present[i] = side_.traded(chosen.rows[i], *place) ? 1 : 0;
    chosen.rows[i] += first_;
  }
  return chosen;
}

}  // namespace envrack::market
