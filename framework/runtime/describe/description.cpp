#include "runtime/describe/description.hpp"

#include <array>
#include <cmath>

#include <envrack/kit/time.hpp>
#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "core/kind.hpp"
#include "runtime/describe/provenance.hpp"
#include "runtime/rack.hpp"

namespace envrack::host {
namespace {

constexpr std::array<std::pair<std::uint32_t, const char*>, 9> flag_names{{
    {ENVRACK_SIGNAL_ACTION, "action"},
    {ENVRACK_SIGNAL_OBSERVED, "observed"},
    {ENVRACK_SIGNAL_INFO, "info"},
    {ENVRACK_SIGNAL_RESULT, "result"},
    {ENVRACK_SIGNAL_SETTING, "setting"},
    {ENVRACK_SIGNAL_TERMINATES, "terminates"},
    {ENVRACK_SIGNAL_TRUNCATES, "truncates"},
    {ENVRACK_SIGNAL_LEVEL_FREE, "level_free"},
    {ENVRACK_SIGNAL_TELLS_DATE, "tells_date"},
}};

Json describe_space(const Composition& composition, const std::vector<SignalId>& ids) {
  Json space = Json::object();
  for (const SignalId id : ids)
    space[composition.signals[id].name] = describe_signal(composition, id);
  return space;
}

Json describe_table(const SharedTable& table) {
  const envrack_table& view = table.view();
  Json described = {{"rows", view.rows}, {"columns", Json::array()}};
  for (const envrack_column& column : table.columns()) described["columns"].push_back(column.name);
  if (view.stamps != nullptr && view.rows > 0) {
    described["first"] = kit::format_time(view.stamps[0]);
    described["last"] = kit::format_time(view.stamps[view.rows - 1]);
  }
  if (view.period > 0) described["period"] = kit::format_duration(view.period);
  return described;
}

}  // namespace

Json describe_signal(const Composition& composition, SignalId id) {
  const SignalInfo& signal = composition.signals[id];
  Json described = {
      {"name", signal.name},
      {"type", type_name(signal.type)},
      {"shape", signal.shape},
      {"flags", Json::array()},
      {"writer", signal.owner == no_id ? "host" : composition.instances[signal.owner]->entry.place},
      {"description", signal.description}};
  for (const auto& [flag, name] : flag_names) {
    if (signal.has(flag)) described["flags"].push_back(name);
  }
  if (std::isfinite(signal.low)) described["low"] = signal.low;
  if (std::isfinite(signal.high)) described["high"] = signal.high;
  if (!signal.categories.empty()) described["categories"] = signal.categories;
  if (!signal.mask_of.empty()) described["mask_of"] = signal.mask_of;
  for (const auto& axis : signal.labels) {
    if (!axis.empty()) described["labels"] = signal.labels;
  }
  return described;
}

Json describe_composition(const Composition& composition) {
  Json signals = Json::array();
  for (SignalId id = 0; id < composition.signals.size(); ++id) {
    if (composition.signals[id].is_public()) signals.push_back(describe_signal(composition, id));
  }
  Json tables = Json::object();
  for (const auto& [name, table] : composition.tables) tables[name] = describe_table(*table);
  Json constants = Json::object();
  for (const auto& [name, value] : composition.constants)
    constants[name] = Json::parse(value->json());
  return {{"manifest", standalone_manifest(composition)},
          {"observation_space", describe_space(composition, composition.observations)},
          {"action_space", describe_space(composition, composition.actions)},
          {"signals", signals},
          {"tables", tables},
          {"constants", constants},
          {"live", composition.live},
          {"notices", composition.notices()}};
}

Json describe_swap(const SwapReport& report) {
  return {{"kept", report.kept},
          {"migrated", report.migrated},
          {"started", report.started},
          {"removed", report.removed},
          {"reloaded", report.reloaded},
          {"reasons", report.reasons},
          {"spaces_changed", report.spaces_changed}};
}

Json describe_component(const ComponentInfo& component) {
  return {
      {"kind", kind_name(component.kind)},
      {"name", component.name},
      {"version", component.version},
      {"summary", component.summary},
      {"path", to_utf8(component.path)},
      {"parameters", component.schema.empty() ? Json::object() : Json::parse(component.schema)}};
}

}  // namespace envrack::host
