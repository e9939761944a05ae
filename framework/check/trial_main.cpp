// envrack-trial FIRST MANIFEST [KEY VALUE]...: makes `trial_checks` from number FIRST on, and
// writes their verdicts as verdict.hpp says. An empty KEY gives a plugin path, and "=PATH" an
// override.
#include <algorithm>
#include <cstdio>
#include <exception>

#include "check/player.hpp"
#include "check/trial.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "loader/child_side.hpp"

namespace envrack::host {
namespace {

std::FILE* reports = nullptr;

void report(Verdict verdict) {
  std::replace(verdict.detail.begin(), verdict.detail.end(), '\n', ' ');
  std::fprintf(reports, "%d%s\n", static_cast<int>(verdict.status), verdict.detail.c_str());
  std::fflush(reports);
}

/// Creating such a component may already reach the world outside, so this looks only at names.
std::optional<Verdict> spare_external(const Manifest& manifest, const Registry& registry) {
  for (const Entry& entry : manifest.entries()) {
    for (const ComponentInfo& component : registry.components()) {
      if (component.kind != entry.kind || component.name != entry.type) continue;
      if ((component.flags & ENVRACK_COMPONENT_EXTERNAL) == 0) continue;
      return Verdict{Status::skipped,
                     kit::concat(entry.place, " (", entry.type, ") acts on the world outside, so ",
                                 "nothing was run; check the rest with a stand-in for it")};
    }
  }
  return std::nullopt;
}

Verdict check_compose(Trial& trial, const std::vector<std::string>& words) try {
  Manifest manifest = Manifest::load(from_utf8(words[2]));
  ComposeOptions options;
  for (std::size_t i = 3; i + 1 < words.size(); i += 2) {
    if (words[i].empty()) {
      options.plugin_paths.push_back(from_utf8(words[i + 1]));
    } else {
      manifest.overrides.push_back({words[i].substr(1), words[i + 1]});
    }
  }
  const auto registry = Registry::discover({options.plugin_paths, manifest.plugin_paths()});
  if (const auto spared = spare_external(manifest, *registry)) return *spared;
  trial.composition = compose(manifest, options, registry);
  if (trial.composition->has(ENVRACK_COMPONENT_EXTERNAL)) {
    return {Status::skipped, "the env's default reward acts on the world outside"};
  }
  if (trial.composition->live) {
    return {Status::skipped, "it waits for live data; check it on a finished table"};
  }
  return {Status::ok, kit::concat(trial.composition->instances.size(), " components")};
} catch (const InputError& error) {
  return {Status::refused, error.what()};
} catch (const std::exception& error) {
  return {Status::failed, error.what()};
}

Verdict check_unload(Trial& trial) {
  trial.composition.reset();
  return {Status::ok, "every model was destroyed and every library closed"};
}

int run_trial(const std::vector<std::string>& words) {
  constexpr std::array checks{check_outputs, check_episodes, check_rewards, check_float_mode,
                              check_observe, check_seed,     check_vectors, check_resets,
                              check_lanes,   check_snapshot, check_swap,    check_look_ahead,
                              check_audit,   check_unload};
  static_assert(checks.size() + 1 == trial_checks.size());
  if (words.size() < 3) return 2;
  end_quietly();
  reports = claim_output();
  if (reports == nullptr) return 1;
  const std::size_t first = std::stoul(words[1]);

  Trial trial;
  const Verdict composed = check_compose(trial, words);
  if (first == 0) report(composed);
  if (composed.status != Status::ok) return first == 0 ? 0 : 1;
  for (std::size_t i = std::max<std::size_t>(first, 1) - 1; i < checks.size(); ++i) {
    try {
      report(checks[i](trial));
    } catch (const std::exception& error) {
      report({Status::failed, error.what()});
      if (checks[i] == check_outputs) break;
    }
  }
  return 0;
}

template <class Letter>
int run_trial(int count, Letter** words) {
  std::vector<std::string> texts;
  texts.reserve(count);
  for (int i = 0; i < count; ++i) texts.push_back(to_utf8(words[i]));
  return run_trial(texts);
}

}  // namespace

void show_life() {
  using Clock = std::chrono::steady_clock;
  static Clock::time_point last;
  if (Clock::now() - last < std::chrono::milliseconds(50)) return;
  last = Clock::now();
  std::fputc('\n', reports);
  std::fflush(reports);
}

}  // namespace envrack::host

#ifdef _WIN32
int wmain(int count, wchar_t** words) { return envrack::host::run_trial(count, words); }
#else
int main(int count, char** words) { return envrack::host::run_trial(count, words); }
#endif
