#include "market.hpp"

#include <envrack/trading/bars.hpp>
#include <envrack/trading/corporate_actions.hpp>
#include <envrack/trading/expiry.hpp>
#include <envrack/trading/find_zone.hpp>
#include <envrack/trading/per_symbol.hpp>

#include "precomputed.hpp"

namespace envrack::simulated {
namespace {

using kit::concat;
using kit::number_or;
using trading::read_per_symbol;
using Symbols = std::vector<std::string>;

void read_each(const Value& parameter, const Symbols& symbols, double Asset::*field,
               Market& market) {
  const std::vector<Value> values = read_per_symbol(parameter, symbols);
  for (std::size_t asset = 0; asset < values.size(); ++asset) {
    market.assets[asset].*field = number_or(values[asset], market.assets[asset].*field);
  }
}

template <class T = double>
const T* by_asset(const Market& market, const char* column) {
  const auto values = market.bars.values<T>(column, "instrument");
  if (values.size() == market.bars.rows() * market.width) return values.data();
  throw Refusal("instrument", concat("the bars must have one '", column, "' for each symbol"));
}

/// Empty if the execution bars are the rows of the env's own table.
kit::GrowingArray<Joined> find_joined(Setup& setup, const Table& bars) {
  const Value name = setup.constant(ENVRACK_TRADING_BARS);
  const auto source = name.exists() ? setup.find_table(name.text()) : std::nullopt;
  if (!source || source->period() == bars.period()) return {};
  const auto ends = bars.known_at();
  return for_each_row<Joined>(setup, "joined", bars.rows(), [&](std::size_t row) {
    const std::size_t first = row > 0 ? source->rows_known_by(ends[row - 1]) : 0;
    const std::size_t next = source->rows_known_by(ends[row]);
    return next > first ? Joined{std::max(source->stamps()[first], bars.stamps()[row]),
                                 source->known_at()[next - 1]}
                        : Joined{bars.stamps()[row], ends[row]};
  });
}

/// Contracts change from one row to the next, so rows cannot be joined.
void refuse_resampling(const Market& market) {
  if (market.joined.empty()) return;
  throw Refusal("instrument",
                "bars whose contracts change cannot be resampled; remove "
                "env.execute_on, and use the action's \"repeat\" instead");
}

void read_futures(const Setup& setup, const Symbols& symbols, Market& market) {
  const Value terms = setup.parameter("instrument");
  if (terms["maintenance_margin"].exists() && !terms["initial_margin"].exists()) {
    terms["maintenance_margin"].refuse("give initial_margin too");
  }
  read_each(terms["initial_margin"], symbols, &Asset::initial_margin, market);
  read_each(terms["initial_margin"], symbols, &Asset::maintenance_margin, market);
  read_each(terms["maintenance_margin"], symbols, &Asset::maintenance_margin, market);
  const std::vector<Value> expiries = read_per_symbol(terms["expiry"], symbols);
  for (std::size_t index = 0; index < symbols.size(); ++index) {
    Asset& asset = market.assets[index];
    if (expiries[index].exists()) {
      asset.expiry = trading::expiry_time(expiries[index]);
      // One that falls between two bars is brought forward to the end of the first.
      const auto starts = market.bars.stamps();
      const auto next = std::lower_bound(starts.begin(), starts.end(), asset.expiry);
      if (next != starts.begin() &&
          (next != starts.end() || asset.expiry <= next[-1] + market.period)) {
        asset.expiry = std::min(asset.expiry, market.ends[next - starts.begin() - 1]);
      }
    }
    if (asset.maintenance_margin > asset.initial_margin) {
      terms["maintenance_margin"].refuse("it must not exceed initial_margin");
    }
  }
  if (market.bars.find_column("roll_from") != nullptr) {
    refuse_resampling(market);
    market.roll_from = by_asset(market, "roll_from");
  } else if (terms["roll"].exists() && terms["roll"].boolean()) {
    terms["roll"].refuse(
        "these bars have no next contract; make them with the source \"front_month\"");
  }
}

void read_options(const Setup& setup, Market& market) {
  if (market.bars.find_column("expires") == nullptr) {
    throw Refusal("instrument",
                  "these are not the bars of options; make them with the source \"options\"");
  }
  refuse_resampling(market);
  market.bid = by_asset(market, "bid");
  market.ask = by_asset(market, "ask");
  market.right = by_asset(market, "right");
  market.strike = by_asset(market, "strike");
  market.underlying = by_asset(market, "underlying");
  market.expires = by_asset<Flag>(market, "expires");
  market.short_margin = number_or(setup.parameter("instrument.short_margin"), 0.2);
}

/// The letters of a name, in capitals: "eur/usd" gives "EURUSD".
std::string letters_of(std::string_view name) {
  std::string letters;
  for (const char letter : kit::lower_case(name.substr(0, name.find('=')))) {
    if (letter >= 'a' && letter <= 'z') letters += static_cast<char>(letter - 'a' + 'A');
  }
  return letters;
}

struct Rates {
  kit::GrowingArray<double> by_row;
  std::size_t known = 0;  // The rows of their table that were known at the last bar's end.
  std::int64_t warm = std::numeric_limits<std::int64_t>::max();
};

/// The closes of a pair, or their inverses, as known at the end of each execution bar. Empty if no
/// table has it.
kit::GrowingArray<double> closes_of(Setup& setup, const Market& market, const std::string& pair,
                                    bool inverse) {
  std::vector<std::pair<Table, std::string>> candidates;
  for (const Value& item : setup.parameter("instrument.rates").items()) {
    if (letters_of(item.key()) != pair) continue;
    candidates.emplace_back(setup.table(item.text(), "instrument.rates"), pair);
  }
  candidates.emplace_back(market.bars, "");
  for (const auto& [table, named] : candidates) {
    const envrack_column& column = table.column("close", "instrument.rates");
    Symbols labels = kit::names_of(column.labels);
    if (column.width == 1 && !named.empty()) labels = {named};
    const auto found = std::find_if(labels.begin(), labels.end(), [&](const std::string& label) {
      return letters_of(label) == pair;
    });
    if (found == labels.end()) continue;
    if (table.period() <= 0) {
      throw Refusal("instrument.rates",
                    "load the rates with the source \"bars\", so that it is "
                    "clear when each is known");
    }
    const double* values =
        table.values("close", "instrument.rates").data() + (found - labels.begin());
    const auto extend = [&, &quotes = table](Rates& rates) {
      const std::size_t first = rates.by_row.size();
      if (first > 0 && quotes.rows_known_by(market.end(first - 1)) != rates.known) return false;
      rates.by_row.append(market.bars.rows() - first, [&](double* added) {
        for (std::size_t row = first; row < market.bars.rows(); ++row) {
          rates.known = quotes.rows_known_by(market.end(row));
          const double close = rates.known > 0 ? values[(rates.known - 1) * column.width] : 0;
          if (close > 0) rates.warm = std::min(rates.warm, market.end(row));
          added[row - first] = !inverse ? close : close > 0 ? 1 / close : 0;
        }
      });
      return true;
    };
    const auto& rates = precompute<Rates>(setup, concat(inverse ? "1/" : "", pair), extend);
    setup.warm_at(rates.warm);
    return rates.by_row;
  }
  return {};
}

void read_forex(Setup& setup, const Symbols& symbols, Market& market) {
  const Value terms = setup.parameter("instrument");
  const std::string account =
      terms["currency"].exists() ? letters_of(terms["currency"].text()) : "USD";
  if (account.size() != 3) terms["currency"].refuse("give three letters, such as USD");
  if (terms["pair"].exists() && symbols.size() > 1) {
    terms["pair"].refuse("with several symbols, each one's name is its pair; remove this");
  }
  for (std::size_t index = 0; index < symbols.size(); ++index) {
    const std::string name = terms["pair"].exists() ? terms["pair"].text() : symbols[index];
    const std::string pair = letters_of(name);
    if (pair.size() != 6) {
      terms["pair"].refuse(
          concat("'", name, "' is not a pair of currencies; name one, such as EURUSD"));
    }
    const std::string quote = pair.substr(3);
    Asset& asset = market.assets[index];
    if (quote == account) continue;
    asset.conversion = Asset::Conversion::inverse_price;
    if (pair.starts_with(account)) continue;
    asset.conversion = Asset::Conversion::by_rate;
    asset.rates = closes_of(setup, market, quote + account, false);
    if (!asset.rates.empty()) continue;
    asset.rates = closes_of(setup, market, account + quote, true);
    if (!asset.rates.empty()) continue;
    terms["rates"].refuse(concat(pair, " gains ", quote, " and the account holds ", account,
                                 "; name a table of bars that converts them, as in {\"", account,
                                 quote, "\": \"TABLE\"}"));
  }
}

void read_volumes(Setup& setup, const Settings& settings, Market& market) {
  // For each asset, its first row with volume, or the number of rows.
  using Rows = std::vector<std::size_t>;
  const Rows& firsts = precompute<Rows>(setup, "volumes", [&](Rows& rows) {
    rows.resize(market.width);
    for (std::size_t asset = 0; asset < market.width; ++asset) {
      std::size_t& row = rows[asset];
      while (row < market.bars.rows() && !(market.volume[market.cell(row, asset)] > 0)) ++row;
    }
    return true;
  });
  bool any = false;
  for (std::size_t asset = 0; asset < market.width; ++asset) {
    market.assets[asset].has_volume = firsts[asset] < market.bars.rows();
    any = any || market.assets[asset].has_volume;
  }
  if (!any && settings.volume_share > 0) {
    setup.parameter("max_volume_share")
        .refuse("the bars have no volume to take a share of; remove it");
  }
}

/// Rows x symbols each. Both move if an action comes late for a row that they have.
struct ActionCells {
  trading::CorporateActions list;
  kit::GrowingArray<double> splits, dividends;

