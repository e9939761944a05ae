// A manifest made ready: tables loaded, components created and signals wired. It never changes
// afterwards, so any number of racks and threads share it.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "loader/registry.hpp"
#include "manifest/guard_settings.hpp"
#include "manifest/manifest.hpp"
#include "runtime/compose/instance.hpp"
#include "runtime/compose/plan.hpp"

namespace envrack::host {

/// A build that an entry has gone back to. It is used until its library is rebuilt again.
struct HeldBack {
  std::shared_ptr<const LoadedComponent> code;
  std::optional<std::string> instead_of;  // The hash of the build on disk, once that is known.
};

/// What the caller adds to a manifest.
struct ComposeOptions {
  std::vector<std::filesystem::path> plugin_paths{};
  std::vector<std::filesystem::path> package_paths{};
  /// Registered from within the process. They win over plugins.
  std::vector<std::shared_ptr<const LoadedComponent>> components{};
  /// Raw tables from the caller's memory, which only sources see.
  std::map<std::string, TablePtr> frames{};
  /// Stand in for the tables that sources publish under these names.
  std::map<std::string, TablePtr> replaced_tables{};
  /// JSON by name, which components find as constants. A manifest cannot set them.
  std::map<std::string, std::string> constants{};
  /// Shares no library, model or precomputed result, as a process of its own would not.
  bool afresh = false;
  /// By an entry's id. Those of an earlier composition are added.
  std::map<std::string, HeldBack> held_back{};
  /// Polled on the composing thread by components that block.
  std::function<bool()> cancelled{};

  /// Gives the permission of `--allow NAME`.
  void allow(const std::string& name) { constants[ENVRACK_ALLOW_PREFIX + name] = "true"; }
};

struct Composition {
  Manifest manifest;
  ManifestContents contents;
  ComposeOptions options;
  std::shared_ptr<const Registry> registry;

  std::vector<SignalInfo> signals;  // The host's own come first: see `own`.
  std::vector<SignalId> actions;
  std::vector<SignalId> observations;  // Features in manifest order, then the env's.
  std::map<std::string, TablePtr> tables;
  std::map<std::string, std::shared_ptr<const ValueTree>> constants;
  std::uint32_t passes = 1;
  std::uint32_t flags = 0;  // The ENVRACK_COMPONENT_* flags that bear on a step, together.
  bool live = false;        // Some source's table may yet grow.
  Plan plan;

  std::vector<std::shared_ptr<const Instance>> instances;  // In the order of creation.

  bool has(std::uint32_t component_flags) const { return (flags & component_flags) != 0; }
  /// Finds private signals and views too.
  std::optional<SignalId> find_signal(const std::string& name) const;
  /// A public signal. Anything else is an InputError that starts with `where`.
  SignalId signal(const std::string& name, const std::string& where) const;
  /// The public signals that have any of these flags.
  std::vector<SignalId> signals_with(std::uint32_t signal_flags) const;
  /// The observed ones among those declared so far, in the order of `observations`.
  std::vector<SignalId> observed_signals() const;
  /// The floats in a flat row of the observation.
  std::size_t observation_width() const;
  const Instance& env() const { return *instances[plan.movers.front()]; }
  /// Null if the manifest has none.
  const Instance* policy() const {
    return plan.policy.instance != no_id ? instances[plan.policy.instance].get() : nullptr;
  }
  /// The signal `time`, if there is one: the moment of decision.
  std::optional<SignalId> clock() const;
  /// Whether any component has looked at that table.
  bool is_read(const std::string& table) const;
  /// By its entry's id.
  std::optional<InstanceId> find_instance(const std::string& id) const;
  /// The signal that a view shows, or else the signal itself.
  SignalId behind(SignalId id) const {
    return signals[id].view_of != no_id ? signals[id].view_of : id;
  }
  /// The other instances whose signals this one uses.
  std::vector<InstanceId> writers_for(InstanceId reader) const;
  /// "'mood' of features.mood (sentiment)"
  std::string signal_in_words(SignalId id) const;
  /// Each starts with the place of the component that gave it.
  std::vector<std::string> notices() const;
};

using CompositionPtr = std::shared_ptr<const Composition>;

/// Looks for plugins unless it is given a registry, and reads every source. What then turns out the
/// same as in another composition of this process is shared: libraries, tables and models.
CompositionPtr compose(const Manifest& manifest, const ComposeOptions& options = {},
                       std::shared_ptr<const Registry> registry = {});

enum class Libraries { keep, look_again };

/// Like compose, but a source whose entry has not changed is not read again.
CompositionPtr recompose(const Composition& earlier, const Manifest& manifest,
                         const ComposeOptions& options, Libraries libraries = Libraries::keep);

/// Runs one source alone, for its tables, constants and notices. No rack can run the result.
CompositionPtr compose_source(const Entry& source, const std::filesystem::path& folder,
                              const ComposeOptions& options = {});

}  // namespace envrack::host
