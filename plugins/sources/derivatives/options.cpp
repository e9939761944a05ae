// The source `options`.
#include <array>
#include <envrack/trading/expiry.hpp>

#include "black_scholes.hpp"
#include "chain.hpp"

namespace envrack::derivatives {
namespace {

using kit::concat;

/// A symbol: one contract, or with a tenor a run of them.
struct OptionSymbol {
  std::string name;
  Contract fixed;
  double moneyness = 1;
  std::int64_t tenor = 0;
};

/// One symbol's bar.
struct OptionBar {
  double open = 0, high = 0, low = 0, close = 0, volume = 0, bid = 0, ask = 0;
  double right = 0, strike = 0, underlying = 0, years = 0, volatility = 0;
  double delta = 0, gamma = 0, theta = 0, vega = 0, rho = 0;
  Flag traded = 0, expires = 0;

  void stand_at(double price) { open = high = low = close = bid = ask = price; }
};

struct Underlying {
  std::vector<std::int64_t> starts, known_at;
  std::int64_t period = 0;
  std::vector<double> open, high, low, close, volatility;
};

OptionSymbol read_symbol(const Value& item) {
  const std::string right = item["right"].text();
  const bool fixed = item["strike"].exists() && item["expiry"].exists() &&
                     !item["tenor"].exists() && !item["moneyness"].exists();
  if (!fixed && (!item["tenor"].exists() || item["strike"].exists() || item["expiry"].exists())) {
    item.refuse("give either a strike and an expiry, or a tenor and perhaps a moneyness");
  }
  OptionSymbol symbol{"", {right == "call" ? 1. : -1.}};
  if (fixed) {
    symbol.fixed.strike = item["strike"].number();
    symbol.fixed.expiry = trading::expiry_time(item["expiry"]);
    symbol.name = concat(right, "_", symbol.fixed.strike, "_", item["expiry"].text());
  } else {
    if (item["moneyness"].exists()) symbol.moneyness = item["moneyness"].number();
    symbol.tenor = item["tenor"].duration();
    if (symbol.tenor <= 0) item["tenor"].refuse("it must be longer than 0");
    symbol.name = concat(right, "_", symbol.moneyness, "x_", item["tenor"].text());
  }
  if (item["name"].exists()) symbol.name = item["name"].text();
  return symbol;
}

Underlying underlying_of_chain(const Setup& setup, const Chain& chain) {
  Underlying made;
  chain.snapshots(setup, made.known_at, made.close);
  if (made.close.size() < 2)
    throw Refusal("chain", "it has the underlying's price at fewer than two times");
  made.period = made.known_at[1] - made.known_at[0];
  for (std::size_t row = 1; row < made.close.size(); ++row) {
    made.period = std::min(made.period, made.known_at[row] - made.known_at[row - 1]);
  }
  for (const std::int64_t end : made.known_at) made.starts.push_back(end - made.period);
  return made;
}

Underlying underlying_of_bars(const Setup& setup) {
  const Table bars = finished_table(setup, "underlying");
  const auto column = [&](const std::string& name, const char* parameter) {
    const auto values = bars.values(name, parameter);
    if (bars.period() <= 0 || values.size() != bars.rows())
      throw Refusal("underlying", "give a table with the bars of one symbol");
    if (*std::min_element(values.begin(), values.end()) <= 0) {
      throw Refusal(parameter, concat("column '", name, "' must be above 0 throughout"));
    }
    return std::vector(values.begin(), values.end());
  };
  Underlying made{{bars.stamps().begin(), bars.stamps().end()},
                  {bars.known_at().begin(), bars.known_at().end()},
                  bars.period(),
                  column("open", "underlying"),
                  column("high", "underlying"),
                  column("low", "underlying"),
                  column("close", "underlying"),
                  {}};
  const Value volatility = setup.parameter("volatility");
  if (volatility.is_number()) made.volatility.assign(bars.rows(), volatility.number());
  if (!volatility.is_text()) return made;
  made.volatility = column(volatility.text(), "volatility");
  for (double& value : made.volatility) value *= setup.parameter("volatility_scale").number();
  if (*std::min_element(made.volatility.begin(), made.volatility.end()) > 5) {
    volatility.refuse(
        "it is above 500% throughout; if it is in percent, set volatility_scale to 0.01");
  }
  return made;
}

class Pricer {
 public:
  explicit Pricer(Setup& setup)
      : rate_(setup.parameter("rate").number()),
        yield_(setup.parameter("dividend_yield").number()) {
    const bool has_bars = setup.parameter("underlying").exists();
    if (setup.parameter("chain").exists() == setup.parameter("volatility").exists()) {
      throw Refusal(
          "give either a \"chain\" of quotes or a \"volatility\" to price by, and not both");
    }
    if (setup.parameter("chain").exists()) {
      chain_.emplace(setup);
      bars_ = has_bars ? underlying_of_bars(setup) : underlying_of_chain(setup, *chain_);
      bars_.open = bars_.high = bars_.low = bars_.close;  // Quotes say nothing of the time between.
    } else if (has_bars) {
      bars_ = underlying_of_bars(setup);
    } else {
      throw Refusal("underlying", "missing; name the table of the underlying's bars");
    }
  }

