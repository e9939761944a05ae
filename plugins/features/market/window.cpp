#include "window.hpp"

#include <algorithm>
#include <envrack/kit/precompute.hpp>
#include <envrack/trading/bins.hpp>
#include <envrack/trading/sessions.hpp>
#include <limits>
#include <utility>

#include "leak_notices.hpp"
#include "recipe.hpp"

namespace envrack::market {
namespace {

using kit::concat;

std::int64_t read_timeframe(Setup& setup, const Reader& reader) {
  const Table& table = reader.table();
  const auto given = kit::optional_duration(setup.parameter("timeframe"));
  if (!given) return table.period() == 0 ? 0 : std::max(table.period(), reader.execution_period());
  if (*given == 0) throw Refusal("timeframe", "a bar must last some time; try 1h");
  if (*given < table.period()) {
    throw Refusal("timeframe", concat(kit::format_duration(*given), " is finer than the ",
                                      kit::format_duration(table.period()), " bars of table '",
                                      table.name(), "'; choose a longer timeframe or finer data"));
  }
  if (table.open() && *given != table.period() && !trading::bins_are_fixed(*given)) {
    setup.notice(concat("bars of ", kit::format_duration(*given),
                        " are counted from the first day of the data, so live they may be cut "
                        "elsewhere than in training"));
  }
  return *given;
}

/// The windows as far as they have been computed.
struct Computed {
  Reader::Progress done;
  std::vector<Tracker> trackers;  // These two go by symbol.
  std::vector<Recipe::Past> pasts;
  trading::Windows::Record record;
  std::size_t bars_searched = 0;  // For leaks, which gave these notices.
  std::vector<std::string> notices;
};

}  // namespace

Window::Window(Setup& setup)
    : Window(setup, "columns", static_cast<std::size_t>(setup.parameter("length").integer())) {}

Window::Window(Setup& setup, const std::string& names_parameter, std::size_t length)
    : signals_(SignalWindow::if_asked_for(setup)) {
  if (signals_) return;
  Reader reader(setup, "table");
  if (setup.parameter("corporate_actions").exists()) {
    reader.read_corporate_actions(setup, trading::env_zone(setup));
  }
  const Recipe recipe(setup, reader, names_parameter, length > 1);
  const std::int64_t timeframe = read_timeframe(setup, reader);
  trading::BinClock clock{trading::zone_of(setup)};
  if (!setup.parameter("timezone").exists()) clock.session = trading::session_of_bins(setup);
  windows_ = trading::Windows(
      setup, {.description = concat(length > 0 ? "The last rows, oldest first," : "Indicators",
                                    " of table '", reader.table().name(), "'"),
              .symbols = reader.axis(),
              .length = length,
              .columns = recipe.columns(),
              .max_age = reader.max_age(),
              .flags = recipe.shows_levels() ? 0 : flags::level_free});
  LeakNotices leaks(setup, reader, recipe.inputs());
  const Tracker::Wanted wanted{reader, recipe.inputs(), timeframe, clock};
  const auto& computed = kit::precompute<Computed>(setup, "windows", {}, [&](Computed& so_far) {
    const bool is_new = so_far.pasts.empty();
    // A search for leaks needs every row.
    if (!is_new && so_far.bars_searched != leaks.bars()) return false;
    if (reader.has_late_actions(so_far.done)) return false;
    const Reader::NewRows added(reader, so_far.done);
    so_far.trackers.resize(reader.symbol_count());
    so_far.pasts.resize(reader.symbol_count());
    for (std::size_t symbol = 0; symbol < reader.symbol_count(); ++symbol) {
      if (setup.cancelled()) throw Cancelled();
      std::optional<Track> track = so_far.trackers[symbol].extend(wanted, symbol, added.of(symbol));
      if (!track) return false;
      auto rows =
          recipe.rows_of(std::move(*track), std::max<std::size_t>(length, 1), so_far.pasts[symbol]);
      if (is_new) leaks.examine(symbol, rows);
      if (!windows_.extend(so_far.record, symbol, std::move(rows))) return false;
    }
    so_far.bars_searched = leaks.bars();
    if (is_new) so_far.notices = leaks.notices();
    return true;
  });
  for (const std::string& notice : computed.notices) setup.notice(notice);
  windows_.show(computed.record);
  // A late listing does not hold up the others: it shows zeros until it has its own history.
  std::int64_t warm = std::numeric_limits<std::int64_t>::max();
  for (const Recipe::Past& past : computed.pasts) warm = std::min(warm, past.warm);
  setup.warm_at(warm);
}

void Window::observe_spaced(const Lanes& lanes, std::size_t stride) const {
  windows_.observe(lanes, stride);
}

}  // namespace envrack::market
