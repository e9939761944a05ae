#include "runtime/compose/wiring.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "core/error.hpp"
#include "runtime/compose/masks.hpp"

namespace envrack::host {
namespace {

using kit::concat;

constexpr std::array<std::pair<std::string_view, envrack_access>, 2> view_prefixes{
    {{"prev_", ENVRACK_READ_PREVIOUS}, {"initial_", ENVRACK_READ_INITIAL}}};

std::string writer_of(const Composition& composition, const SignalInfo& signal) {
  return signal.owner == no_id ? "the host" : composition.instances[signal.owner]->label();
}

std::string full_name(const Composition& composition, const Entry& entry,
                      const SignalInfo& signal) {
  const std::string& name = signal.declared_name;
  if (signal.has(ENVRACK_SIGNAL_PRIVATE)) return concat(entry.id, "/", name);
  if (entry.kind == ENVRACK_KIND_FEATURE || entry.kind == ENVRACK_KIND_POLICY) {
    return name.empty() ? entry.key : entry.key + "_" + name;
  }
  if (entry.kind != ENVRACK_KIND_REWARD) return name;
  if (name.empty()) return entry.id;
  // Two terms of one type can then both publish their counters.
  return composition.find_signal(name) ? concat(entry.id, ".", name) : name;
}

SignalId view_of(Composition& composition, SignalId base, envrack_access access) {
  SignalInfo view = composition.signals[base];
  view.name = (access == ENVRACK_READ_PREVIOUS ? "previous:" : "initial:") + view.name;
  if (const auto existing = composition.find_signal(view.name)) return *existing;
  view.flags = ENVRACK_SIGNAL_PRIVATE;
  view.mask_of.clear();
  view.view_of = base;
  view.view = access;
  composition.signals.push_back(std::move(view));
  return composition.signals.size() - 1;
}

SignalId find_wanted(const Composition& composition, const Instance& reader,
                     const SignalReference& wanted) {
  const auto found = composition.find_signal(wanted.name);
  if (found && !composition.signals[*found].has(ENVRACK_SIGNAL_PRIVATE)) return *found;
  if (!wanted.rewired_from.empty()) {
    return composition.signal(wanted.name,
                              concat(reader.entry.place, ".inputs.", wanted.rewired_from));
  }
  return composition.signal(wanted.name, concat(reader.label(), " reads '", wanted.name,
                                                "', which nothing here writes. Add a component ",
                                                R"(that does, or give this entry "inputs": {")",
                                                wanted.name, R"(": "SIGNAL"})"));
}

/// Whether the signal has its value for this step by the time that the reader runs.
bool is_written_before(const Composition& composition, SignalId id, InstanceId reader) {
  if (composition.instances[reader]->is_policy()) return true;
  if (id == own::reward || id == own::episode_return) return false;
  const InstanceId writer = composition.signals[id].owner;
  return writer == no_id || !composition.instances[writer]->is_watcher() || writer <= reader;
}

void check_fit(const Composition& composition, InstanceId id, const Port& port, SignalId found,
               envrack_access access) {
  const Instance& reader = *composition.instances[id];
  const SignalInfo& signal = composition.signals[found];
  const std::string reads = concat(reader.label(), ": it reads '", signal.name, "'");
  if (signal.owner != no_id && signal.owner != id &&
      composition.instances[signal.owner]->is_policy()) {
    throw InputError(reads + ", but no step may depend on the policy; compute that in a feature");
  }
  const bool as_uint8 = signal.type == ENVRACK_U8 && port.type == ENVRACK_FLAG;
  if ((signal.type != port.type && !as_uint8) || signal.count != port.count) {
    throw InputError(concat(reads, " as ", type_name(port.type),
                            port.count == 1 ? "" : concat("[", port.count, "]"), ", but ",
                            writer_of(composition, signal), " writes ", signal.type_text(),
                            R"(; choose another signal with "inputs", or another component)"));
  }
  const bool current = access == ENVRACK_READ || access == ENVRACK_EDIT;
  if (current && !is_written_before(composition, found, id)) {
    const bool order_helps = found != own::reward && signal.owner != no_id &&
                             composition.instances[signal.owner]->entry.kind == reader.entry.kind;
    throw InputError(concat(reads, ", which ", writer_of(composition, signal),
                            " writes later in the step; read 'prev_", signal.name, "'",
                            order_helps ? ", or list this entry after that one" : ""));
  }
  if (access == ENVRACK_EDIT && (signal.owner == no_id || signal.has(ENVRACK_SIGNAL_DERIVED))) {
    throw Failure(concat(reader.label(), ": '", signal.name, "' cannot be edited"));
  }
}

void check_edits(const Composition& composition, const Instance& editor) {
  std::set<std::string> edited;
  for (const Port& port : editor.ports) {
    if (!port.declared && port.access == ENVRACK_EDIT) {
      edited.insert(composition.signals[port.signal].name);
    }
  }
  for (const SignalInfo& signal : composition.signals) {
    if (!edited.contains(signal.edited_with) || edited.contains(signal.name)) continue;
    if (signal.view_of != no_id) continue;
    throw InputError(concat(editor.label(), ": it edits '", signal.edited_with, "' but not '",
                            signal.name, "', which must change with it and would be left behind. ",
                            "Use a version of this component that edits both, or settings with "
                            "which ",
                            writer_of(composition, signal), " does not write '", signal.name, "'"));
  }
}

}  // namespace

