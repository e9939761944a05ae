#include "core/kind.hpp"

namespace envrack::host {

const std::vector<std::string>& kind_names() {
  static const std::vector<std::string> names{"source",  "env",    "action", "exchange",
                                              "feature", "reward", "policy"};
  return names;
}

std::string kind_name(envrack_kind kind) {
  if (kind < ENVRACK_KIND_SOURCE || kind > ENVRACK_KIND_POLICY) return "unknown";
  return kind_names()[static_cast<std::size_t>(kind - ENVRACK_KIND_SOURCE)];
}

std::optional<envrack_kind> find_kind(std::string_view name) {
  for (envrack_kind kind = ENVRACK_KIND_SOURCE; kind <= ENVRACK_KIND_POLICY; ++kind) {
    if (kind_name(kind) == name) return kind;
  }
  return std::nullopt;
}

}  // namespace envrack::host
