#include "window.hpp"

#include <algorithm>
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
  // A late listing does not hold up the others: it shows zeros until it has its own history.
  std::int64_t warm = std::numeric_limits<std::int64_t>::max();
  for (std::size_t symbol = 0; symbol < reader.symbol_count(); ++symbol) {
    if (setup.cancelled()) throw Cancelled();
    auto rows = recipe.rows_of(reader.track(symbol, recipe.inputs(), timeframe, clock));
    warm = std::min(warm, recipe.warm_at(rows, std::max<std::size_t>(length, 1)));
    leaks.examine(symbol, rows);
    windows_.add(std::move(rows));
  }
  leaks.tell();
  setup.warm_at(warm);
}

void Window::observe_spaced(const Lanes& lanes, std::size_t stride) const {
  windows_.observe(lanes, stride);
}

}  // namespace envrack::market