  void extend(Setup& setup, const Symbols& symbols, const Market& market) {
    const std::size_t old_rows = splits.size() / market.width;
    const auto old = list.before(old_rows);
    list.update(setup, market.bars, symbols, market.zone);
    if (list.before(old_rows) != old) splits = dividends = {};
    const std::size_t first = splits.size();
    const std::size_t count = market.bars.rows() * market.width - first;
    const auto all = list.before(market.bars.rows());
    const auto lay_out = [&](double* added, double trading::CorporateAction::*field, double none) {
      std::fill_n(added, count, none);
      for (const trading::CorporateAction& action : all) {
        const std::size_t cell = market.cell(action.row, action.asset);
        if (cell >= first) added[cell - first] = action.*field;
      }
    };
    splits.append(count, [&](double* to) { lay_out(to, &trading::CorporateAction::split, 1); });
    dividends.append(count,
                     [&](double* to) { lay_out(to, &trading::CorporateAction::dividend, 0); });
  }
};

void read_splits_and_dividends(Setup& setup, const Settings& settings, const Symbols& symbols,
                               Market& market) {
  const Value given = setup.parameter("corporate_actions");
  if (given.exists() && settings.instrument != Instrument::stock &&
      settings.instrument != Instrument::crypto) {
    given.refuse("forex, futures and options have no splits or dividends here; remove it");
  }
  if (given.exists()) {
    const auto& actions = precompute<ActionCells>(setup, "actions", [&](ActionCells& so_far) {
      so_far.extend(setup, symbols, market);
      return true;
    });
    market.splits = actions.splits;
    market.dividends = actions.dividends;
  }
  std::vector<std::string> booked;
  for (const char* kind : {"split", "dividend"}) {
    if (given[kind].exists()) booked.emplace_back(kind);
  }
  setup.publish_constant(ENVRACK_TRADING_CORPORATE_ACTIONS, booked);
}

/// The longest so far after which a symbol traded again.
struct LongestHalt {
  std::int64_t bars = 0;
  std::size_t symbol = 0;
  std::size_t resumes = 0;

