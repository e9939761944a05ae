#include "manifest/guard_settings.hpp"

#include <algorithm>

#include <envrack/kit/text.hpp>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "manifest/json_text.hpp"
#include "manifest/times.hpp"

namespace envrack::host {
namespace {

[[noreturn]] void refuse_guard(const std::string& key, const char* wanted, const Json& found) {
  throw InputError(
      kit::concat("guard", key, ": expected ", wanted, ", but found ", excerpt(found)));
}

std::vector<std::string> isolated_ids(const Json& list) {
  const auto is_text = [](const Json& id) { return id.is_string(); };
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), is_text)) {
    refuse_guard(".isolate", R"(a list of ids like ["reward.mine", "features.mood"])", list);
  }
  return list.get<std::vector<std::string>>();
}

std::chrono::nanoseconds guard_timeout(const Json& text) {
  const std::chrono::nanoseconds timeout(
      text.is_string() ? parse_duration(text.get<std::string>()).value_or(0) : 0);
  if (timeout < std::chrono::milliseconds(10) || timeout > std::chrono::days(7)) {
    refuse_guard(".timeout", R"(a duration from "10ms" to "1w")", text);
  }
  return timeout;
}

}  // namespace

GuardSettings GuardSettings::of(const Json& document) {
  GuardSettings settings;
  if (!document.contains("guard")) return settings;
  const Json& section = document["guard"];
  if (!section.is_object()) refuse_guard("", R"(an object like {"timeout": "10s"})", section);
  for (const auto& [key, value] : section.items()) {
    if (key == "isolate") {
      settings.isolate = isolated_ids(value);
    } else if (key == "timeout") {
      settings.timeout = guard_timeout(value);
    } else if (key == "on_failure") {
      settings.revert = value == "revert";
      if (!settings.revert && value != "raise") {
        refuse_guard(".on_failure", R"("raise" or "revert")", value);
      }
    } else if (key == "trial") {
      if (!value.is_boolean()) refuse_guard(".trial", "true or false", value);
      settings.trial = value.get<bool>();
    } else {
      throw InputError(kit::concat(
          "guard.", key, ": ",
          kit::unknown_name("key", key, {"isolate", "timeout", "on_failure", "trial"})));
    }
  }
  return settings;
}

}  // namespace envrack::host
