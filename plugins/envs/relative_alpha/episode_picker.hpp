// Chooses an episode's stocks and first day, within the manifest's bounds.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <envrack/random.hpp>
#include <envrack/setup.hpp>
#include <optional>
#include <string>
#include <vector>

#include "game.hpp"
#include "universe.hpp"

namespace envrack::alpha {

struct Start {
  std::uint32_t sector = 0;
  Stocks stocks{};
  std::uint32_t row = 0;
};

/// What a caller asks of one reset.
struct ResetRequest {
  std::uint32_t term = 0;
  std::optional<std::uint32_t> sector{};
  std::optional<std::int64_t> time{};
};

class EpisodePicker {
 public:
  /// Needs the warm-up of the features, so it is made in `ready`.
  EpisodePicker(const Setup& setup, const Universe& universe, std::uint32_t term);

  /// None if no episode within the bounds meets the request.
  std::optional<Start> draw(const ResetRequest& request, Random& random) const;
  std::string why_none(const ResetRequest& request) const;

  /// The row `days` later, counting the days on which all three traded. Beyond the bounds if there
  /// are too few.
  std::size_t later(const Stocks& stocks, std::size_t row, std::size_t days) const;

 private:
  /// The rows on which a sector can start a task.
  struct SectorStarts {
    std::uint32_t sector;
    std::vector<Start> starts;  // By row, each with three stocks that are known to work.
  };

  void read_stocks(const Value& given);
  std::size_t row_from(std::int64_t time) const;
  bool can_start(std::uint32_t stock, std::size_t row, const Task& task) const;
  bool works(const Start& start, const Task& task) const;
  std::optional<Start> find_start(std::uint32_t sector, std::size_t row, const Task& task) const;
  const Start* first_from(const SectorStarts& pool, std::int64_t time) const;
  Start with_random_stocks(const Start& known, const Task& task, Random& random) const;

  const Universe* universe_;
  std::size_t first_ = 0;
  std::size_t stop_ = 0;  // No row from here on is used.
  std::optional<Start> fixed_stocks_;
  std::optional<std::int64_t> fixed_time_;
  std::array<std::vector<SectorStarts>, tasks.size()> pools_;  // None is empty.
};

}  // namespace envrack::alpha
