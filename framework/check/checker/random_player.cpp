#include "check/checker/random_player.hpp"

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "runtime/random_policy.hpp"

namespace envrack::host {
namespace {

using kit::concat;

constexpr std::size_t guard_size = 4096;
constexpr unsigned char guard_byte = 0x5A;

}  // namespace

RandomPlayer::RandomPlayer(const CompositionPtr& composition, std::size_t lanes, std::uint64_t seed,
                           std::size_t threads, std::optional<std::uint32_t> vectors)
    : rack_(composition, {lanes,
                          threads,
                          seed,
                          Autoreset::next_step,
                          vectors,
                          {.calls = threads == 1 ? &writes_ : nullptr}}),
      buffers_(composition->signals.size()) {
  for (const SignalId id : composition->signals_with(ENVRACK_SIGNAL_DERIVED)) {
    const std::size_t size = composition->signals[id].bytes * lanes;
    buffers_[id].assign(size + 2 * guard_size, guard_byte);
    std::memset(buffers_[id].data() + guard_size, 0, size);
    outputs_.push_back({id, buffers_[id].data() + guard_size});
  }
  reset();
}

void RandomPlayer::reset(std::optional<std::uint64_t> seed) {
  std::vector<std::optional<std::uint64_t>> seeds;
  while (seed && seeds.size() < rack_.lanes()) seeds.emplace_back(*seed + seeds.size());
  rack_.reset({}, seeds, outputs_);
  check_guards();
  ask_policy();
}

void RandomPlayer::ask_policy() {
  if (rack_.composition().policy() == nullptr) return;
  rack_.ask_policy();
  chosen_.clear();
  for (const SignalId id : rack_.composition().actions) {
    chosen_.emplace_back(rack_.action_buffer<char>(id),
                         rack_.composition().signals[id].bytes * rack_.lanes());
  }
}

void RandomPlayer::draw_actions(std::uint64_t salt) {
  draw_random_actions(rack_, salt);
  for (std::size_t part = 0; part < chosen_.size(); ++part) {
    const SignalId id = rack_.composition().actions[part];
    const std::size_t bytes = rack_.composition().signals[id].bytes;
    for (std::size_t lane = 0; lane < rack_.lanes(); ++lane) {
      if (rack_.column<std::uint64_t>(own::seed)[lane] % 2 == 0) continue;
      chosen_[part].copy(rack_.action_buffer<char>(id) + lane * bytes, bytes, lane * bytes);
    }
  }
}

void RandomPlayer::step(Mask mask, std::uint64_t salt) {
  try {
    draw_actions(salt);
    rack_.step(mask, {.current = outputs_});
  } catch (const ActionError&) {
    for (std::size_t lane = 0; lane < rack_.lanes(); ++lane) {
      if (takes_part(mask, lane)) step_alone(lane, salt);
    }
  }
  events_ = rack_.take_events();
  check_guards();
  ask_policy();
}

/// Draws again until the components allow the action, so that no lane's draws depend on another's.
void RandomPlayer::step_alone(std::size_t lane, std::uint64_t salt) {
  std::vector<std::uint8_t> mask(rack_.lanes());
  mask[lane] = 1;
  for (std::uint64_t attempt = 0;; ++attempt) {
    try {
      draw_actions(salt + (attempt << 32U));
      return rack_.step(mask, {.current = outputs_});
    } catch (const ActionError& refusal) {
      if (attempt == 1000)
        throw Failure(concat("1000 random actions in a row were refused: ", refusal.what()));
    }
  }
}

void RandomPlayer::observe(unsigned char blank) {
  for (const Output& output : outputs_) {
    std::memset(output.data, blank, buffers_[output.signal].size() - 2 * guard_size);
  }
  rack_.observe(outputs_);
  check_guards();
  ask_policy();
}

void RandomPlayer::check_guards() const {
  static const std::vector<unsigned char> guard(guard_size, guard_byte);
  show_life();
  for (const Output& output : outputs_) {
    const std::vector<unsigned char>& buffer = buffers_[output.signal];
    if (std::equal(guard.begin(), guard.end(), buffer.begin()) &&
        std::equal(guard.begin(), guard.end(), buffer.end() - guard_size)) {
      continue;
    }
    throw Failure(concat(rack_.composition().signal_in_words(output.signal),
                         " is written outside its declared shape, ",
                         rack_.composition().signals[output.signal].type_text()));
  }
}

const void* RandomPlayer::values(SignalId id) const {
  return buffers_[id].empty() ? rack_.column(id) : buffers_[id].data() + guard_size;
}

Digest RandomPlayer::digest(std::size_t lane) const {
  const std::vector<SignalInfo>& signals = rack_.composition().signals;
  Digest digest(signals.size());
  for (SignalId id = 0; id < signals.size(); ++id) {
    const SignalInfo& signal = signals[id];
    if (!signal.is_public()) continue;
    const char* bytes = static_cast<const char*>(values(id)) + lane * signal.bytes;
    if (signal.count == 1) {
      std::memcpy(&digest[id], bytes, signal.bytes);
    } else {
      digest[id] = hash_bytes({bytes, signal.bytes});
    }
  }
  std::uint64_t choice = 0;
  for (const std::string& part : chosen_) {
    const std::size_t bytes = part.size() / rack_.lanes();
    choice = hash_bytes({part.data() + lane * bytes, bytes}, choice);
  }
  if (!chosen_.empty()) digest.push_back(choice);
  return digest;
}

std::vector<Recording> RandomPlayer::play(std::size_t steps) {
  std::vector<Recording> runs(rack_.lanes());
  for (std::size_t taken = 0; taken <= steps; ++taken) {
    if (taken > 0) step();
    for (std::size_t lane = 0; lane < runs.size(); ++lane) runs[lane].push_back(digest(lane));
  }
  return runs;
}

}  // namespace envrack::host
