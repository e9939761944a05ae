// Validates JSON against a schema, with valijson. No other file knows that library.
#pragma once

#include <string>

#include "core/json.hpp"

namespace envrack::host {

/// Empty if `value` satisfies `schema`, and else the library's reason. Throws a std::exception
/// if the schema itself is faulty.
std::string schema_violation(const Json& schema, const Json& value);

}  // namespace envrack::host
