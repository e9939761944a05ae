// Builds one composition. Only the runtime includes this.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "runtime/composition.hpp"

namespace envrack::host {

class Composer {
 public:
  /// `earlier`, which may be null, lends its sources and its models.
  Composer(const Manifest& manifest, const ManifestContents& contents,
           const ComposeOptions& options, std::shared_ptr<const Registry> registry,
           const Composition* earlier);

  CompositionPtr compose();
  /// The same, but it keeps no model of a third party's component.
  CompositionPtr compose_reloaded();
  /// Composes the earlier one's manifest again, with these longer tables from its sources.
  static CompositionPtr compose_grown(const Composition& earlier,
                                      const std::map<std::string, TablePtr>& tables);
  CompositionPtr compose_source(const Entry& source);

 private:
  using ModelPtr = std::shared_ptr<const Model>;

  /// Loads the component and checks its parameters, without creating it.
  Instance prepare(const Entry& entry) const;
  void begin();
  /// Adds every instance, up to the point where the new models need their `ready`. Returns false if
  /// a kept model turns out to need other answers there.
  bool add_all(const std::vector<Instance>& prepared);
  void add(const Instance& prepared);
  void add_default_reward();
  /// The models that may serve, the likeliest first.
  std::vector<ModelPtr> candidates(const Instance& wanted) const;
  /// New rows do not bring in another policy, whatever has become of the files that it read.
  const Instance* policy_to_keep(const Instance& wanted) const;
  /// Makes the declarations of the model's `create` for the last instance, or changes nothing.
  bool take_up(const ModelPtr& model);
  void create();
  Seat seat(InstanceId id) const { return {*built_, id, *editable_[id]}; }
  /// The model that this composer created for an instance, or null.
  std::shared_ptr<Model> own_model(InstanceId id) const;
  std::shared_ptr<const LoadedComponent> load(const Entry& entry) const;
  std::shared_ptr<const Instance> reusable_source(const Instance& wanted) const;
  void take_publications(const Instance& instance);
  TablePtr present_table(const Instance& instance, const std::string& name) const;

  std::shared_ptr<Composition> built_;
  const Composition* earlier_;
  std::vector<Instance*> editable_;  // By instance; null for a source that was reused.
  std::map<std::string, TablePtr> grown_;
  bool reloading_ = false;
  // These two go by an entry's id, and last from one attempt to the next.
  std::map<std::string, std::pair<std::shared_ptr<Instance>, std::shared_ptr<Model>>> created_;
  std::set<std::string> outdated_;
};

}  // namespace envrack::host
