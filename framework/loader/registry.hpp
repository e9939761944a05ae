// Finds plugins, and loads a component when a manifest asks for it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <envrack/component.h>

namespace envrack::host {

/// What discovery learned about a component, without loading it into this process.
struct ComponentInfo {
  envrack_kind kind = 0;
  std::string name;
  std::string version;
  std::string summary;
  std::string schema;  // Empty if it takes no parameters.
  std::uint32_t flags = 0;
  std::uint32_t state_revision = 0;
  std::filesystem::path path;                // Empty if it was registered from within the process.
  std::vector<std::filesystem::path> hides;  // Later libraries with the same kind and name.
};

/// A file or folder that discovery skipped.
struct PluginProblem {
  std::filesystem::path path;
  std::string reason;
};

/// A component whose code is in memory, and stays there while this object lives.
struct LoadedComponent {
  ComponentInfo info;
  const envrack_component* original = nullptr;  // What `create` and `extension` take as `self`.
  envrack_component calls{};                    // A copy, with zeros where `original` is shorter.
  std::string library_hash;                     // Of the bytes loaded; empty within the process.
  std::shared_ptr<const void> owner;
  std::uint32_t abi_minor = ENVRACK_ABI_MINOR;  // That it was built for.

  /// The same for the same code in memory, for as long as it stays there.
  std::string identity() const {
    return std::to_string(reinterpret_cast<std::uintptr_t>(original));
  }
};

/// Checks a descriptor that lives in this process. `owner` keeps it alive.
std::shared_ptr<const LoadedComponent> adopt_component(const envrack_component& descriptor,
                                                       std::shared_ptr<const void> owner = {});

/// Folders or single libraries, in order of precedence. ENVRACK_PLUGIN_PATH comes after `manifest`,
/// and the installation's own folder last.
struct SearchPaths {
  std::vector<std::filesystem::path> caller{};
  std::vector<std::filesystem::path> manifest{};
  std::vector<std::filesystem::path> packages{};

  bool operator==(const SearchPaths&) const = default;
};

/// Whether a library that this process has probed or loaded already, with the same path and bytes,
/// is taken as it is.
enum class Copies { own, shared };

/// The plugins as they were found at one moment. Safe to share between threads.
class Registry {
 public:
  /// Probes every library in a child process. A bad file becomes a problem and never stops it; a
  /// path in `caller` or `manifest` that does not exist is an InputError.
  static std::shared_ptr<const Registry> discover(const SearchPaths& paths,
                                                  Copies copies = Copies::own);

  /// Looks again. Libraries that have not changed are shared with this registry, and stay loaded.
  std::shared_ptr<const Registry> rediscover(const SearchPaths& paths) const;

  /// Whether a library was added, changed or removed since discovery. Cheap enough to poll.
  bool outdated() const;

  const SearchPaths& paths() const;
  /// The winners, by kind and then name.
  const std::vector<ComponentInfo>& components() const;
  const std::vector<PluginProblem>& problems() const;

  /// Loads a private copy of the library on first use. An unknown name is an InputError that gives
  /// the nearest match, what is allowed, and any skipped library that might have held it.
  std::shared_ptr<const LoadedComponent> load(envrack_kind kind, const std::string& name) const;

  struct State;
  explicit Registry(std::unique_ptr<State> state);
  ~Registry();

 private:
  std::unique_ptr<State> state_;
};

}  // namespace envrack::host
