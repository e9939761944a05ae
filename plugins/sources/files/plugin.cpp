// The sources `bars` and `table`.
#include <algorithm>
#include <envrack/envrack.hpp>
#include <envrack/trading/corporate_actions.hpp>

#include "bytes/follow.hpp"
#include "schemas.hpp"
#include "sources.hpp"

namespace envrack::files {
namespace {

struct BarsSource {
  static constexpr About about{
      .kind = Kind::source,
      .name = "bars",
      .version = "1.1.0",
      .summary = "Price bars of one or many symbols, from files as vendors write them",
      .schema = bars_schema.data()};

  explicit BarsSource(Setup& setup) : jumps_(publish_bars(setup)) {}

  /// An exchange that books the splits of these bars knows which jumps are left, and tells of
  /// those.
  void ready(Setup& setup) const {
    const Value traded = setup.constant("detail.given_bars");
    const bool booked =
        traded.is_text() && traded.text() == setup.constant(ENVRACK_OWN_KEY).text() &&
        std::ranges::count(setup.constant(ENVRACK_TRADING_CORPORATE_ACTIONS).texts(), "split") > 0;
    if (!booked) jumps_.give_notices(setup);
  }

 private:
  ReadReport jumps_;
};

struct TableSource {
  static constexpr About about{
      .kind = Kind::source,
      .name = "table",
      .version = "1.1.0",
      .summary = "Any time-stamped columns from files: sentiment, a book, trades",
      .schema = table_schema.data()};

  explicit TableSource(Setup& setup) {
    if (follows(setup)) files_ = state_of_files(setup);
    if (!files_.empty() && publish_table(setup, true)) return;
    files_.clear();
    publish_table(setup, false);
  }

  void grow(Setup& setup, std::int64_t /*time*/, std::int64_t /*timeout*/) {
    if (files_.empty()) return;
    std::string now = state_of_files(setup);
    if (now == files_) return;
    files_ = std::move(now);
    try {
      publish_table(setup, true);
    } catch (const Refusal& refusal) {
      // Readers have a max_age for this, and stopping would leave a position unattended.
      setup.notice(kit::concat(refusal.what(), "; no rows are added until that is put right"));
    }
  }

 private:
  std::string files_;  // Empty unless they are followed.
};

}  // namespace
}  // namespace envrack::files

ENVRACK_PLUGIN(envrack::files::BarsSource, envrack::files::TableSource)
