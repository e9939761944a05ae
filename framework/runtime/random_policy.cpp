#include "runtime/random_policy.hpp"

#include <algorithm>
#include <cmath>

#include <envrack/random.hpp>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "runtime/columns/values.hpp"
#include "runtime/compose/masks.hpp"

namespace envrack::host {
namespace {

double draw(const SignalInfo& action, Random& random) {
  if (!action.is_float()) {
    return std::ceil(action.low) + static_cast<double>(random.below(choices_of(action)));
  }
  if (std::isfinite(action.low) && std::isfinite(action.high)) {
    const double share = random.uniform();
    return std::clamp(action.low * (1 - share) + action.high * share, action.low, action.high);
  }
  if (std::isfinite(action.low)) return action.low + std::abs(random.normal());
  return std::isfinite(action.high) ? action.high - std::abs(random.normal()) : random.normal();
}

double draw_allowed(const Rack& rack, const SignalInfo& action, std::size_t lane,
                    std::size_t element, Random& random) {
  const std::size_t choices = choices_of(action);
  const auto* flags =
      rack.column<std::uint8_t>(action.mask) + (lane * action.count + element) * choices;
  const auto allowed = choices - static_cast<std::size_t>(std::count(flags, flags + choices, 0));
  if (allowed == 0) {
    const InstanceId owner = rack.composition().signals[action.mask].owner;
    throw Failure(kit::concat(rack.composition().instances[owner]->label(), ", ",
                              moment_of(lane, rack.column<std::int64_t>(own::episode)[lane],
                                        rack.column<std::int64_t>(own::step)[lane]),
                              ": its mask allows no value of '", action.element_name(element),
                              "'; always allow one, or end the episode"));
  }
  std::size_t choice = 0;
  for (std::uint64_t left = random.below(allowed); flags[choice] == 0 || left-- > 0;) ++choice;
  return std::ceil(action.low) + static_cast<double>(choice);
}

/// Brings the rack's own columns of the masks up to date.
void observe_masks(Rack& rack) {
  const CompositionPtr before = rack.shared_composition();
  std::vector<Output> masks;
  for (const SignalId id : rack.composition().actions) {
    const SignalId mask = rack.composition().signals[id].mask;
    if (mask != no_id) masks.push_back({mask});
  }
  if (!masks.empty() && rack.status(0) != LaneStatus::idle) rack.observe(masks);
  if (rack.shared_composition() != before) observe_masks(rack);  // A component gave way.
}

}  // namespace

void draw_random_actions(Rack& rack, std::uint64_t salt) {
  observe_masks(rack);
  envrack_lanes lanes{};
  lanes.seed = rack.column<std::uint64_t>(own::seed);
  lanes.episode = rack.column<std::int64_t>(own::episode);
  lanes.step = rack.column<std::int64_t>(own::step);
  for (const SignalId id : rack.composition().actions) {
    const SignalInfo& action = rack.composition().signals[id];
    void* buffer = rack.action_buffer(id);
    lanes.stream = hash_bytes(action.name, salt + 1);
    for (std::size_t lane = 0; lane < rack.lanes(); ++lane) {
      Random random(envrack_random_key(&lanes, static_cast<std::uint32_t>(lane)));
      const bool masked = action.mask != no_id && rack.status(lane) == LaneStatus::running;
      for (std::size_t i = 0; i < action.count; ++i) {
        store_number(action.type, buffer, lane * action.count + i,
                     masked ? draw_allowed(rack, action, lane, i, random) : draw(action, random));
      }
    }
  }
}

ActionTape::ActionTape(Rack& rack) {
  constexpr std::size_t enough_bytes = std::size_t{1} << 20U;
  for (std::uint64_t step = 0; step < 16 || bytes_.size() < enough_bytes; ++step) {
    draw_random_actions(rack, step);
    for (const SignalId id : rack.composition().actions) {
      bytes_.append(rack.action_buffer<char>(id),
                    rack.composition().signals[id].bytes * rack.lanes());
    }
  }
}

void ActionTape::play(Rack& rack) {
  for (const SignalId id : rack.composition().actions) {
    const std::size_t size = rack.composition().signals[id].bytes * rack.lanes();
    next_ += bytes_.copy(rack.action_buffer<char>(id), size, next_);
  }
  if (next_ == bytes_.size()) next_ = 0;
}

}  // namespace envrack::host
