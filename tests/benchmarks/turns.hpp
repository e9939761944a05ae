// Times cases in short turns, so that a drift in the machine's speed meets all of them alike.
#pragma once

#include <cstddef>
#include <ctime>
#include <functional>
#include <string>
#include <vector>

#include "runtime/rack.hpp"

namespace envrack::host {

inline constexpr std::size_t quoted_lanes = 4096;
inline constexpr std::size_t episode_steps = 512;

struct Case {
  std::string name;
  std::string baseline;  // The case that it is compared with.
  std::size_t lanes;
  std::function<void()> step;
  std::vector<double> nanoseconds{};  // A lane-step, in each round.
};

struct Variant {
  std::vector<std::string> edits{};
  std::size_t lanes = quoted_lanes;
  std::size_t threads = 1;
  bool staggered = false;
  bool recording = false;
  Autoreset autoreset = Autoreset::same_step;
};

struct Schedule {
  std::size_t rounds;
  std::size_t round_steps = episode_steps;  // A whole episode holds its share of resets.
  std::size_t turn_steps = episode_steps;
  clockid_t clock = CLOCK_MONOTONIC;
};

/// `base` with edits such as "exchange.fee=0.001".
CompositionPtr edited(const Composition& base, const std::vector<std::string>& edits);

/// Plays random actions that were drawn beforehand.
Case rack_case(std::string name, std::string baseline, const Composition& base,
               const Variant& variant);
/// Both ways to copy from a table of `rows` bars. The name "floor" stands for the quicker.
std::vector<Case> floor_cases(std::size_t rows);

void take_turns(std::vector<Case>& cases, const Schedule& schedule);
/// The median over the rounds.
double nanoseconds_of(const std::vector<Case>& cases, const std::string& name);
/// Prints each case's cost. A ratio is taken within each round.
void report(const std::vector<Case>& cases);

}  // namespace envrack::host
