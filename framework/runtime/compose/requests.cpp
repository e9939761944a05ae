#include "runtime/compose/requests.hpp"

#include <algorithm>

#include <envrack/ext/policy.h>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "manifest/json_text.hpp"
#include "runtime/compose/wiring.hpp"
#include "runtime/describe/provenance.hpp"

namespace envrack::host {
namespace {

using kit::concat;

bool is_visible(const Seat& seat, const SignalInfo& signal) {
  const bool of_policy =
      signal.owner != no_id && seat.composition.instances[signal.owner]->is_policy();
  return !seat.instance.is_source() && !signal.has(ENVRACK_SIGNAL_PRIVATE) &&
         (!of_policy || seat.instance.is_policy());
}

std::shared_ptr<const ValueTree> names_of_observations(const Composition& composition) {
  std::vector<std::string> names;
  // A signal's name holds nothing that JSON would escape.
  for (const SignalId id : composition.observed_signals()) {
    names.push_back(concat("\"", composition.signals[id].name, "\""));
  }
  return std::make_shared<ValueTree>(concat("[", kit::join(names), "]"));
}

/// All that a component is told of a signal. Lengths keep one text from running into the next.
std::string as_told(const SignalInfo* signal) {
  if (signal == nullptr) return "none";
  std::string told =
      concat(signal->type_text(), " ", signal->flags, " ", signal->low, " ", signal->high);
  const auto add = [&](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) told += concat(" ", text.size(), ":", text);
    told += ";";
  };
  add({signal->name, signal->description, signal->edited_with, signal->mask_of});
  add(signal->categories);
  std::ranges::for_each(signal->labels, add);
  return told;
}

HostRequest question(std::function<HostAnswer(const Seat&)> serve) {
  return {std::move(serve), {}, true};
}

template <class Change>
HostRequest statement(Change change) {
  const auto serve = [change](const Seat& seat) {
    change(seat);
    return HostAnswer();
  };
  return {serve, {}, false};
}

}  // namespace

const SignalInfo* visible_signal(const Seat& seat, const std::string& name) {
  const Composition& composition = seat.composition;
  if (name.empty()) {
    const auto own = std::ranges::find_if(seat.instance.ports, [&](const Port& port) {
      return port.declared && composition.signals[port.signal].declared_name.empty();
    });
    return own != seat.instance.ports.end() ? &composition.signals[own->signal] : nullptr;
  }
  const auto id =
      composition.find_signal(follow_name(composition, seat.instance, name, ENVRACK_READ).name);
  return id && is_visible(seat, composition.signals[*id]) ? &composition.signals[*id] : nullptr;
}

const SignalInfo* visible_signal(const Seat& seat, std::uint32_t index) {
  for (const SignalInfo& signal : seat.composition.signals) {
    if (is_visible(seat, signal) && index-- == 0) return &signal;
  }
  return nullptr;
}

std::map<std::string, TablePtr> visible_tables(const Seat& seat) {
  std::map<std::string, TablePtr> tables = seat.instance.tables;
  const auto& frames = seat.composition.options.frames;
  if (seat.instance.is_source()) tables.insert(frames.begin(), frames.end());
  tables.insert(seat.composition.tables.begin(), seat.composition.tables.end());
  return tables;
}

std::optional<std::string> visible_table_name(const Seat& seat, std::uint32_t index) {
  for (const auto& [name, table] : visible_tables(seat)) {
    if (index-- == 0) return name;
  }
  return std::nullopt;
}

std::shared_ptr<const ValueTree> visible_constant(const Seat& seat, const std::string& name) {
  if (seat.instance.is_policy() && name == ENVRACK_POLICY_OBSERVATIONS) {
    return names_of_observations(seat.composition);
  }
  if (const std::string& key = seat.instance.entry.key; name == ENVRACK_OWN_KEY && !key.empty()) {
    return std::make_shared<ValueTree>(to_text(key));
  }
  for (const auto* constants : {&seat.instance.constants, &seat.composition.constants}) {
    if (const auto found = constants->find(name); found != constants->end()) return found->second;
  }
  return nullptr;
}

const Instance& last_to_warm(const Seat& seat) {
  // Episodes never wait for a policy, or each policy would be judged on other ones.
  return **std::ranges::max_element(seat.composition.instances, {}, [](const auto& instance) {
    return instance->is_policy() ? INT64_MIN : instance->warm_time;
  });
}

