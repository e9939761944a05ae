// Where a run's actions come from.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/rack.hpp"

namespace envrack::host::cli {

class ActionSource {
 public:
  ActionSource() = default;
  ActionSource(const ActionSource&) = delete;
  ActionSource& operator=(const ActionSource&) = delete;
  virtual ~ActionSource() = default;

  /// How many steps it can play, if that is limited.
  virtual std::optional<std::size_t> length() const { return std::nullopt; }
  /// Before the first choice of a resumed run, which has played this many steps.
  virtual void skip(std::uint64_t /*steps*/) {}
  /// Fills the rack's action buffers for the next step.
  virtual void choose(Rack& rack) = 0;
};

/// The name by which a run plays its manifest's policy.
inline constexpr const char* of_manifest = "manifest";
/// What the name of a constant policy starts with.
inline constexpr std::string_view constant_prefix = "constant:";

/// "random", "constant:A[,B...]" or `of_manifest`. The rack must always observe in place.
std::unique_ptr<ActionSource> named_policy(const std::string& name, Rack& rack);

/// Checks every row that it can before the first is played.
std::unique_ptr<ActionSource> actions_file(const std::filesystem::path& path, Rack& rack);

/// One number of an action.
struct ActionElement {
  std::size_t part;  // Indexes Composition::actions, which no swap reorders.
  std::size_t index;
};
std::vector<ActionElement> action_elements(const Composition& composition);

/// Whether the text can be read without knowing the state of a lane.
bool has_fixed_meaning(const Composition& composition, const ActionElement& element);
void put_action(Rack& rack, std::size_t lane, const ActionElement& element,
                const std::string& text);

}  // namespace envrack::host::cli