  const Underlying& bars() const { return bars_; }

  std::vector<OptionBar> underlying_cells() const {
    std::vector<OptionBar> cells;
    for (std::size_t row = 0; row < bars_.close.size(); ++row) {
      const double close = bars_.close[row];
      cells.push_back({.open = bars_.open[row],
                       .high = bars_.high[row],
                       .low = bars_.low[row],
                       .close = close,
                       .bid = close,
                       .ask = close,
                       .underlying = close,
                       .delta = 1,
                       .traded = 1});
    }
    return cells;
  }

  std::vector<OptionBar> cells_of(const OptionSymbol& symbol) const {
    std::vector<OptionBar> cells(bars_.close.size());
    std::optional<Contract> contract;
    if (symbol.tenor == 0 && symbol.fixed.expiry > bars_.starts[0]) contract = symbol.fixed;
    for (std::size_t row = 0; row < cells.size(); ++row) {
      OptionBar& cell = cells[row];
      if (row > 0) cell.stand_at(cells[row - 1].close);
      if (row > 0 && contract) cell.volatility = cells[row - 1].volatility;
      cell.right = symbol.fixed.right;
      cell.underlying = bars_.close[row];
      if (!contract && symbol.tenor > 0) contract = issue(symbol, row);
      if (!contract) continue;
      cell.strike = contract->strike;
      cell.expires = trading::expires_with(bars_.starts, bars_.period, row, contract->expiry);
      if (chain_)
        quote(*chain_, *contract, row, cell);
      else
        price(*contract, row, cell);
      if (cell.expires != 0) contract.reset();
    }
    return cells;
  }

 private:
  std::int64_t end(std::size_t row) const { return bars_.known_at[row]; }

  BlackScholes model(const Contract& contract, std::int64_t time) const {
    const double years =
        std::max(static_cast<double>(contract.expiry - time), 0.) / (365. * kit::day);
    return {contract.right, contract.strike, years, rate_, yield_};
  }

  std::optional<Contract> issue(const OptionSymbol& symbol, std::size_t row) const {
    const Contract wanted{symbol.fixed.right, symbol.moneyness * bars_.open[row],
                          kit::saturating_add(bars_.starts[row], symbol.tenor)};
    if (!chain_) return wanted;
    return Chain::nearest(chain_->between(bars_.starts[row], end(row)), wanted, end(row));
  }

  static double payoff(const OptionBar& cell) {
    return std::max(0., cell.right * (cell.underlying - cell.strike));
  }

  /// Fills in the Greeks at the bar's close, and returns the price there.
  double value_at_close(const Contract& contract, std::size_t row, OptionBar& cell) const {
    if (cell.expires != 0) return payoff(cell);
    const BlackScholes closing = model(contract, end(row));
    const Valuation value = closing.value(cell.underlying, cell.volatility);
    cell.years = closing.years;
    cell.delta = value.delta;
    cell.gamma = value.gamma;
    cell.theta = value.theta;
    cell.vega = value.vega;
    cell.rho = value.rho;
    return value.price;
  }

  void price(const Contract& contract, std::size_t row, OptionBar& cell) const {
    cell.traded = 1;
    cell.volatility = bars_.volatility[row];
    cell.stand_at(value_at_close(contract, row, cell));
    // The open knows only the last bar's volatility.
    const double volatility = bars_.volatility[row > 0 ? row - 1 : 0];
    const BlackScholes opening = model(contract, bars_.starts[row]);
    const double at_high = opening.value(bars_.high[row], volatility).price;
    const double at_low = opening.value(bars_.low[row], volatility).price;
    cell.open = opening.value(bars_.open[row], volatility).price;
    cell.high = std::max({cell.open, cell.close, at_high, at_low});
    cell.low = std::min({cell.open, cell.close, at_high, at_low});
  }

