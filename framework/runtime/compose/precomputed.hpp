// The host's side of ext/precompute.h.
#pragma once

#include <envrack/ext/precompute.h>

#include "runtime/compose/model.hpp"

namespace envrack::host {

struct Precomputed;

/// Serves the precomputations of one call of `create` or `ready`.
class Precomputer {
 public:
  Precomputer(const Seat& seat, Model& model) : seat_(seat), model_(model) {}

  const void* obtain(const envrack_precomputation& wanted);

  /// Whether a `make` is running.
  bool is_making() const { return making_; }
  /// What the result that is being extended published with this answer, or null.
  TablePtr earlier_table(const std::string& answer) const;

 private:
  using Result = std::shared_ptr<const Precomputed>;

  /// Null if `make` fails.
  Result make(const envrack_precomputation& wanted, Result earlier);
  const void* lend(const Result& result);

  Seat seat_;
  Model& model_;
  bool making_ = false;
  Result earlier_;
};

}  // namespace envrack::host
