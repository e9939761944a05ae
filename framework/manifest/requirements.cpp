#include "manifest/requirements.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include <envrack/kit/text.hpp>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/kind.hpp"
#include "manifest/entries.hpp"
#include "manifest/json_text.hpp"

namespace envrack::host {
namespace {

using kit::concat;
using Numbers = std::vector<std::uint64_t>;

std::string_view unpadded(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

/// Takes the "1.2.3" off "1.2.3-rc1".
Numbers take_numbers(std::string_view& text) {
  Numbers numbers;
  for (std::size_t dot = 0; dot == 0 || text.starts_with('.'); dot = 1) {
    std::uint64_t number = 0;
    const auto read = std::from_chars(text.data() + dot, text.data() + text.size(), number);
    if (read.ec != std::errc()) break;
    numbers.push_back(number);
    text.remove_prefix(static_cast<std::size_t>(read.ptr - text.data()));
  }
  return numbers;
}

struct Comparison {
  std::string_view sign;
  bool below, equal, above;  // What it admits.
};
constexpr std::array<Comparison, 6> comparisons{{{">=", false, true, true},
                                                 {"<=", true, true, false},
                                                 {"==", false, true, false},
                                                 {"!=", true, false, true},
                                                 {">", false, false, true},
                                                 {"<", true, false, false}}};

/// Nothing if the condition is malformed.
std::optional<bool> meets(std::string_view version, std::string_view condition) {
  for (const Comparison& comparison : comparisons) {
    if (!condition.starts_with(comparison.sign)) continue;
    condition = unpadded(condition.substr(comparison.sign.size()));
    Numbers bound = take_numbers(condition);
    Numbers found = take_numbers(version);
    if (bound.empty() || !condition.empty()) return std::nullopt;
    if (found.empty()) return false;
    found.resize(std::max(found.size(), bound.size()));
    bound.resize(found.size());
    if (found == bound) return comparison.equal;
    return found < bound ? comparison.below : comparison.above;
  }
  if (condition.empty() || condition.find_first_of(" <>=!~^*|") != std::string_view::npos) {
    return std::nullopt;
  }
  return version == condition || version.starts_with(concat(condition, "."));
}

std::optional<bool> meets_all(std::string_view version, std::string_view range) {
  const std::size_t comma = range.find(',');
  const std::optional<bool> first = meets(version, unpadded(range.substr(0, comma)));
  if (!first || comma == std::string_view::npos) return first;
  const std::optional<bool> rest = meets_all(version, range.substr(comma + 1));
  return rest ? std::optional(*first && *rest) : rest;
}

Requirement read_requirement(const std::string& key, const Json& stated) {
  constexpr std::size_t longest_range = 200;
  const std::string place = "requires." + key;
  const std::size_t colon = key.find(':');
  const auto kind = find_kind(key.substr(0, colon));
  if (!kind || colon == std::string::npos || colon + 1 == key.size()) {
    throw InputError(concat(place, R"(: name a component as KIND:NAME, such as "reward:mine". )",
                            "The kinds are ", kit::join(kind_names())));
  }
  expect_value(stated.is_object(), place, R"(an object like {"version": ">=1.2, <2"})", stated);
  Requirement needed{.kind = *kind, .name = key.substr(colon + 1)};
  for (const auto& [field, value] : stated.items()) {
    const std::string at = concat(place, ".", field);
    const std::string text = value.is_string() ? value.get<std::string>() : "";
    if (field == "version") {
      expect_value(text.size() <= longest_range && meets_all("0", text).has_value(), at,
                   R"(a range like ">=1.2, <2" or "1.2", of up to 200 characters)", value);
      needed.version = text;
    } else if (field == "hash") {
      expect_value(
          text.size() == 16 && text.find_first_not_of("0123456789abcdef") == std::string::npos, at,
          "the 16 digits that `envrack pin --hash` writes", value);
      needed.hash = text;
    } else if (field == "install") {
      expect_value(value.is_string(), at, "text", value);
      needed.install = text;
    } else {
      throw InputError(
          concat(at, ": ", kit::unknown_name("key", field, {"version", "hash", "install"})));
    }
  }
  return needed;
}

}  // namespace

std::string Requirement::key() const { return concat(kind_name(kind), ":", name); }

std::vector<Requirement> read_requirements(const Json& section) {
  expect_value(section.is_null() || section.is_object(), "requires",
               R"(an object like {"reward:mine": {"version": ">=1.2, <2"}})", section);
  std::vector<Requirement> all;
  for (const auto& [key, stated] : section.items()) all.push_back(read_requirement(key, stated));
  return all;
}

bool is_in_range(const std::string& version, const std::string& range) {
  return range.empty() || meets_all(version, range).value_or(false);
}

std::string compatible_range(const std::string& version) {
  std::string_view suffix = version;
  const Numbers numbers = take_numbers(suffix);
  if (numbers.empty()) return is_in_range(version, version) ? version : "";
  const bool is_early = numbers[0] == 0 && numbers.size() > 1;
  return concat(">=", version.substr(0, version.size() - suffix.size()), ", <",
                is_early ? concat("0.", numbers[1] + 1) : concat(numbers[0] + 1));
}

}  // namespace envrack::host
