#include "runtime/describe/outline.hpp"

#include <set>

#include <envrack/ext/live.h>
#include <envrack/kit/text.hpp>
#include <envrack/kit/time.hpp>
#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "core/kind.hpp"
#include "runtime/compose/wiring.hpp"
#include "runtime/describe/description.hpp"

namespace envrack::host {
namespace {

Json outline_table(const SharedTable& table) {
  Json columns = Json::array();
  std::vector<std::string> labels;
  for (const envrack_column& column : table.columns()) {
    columns.push_back(column.name);
    if (labels.empty()) labels = kit::names_of(column.labels);
  }
  const std::int64_t period = table.view().period;
  return {{"period", period > 0 ? kit::format_duration(period) : ""},
          {"columns", columns},
          {"labels", labels}};
}

Json outline_instance(const Composition& composition, const Instance& instance) {
  std::set<std::string> signals_read;
  for (const Port& port : instance.ports) {
    if (port.declared) continue;
    signals_read.insert(follow_name(composition, instance, port.asked, port.access).name);
  }
  std::set<std::string> outside;
  for (const auto& path : instance.paths) outside.insert(to_utf8(path.lexically_normal()));
  std::set<std::string> tables_read;
  for (const auto& [name, table] : instance.tables_read) {
    (composition.tables.contains(name) ? tables_read : outside).insert(name);
  }
  Json tables = Json::object();
  for (const auto& [name, table] : instance.tables) tables[name] = outline_table(*table);
  const auto* live = instance.extension<envrack_ext_live>(ENVRACK_EXT_LIVE);
  return {{"id", instance.entry.id},
          {"kind", kind_name(instance.entry.kind)},
          {"type", instance.entry.type},
          {"version", instance.code->info.version},
          {"library", instance.code->library_hash},
          {"schema", instance.code->info.schema},
          {"parameters", Json::parse(instance.parameters.complete)},
          {"inputs", instance.entry.inputs},
          {"weight", instance.entry.weight},
          {"grows", live != nullptr && live->grow != nullptr},
          {"outside", outside},
          {"files", instance.file_hashes},
          {"signals_read", signals_read},
          {"tables_read", tables_read},
          {"tables", tables}};
}

}  // namespace

Json outline_of(const Composition& composition) {
  Json components = Json::object();
  for (const auto& instance : composition.instances) {
    if (instance->entry.kind == ENVRACK_KIND_POLICY) continue;
    components[instance->entry.place] = outline_instance(composition, *instance);
  }
  Json signals = Json::object();
  for (SignalId id = 0; id < composition.signals.size(); ++id) {
    const SignalInfo& signal = composition.signals[id];
    if (signal.is_public()) signals[signal.name] = describe_signal(composition, id);
  }
  Json constants = Json::object();
  for (const auto& [name, value] : composition.constants) {
    if (!name.starts_with("detail.")) constants[name] = Json::parse(value->json());
  }
  return {{"components", components}, {"signals", signals}, {"constants", constants}};
}

}  // namespace envrack::host
