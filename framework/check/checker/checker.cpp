#include "check/checker/checker.hpp"

#include <algorithm>
#include <cstdio>
#include <exception>

#include "check/checker/checks.hpp"
#include "check/checker/random_player.hpp"
#include "core/error.hpp"
#include "loader/child_side.hpp"
#include "runtime/compose/plugin_vetting.hpp"

namespace envrack::host {
namespace {

std::FILE* reports = nullptr;

void report(Verdict verdict) {
  std::replace(verdict.detail.begin(), verdict.detail.end(), '\n', ' ');
  std::fprintf(reports, "%d%s\n", static_cast<int>(verdict.status), verdict.detail.c_str());
  std::fflush(reports);
}

/// Creating such a component may already reach the world outside, so this looks only at names.
std::optional<Verdict> spare_external(const CheckSubject& subject, const Registry& registry) {
  std::vector<ComponentInfo> components = registry.components();
  for (const auto& own : subject.options.components) components.push_back(own->info);
  for (const Entry& entry : subject.manifest.entries()) {
    for (const ComponentInfo& component : components) {
      if (component.kind != entry.kind || component.name != entry.type) continue;
      if ((component.flags & ENVRACK_COMPONENT_EXTERNAL) == 0) continue;
      return Verdict{Status::skipped,
                     kit::concat(entry.place, " (", entry.type, ") acts on the world outside, so ",
                                 "nothing was run; check the rest with a stand-in for it")};
    }
  }
  return std::nullopt;
}

/// Under a misspelt name, a frame would leave the manifest's own table to be checked.
void add_unread_frames(const Composition& composition, std::vector<std::string>& doubts) {
  const auto is_frame = [&](const auto& read) {
    return composition.options.frames.contains(read.first);
  };
  for (const auto& source : composition.instances) {
    if (std::ranges::none_of(source->tables_read, is_frame)) continue;
    for (const auto& table : source->tables) {
      if (composition.is_read(table.first)) continue;
      doubts.push_back(kit::concat("data.", table.first,
                                   ": no component reads this table, so no check tries it"));
    }
  }
}

Verdict check_compose(CheckContext& context, const std::function<CheckSubject()>& load) try {
  const CheckSubject subject = load();
  const auto& [manifest, options] = subject;
  show_life();
  const auto registry =
      Registry::discover({options.plugin_paths, manifest.plugin_paths(), options.package_paths});
  if (const auto spared = spare_external(subject, *registry)) return *spared;
  context.composition = compose(manifest, options, registry);
  if (context.composition->has(ENVRACK_COMPONENT_EXTERNAL)) {
    return {Status::skipped, "the env's default reward acts on the world outside"};
  }
  // This process is a guard itself, and the checks must see the components' own memory.
  if (!context.composition->contents.guard.isolate.empty()) {
    context.composition =
        recompose(*context.composition, manifest.with_swap({"guard", "null"}), options);
  }
  if (context.composition->live) {
    return {Status::skipped, "it waits for live data; check it on a finished table"};
  }
  std::vector<std::string> doubts = hiding_notices(*context.composition);
  add_unread_frames(*context.composition, doubts);
  if (!doubts.empty()) return {Status::warning, kit::join(doubts, ". ")};
  return {Status::ok, kit::concat(context.composition->instances.size(), " components")};
} catch (const InputError& error) {
  return {Status::refused, error.what()};
} catch (const std::exception& error) {
  return {Status::failed, error.what()};
}

Verdict check_unload(CheckContext& context) {
  context.composition.reset();
  return {Status::ok, "every model was destroyed and every library closed"};
}

}  // namespace

void begin_checks() {
  end_quietly();
  reports = claim_output();
  if (reports == nullptr) throw Failure("the checker has no output for its verdicts");
  show_life();
}

int make_checks(std::size_t first, const std::function<CheckSubject()>& load) {
  constexpr std::array checks{check_outputs, check_episodes, check_rewards, check_float_mode,
                              check_observe, check_seed,     check_vectors, check_resets,
                              check_lanes,   check_snapshot, check_swap,    check_look_ahead,
                              check_leaks,   check_audit,    check_unload};
  static_assert(checks.size() + 1 == check_names.size());
  CheckContext context;
  const Verdict composed = check_compose(context, load);
  if (first == 0) report(composed);
  if (composed.status > Status::warning) return first == 0 ? 0 : 1;
  for (std::size_t i = std::max<std::size_t>(first, 1) - 1; i < checks.size(); ++i) {
    try {
      report(checks[i](context));
    } catch (const std::exception& error) {
      report({Status::failed, error.what()});
      if (checks[i] == check_outputs) break;
    }
  }
  return 0;
}

void show_life() {
  using Clock = std::chrono::steady_clock;
  static Clock::time_point last;
  if (Clock::now() - last < std::chrono::milliseconds(50)) return;
  last = Clock::now();
  std::fputc('\n', reports);
  std::fflush(reports);
}

}  // namespace envrack::host
