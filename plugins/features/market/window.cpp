#include "window.hpp"

#include <algorithm>
#include <envrack/kit/precompute.hpp>
#include <envrack/trading/bins.hpp>
#include <envrack/trading/find_session.hpp>
#include <limits>
#include <utility>

#include "leak_notices.hpp"
#include "window_plan.hpp"

namespace envrack::market {
namespace {

using kit::concat;

std::int64_t read_timeframe(Setup& setup, const TableReader& reader) {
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
struct ComputedWindows {
  TableReader::Progress done;
  std::vector<TimeframeJoiner> joiners;  // These two go by symbol.
  std::vector<WindowPlan::Past> pasts;
  trading::Windows::Record record;
  std::size_t bars_searched = 0;  // For leaks, which gave these notices.
  std::vector<std::string> notices;
};

}  // namespace

WindowFeature::WindowFeature(Setup& setup)
    : WindowFeature(setup, "columns",
                    static_cast<std::size_t>(setup.parameter("length").integer())) {}

WindowFeature::WindowFeature(Setup& setup, const std::string& names_parameter, std::size_t length)
    : signals_(SignalWindow::if_asked_for(setup)) {
  if (signals_) return;
  TableReader reader(setup, "table");
  if (setup.parameter("corporate_actions").exists()) {
    reader.read_corporate_actions(setup, trading::env_zone(setup));
  }
  const WindowPlan plan(setup, reader, names_parameter, length > 1);
  const std::int64_t timeframe = read_timeframe(setup, reader);
  trading::BinClock clock{trading::read_timezone(setup)};
  if (!setup.parameter("timezone").exists()) clock.session = trading::session_of_bins(setup);
  windows_ = trading::Windows(
      setup, {.description = concat(length > 0 ? "The last rows, oldest first," : "Indicators",
                                    " of table '", reader.table().name(), "'"),
              .symbols = reader.axis(),
              .length = length,
              .columns = plan.columns(),
              .max_age = reader.max_age(),
              .flags = plan.shows_levels() ? 0 : flags::level_free});
  LeakNotices leaks(setup, reader, plan.inputs());
  const TimeframeJoiner::Wanted wanted{reader, plan.inputs(), timeframe, clock};
  const auto& computed =
      kit::precompute<ComputedWindows>(setup, "windows", {}, [&](ComputedWindows& so_far) {
        const bool is_new = so_far.pasts.empty();
        // A search for leaks needs every row.
        if (!is_new && so_far.bars_searched != leaks.bars()) return false;
        if (reader.has_late_actions(so_far.done)) return false;
        const TableReader::NewRows added(reader, so_far.done);
        so_far.joiners.resize(reader.symbol_count());
        so_far.pasts.resize(reader.symbol_count());
        for (std::size_t symbol = 0; symbol < reader.symbol_count(); ++symbol) {
          if (setup.cancelled()) throw Cancelled();
          std::optional<TimeframeRows> joined =
              so_far.joiners[symbol].extend(wanted, symbol, added.of(symbol));
          if (!joined) return false;
          auto rows = plan.rows_of(std::move(*joined), std::max<std::size_t>(length, 1),
                                   so_far.pasts[symbol]);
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
  for (const WindowPlan::Past& past : computed.pasts) warm = std::min(warm, past.warm);
  setup.warm_at(warm);
}

}  // namespace envrack::market
