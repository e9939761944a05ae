// The versions that swapped-in features and rewards have replaced, and the way back to them.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "runtime/composition.hpp"

namespace envrack::host {

/// Adds those of `earlier`, which may be null, and drops those whose library has been rebuilt
/// since.
void update_held_back(std::map<std::string, HeldBack>& held, const Composition* earlier,
                      const Registry& registry);

class Fallbacks {
 public:
  /// A way to go on after a failure.
  struct Remedy {
    std::vector<std::string> give_way;  // Ids. With none, the composition stays.
    std::vector<std::string> afresh;    // The ids whose state is not carried over.
  };

  bool empty() const { return histories_.empty() && heirs_.empty(); }
  /// Whether there is a remedy if the entry with this id fails.
  bool has(const std::string& id) const { return histories_.contains(id) || heirs_.contains(id); }

  void note_swap(const Composition& before, const Composition& after);

  /// The names of the signals that any earlier version read, with views as the signals behind them.
  const std::set<std::string>& inputs() const { return inputs_; }
  /// The mildest first. `is_spoilt` says that the entry's state looks like the cause.
  std::vector<Remedy> remedies_for(const std::string& id, bool is_spoilt) const;
  /// The composition in which these entries have given way. It adds the manifest's edits to
  /// `edits`.
  CompositionPtr without(const Composition& present, const std::vector<std::string>& ids,
                         std::vector<Edit>& edits) const;
  /// Follows a remedy that worked.
  void note_remedy(const Remedy& remedy);

 private:
  struct Version {
    Entry entry;
    std::shared_ptr<const LoadedComponent> code;
  };
  /// What one swap put out of an entry's place: nothing, one version, or several reward terms.
  struct Replaced {
    std::vector<Version> versions;
    std::uint64_t swap;
  };

  Json rewards_without(const Composition& present, const std::vector<std::string>& ids) const;

  std::map<std::string, std::vector<Replaced>> histories_;  // By id, the oldest first.
  std::set<std::string> heirs_;  // Ids whose state was left by a version that failed.
  std::set<std::string> inputs_;
  std::uint64_t swaps_ = 0;
};

}  // namespace envrack::host