void add_own_signals(Composition& composition) {
  const auto add = [&](const char* name, envrack_type type, std::uint32_t flags, const char* text) {
    composition.signals.push_back({.name = name,
                                   .declared_name = name,
                                   .description = text,
                                   .type = type,
                                   .flags = flags,
                                   .bytes = size_of(type)});
  };
  add("reward", ENVRACK_F64, 0, "The weighted sum of the reward terms");
  add("terminated", ENVRACK_FLAG, 0, "The episode reached an end of its own");
  add("truncated", ENVRACK_FLAG, 0, "The episode was cut short");
  add("episode", ENVRACK_I64, 0, "Episodes since the lane was seeded");
  add("step", ENVRACK_I64, 0, "Steps since the reset");
  add("episode_return", ENVRACK_F64, 0, "The sum of this episode's rewards");
  add("host/seed", ENVRACK_I64, ENVRACK_SIGNAL_PRIVATE, "");
  add("host/status", ENVRACK_FLAG, ENVRACK_SIGNAL_PRIVATE, "");
}

SignalId add_signal(Composition& composition, InstanceId owner, SignalInfo signal) {
  const Instance& instance = *composition.instances[owner];
  if (!is_plain_name(signal.name) && !(signal.name.empty() && instance.is_watcher())) {
    throw Failure(concat("'", signal.name, "' cannot name a signal; use letters, digits and _"));
  }
  if (instance.is_policy() &&
      signal.has(ENVRACK_SIGNAL_ACTION | ENVRACK_SIGNAL_PENDING | ENVRACK_SIGNAL_TERMINATES |
                 ENVRACK_SIGNAL_TRUNCATES | ENVRACK_SIGNAL_ZEROED)) {
    throw Failure(
        "a policy has no part in a step, so it cannot declare an action, an ending, a pending "
        "flag or a zeroed signal");
  }
  if (instance.is_watcher() && signal.has(ENVRACK_SIGNAL_ACTION | ENVRACK_SIGNAL_PENDING)) {
    throw Failure("a feature or a reward cannot declare an action, or leave a lane pending");
  }
  if (constexpr std::size_t most = 10'000; composition.signals.size() >= most) {
    throw InputError(concat("the components declare more than ", most,
                            " signals, which is the limit; use fewer, or ones that give arrays"));
  }
  for (const Port& port : instance.ports) {
    if (port.declared && composition.signals[port.signal].declared_name == signal.declared_name) {
      throw Failure(concat("it declares the signal '", signal.declared_name, "' twice"));
    }
  }
  if (!signal.edited_with.empty()) {
    const auto leader = composition.find_signal(signal.edited_with);
    if (!leader || composition.signals[*leader].owner != owner) {
      throw Failure(concat("signal '", signal.name, "' is badly declared: `edited_with` must name ",
                           "a public signal that the same component has already declared"));
    }
  }
  if (!instance.entry.observe || instance.is_policy()) {
    signal.flags &= ~std::uint32_t{ENVRACK_SIGNAL_OBSERVED};
  }
  signal.owner = owner;
  signal.name = full_name(composition, instance.entry, signal);
  if (const auto taken = composition.find_signal(signal.name)) {
    const bool can_rename = instance.entry.kind == ENVRACK_KIND_FEATURE;
    throw InputError(concat("it writes the signal '", signal.name, "', and so does ",
                            writer_of(composition, composition.signals[*taken]), "; ",
                            can_rename ? "give the feature another key" : "keep one of the two"));
  }
  composition.signals.push_back(std::move(signal));
  return composition.signals.size() - 1;
}

