// Changes one member of a JSON file, and no other byte.
#pragma once

#include <string>

#include "core/json.hpp"

namespace envrack::host::cli {

/// `bytes` hold a JSON object with a member or more, in any encoding that a manifest may have. The
/// key is added if it is not there. `value` is an object, and gets a line for each of its members.
std::string with_member(const std::string& bytes, const std::string& key, const Json& value);

}  // namespace envrack::host::cli
