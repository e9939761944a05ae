#include "chain.hpp"

#include <cmath>
#include <envrack/kit/time.hpp>
#include <envrack/trading/side_table.hpp>
#include <tuple>

namespace envrack::derivatives {
namespace {

using kit::concat;

/// The column that `columns.ROLE` names. Numbers may be missing.
const envrack_column& column_for(const Setup& setup, const Table& table, const std::string& role,
                                 envrack_type type, const char* holding) {
  const Value name = setup.parameter("columns." + role);
  const envrack_column& column = table.column(name.text(), "columns." + role);
  if (column.type != type || column.width != 1 ||
      (type == ENVRACK_I32 && column.categories == nullptr)) {
    name.refuse(
        concat("column '", name.text(), "' does not hold ", holding, "; name one that does"));
  }
  return column;
}

const double* numbers_for(const Setup& setup, const Table& table, const std::string& role) {
  return static_cast<const double*>(column_for(setup, table, role, ENVRACK_F64, "numbers").values);
}

std::vector<double> rights_of(const envrack_column& column) {
  std::vector<double> rights;
  for (const std::string& name : kit::names_of(column.categories)) {
    const std::string word = kit::lower_case(name);
    const bool call = word == "call" || word == "c" || word == "ce";
    if (!call && word != "put" && word != "p" && word != "pe") {
      throw Refusal(
          "columns.right",
          concat("'", name, "' is neither a call nor a put; name the column that says which"));
    }
    rights.push_back(call ? 1 : -1);
  }
  return rights;
}

}  // namespace

Chain::Chain(Setup& setup)
    : table_(finished_table(setup, "chain")),
      delay_(trading::read_delay(table_, setup.parameter("delay"))) {
  const envrack_column& kinds = column_for(setup, table_, "right", ENVRACK_I32, "text");
  const std::vector<double> rights = rights_of(kinds);
  const auto* expiries = static_cast<const std::int64_t*>(
      column_for(setup, table_, "expiry", ENVRACK_TIME, "dates").values);
  const double* strikes = numbers_for(setup, table_, "strike");
  const double* bids = numbers_for(setup, table_, "bid");
  const double* asks = numbers_for(setup, table_, "ask");
  for (std::size_t row = 0; row < table_.rows(); ++row) {
    if (!(bids[row] >= 0 && asks[row] > 0 && asks[row] >= bids[row] && strikes[row] > 0)) continue;
    const double right =
        rights.at(static_cast<std::size_t>(static_cast<const std::int32_t*>(kinds.values)[row]));
    const std::int64_t expiry =
        kit::saturating_add(expiries[row], expiries[row] % kit::day == 0 ? kit::day : 0);
    quotes_.push_back({kit::saturating_add(table_.known_at()[row], delay_),
                       {right, strikes[row], expiry},
                       bids[row],
                       asks[row]});
  }
  if (quotes_.size() < table_.rows()) {
    setup.notice(concat(table_.rows() - quotes_.size(), " of the chain's ", table_.rows(),
                        " quotes are missing, crossed or without an ask, and were left out"));
  }
}

std::span<const OptionQuote> Chain::between(std::int64_t from, std::int64_t to) const {
  const auto after = [&](std::int64_t time) {
    return std::partition_point(quotes_.begin(), quotes_.end(),
                                [&](const OptionQuote& quote) { return quote.known_at <= time; });
  };
  return {after(from), after(to)};
}

const OptionQuote* Chain::find(std::span<const OptionQuote> quotes, const Contract& contract) {
  const OptionQuote* newest = nullptr;
  for (const OptionQuote& quote : quotes) {
    if (newest != nullptr && quote.contract == contract && quote.known_at == newest->known_at &&
        (quote.bid != newest->bid || quote.ask != newest->ask)) {
      throw Refusal("chain", concat("it has two different quotes for the ",
                                    contract.right > 0 ? "call" : "put", " struck at ",
                                    contract.strike, " known at ", kit::format_time(quote.known_at),
                                    "; keep one underlying and one series in a chain"));
    }
    if (quote.contract == contract) newest = &quote;
  }
  return newest;
}

std::optional<Contract> Chain::nearest(std::span<const OptionQuote> quotes, const Contract& wanted,
                                       std::int64_t now) {
  const auto distance = [&](const Contract& contract) {
    return std::tuple(contract.expiry < wanted.expiry, std::abs(contract.expiry - wanted.expiry),
                      std::abs(contract.strike - wanted.strike));
  };
  std::optional<Contract> best;
  for (const OptionQuote& quote : quotes) {
    if (quote.contract.right != wanted.right || quote.contract.expiry <= now) continue;
    if (!best || distance(quote.contract) < distance(*best)) best = quote.contract;
  }
  return best;
}

void Chain::snapshots(const Setup& setup, std::vector<std::int64_t>& times,
                      std::vector<double>& spots) const {
  const double* prices = numbers_for(setup, table_, "underlying");
  for (std::size_t row = 0; row < table_.rows(); ++row) {
    const std::int64_t time = kit::saturating_add(table_.known_at()[row], delay_);
    if (!(prices[row] > 0) || (!times.empty() && times.back() == time)) continue;
    times.push_back(time);
    spots.push_back(prices[row]);
  }
}

}  // namespace envrack::derivatives
