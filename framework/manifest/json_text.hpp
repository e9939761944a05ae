// Between JSON text and documents, with errors that a person can act on.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/json.hpp"

namespace envrack::host {

struct JsonLimits {
  std::size_t bytes = SIZE_MAX;
  std::size_t values = SIZE_MAX;
  std::size_t text_bytes = SIZE_MAX;  // Of one text or key.
  std::size_t keys = SIZE_MAX;        // Of one object, which finds a key by scanning.
  std::size_t depth = 128;
};

inline constexpr JsonLimits manifest_limits{.bytes = std::size_t{16} << 20U,
                                            .values = 100'000,
                                            .text_bytes = 100'000,
                                            .keys = 10'000,
                                            .depth = 64};

/// Refuses bad syntax, a repeated key and what is past a limit, with an InputError that starts with
/// `where`.
Json parse_json(std::string_view text, const std::string& where, const JsonLimits& limits = {});

/// Never throws: bytes that are not UTF-8 become U+FFFD. A negative `indent` gives one line.
std::string to_text(const Json& value, int indent = -1);

/// Null if there is no such member, or `object` is none.
const Json& member(const Json& object, const std::string& key);
std::vector<std::string> keys_of(const Json& object);

/// The value, shortened for a message.
std::string excerpt(const Json& value);

}  // namespace envrack::host
