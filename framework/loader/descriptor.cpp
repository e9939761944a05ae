#include "loader/descriptor.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include <envrack/detail/utf8.hpp>
#include <envrack/kit/text.hpp>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/kind.hpp"

namespace envrack::host {
namespace {

using detail::is_utf8;
using kit::concat;

std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

bool is_name(const std::string& name) {
  return std::all_of(name.begin(), name.end(), [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '-' || c == '.';
  });
}

/// The text itself if it is fit for a message.
std::string if_utf8(const std::string& text) { return is_utf8(text) ? text : "not UTF-8"; }

void check_schema(const std::string& schema, const std::string& who) {
  try {
    if (Json::parse(schema).is_object()) return;
  } catch (const Json::exception& error) {
    const std::string reason = error.what();
    throw InputError(concat("the schema of ", who, " is not JSON (",
                            if_utf8(reason.substr(reason.find("] ") + 2)), ")"));
  }
  throw InputError(concat("the schema of ", who, " must be a JSON object"));
}

void check_abi(const envrack_plugin& plugin) {
  if (plugin.abi_major == ENVRACK_ABI_MAJOR && plugin.abi_minor <= ENVRACK_ABI_MINOR) return;
  const bool newer = plugin.abi_major >= ENVRACK_ABI_MAJOR;
  throw InputError(concat("it was built for ABI ", plugin.abi_major, ".", plugin.abi_minor,
                          ", and this host has ABI ", ENVRACK_ABI_MAJOR, ".", ENVRACK_ABI_MINOR,
                          newer ? "; upgrade envrack, or rebuild" : "; rebuild",
                          " the plugin with this host's SDK"));
}

}  // namespace

LoadedComponent read_component(const envrack_component& descriptor) {
  constexpr std::size_t shortest = offsetof(envrack_component, ready);
  if (descriptor.struct_size < shortest) {
    throw InputError(concat("a component's struct_size is ", descriptor.struct_size,
                            ", and must be at least ", shortest,
                            "; set it to sizeof(envrack_component)"));
  }
  LoadedComponent component;
  component.original = &descriptor;
  envrack_component& calls = component.calls;
  const std::size_t whole_fields = descriptor.struct_size / sizeof(void*) * sizeof(void*);
  std::memcpy(&calls, &descriptor, std::min(whole_fields, sizeof calls));

  ComponentInfo& info = component.info;
  info.kind = calls.kind;
  info.name = text_or_empty(calls.name);
  info.version = text_or_empty(calls.version);
  info.summary = text_or_empty(calls.summary);
  info.schema = text_or_empty(calls.schema);
  info.flags = calls.flags;
  info.state_revision = calls.state_revision;

  if (info.name.empty()) throw InputError("a component has no name; set its `name`");
  if (!is_name(info.name)) {
    throw InputError(concat("the component name '", if_utf8(info.name),
                            "' may hold only letters, digits, '_', '-' and '.'"));
  }
  if (!find_kind(kind_name(info.kind))) {
    throw InputError(concat("component '", info.name, "' has the unknown kind ", info.kind,
                            "; set its `kind` to one of ", kit::join(kind_names())));
  }
  const std::string who = concat(kind_name(info.kind), " '", info.name, "'");
  if (calls.flags >= ENVRACK_COMPONENT_EXTERNAL << 1U) {
    throw InputError(concat(who, " has a flag that this host does not know"));
  }
  if (calls.create == nullptr) throw InputError(concat(who, " has no `create` function"));
  if (!is_utf8(info.version) || !is_utf8(info.summary)) {
    throw InputError(concat("the version or summary of ", who, " is not UTF-8"));
  }
  if (!info.schema.empty()) check_schema(info.schema, who);
  return component;
}

std::vector<LoadedComponent> read_plugin(const envrack_plugin* plugin) {
  if (plugin == nullptr) throw InputError("its " ENVRACK_ENTRY_NAME " returned NULL");
  // Another major version may have another size, and its number is the better thing to report.
  if (plugin->struct_size >= offsetof(envrack_plugin, components)) check_abi(*plugin);
  if (plugin->struct_size < offsetof(envrack_plugin, components) + sizeof(void*)) {
    throw InputError(concat("its entry's struct_size is ", plugin->struct_size,
                            "; set it to sizeof(envrack_plugin)"));
  }
  std::vector<LoadedComponent> components;
  for (auto* const* entry = plugin->components; entry != nullptr && *entry != nullptr; ++entry) {
    LoadedComponent component = read_component(**entry);
    component.abi_minor = plugin->abi_minor;
    const ComponentInfo& info = component.info;
    for (const LoadedComponent& earlier : components) {
      if (earlier.info.kind == info.kind && earlier.info.name == info.name) {
        throw InputError(concat("it registers ", kind_name(info.kind), " '", info.name,
                                "' twice; rename one of them"));
      }
    }
    components.push_back(std::move(component));
  }
  if (components.empty()) throw InputError("it registers no components");
  return components;
}

}  // namespace envrack::host
