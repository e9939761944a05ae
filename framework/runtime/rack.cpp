#include "runtime/rack.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "runtime/columns/values.hpp"
#include "runtime/live/live_step.hpp"
#include "runtime/live/persistence.hpp"
#include "runtime/machine.hpp"
#include "runtime/step/flat_observation.hpp"
#include "runtime/step/pipeline.hpp"
#include "runtime/step/runs.hpp"

namespace envrack::host {
namespace {

using kit::concat;

}  // namespace

Rack::Rack(RackOptions options, Purpose purpose)
    : options_(std::move(options)),
      purpose_(purpose),
      vectors_(std::min(widest_vectors(), options_.vectors.value_or(ENVRACK_VECTORS_AVX512))),
      generation_(fork_generation()) {
  if (options_.lanes < 1 || options_.lanes > most_lanes) {
    throw InputError(
        concat("lanes: give a number from 1 to ", most_lanes, ", not ", options_.lanes));
  }
  if (options_.threads > most_threads) {
    throw InputError(concat("threads: give at most ", most_threads, ", or 0 for one a core"));
  }
  if (options_.threads == 0) options_.threads = usable_cores();
  for (std::size_t index = 0; index < std::min(options_.threads, options_.lanes); ++index) {
    workers_.emplace_back(index, vectors_, options_.listeners, stopping_);
  }
}

Rack::Rack(CompositionPtr composition, RackOptions options)
    : Rack(std::move(options), Purpose::play) {
  auto store = new_store(std::move(composition));
  for (std::size_t lane = 0; lane < options_.lanes; ++lane) {
    store->column<std::uint64_t>(own::seed)[lane] = options_.seed + lane;
    store->column<std::int64_t>(own::episode)[lane] = -1;
  }
  for (InstanceId id = 0; id < store->objects.size(); ++id) {
    Pipeline(*store, workers_[0]).open_objects(id);
  }
  adopt(std::move(store));
  if (!this->composition().contents.persist.empty())
    persistence_ = std::make_unique<Persistence>(*this);
}

Rack::~Rack() = default;

std::unique_ptr<LaneStore> Rack::new_store(CompositionPtr composition) const {
  for (const auto& instance : composition->instances) {
    if (instance->is_external() && options_.lanes != 1) {
      throw InputError(instance->label() + ": it acts on the world outside, so use one lane");
    }
  }
  return std::make_unique<LaneStore>(std::move(composition), options_.lanes, workers_.size(),
                                     purpose_);
}

void Rack::adopt(std::unique_ptr<LaneStore> store) {
  if (!pool_ || pool_->workers() != store->workers()) {
    pool_ = std::make_unique<ThreadPool>(store->workers());
  }
  for (InstanceId id = 0; id < store->objects.size(); ++id) {
    if (!store->objects[id]) continue;
    store->objects[id]->closer = store->shared_composition();
    store->objects[id]->closer_id = id;
  }
  store_ = std::move(store);
  turns_.forget_composition();
}

void Rack::notify(const std::string& text) const {
  if (options_.listeners.notice) options_.listeners.notice(text);
}

template <class Work>
void Rack::for_each_tile(const Work& work) {
  const std::size_t width = store_->tile();
  // Nothing that other threads have cached is written without need, here or below.
  if (stopping_) stopping_ = false;
  pool_->run((lanes() + width - 1) / width,
             [this, width, work](std::size_t index, std::size_t tile) {
               Worker& worker = workers_[index];
               if (worker.error && worker.error_tile < tile) return;
               try {
                 work(worker, Range{tile * width, std::min(lanes(), (tile + 1) * width)});
               } catch (...) {
                 worker.keep_error(tile);
               }
             });
  collect_from_workers();
}

void Rack::on_tiles(const Turns::Work& work) { for_each_tile(std::cref(work)); }

void Rack::on_caller(const std::function<void(Worker&)>& work) {
  if (stopping_) stopping_ = false;
  try {
    work(workers_[0]);
  } catch (...) {
    workers_[0].keep_error(0);
  }
  collect_from_workers();
}

void Rack::collect_from_workers() {
  // The lowest tile's error is the one that a single thread would have met.
  std::exception_ptr error;
  std::size_t error_tile = no_id;
  for (Worker& worker : workers_) {
    if (worker.notices.empty() && worker.events.empty() && !worker.error) continue;
    for (const std::string& text : worker.notices) notify(text);
    worker.notices.clear();
    std::move(worker.events.begin(), worker.events.end(), std::back_inserter(events_));
    worker.events.clear();
    if (!worker.error) continue;
    if (worker.error_tile < error_tile) {
      error = worker.error;
      error_tile = worker.error_tile;
      culprit_ = worker.culprit;
    }
    worker.error = nullptr;
  }
  if (error) std::rethrow_exception(error);
}

template <class Work>
void Rack::change_lanes(const Work& work) {
  try {
    work();
  } catch (...) {
    std::fill_n(store_->status(), lanes(), LaneStatus::idle);
    throw;
  }
}

void Rack::check_call(Mask mask) const {
  if (!mask.empty() && mask.size() != lanes()) {
    throw InputError(concat("the mask has ", mask.size(), " entries for ", lanes(), " lanes"));
  }
  if (composition().has(ENVRACK_COMPONENT_EXTERNAL) && generation_ != fork_generation()) {
    throw InputError("this rack acts on the world outside, so a forked child may not use it");
  }
  if (persistence_ && generation_ != fork_generation()) {
    throw InputError("persist: the file is the parent's, so a forked child may not use this rack");
  }
}

void Rack::require_started(Mask mask, bool may_have_ended) const {
  // The lanes start together, and an error stops them all.
  if (status(0) == LaneStatus::idle) {
    throw ResetNeeded(
        "the lanes have not been reset since they were made, or since an error; reset every lane "
        "first");
  }
  if (may_have_ended) return;
  split_by_status(*store_, {0, lanes()}, mask, skip, [](Range ended) {
    throw ResetNeeded(concat("the episode of lane ", ended.begin, " has ended; reset it first"));
  });
}

void Rack::reset(Mask mask, std::span<const std::optional<std::uint64_t>> seeds,
                 std::span<const Output> outputs, float* flat) {
  check_call(mask);
  if (!seeds.empty() && seeds.size() != lanes()) {
    throw InputError(concat("there are ", seeds.size(), " seeds for ", lanes(), " lanes"));
  }
  for (std::size_t lane = 0; lane < mask.size(); ++lane) {
    if (mask[lane] != 0 || status(lane) != LaneStatus::idle) continue;
    throw ResetNeeded(
        concat("lane ", lane, " has no episode yet, so the mask cannot leave it out"));
  }
  if (persistence_ && status(0) == LaneStatus::idle && persistence_->resume()) {
    return observe(outputs, flat);
  }
  if (composition().live && purpose_ == Purpose::play) catch_up(*store_, options_.listeners);
  store_->aim(store_->current, outputs, true);
  if (takes_turns()) {
    take_seeds({0, lanes()}, mask, seeds);
    return change_lanes([&] { turns_.reset(mask, flat); });
  }
  const auto reset_tile = [&](Worker& worker, Range tile) {
    take_seeds(tile, mask, seeds);
    Pipeline pipeline(*store_, worker);
    for_each_run(
        tile, [&](std::size_t lane) { return takes_part(mask, lane); },
        [&](Range run) { pipeline.reset(run); });
    show_tile(worker, tile, flat);
  };
  change_lanes([&] { for_each_tile(reset_tile); });
}

void Rack::take_seeds(Range range, Mask mask, std::span<const std::optional<std::uint64_t>> seeds) {
  for (std::size_t lane = range.begin; !seeds.empty() && lane < range.end; ++lane) {
    if (!seeds[lane] || !takes_part(mask, lane)) continue;
    store_->column<std::uint64_t>(own::seed)[lane] = *seeds[lane];
    store_->column<std::int64_t>(own::episode)[lane] = -1;
    // What happened in the world outside cannot be undone by a seed.
    if (persistence_ || composition().has(ENVRACK_COMPONENT_EXTERNAL)) continue;
    store_->zero(composition().plan.kept, {lane, lane + 1});
  }
}

bool Rack::takes_turns() {
  for (InstanceId id = 0; store_->isolates() && id < composition().instances.size(); ++id) {
    if (Isolation* isolation = store_->isolation(id)) isolation->revive();
  }
  return store_->isolates() || composition().live || !fallbacks_.empty() || persistence_ ||
         purpose_ == Purpose::trial;
}

void Rack::validate_actions(Mask mask) {
  Pipeline pipeline(*store_, workers_[0]);
  if (pipeline.accepts_all({0, lanes()})) return;
  split_by_status(
      *store_, {0, lanes()}, mask, [&](Range run) { pipeline.validate(run); }, skip);
}

void Rack::step(Mask mask, const Outputs& outputs) {
  check_call(mask);
  require_started(mask, options_.autoreset != Autoreset::disabled);
  store_->aim(store_->current, outputs.current, true);
  store_->aim(store_->stepped, outputs.stepped, false);
  if (takes_turns()) {
    turns_.validate(mask);
    if (persistence_ && takes_part(mask, 0) && status(0) == LaneStatus::running) {
      persistence_->begin_step();
    }
    return change_lanes([&] { turns_.step(mask, outputs.flat); });
  }
  validate_actions(mask);
  const auto play_tile = [this, mask, flat = outputs.flat](Worker& worker, Range tile) {
    step_tile(worker, tile, mask);
    keep_stepped(worker, tile);
    if (options_.autoreset == Autoreset::same_step) {
      split_by_status(*store_, tile, mask, skip,
                      [&](Range run) { Pipeline(*store_, worker).reset(run); });
    }
    show_tile(worker, tile, flat);
  };
  change_lanes([&] { for_each_tile(play_tile); });
}

void Rack::step_tile(Worker& worker, Range tile, Mask mask) {
  Pipeline pipeline(*store_, worker);
  const auto reset = [&](Range run) { pipeline.reset(run); };
  split_by_status(
      *store_, tile, mask, [&](Range run) { pipeline.step(run); }, reset);
}

void Rack::keep_stepped(Worker& worker, Range tile) {
  Pipeline pipeline(*store_, worker);
  pipeline.copy_out(store_->stepped, tile);
  if (!store_->stepped.observers.empty()) {
    split_by_status(*store_, tile, {}, skip,
                    [&](Range run) { pipeline.observe(store_->stepped, run); });
  }
}

void Rack::show_tile(Worker& worker, Range tile, float* flat) {
  Pipeline pipeline(*store_, worker);
  pipeline.copy_out(store_->current, tile);
  if (flat != nullptr) return observe_flat(*store_, worker, tile, flat);
  pipeline.observe(store_->current, tile);
}

void Rack::observe(std::span<const Output> outputs, float* flat) {
  check_call({});
  require_started({}, true);
  store_->aim(store_->current, outputs, true);
  if (takes_turns()) return turns_.observe(flat);
  for_each_tile([&](Worker& worker, Range tile) { show_tile(worker, tile, flat); });
}

void Rack::set_setting(SignalId id, const void* values, Mask mask) {
  check_call(mask);
  const SignalInfo& setting = composition().signals.at(id);
  if (!setting.has(ENVRACK_SIGNAL_SETTING)) {
    std::vector<std::string> names;
    for (const SignalId other : store_->settings())
      names.push_back(composition().signals[other].name);
    throw InputError(kit::unknown_name("setting", setting.name, names));
  }
  const auto chosen = [&](std::size_t lane) { return takes_part(mask, lane); };
  for_each_run({0, lanes()}, chosen, [&](Range run) {
    const std::size_t bad =
        first_out_of_bounds(setting, values, run.begin * setting.count, run.end * setting.count);
    if (bad == no_id) return;
    std::string value;
    append_element(value, setting.type, values, bad);
    throw InputError(concat("the setting ", setting.name, " cannot be ", value, "; give ",
                            allowed_values(setting)));
  });
  for_each_run({0, lanes()}, chosen,
               [&](Range run) { store_->copy(id, values, store_->staged(id), run); });
}

void Rack::record_events(bool recording) {
  for (Worker& worker : workers_) worker.set_recording(recording);
}

std::vector<Event> Rack::take_events() {
  // Sorting places is quicker than moving the events about.
  std::vector<std::pair<std::size_t, std::size_t>> places;
  places.reserve(events_.size());
  for (const Event& event : events_) places.emplace_back(event.lane, places.size());
  std::stable_sort(places.begin(), places.end());
  std::vector<Event> sorted;
  sorted.reserve(events_.size());
  for (const auto& [lane, place] : places) sorted.push_back(std::move(events_[place]));
  events_.clear();
  return sorted;
}

}  // namespace envrack::host