  void quote(const Chain& chain, const Contract& contract, std::size_t row, OptionBar& cell) const {
    const OptionQuote* found = Chain::find(chain.between(bars_.starts[row], end(row)), contract);
    if (cell.expires != 0) return cell.stand_at(payoff(cell));  // Settled, and not traded.
    if (found != nullptr) {
      cell.traded = 1;
      cell.stand_at((found->bid + found->ask) / 2);
      cell.bid = found->bid;
      cell.ask = found->ask;
      cell.volatility = model(contract, end(row)).implied_volatility(cell.underlying, cell.close);
    }
    if (cell.close > 0) value_at_close(contract, row, cell);
  }

  double rate_;
  double yield_;
  std::optional<Chain> chain_;
  Underlying bars_;
};

/// Publishes the rows from the first in which a symbol trades to the last in which one trades or
/// expires.
void publish(Setup& setup, const Underlying& bars, const std::vector<std::string>& symbols,
             const std::vector<std::vector<OptionBar>>& cells) {
  const auto in_use = [&](std::size_t row) {
    return std::any_of(cells.begin(), cells.end(),
                       [&](const auto& of) { return of[row].traded + of[row].expires != 0; });
  };
  std::size_t first = 0;
  std::size_t stop = bars.starts.size();
  while (!in_use(first)) ++first;
  while (!in_use(stop - 1)) --stop;

  NewTable table{stop - first, bars.starts.data() + first, bars.known_at.data() + first,
                 bars.period};
  std::vector<std::vector<double>> numbers;
  std::vector<std::vector<Flag>> marks;
  const auto add = [&]<class T>(std::vector<std::vector<T>>& storage, const char* name,
                                T OptionBar::*field) {
    std::vector<T>& values = storage.emplace_back();
    for (std::size_t row = first; row < stop; ++row) {
      for (const std::vector<OptionBar>& of : cells) values.push_back(of[row].*field);
    }
    table.columns.push_back({name, type_of<T>, values.data(), symbols.size(), 0, symbols});
  };
  using Field = std::pair<const char*, double OptionBar::*>;
  for (const auto& [name, field] :
       std::initializer_list<Field>{{"open", &OptionBar::open},
                                    {"high", &OptionBar::high},
                                    {"low", &OptionBar::low},
                                    {"close", &OptionBar::close},
                                    {"volume", &OptionBar::volume},
                                    {"bid", &OptionBar::bid},
                                    {"ask", &OptionBar::ask},
                                    {"right", &OptionBar::right},
                                    {"strike", &OptionBar::strike},
                                    {"underlying", &OptionBar::underlying},
                                    {"years", &OptionBar::years},
                                    {"volatility", &OptionBar::volatility},
                                    {"delta", &OptionBar::delta},
                                    {"gamma", &OptionBar::gamma},
                                    {"theta", &OptionBar::theta},
                                    {"vega", &OptionBar::vega},
                                    {"rho", &OptionBar::rho}}) {
    add(numbers, name, field);
  }
  add(marks, "traded", &OptionBar::traded);
  add(marks, "expires", &OptionBar::expires);
  setup.publish(table);
}

}  // namespace

void publish_options(Setup& setup) {
  const Pricer pricer(setup);
  const std::vector<Value> items = setup.parameter("contracts").items();
  if (items.size() * pricer.bars().starts.size() > 20'000'000) {
    throw Refusal("contracts", "contracts times bars is over 20 million; ask for fewer of either");
  }
  std::vector<std::string> symbols;
  std::vector<std::vector<OptionBar>> cells;
  const auto add = [&](const Value& blamed, const std::string& name, std::vector<OptionBar> of) {
    if (std::find(symbols.begin(), symbols.end(), name) != symbols.end()) {
      blamed.refuse(
          concat("two symbols are called '", name, "'; remove one, or give it a \"name\""));
    }
    if (std::none_of(of.begin(), of.end(),
                     [](const OptionBar& cell) { return cell.traded != 0; })) {
      blamed.refuse(
          "this contract has no price on any bar; check its strike and expiry against the data");
    }
    symbols.push_back(name);
    cells.push_back(std::move(of));
  };
  for (const Value& item : items) {
    const OptionSymbol symbol = read_symbol(item);
    add(item, symbol.name, pricer.cells_of(symbol));
  }
  const Value hedge = setup.parameter("with_underlying");
  if (hedge.boolean()) add(hedge, "underlying", pricer.underlying_cells());
  publish(setup, pricer.bars(), symbols, cells);
}

}  // namespace envrack::derivatives
