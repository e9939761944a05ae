// One entry of a manifest, made ready: its code, its model, and all that it asked of the host.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <envrack/ext/lane_object.h>

#include "loader/registry.hpp"
#include "manifest/parameters.hpp"
#include "manifest/value_tree.hpp"
#include "runtime/columns/shared_table.hpp"
#include "runtime/columns/signal_info.hpp"
#include "runtime/compose/model.hpp"

namespace envrack::host {

class Feed;

/// What one handle stands for.
struct Port {
  bool declared = false;  // Otherwise it is another component's signal.
  std::string asked{};    // The name that the component used, before `inputs`.
  envrack_type type = 0;
  std::size_t count = 0;
  envrack_access access = ENVRACK_READ;
  SignalId signal = no_id;
};

struct Instance {
  Entry entry;
  std::shared_ptr<const LoadedComponent> code;
  Parameters parameters;
  std::shared_ptr<const ValueTree> values;  // The complete parameters.
  std::uint64_t stream = 0;
  std::vector<Port> ports;  // By handle.
  std::map<std::string, TablePtr> tables_read;
  std::map<std::string, TablePtr> tables;
  std::map<std::string, std::shared_ptr<const ValueTree>> constants;
  std::vector<std::string> notices;
  std::vector<std::filesystem::path> paths;  // Those that it had resolved.
  /// Of the files among those, by the path as it was given. Empty for a source, whose tables stand
  /// for them, and for an external component, which may write to them.
  std::map<std::string, std::string> file_hashes;
  std::int64_t warm_time = std::numeric_limits<std::int64_t>::min();
  std::shared_ptr<Feed> feed;  // Of a source whose tables can grow.

  void* model = nullptr;
  /// Owns the model, which instances of other compositions may use too.
  std::shared_ptr<const Model> model_owner;

  const envrack_component& calls() const { return code->calls; }
  bool is_source() const { return entry.kind == ENVRACK_KIND_SOURCE; }
  bool is_external() const { return (calls().flags & ENVRACK_COMPONENT_EXTERNAL) != 0; }
  bool is_policy() const { return entry.kind == ENVRACK_KIND_POLICY; }
  /// A watcher is a feature, a reward or the policy. It runs outside the passes, and can start
  /// afresh in a swap. The env, the action and the exchanges are the movers, which cannot.
  bool is_watcher() const { return entry.kind >= ENVRACK_KIND_FEATURE; }
  bool keeps_objects() const { return extension<void>(ENVRACK_EXT_LANE_OBJECT) != nullptr; }
  /// "features.market (window)"
  std::string label() const { return entry.place + " (" + entry.type + ")"; }

  /// The table of an ability from envrack/ext/, or null.
  template <class Table>
  const Table* extension(const char* id) const {
    if (calls().extension == nullptr) return nullptr;
    return static_cast<const Table*>(calls().extension(code->original, id));
  }
};

}  // namespace envrack::host
