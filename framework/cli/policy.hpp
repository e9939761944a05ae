// Where a run's actions come from.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "runtime/rack.hpp"

namespace envrack::host::cli {

class Policy {
 public:
  Policy() = default;
  Policy(const Policy&) = delete;
  Policy& operator=(const Policy&) = delete;
  virtual ~Policy() = default;

  /// How many steps it can play, if that is limited.
  virtual std::optional<std::size_t> length() const { return std::nullopt; }
  /// Before the first choice of a resumed run, which has played this many steps.
  virtual void skip(std::uint64_t /*steps*/) {}
  /// Fills the rack's action buffers for the next step.
  virtual void choose(Rack& rack) = 0;
};

/// "random" or "constant:A[,B...]".
std::unique_ptr<Policy> named_policy(const std::string& name, Rack& rack);

/// Checks every row that it can before the first is played.
std::unique_ptr<Policy> actions_file(const std::filesystem::path& path, Rack& rack);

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
