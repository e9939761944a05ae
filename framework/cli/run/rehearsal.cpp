#include "cli/run/rehearsal.hpp"

#include <optional>

#include "core/error.hpp"
#include "core/interrupt.hpp"

namespace envrack::host::cli {
namespace {

/// Creates nothing. Says whether any of the components acts on the world outside.
bool check_entries(const Manifest& manifest, const Composition& first) {
  const ManifestContents contents = manifest.contents();
  const SearchPaths& known = first.registry->paths();
  const SearchPaths paths{known.caller, contents.plugin_paths, known.packages};
  const auto registry = paths == known ? first.registry : first.registry->rediscover(paths);
  bool external = false;
  for (const Entry& entry : contents.entries) {
    ComponentInfo info;
    try {
      info = registry->load(entry.kind, entry.type)->info;
    } catch (const InputError& error) {
      throw InputError(kit::concat(entry.place, ".type: ", error.what()));
    }
    check_parameters(entry, info.schema);
    external = external || (info.flags & ENVRACK_COMPONENT_EXTERNAL) != 0;
  }
  return external;
}

}  // namespace

void rehearse_swaps(const std::vector<PlannedSwap>& swaps, const CompositionPtr& first,
                    const SwapOptions& options, const Recorder& recorder) {
  std::optional<Rack> understudy;
  if (!swaps.empty() && !first->live && !first->has(ENVRACK_COMPONENT_EXTERNAL)) {
    understudy.emplace(first, RackOptions{.lanes = 1, .threads = 1});
  }
  Manifest manifest = first->manifest;
  for (const PlannedSwap& swap : swaps) {
    throw_if_interrupted();
    try {
      manifest = swap.applied_to(manifest);
      if (check_entries(manifest, *first)) understudy.reset();
      if (!understudy) continue;
      understudy->swap(recompose(understudy->composition(), manifest, first->options), options);
      recorder.expect(understudy->composition());
    } catch (const InputError& error) {
      throw InputError(kit::concat("--swap at step ", swap.step, ": ", error.what()));
    }
  }
}

}  // namespace envrack::host::cli
