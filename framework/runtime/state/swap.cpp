// A swap builds a whole new store beside the old one, and replaces it only once that has worked.
#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "runtime/guard/swap_trial.hpp"
#include "runtime/live/live_step.hpp"
#include "runtime/live/persistence.hpp"
#include "runtime/rack.hpp"
#include "runtime/state/transfer.hpp"

namespace envrack::host {

SwapReport Rack::swap(CompositionPtr next, const SwapOptions& options) {
  check_call({});
  if (next->contents.persist != composition().contents.persist) {
    throw InputError("persist: a swap cannot change it; stop, and start again");
  }
  if (persistence_) persistence_->require_fit(*next);
  next = with_rows_of(composition(), next);
  Transfer transfer(*store_, *next, options);
  SwapTrial(*this, next, options).run();
  auto store = new_store(next);
  transfer.fill(*store, workers_[0]);
  Fallbacks fallbacks = fallbacks_;
  fallbacks.note_swap(composition(), *next);
  adopt(std::move(store));
  fallbacks_ = std::move(fallbacks);
  if (std::ranges::count(transfer.report().started, "policy") > 0) told_of_cold_policy_ = false;
  return transfer.report();
}

SwapReport Rack::swap(const Edit& edit, const SwapOptions& options) {
  const Composition& now = composition();
  return swap(recompose(now, now.manifest.with_swap(edit), now.options), options);
}

SwapReport Rack::reload(const SwapOptions& options) {
  const Composition& now = composition();
  return swap(recompose(now, now.manifest.reread(), now.options, Libraries::look_again), options);
}

}  // namespace envrack::host
