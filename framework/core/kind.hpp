// The names of the kinds of component.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <envrack/component.h>

namespace envrack::host {

/// From "source" to "policy", in the order of their numbers.
const std::vector<std::string>& kind_names();
/// "unknown" for a number that is no kind.
std::string kind_name(envrack_kind kind);
std::optional<envrack_kind> find_kind(std::string_view name);

}  // namespace envrack::host
