#include "execution_bars.hpp"

#include <envrack/trading/contract.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <envrack/kit/table_slice.hpp>
#include <envrack/trading/adjusted.hpp>
#include <envrack/trading/find_session.hpp>
#include <envrack/trading/resample.hpp>

namespace envrack::trading {
namespace {

using kit::concat;

std::vector<std::string> symbols_in(const Table& bars) {
  const envrack_column& close = bars.column("close", "bars");
  if (close.labels != nullptr) return kit::names_of(close.labels);
  if (close.width == 1) return {"asset"};
  throw Refusal("bars",
                concat("table '", bars.name(), "' has several closes a row but no symbols"));
}

void check_bars(const Table& bars) {
  const std::string table = concat("table '", bars.name(), "' ");
  const std::size_t width = bars.column("close", "bars").width;
  for (const char* name : {"open", "high", "low", "close", "volume"}) {
    if (bars.values(name, "bars").size() != bars.rows() * width) {
      throw Refusal("bars", concat(table, "must have one '", name, "' for each symbol"));
    }
  }
  if (!bars.timed() || bars.period() <= 0) {
    throw Refusal("bars", table + "holds no bars with a period; load it with the source \"bars\"");
  }
  if (width > 1 && bars.values<Flag>("traded", "bars").size() != bars.rows() * width) {
    throw Refusal("bars", table + "must have one 'traded' flag for each symbol");
  }
}

std::vector<std::size_t> places_of(const Value& wanted, const std::vector<std::string>& known) {
  std::vector<std::size_t> places;
  for (const Value& item : wanted.items()) {
    const auto found = std::find(known.begin(), known.end(), item.text());
    if (found == known.end()) item.refuse(kit::unknown_name("symbol", item.text(), known));
    places.push_back(static_cast<std::size_t>(found - known.begin()));
  }
  return places;
}

/// Publishes the symbols at `places`, without the rows in which none of them traded.
Table publish_symbols(Setup& setup, const Table& bars, const std::vector<std::size_t>& places) {
  const std::vector<std::string> symbols = symbols_in(bars);
  const auto traded = bars.values<Flag>("traded", "bars");
  // A contract may be settled on a bar on which it does not trade.
  const envrack_column* ends = bars.find_column("expires");
  const bool settles =
      ends != nullptr && ends->type == ENVRACK_FLAG && ends->width == symbols.size();
  const auto* expires = settles ? static_cast<const Flag*>(ends->values) : nullptr;
  std::vector<std::size_t> rows;
  std::vector<std::int64_t> stamps;
  std::vector<std::int64_t> known_at;
  for (std::size_t row = 0; row < bars.rows(); ++row) {
    const auto has_bar = [&](std::size_t place) {
      const std::size_t cell = row * symbols.size() + place;
      return traded[cell] != 0 || (settles && expires[cell] != 0);
    };
    if (std::none_of(places.begin(), places.end(), has_bar)) continue;
    rows.push_back(row);
    stamps.push_back(bars.stamps()[row]);
    known_at.push_back(bars.known_at()[row]);
  }

  NewTable table = kit::to_publish(bars);
  table.rows = rows.size();
  table.stamps = stamps.data();
  table.known_at = known_at.data();
  std::vector<std::vector<std::byte>> storage;
  for (NewColumn& column : table.columns) {
    const bool by_symbol = column.width == symbols.size();
    const std::size_t row_size = kit::bytes_of(column.type) * column.width;
    const std::size_t size = by_symbol ? kit::bytes_of(column.type) : row_size;
    const std::vector<std::size_t> taken = by_symbol ? places : std::vector<std::size_t>{0};
    std::byte* out = storage.emplace_back(rows.size() * taken.size() * size).data();
    const auto* in = static_cast<const std::byte*>(column.values);
    column.values = out;
    for (const std::size_t row : rows) {
      for (const std::size_t place : taken) {
        std::memcpy(out, in + row * row_size + place * size, size);
        out += size;
      }
    }
    if (!by_symbol) continue;
    column.width = places.size();
    column.labels.clear();
    for (const std::size_t place : places) column.labels.push_back(symbols[place]);
    if (column.type != ENVRACK_F64) continue;
    const auto* first = static_cast<const double*>(column.values);
    const auto missing = [](double value) { return std::isnan(value); };
    if (std::none_of(first, first + rows.size() * places.size(), missing)) {
      column.flags &= ~std::uint32_t{ENVRACK_COLUMN_HAS_GAPS};
    }
  }
  return setup.publish(table, "selected_bars");
}

/// A table that was made from the first rows of another.
struct PublishedPart {
  std::optional<Table> table;
  std::size_t rows_used = 0;
  std::size_t last_bin = 0;  // Where its last row starts among those.
};

Table select(Setup& setup, const Table& bars, const std::vector<std::size_t>& places) {
  const PublishedPart& made =
      precompute<PublishedPart>(setup, "selection", [&](PublishedPart& so_far) {
        const kit::TableSlice added(bars, std::exchange(so_far.rows_used, bars.rows()));
        so_far.table = publish_symbols(setup, added.table(), places);
        return true;
      });
  const Table& selected = made.table.value();  // NOLINT(bugprone-unchecked-optional-access)
  if (selected.rows() == 0) throw Refusal("symbols", "these symbols have no bars; choose others");
  if (prices_are_adjusted(setup, bars)) mark_adjusted(setup, selected);
  return selected;
}

Table resample(Setup& setup, const Table& bars, std::int64_t period, BinClock clock) {
  if (period == bars.period()) {
    return setup.publish(kit::to_publish(bars), ENVRACK_TRADING_EXECUTION_BARS);
  }
  if (bars.rows() > 0) clock.first = bars.stamps().front();
  const PublishedPart& made = precompute<PublishedPart>(setup, "bins", [&](PublishedPart& so_far) {
    // The last bin is made again, since the next one may not start before it ends.
    const std::size_t from = so_far.last_bin;
    const std::size_t old_bins = so_far.rows_used > 0 ? 1 : 0;
    const kit::TableSlice recent(bars, from);
    const Resampled joined(recent.table(), period, "execute_on", clock);
    const std::vector<std::size_t>& starts = joined.bins().first_row;
    if (old_bins > 0 && (starts.size() < 2 || from + starts[1] != so_far.rows_used)) return false;
    const kit::TableSlice added(joined.table(), old_bins);
    so_far.table = setup.publish(kit::to_publish(added.table()), ENVRACK_TRADING_EXECUTION_BARS);
    so_far.rows_used = from + starts.back();
    if (starts.size() > 1) so_far.last_bin = from + starts[starts.size() - 2];
    return true;
  });
  return made.table.value();  // NOLINT(bugprone-unchecked-optional-access)
}

/// Passes on the zone, the hours of the table `bars`, and the choice between them for bins.
BinClock publish_clock(Setup& setup) {
  const kit::Zone zone = find_zone(setup.parameter("timezone").text());
  setup.publish_constant(ENVRACK_TRADING_TIMEZONE, zone.name());
  const std::string table = setup.parameter("bars").text();
  const std::optional<Session> session = find_session(setup, table);
  if (session) publish_session(setup, *session);
  const Value bins = setup.parameter("bins");
  if (bins.text() != "session") return {zone};
  if (!session || !session->states_open) {
    bins.refuse(concat("table '", table,
                       "' does not say when its market opens; give its source a "
                       "`session` with an `open`, or count from midnight"));
  }
  setup.publish_constant(ENVRACK_TRADING_BINS, bins.text());
  return {zone, session};
}

}  // namespace

Table publish_execution_bars(Setup& setup) {
  Table bars = setup.table(setup.parameter("bars").text(), "bars");
  check_bars(bars);
  const Value by_venue = setup.constant(concat("detail.symbol_of.", bars.name()));
  const auto known = by_venue.exists() ? std::vector{by_venue.text()} : symbols_in(bars);
  const Value wanted = setup.parameter("symbols");
  const std::vector<std::string> symbols = wanted.exists() ? wanted.texts() : known;
  // One asset with no name of its own takes the one that it is given.
  const bool unnamed = bars.column("close").labels == nullptr && symbols.size() == 1;
  setup.publish_constant("detail.given_bars", bars.name());  // Before symbols are chosen.
  if (symbols != known && !unnamed) bars = select(setup, bars, places_of(wanted, known));
  setup.publish_constant(ENVRACK_TRADING_BARS, bars.name());
  setup.publish_constant(ENVRACK_TRADING_SYMBOLS, symbols);

  const Value period = setup.parameter("execute_on");
  return resample(setup, bars, period.exists() ? period.duration() : bars.period(),
                  publish_clock(setup));
}

}  // namespace envrack::trading
