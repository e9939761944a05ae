#include "runtime/composition.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/files.hpp"
#include "runtime/compose/composer.hpp"
#include "runtime/compose/plugin_vetting.hpp"

namespace envrack::host {
namespace {

SearchPaths search_paths(const ManifestContents& contents, const ComposeOptions& options) {
  return {options.plugin_paths, contents.plugin_paths, options.package_paths};
}

/// Otherwise a broken rebuild would let a component that it hid take its place in silence.
void refuse_broken_libraries(const Composition& earlier, const std::vector<Entry>& entries,
                             const Registry& registry) {
  for (const auto& was : earlier.instances) {
    const auto now = std::ranges::find(entries, was->entry.id, &Entry::id);
    const bool is_default = now == entries.end() && was->entry.kind == ENVRACK_KIND_REWARD &&
                            std::ranges::count(entries, ENVRACK_KIND_REWARD, &Entry::kind) == 0;
    if (!is_default && (now == entries.end() || now->type != was->entry.type)) continue;
    const ComponentInfo& info = was->code->info;
    const auto refuse = [&](const std::string& why) {
      throw InputError(kit::concat(was->label(), ": its library ", to_utf8(info.path),
                                   " cannot be loaded now: ", why));
    };
    for (const PluginProblem& problem : registry.problems()) {
      if (problem.path == info.path) refuse(problem.reason);
    }
    std::error_code gone;
    if (!info.hides.empty() && !std::filesystem::exists(info.path, gone)) {
      refuse("it is gone; build it again, or start a new run for the component that it hid");
    }
  }
}

bool names_unknown_type(const std::vector<Entry>& entries, const ComposeOptions& options,
                        const Registry& registry) {
  return std::any_of(entries.begin(), entries.end(), [&](const Entry& entry) {
    const auto fits = [&](const ComponentInfo& info) {
      return info.kind == entry.kind && info.name == entry.type;
    };
    return std::none_of(registry.components().begin(), registry.components().end(), fits) &&
           std::none_of(options.components.begin(), options.components.end(),
                        [&](const auto& component) { return fits(component->info); });
  });
}

}  // namespace

std::optional<SignalId> Composition::find_signal(const std::string& name) const {
  for (SignalId id = 0; id < signals.size(); ++id) {
    if (signals[id].name == name) return id;
  }
  return std::nullopt;
}

SignalId Composition::signal(const std::string& name, const std::string& where) const {
  const auto found = find_signal(name);
  if (found && signals[*found].is_public()) return *found;
  std::vector<std::string> names;
  for (const SignalInfo& signal : signals) {
    if (signal.is_public()) names.push_back(signal.name);
  }
  throw InputError(where + ": " + kit::unknown_name("signal", name, names));
}

std::vector<SignalId> Composition::signals_with(std::uint32_t signal_flags) const {
  std::vector<SignalId> found;
  for (SignalId id = 0; id < signals.size(); ++id) {
    if (signals[id].is_public() && signals[id].has(signal_flags)) found.push_back(id);
  }
  return found;
}

std::vector<SignalId> Composition::observed_signals() const {
  std::vector<SignalId> ids = signals_with(ENVRACK_SIGNAL_OBSERVED);
  std::stable_partition(ids.begin(), ids.end(),
                        [&](SignalId id) { return instances[signals[id].owner]->is_watcher(); });
  return ids;
}

std::size_t Composition::observation_width() const {
  std::size_t width = 0;
  for (const SignalId id : observations) width += signals[id].count;
  return width;
}

std::optional<SignalId> Composition::clock() const {
  const auto id = find_signal("time");
  return id && signals[*id].type == ENVRACK_TIME && signals[*id].count == 1 ? id : std::nullopt;
}

bool Composition::is_read(const std::string& table) const {
  return std::ranges::any_of(instances,
                             [&](const auto& one) { return one->tables_read.contains(table); });
}

std::optional<InstanceId> Composition::find_instance(const std::string& id) const {
  for (InstanceId index = 0; index < instances.size(); ++index) {
    if (instances[index]->entry.id == id) return index;
  }
  return std::nullopt;
}

std::vector<InstanceId> Composition::writers_for(InstanceId reader) const {
  std::vector<InstanceId> writers;
  for (const Port& port : instances[reader]->ports) {
    const InstanceId owner = signals[behind(port.signal)].owner;
    if (owner != no_id && owner != reader) writers.push_back(owner);
  }
  return writers;
}

std::string Composition::signal_in_words(SignalId id) const {
  const SignalInfo& signal = signals[id];
  if (signal.owner == no_id) return kit::concat("'", signal.name, "'");
  return kit::concat("'", signal.name, "' of ", instances[signal.owner]->label());
}

std::vector<std::string> Composition::notices() const {
  std::vector<std::string> all = hiding_notices(*this);
  for (const auto& instance : instances) {
    for (const std::string& text : instance->notices) {
      all.push_back(kit::concat(instance->entry.place, ": ", text));
    }
  }
  return all;
}

CompositionPtr compose(const Manifest& manifest, const ComposeOptions& options,
                       std::shared_ptr<const Registry> registry) try {
  const Manifest checked = manifest.with_checked_overrides();
  const Copies copies = options.afresh ? Copies::own : Copies::shared;
  const ManifestContents contents = checked.contents();
  if (!registry) registry = Registry::discover(search_paths(contents, options), copies);
  return Composer(checked, contents, options, std::move(registry), nullptr).compose();
} catch (const InputError& error) {
  manifest.rethrow_with_origin(error);
}

CompositionPtr recompose(const Composition& earlier, const Manifest& manifest,
                         const ComposeOptions& options, Libraries libraries) try {
  const ManifestContents contents = manifest.contents();
  const SearchPaths paths = search_paths(contents, options);
  const bool may_look = libraries == Libraries::look_again ||
                        names_unknown_type(contents.entries, options, *earlier.registry);
  const bool look =
      paths != earlier.registry->paths() || (may_look && earlier.registry->outdated());
  auto registry = look ? earlier.registry->rediscover(paths) : earlier.registry;
  if (look) refuse_broken_libraries(earlier, contents.entries, *registry);
  Composer composer(manifest, contents, options, std::move(registry), &earlier);
  return libraries == Libraries::look_again ? composer.compose_reloaded() : composer.compose();
} catch (const InputError& error) {
  manifest.rethrow_with_origin(error);
}

CompositionPtr compose_source(const Entry& source, const std::filesystem::path& folder,
                              const ComposeOptions& options) {
  auto registry =
      Registry::discover({.caller = options.plugin_paths, .packages = options.package_paths});
  return Composer(Manifest::from_text("{}", folder), {}, options, std::move(registry), nullptr)
      .compose_source(source);
}

}  // namespace envrack::host
