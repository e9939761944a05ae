// The host's JSON type. A source that works on its values includes <nlohmann/json.hpp> too.
#pragma once

#include <nlohmann/json_fwd.hpp>

namespace envrack::host {

/// Keeps members in the order written, which is the order of features in an observation.
using Json = nlohmann::ordered_json;

}  // namespace envrack::host