HostRequest requests::resolve_path(const Seat& first, const std::string& path,
                                   const std::filesystem::path& resolved) {
  return question([path, resolved, folder = first.composition.manifest.folder,
                   stated = first.instance.entry.stated](const Seat& seat) {
    Instance& instance = seat.instance;
    if (seat.composition.manifest.folder != folder || instance.entry.stated != stated) {
      return HostAnswer{"path elsewhere"};
    }
    const bool is_new = std::ranges::count(instance.paths, resolved) == 0;
    if (is_new) instance.paths.push_back(resolved);
    std::error_code no_file;
    if (instance.is_source() || instance.is_external() ||
        !std::filesystem::is_regular_file(resolved, no_file)) {
      return HostAnswer{"path " + to_utf8(resolved)};
    }
    // With bases in other folders, one text may name several files.
    std::string& hashes = instance.file_hashes[path];
    if (is_new || hashes.empty()) hashes += hash_of_file(resolved);
    return HostAnswer{concat("path ", to_utf8(resolved), " ", hashes)};
  });
}

HostRequest requests::find_signal(const std::string& name) {
  return question([name](const Seat& seat) {
    return HostAnswer{concat("signal ", name, " ", as_told(visible_signal(seat, name)))};
  });
}

HostRequest requests::signal_at(std::uint32_t index) {
  return question([index](const Seat& seat) {
    return HostAnswer{concat("signal #", index, " ", as_told(visible_signal(seat, index)))};
  });
}

HostRequest requests::find_table(const std::string& name) {
  return question([name](const Seat& seat) {
    const auto tables = visible_tables(seat);
    const auto found = tables.find(name);
    if (found == tables.end()) return HostAnswer{"no table " + name};
    if (!seat.instance.tables.contains(name)) seat.instance.tables_read.insert(*found);
    return HostAnswer{"table " + name, found->second};
  });
}

HostRequest requests::table_name_at(std::uint32_t index) {
  return question([index](const Seat& seat) {
    return HostAnswer{concat("name #", index, " ", visible_table_name(seat, index).value_or(""))};
  });
}

HostRequest requests::find_constant(const std::string& name) {
  return question([name](const Seat& seat) {
    const auto value = visible_constant(seat, name);
    return HostAnswer{concat("constant ", name, " ", value ? value->json() : "")};
  });
}

HostRequest requests::warm_time() {
  return question([](const Seat& seat) {
    const Instance& last = last_to_warm(seat);
    return HostAnswer{concat("warm ", last.warm_time, " ", last.entry.place)};
  });
}

HostRequest requests::declare(const SignalInfo& signal) {
  return statement([signal](const Seat& seat) {
    const SignalId id = add_signal(seat.composition, seat.id, signal);
    seat.instance.ports.push_back({.declared = true, .signal = id});
  });
}

HostRequest requests::use(const Port& port) {
  return statement([port](const Seat& seat) { seat.instance.ports.push_back(port); });
}

std::string requests::publication_of(const std::string& name) { return "published " + name; }

HostRequest requests::publish_table(const std::string& name, const TablePtr& table) {
  const auto serve = [name, table](const Seat& seat) {
    const std::string& key = name.empty() ? seat.instance.entry.key : name;
    if (key.empty() || !seat.instance.tables.emplace(key, table).second) {
      throw Failure("tables are published in `create`, each under a name of its own");
    }
    return HostAnswer{publication_of(name), table};
  };
  return {serve, {}, false};
}

HostRequest requests::publish_constant(const std::string& name,
                                       const std::shared_ptr<const ValueTree>& value) {
  return statement([name, value](const Seat& seat) { seat.instance.constants[name] = value; });
}

HostRequest requests::warm_at(std::int64_t time) {
  return statement([time](const Seat& seat) {
    seat.instance.warm_time = std::max(seat.instance.warm_time, time);
  });
}

HostRequest requests::allow_passes(std::uint32_t passes) {
  return statement([passes](const Seat& seat) {
    seat.composition.passes = std::max(seat.composition.passes, passes);
  });
}

HostRequest requests::notice(const std::string& text) {
  return statement([text](const Seat& seat) { seat.instance.notices.push_back(text); });
}

bool serve_again(std::span<const HostRequest> all, const Seat& seat) {
  try {
    return std::ranges::all_of(
        all, [&](const HostRequest& request) { return request.serve(seat) == request.answer; });
  } catch (const Error&) {
    return false;  // The component will meet it too, and it is then reported in full.
  }
}

}  // namespace envrack::host
