#include "episode_picker.hpp"

#include <algorithm>
#include <envrack/kit/time.hpp>
#include <utility>

namespace envrack::alpha {
namespace {

using kit::concat;

/// Enough that a draw hardly ever falls back on the stocks that are known to work.
constexpr int most_draws = 256;

}  // namespace

EpisodePicker::EpisodePicker(const Setup& setup, const Universe& universe, std::uint32_t term)
    : universe_(&universe), stop_(universe.bars().rows()) {
  const Value episode = setup.parameter("episode");
  const auto known = universe.bars().known_at();
  first_ = static_cast<std::size_t>(
      std::lower_bound(known.begin(), known.end(), setup.warm_up().time) - known.begin());
  if (episode["from"].exists()) first_ = std::max(first_, row_from(episode["from"].time()));
  if (episode["to"].exists()) stop_ = universe.bars().rows_known_by(episode["to"].time());
  if (episode["start"].text() != "random") fixed_time_ = episode["start"].time();
  read_stocks(episode["stocks"]);

  for (std::size_t each = 0; each < tasks.size(); ++each) {
    for (std::uint32_t sector = 0; sector < universe.sectors().size(); ++sector) {
      if (fixed_stocks_ && fixed_stocks_->sector != sector) continue;
      SectorStarts pool{sector, {}};
      for (std::size_t row = first_; row < stop_; ++row) {
        if (const auto start = find_start(sector, row, tasks[each])) pool.starts.push_back(*start);
      }
      if (!pool.starts.empty()) pools_[each].push_back(std::move(pool));
    }
  }
  Random any(0);
  if (draw({term}, any)) return;
  throw Refusal(
      fixed_time_ ? "episode.start" : "episode",
      why_none({term}) +
          (setup.warm_up().place.empty() ? "" : ". They also wait for " + setup.warm_up().place));
}

void EpisodePicker::read_stocks(const Value& given) {
  if (given.is_text()) {
    if (given.text() != "random") given.refuse("give \"random\", or a list of three symbols");
    return;
  }
  const std::vector<std::string>& symbols = universe_->symbols();
  const std::vector<Value> names = given.items();
  Start start;
  for (std::size_t i = 0; i < stocks_shown; ++i) start.stocks[i] = universe_->find_symbol(names[i]);
  for (const Sector& sector : universe_->sectors()) {
    const auto belongs = [&](std::uint32_t stock) {
      return std::find(sector.stocks.begin(), sector.stocks.end(), stock) != sector.stocks.end();
    };
    if (std::all_of(start.stocks.begin(), start.stocks.end(), belongs)) {
      fixed_stocks_ = start;
      return;
    }
    ++start.sector;
  }
  given.refuse(concat(symbols[start.stocks[0]], ", ", symbols[start.stocks[1]], " and ",
                      symbols[start.stocks[2]],
                      " are not all in one sector; choose others, or add a sector that has them"));
}

std::size_t EpisodePicker::row_from(std::int64_t time) const {
  const auto stamps = universe_->bars().stamps();
  return static_cast<std::size_t>(std::lower_bound(stamps.begin(), stamps.end(), time) -
                                  stamps.begin());
}

std::size_t EpisodePicker::later(const Stocks& stocks, std::size_t row, std::size_t days) const {
  const auto never_halts = [&](std::uint32_t stock) {
    return universe_->bars_by(stock, row + days) == universe_->bars_by(stock, row) + days;
  };
  if (row + days < stop_ && std::all_of(stocks.begin(), stocks.end(), never_halts)) {
    return row + days;
  }
  const auto trades = [&](std::uint32_t stock) { return universe_->traded(stock, row); };
  while (days > 0 && ++row < stop_) {
    if (std::all_of(stocks.begin(), stocks.end(), trades)) --days;
  }
  return row;
}

bool EpisodePicker::can_start(std::uint32_t stock, std::size_t row, const Task& task) const {
  const std::size_t bars = universe_->bars_by(stock, row);
  return universe_->traded(stock, row) && bars >= warm_up_bars &&
         universe_->bars_by(stock, stop_ - 1) >= bars + task.days();
}

bool EpisodePicker::works(const Start& start, const Task& task) const {
  const auto fits = [&](std::uint32_t stock) { return can_start(stock, start.row, task); };
  return std::all_of(start.stocks.begin(), start.stocks.end(), fits) &&
         later(start.stocks, start.row, task.days()) < stop_;
}

/// Tries the three stocks with the most bars still to come.
std::optional<Start> EpisodePicker::find_start(std::uint32_t sector, std::size_t row,
                                               const Task& task) const {
  Start start{sector, {}, static_cast<std::uint32_t>(row)};
  if (fixed_stocks_) {
    start.stocks = fixed_stocks_->stocks;
  } else {
    const auto ahead = [&](std::uint32_t stock) {
      if (!can_start(stock, row, task)) return std::size_t{0};
      return universe_->bars_by(stock, stop_ - 1) - universe_->bars_by(stock, row);
    };
    const std::vector<std::uint32_t>& stocks = universe_->sectors()[sector].stocks;
    std::partial_sort_copy(stocks.begin(), stocks.end(), start.stocks.begin(), start.stocks.end(),
                           [&](std::uint32_t a, std::uint32_t b) {
                             return std::pair(ahead(b), a) < std::pair(ahead(a), b);
                           });
  }
  return works(start, task) ? std::optional(start) : std::nullopt;
}

/// The first start at or after `time`. It may pass over closed days, but never over days that are
/// out of bounds or too early for the warm-up.
const Start* EpisodePicker::first_from(const SectorStarts& pool, std::int64_t time) const {
  const std::size_t row = row_from(time);
  const auto found = std::partition_point(pool.starts.begin(), pool.starts.end(),
                                          [&](const Start& start) { return start.row < row; });
  if (row < first_ || found == pool.starts.end()) return nullptr;
  const auto is_warm = [&](std::uint32_t stock) {
    return universe_->bars_by(stock, row) >= warm_up_bars;
  };
  return std::all_of(found->stocks.begin(), found->stocks.end(), is_warm) ? &*found : nullptr;
}

Start EpisodePicker::with_random_stocks(const Start& known, const Task& task,
                                        Random& random) const {
  const std::vector<std::uint32_t>& stocks = universe_->sectors()[known.sector].stocks;
  Start start = known;
  for (int i = 0; i < most_draws; ++i) {
    for (std::uint32_t& stock : start.stocks) stock = stocks[random.below(stocks.size())];
    const auto [a, b, c] = start.stocks;
    if (a != b && a != c && b != c && works(start, task)) return start;
  }
  return known;
}

std::optional<Start> EpisodePicker::draw(const ResetRequest& request, Random& random) const {
  const std::optional<std::int64_t> time = request.time ? request.time : fixed_time_;
  const auto suits = [&](const SectorStarts& pool) {
    return request.sector.value_or(pool.sector) == pool.sector &&
           (!time || first_from(pool, *time) != nullptr);
  };
  const std::vector<SectorStarts>& pools = pools_[request.term];
  const auto count = static_cast<std::uint64_t>(std::count_if(pools.begin(), pools.end(), suits));
  if (count == 0) return std::nullopt;
  auto pool = std::find_if(pools.begin(), pools.end(), suits);
  for (std::uint64_t skip = random.below(count); skip > 0; --skip) {
    pool = std::find_if(pool + 1, pools.end(), suits);
  }
  const Start& known =
      time ? *first_from(*pool, *time) : pool->starts[random.below(pool->starts.size())];
  return fixed_stocks_ ? known : with_random_stocks(known, tasks[request.term], random);
}

std::string EpisodePicker::why_none(const ResetRequest& request) const {
  const Task& task = tasks[request.term];
  const std::string where =
      request.sector ? concat(" in sector '", universe_->sectors()[*request.sector].name, "'") : "";
  std::size_t earliest = stop_;
  std::size_t latest = 0;
  for (const SectorStarts& pool : pools_[request.term]) {
    if (request.sector.value_or(pool.sector) != pool.sector) continue;
    earliest = std::min<std::size_t>(earliest, pool.starts.front().row);
    latest = std::max<std::size_t>(latest, pool.starts.back().row);
  }
  const std::string needs =
      concat("three stocks of a sector need ", warm_up_bars, " bars up to the start and ",
             task.days(), " common days after it, within episode.from and episode.to");
  if (earliest == stop_) {
    return concat("no episode of the ", task.term, " task fits", where, ": ", needs,
                  "; give more data or wider bounds");
  }
  const auto stamps = universe_->bars().stamps();
  return concat("the ", task.term, " task cannot start then", where, ": ", needs,
                "; start between ", kit::format_time(stamps[earliest]), " and ",
                kit::format_time(stamps[latest]));
}

}  // namespace envrack::alpha
