// The sources `bars` and `table`.
#include <envrack/envrack.hpp>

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

  void ready(Setup& setup) const { jumps_.give_notice(setup); }

 private:
  Jumps jumps_;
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