  std::size_t rows = 0;
  std::vector<std::int64_t> last_traded;

  bool follow(const Market& market) {
    last_traded.resize(market.width, -1);
    for (; rows < market.bars.rows(); ++rows) {
      for (std::size_t asset = 0; asset < market.width; ++asset) {
        if (!market.trades(rows, asset)) continue;
        const std::int64_t missed = static_cast<std::int64_t>(rows) - last_traded[asset] - 1;
        if (last_traded[asset] >= 0 && missed > bars) {
          bars = missed;
          symbol = asset;
          resumes = rows;
        }
        last_traded[asset] = static_cast<std::int64_t>(rows);
      }
    }
    return true;
  }
};

/// A position settled in a halt dodges both its fee and the jump at which trading resumes.
void warn_of_long_halts(Setup& setup, const Settings& settings, const Symbols& symbols,
                        const Market& market) {
  if (market.traded == nullptr || settings.instrument == Instrument::option) return;
  const LongestHalt& halt =
      precompute<LongestHalt>(setup, "halt", [&](LongestHalt& one) { return one.follow(market); });
  const std::int64_t longest = halt.bars;
  if (longest < settings.delist_after) return;
  setup.notice(concat("'", symbols[halt.symbol], "' misses ", longest, " bars and trades again at ",
                      kit::format_time(market.starts[halt.resumes]),
                      ", but by then a position in it has been settled as delisted; to hold it "
                      "through, set the exchange's delist_after above ",
                      longest));
}

}  // namespace

Market::Market(Setup& setup, const Settings& settings, const Symbols& symbols)
    : bars(trading::execution_bars(setup)),
      width(symbols.size()),
      period(bars.period()),
      starts(bars.stamps().data()),
      ends(bars.known_at().data()),
      open(by_asset(*this, "open")),
      high(by_asset(*this, "high")),
      low(by_asset(*this, "low")),
      close(by_asset(*this, "close")),
      volume(by_asset(*this, "volume")),
      assets(width),
      zone(trading::read_timezone(setup)),
      joined(find_joined(setup, bars)) {
  const Instrument kind = settings.instrument;
  if (setup.find_signal("traded") != nullptr) traded = by_asset<Flag>(*this, "traded");
  const double usual_lot = kind == Instrument::forex                                  ? 0.01
                           : kind == Instrument::future || kind == Instrument::option ? 1
                                                                                      : 0;
  const std::vector<Value> ticks = read_per_symbol(setup.parameter("tick"), symbols);
  const std::vector<Value> lots = read_per_symbol(setup.parameter("lot"), symbols);
  for (std::size_t index = 0; index < width; ++index) {
    Asset& asset = assets[index];
    asset.symbol = symbols[index];
    asset.multiplier = kind == Instrument::forex ? 100000 : kind == Instrument::option ? 100 : 1;
    asset.tick = trading::Grid(number_or(ticks[index], 0));
    asset.lot = trading::Grid(number_or(lots[index], usual_lot));
  }
  read_each(setup.parameter("instrument.multiplier"), symbols, &Asset::multiplier, *this);
  read_volumes(setup, settings, *this);
  if (kind == Instrument::forex) read_forex(setup, symbols, *this);
  if (kind == Instrument::future) read_futures(setup, symbols, *this);
  if (kind == Instrument::option) read_options(setup, *this);
  converts_or_quotes = kind == Instrument::forex || kind == Instrument::option;
  read_splits_and_dividends(setup, settings, symbols, *this);
  warn_of_long_halts(setup, settings, symbols, *this);
  // Traded as a plain asset, a change of contract would pass for a gain or a loss.
  if (kind != Instrument::future && bars.find_column("roll_from") != nullptr) {
    throw Refusal("instrument", R"(these are the bars of futures; set it to {"type": "future"})");
  }
  const envrack_column* expiring = bars.find_column("expires");
  if (kind != Instrument::option && expiring != nullptr && expiring->type == ENVRACK_FLAG) {
    throw Refusal("instrument", R"(these are the bars of options; set it to {"type": "option"})");
  }
}

}  // namespace envrack::simulated
