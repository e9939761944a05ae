// The rules of relative alpha: its tasks, an episode's state, and the grader.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace envrack::alpha {

struct Task {
  const char* term;
  const char* id;
  std::uint32_t steps;
  std::uint32_t spacing;  // Trading days a step.
  double threshold;       // A return beyond it is Bullish or Bearish.
  double drawdown_limit;

  constexpr std::size_t days() const { return std::size_t{steps} * spacing; }
};

enum Term : std::uint32_t { short_term, medium_term, long_term };
inline constexpr std::array<Task, 3> tasks{{{"short", "short_term_direction", 5, 1, 0.003, 0.05},
                                            {"medium", "medium_term_direction", 10, 5, 0.015, 0.10},
                                            {"long", "long_term_conviction", 15, 20, 0.025, 0.15}}};

inline constexpr std::size_t most_steps = tasks[long_term].steps;
inline constexpr double switch_rate = 0.001;

inline constexpr std::uint32_t stocks_shown = 3;
inline constexpr std::uint32_t no_stock = stocks_shown;
inline constexpr std::array stock_names{"stock_1", "stock_2", "stock_3", "NONE"};

enum Direction : std::uint32_t { bullish, bearish, no_direction };
inline constexpr std::array direction_names{"Bullish", "Bearish", "NONE"};

/// Its first two values are those of a Direction.
enum Truth : std::uint32_t { rose, fell, neutral, no_truth };
inline constexpr std::array truth_names{"Bullish", "Bearish", "Neutral", "N/A"};

template <std::size_t size>
std::vector<std::string> list_of(const std::array<const char*, size>& names) {
  return {names.begin(), names.end()};
}

using Stocks = std::array<std::uint32_t, stocks_shown>;

/// A finished step. A pass has no stock, direction or truth.
struct Step {
  std::uint32_t row;  // The day of the decision.
  std::uint32_t pick;
  std::uint32_t direction;
  std::uint32_t truth;
  double conviction;
  double alpha;
  double cost;

  bool active() const { return pick != no_stock; }
  bool correct() const { return active() && direction == truth; }
  double bet() const { return !active() ? 0 : direction == bullish ? conviction : -conviction; }
};

/// The grader in words, for each task.
inline constexpr std::array grader_notes{
    "The share of picks that are correct.",
    "The share of correct picks, weighted 1.5 where the truth is not Bullish, "
    "times 0.9 + 0.1 x picks / steps.",
    "A correct pick earns 1 at a conviction of 0.7 or more, and otherwise 0.5. "
    "A wrong one loses 0.1 at 0.8 or more. The score is (the mean + 0.1) / 1.1."};

/// Grades the env's own episodes, and steps that are submitted.
struct Grader {
  double picks;
  double earned;
  double possible;

  void add(std::uint32_t term, std::uint32_t truth, bool correct, double conviction) {
    const double weight = term == medium_term && (truth == fell || truth == neutral) ? 1.5 : 1;
    picks += 1;
    possible += weight;
    if (term != long_term) {
      earned += correct ? weight : 0;
    } else if (correct) {
      earned += conviction >= 0.7 ? 1 : 0.5;
    } else if (conviction >= 0.8) {
      earned -= 0.1;
    }
  }

  double grade(std::uint32_t term, std::uint32_t steps_played) const {
    if (picks == 0) return 0.001;
    double score = earned / possible;
    if (term == medium_term) score *= 0.9 + 0.1 * picks / steps_played;
    if (term == long_term) score = (score + 0.1) / 1.1;
    return std::clamp(score, 0.001, 0.999);
  }
};

/// One lane's state. It has no padding, so equal states have equal bytes.
struct Episode {
  std::uint32_t term;
  std::uint32_t sector;
  Stocks stocks;
  Stocks days;  // The number of each stock's newest StockDay.
  std::uint32_t row;
  std::uint32_t first_row;
  std::uint32_t played;
  std::uint32_t holding;
  std::uint64_t stopped;
  std::array<double, stocks_shown> first_closes;
  double capital;
  double peak;
  double total_alpha;
  double chosen_return;  // In the last step.
  double mean_return;
  Grader grader;
  std::array<Step, most_steps> steps;

  const Task& task() const { return tasks[term]; }
  double drawdown() const { return (peak - capital) / peak; }
  double score() const { return grader.grade(term, played); }
  bool done() const { return stopped != 0 || played == task().steps; }
};
static_assert(sizeof(Step) == 40 && sizeof(Episode) == 744, "snapshots hold this layout");

}  // namespace envrack::alpha
