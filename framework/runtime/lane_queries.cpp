// What a rack can tell about one lane, through its components' optional abilities.
#include <algorithm>

#include "core/error.hpp"
#include "runtime/columns/values.hpp"
#include "runtime/rack.hpp"

namespace envrack::host {

using kit::concat;

std::vector<std::string> Rack::end_reasons(std::size_t lane) const {
  std::vector<std::string> reasons;
  for (const Plan::Duties& duties : composition().plan.duties) {
    for (const SignalId id : duties.endings) {
      if (column<std::uint8_t>(id)[lane] == 0) continue;
      reasons.push_back(composition().signals[id].declared_name);
    }
  }
  return reasons;
}

double Rack::parse_action(std::size_t lane, SignalId id, const std::string& text) {
  const SignalInfo& action = composition().signals.at(id);
  const Instance& owner = *composition().instances[action.owner];
  const auto* parser = owner.extension<envrack_ext_action_text>(ENVRACK_EXT_ACTION_TEXT);
  if (const auto value = parse_element(action, text)) return *value;
  if (parser == nullptr) {
    throw ActionError(concat(action.name, " is '", text, "'; give ", allowed_values(action)));
  }
  double value = 0;
  require_started({}, true);
  const auto port = std::find_if(owner.ports.begin(), owner.ports.end(),
                                 [&](const Port& p) { return p.declared && p.signal == id; });
  const auto handle = static_cast<envrack_handle>(port - owner.ports.begin());
  try {
    workers_[0].call(*store_, action.owner, store_->addresses(), {lane, lane + 1},
                     [&](const void* model, const envrack_lanes* lanes) {
                       return parser->parse(model, lanes, handle, text.c_str(), &value);
                     });
  } catch (const InputError& refusal) {
    throw ActionError(refusal.what());
  }
  if (!can_hold(action, value)) {
    throw Failure(concat(owner.label(), ": it read '", text, "' as ", value, ", out of bounds"));
  }
  return value;
}

std::vector<std::string> Rack::view_formats() const {
  std::vector<std::string> all;
  for (const auto& instance : composition().instances) {
    const auto* views = instance->extension<envrack_ext_view>(ENVRACK_EXT_VIEW);
    for (const std::string& format : kit::names_of(views != nullptr ? views->formats : nullptr)) {
      if (format.ends_with(':')) continue;  // Callers ask for each as it is listed.
      if (std::find(all.begin(), all.end(), format) == all.end()) all.push_back(format);
    }
  }
  return all;
}

std::string Rack::view(std::size_t lane, const std::string& format) {
  check_call({});
  require_started({}, true);
  if (lane >= lanes()) throw InputError(concat("there is no lane ", lane, " among ", lanes()));
  // A format that ends in a colon takes an argument after it.
  const auto is_asked_for = [&](const std::string& listed) {
    return listed.ends_with(':') ? format.starts_with(listed) : format == listed;
  };
  for (InstanceId id = 0; id < composition().instances.size(); ++id) {
    const auto* views = composition().instances[id]->extension<envrack_ext_view>(ENVRACK_EXT_VIEW);
    const auto formats = kit::names_of(views != nullptr ? views->formats : nullptr);
    if (std::none_of(formats.begin(), formats.end(), is_asked_for)) continue;
    std::string bytes;
    const envrack_sink sink = sink_into(bytes);
    workers_[0].call(*store_, id, store_->addresses(), {lane, lane + 1},
                     [&](const void* model, const envrack_lanes* lanes) {
                       return views->write(model, lanes, format.c_str(), &sink);
                     });
    return bytes;
  }
  throw InputError(kit::unknown_name("view", format, view_formats()));
}

void Rack::call(InstanceId id, Range range,
                const std::function<envrack_status(const void*, const envrack_lanes*)>& function) {
  check_call({});
  require_started({}, true);
  workers_[0].call(*store_, id, store_->addresses(), range, function);
}

}  // namespace envrack::host
