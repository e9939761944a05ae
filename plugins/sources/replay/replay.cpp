// Source `replay`: hands out a finished table as a live source would, one moment at a time.
#include <envrack/trading/contract.h>

#include <algorithm>
#include <chrono>
#include <envrack/envrack.hpp>
#include <envrack/kit/table_tools.hpp>
#include <envrack/trading/adjusted.hpp>
#include <envrack/trading/find_session.hpp>
#include <envrack/trading/warm_up.hpp>
#include <thread>

namespace envrack {
namespace {

class ReplaySource {
 public:
  static constexpr About about{
      .kind = Kind::source,
      .name = "replay",
      .summary = "Hands out another entry's table a row at a time, to rehearse a live run.",
      .schema = R"({
    "type": "object",
    "required": ["table"],
    "properties": {
      "table": {"type": "string",
        "description": "The table to hand out: an earlier entry of \"data\", such as a file."},
      "history": {"type": ["integer", "string"], "minimum": 0, "default": 200,
        "description":
          "The rows that count as past at the start: a number, or all that are known by a time."},
      "pace": {"type": "string", "default": "0s",
        "description": "The least time from one row to the next, such as 500ms."}
    }})"};

  explicit ReplaySource(Setup& setup)
      : whole_(setup.table(setup.parameter("table").text(), "table")),
        pace_(setup.parameter("pace").duration()) {
    if (!whole_.timed() || whole_.open()) {
      throw Refusal(
          "table",
          "only a finished table with times can be replayed; list a file before any live source");
    }
    const Value history = setup.parameter("history");
    const std::size_t rows = history.is_text() ? whole_.rows_known_by(history.time())
                                               : static_cast<std::size_t>(history.integer());
    if (rows >= whole_.rows()) {
      history.refuse(kit::concat("table '", whole_.name(), "' has ", whole_.rows(),
                                 " rows, so none would be left to replay; give less history"));
    }
    // Only the whole history is the same as what a policy trained on that table saw.
    setup.publish_constant(ENVRACK_TRADING_CONTINUES_HISTORY, 1);
    setup.publish_constant(ENVRACK_TRADING_LIVE, 1);
    const Table first = publish(setup, rows);
    if (trading::prices_are_adjusted(setup, whole_)) trading::mark_adjusted(setup, first);
    if (trading::warms_up(setup, whole_)) trading::mark_warming_up(setup, first);
    if (const auto session = trading::find_session(setup, whole_.name())) {
      trading::publish_session(setup, *session, first.name());
    }
  }

  void grow(Setup& setup, std::int64_t time, std::int64_t timeout) {
    std::size_t rows = std::max(shown_, whole_.rows_known_by(time));
    if (rows == shown_ && timeout > 0 && wait_for_turn(setup, timeout)) {
      rows = whole_.rows_known_by(whole_.known_at()[shown_]);
    }
    if (rows > shown_) publish(setup, rows);
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool wait_for_turn(const Setup& setup, std::int64_t timeout) const {
    const auto due = published_ + pace_;
    const auto until = std::min(due, Clock::now() + std::chrono::nanoseconds(timeout));
    while (Clock::now() < until && !setup.cancelled()) {
      std::this_thread::sleep_until(std::min(until, Clock::now() + std::chrono::milliseconds(50)));
    }
    return Clock::now() >= due;
  }

  Table publish(Setup& setup, std::size_t rows) {
    NewTable table = kit::to_publish(whole_);
    table.rows = rows;
    if (rows < whole_.rows()) table.flags |= ENVRACK_TABLE_OPEN;
    Table shown = setup.publish(table);
    shown_ = rows;
    published_ = Clock::now();
    return shown;
  }

  Table whole_;
  std::chrono::nanoseconds pace_;
  std::size_t shown_ = 0;
  Clock::time_point published_;
};

}  // namespace
}  // namespace envrack

ENVRACK_PLUGIN(envrack::ReplaySource)
