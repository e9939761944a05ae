#include "runtime/state/signature.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "manifest/json_text.hpp"

namespace envrack::host {
namespace {

using kit::concat;

constexpr std::size_t longest = 300;

std::string changed(const char* what, const std::string& before, const std::string& after) {
  return concat("its ", what, " changed from '", before.substr(0, longest), "' to '",
                after.substr(0, longest), "'");
}

/// The members of `texts` that `other` lacks or has otherwise.
std::string beyond(const Signature::Texts& texts, const Signature::Texts& other,
                   const char* joint) {
  std::vector<std::string> parts;
  for (const auto& [name, text] : texts) {
    if (!other.contains(name) || other.at(name) != text) parts.push_back(concat(name, joint, text));
  }
  return kit::join(parts);
}

/// Only what both read is compared, so that a component may come to read more or less.
std::string change_of_data(const char* what, const Signature::Texts& before,
                           const Signature::Texts& after) {
  for (const auto& [name, hash] : after) {
    if (!before.contains(name) || before.at(name) == hash) continue;
    return concat("the data in the ", what, " '", name, "' has changed");
  }
  return "";
}

/// Names those that differ. Both are JSON objects.
std::string change_of_parameters(const std::string& before, const std::string& after) {
  const Json was = Json::parse(before, nullptr, false);
  const Json now = Json::parse(after, nullptr, false);
  if (!was.is_object() || !now.is_object()) return changed("parameters", before, after);
  Json both = was;
  both.update(now);
  std::vector<std::string> changes;
  for (const auto& [name, value] : both.items()) {
    const auto shown = [&key = name](const Json& side) {
      return side.contains(key) ? to_text(side.at(key)).substr(0, longest) : "not set";
    };
    if (was.contains(name) && now.contains(name) && was.at(name) == value) continue;
    changes.push_back(concat("`", name, "` was ", shown(was), " and is ", shown(now)));
  }
  if (changes.empty()) return changed("parameters", before, after);
  return concat("its parameters changed (", kit::join(changes), ")");
}

/// Today's schema judges both sides, so it may have gained parameters and harmless marks.
std::string essential_of(const std::string& parameters, const Instance& now) {
  if (parameters == now.parameters.complete) return now.parameters.essential;
  Entry entry = now.entry;
  entry.parameters = parameters;
  try {
    return check_parameters(entry, now.code->info.schema).essential;
  } catch (const InputError&) {
    return parameters;
  }
}

}  // namespace

Signature signature_of(const Composition& composition, const Instance& instance,
                       const Instance* other) {
  // The inputs are those that the user chose, and not every port: a component that reads whatever
  // exists would otherwise lose its state when another one comes or goes.
  Signature signature{.type = instance.entry.type,
                      .parameters = instance.parameters.complete,
                      .inputs = instance.entry.inputs,
                      .tables = {},
                      .files = instance.file_hashes,
                      .state_revision = instance.calls().state_revision,
                      .state = {}};
  for (const auto& source : composition.instances) {
    for (const auto& read : instance.tables_read) {
      const auto& [name, table] = read;
      if (!source->is_source() || !source->tables.contains(name)) continue;
      if (other != nullptr && std::ranges::count(other->tables_read, read) > 0) continue;
      signature.tables[name] = to_hex(table->hash());
    }
  }
  for (const Port& port : instance.ports) {
    const SignalInfo& signal = composition.signals[port.signal];
    if (port.declared && signal.is_state())
      signature.state[signal.declared_name] = signal.stored_type();
  }
  return signature;
}

std::string change_of_setup(const Signature& before, const Signature& after, const Instance& now) {
  if (before.type != after.type) return changed("type", before.type, after.type);
  if (const std::string was = essential_of(before.parameters, now);
      was != now.parameters.essential) {
    return change_of_parameters(was, now.parameters.essential);
  }
  if (before.inputs != after.inputs) {
    return changed("inputs", beyond(before.inputs, after.inputs, "="),
                   beyond(after.inputs, before.inputs, "="));
  }
  const std::string table = change_of_data("table", before.tables, after.tables);
  return table.empty() ? change_of_data("file", before.files, after.files) : table;
}

std::string change_of_state(const Signature& before, const Signature& after) {
  if (before.state_revision != after.state_revision) {
    return changed("state revision", concat(before.state_revision), concat(after.state_revision));
  }
  if (before.state == after.state) return "";
  return changed("state", beyond(before.state, after.state, " "),
                 beyond(after.state, before.state, " "));
}

}  // namespace envrack::host