SignalReference follow_name(const Composition& composition, const Instance& reader,
                            const std::string& asked, envrack_access access) {
  SignalReference wanted{asked, access, ""};
  const auto rewire = [&] {
    const auto found = reader.entry.inputs.find(wanted.name);
    if (found == reader.entry.inputs.end() || !wanted.rewired_from.empty()) return;
    wanted.rewired_from = found->first;
    wanted.name = found->second;
  };
  rewire();
  for (const auto& [prefix, view] : view_prefixes) {
    if (wanted.access == ENVRACK_READ && wanted.name.starts_with(prefix) &&
        !composition.find_signal(wanted.name)) {
      wanted.name.erase(0, prefix.size());
      wanted.access = view;
      rewire();
    }
  }
  return wanted;
}

void connect_ports(Composition& composition, InstanceId id, Instance& instance) {
  std::set<std::string> asked;
  std::set<std::string> rewired;
  for (const Port& port : instance.ports) {
    if (port.declared) continue;
    asked.insert(port.asked);
    rewired.insert(follow_name(composition, instance, port.asked, port.access).rewired_from);
  }
  for (const auto& [from, to] : instance.entry.inputs) {
    if (rewired.contains(from)) continue;
    throw InputError(concat(instance.entry.place, ".inputs.", from, ": ",
                            kit::unknown_name("input", from, {asked.begin(), asked.end()})));
  }
  for (Port& port : instance.ports) {
    if (port.declared) continue;
    const SignalReference wanted = follow_name(composition, instance, port.asked, port.access);
    const SignalId found = find_wanted(composition, instance, wanted);
    check_fit(composition, id, port, found, wanted.access);
    const bool is_view = wanted.access != ENVRACK_READ && wanted.access != ENVRACK_EDIT;
    port.signal = is_view ? view_of(composition, found, wanted.access) : found;
  }
  check_edits(composition, instance);
}

void finish_signals(Composition& composition) {
  // A component that is swapped in later may want these, and by then they could not be had.
  const std::size_t declared = composition.signals.size();
  for (SignalId id = own::count; id < declared; ++id) {
    const SignalInfo& signal = composition.signals[id];
    if (signal.is_public() && signal.count == 1 &&
        !composition.instances[signal.owner]->is_watcher() &&
        (signal.type == ENVRACK_F64 || signal.type == ENVRACK_TIME) &&
        !signal.has(ENVRACK_SIGNAL_DERIVED | ENVRACK_SIGNAL_ZEROED | ENVRACK_SIGNAL_ACTION)) {
      view_of(composition, id, ENVRACK_READ_INITIAL);
    }
  }
  composition.actions = composition.signals_with(ENVRACK_SIGNAL_ACTION);
  if (composition.actions.empty()) {
    throw InputError(R"(action: missing, and the env declares none; add "action": {"type": ...})");
  }
  connect_masks(composition);
  composition.observations = composition.observed_signals();
}

}  // namespace envrack::host
