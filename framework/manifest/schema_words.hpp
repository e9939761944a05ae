// Explains a JSON Schema to people.
#pragma once

#include <string>

#include "core/json.hpp"

namespace envrack::host {

/// What a schema allows, in words: "a whole number from 1 to 100".
std::string describe_schema(const Json& schema);

/// Whether its "type" names this one.
bool allows_type(const Json& schema, const std::string& type);

/// Its "anyOf" or "oneOf", or null.
const Json& branches_of(const Json& schema);

}  // namespace envrack::host
