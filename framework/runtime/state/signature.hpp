// Whether the state that one instance left fits another. Swaps and snapshots ask the same.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "runtime/composition.hpp"

namespace envrack::host {

/// All that an instance's state depends on. Snapshots store it.
struct Signature {
  using Texts = std::map<std::string, std::string>;

  std::string type;
  std::string parameters;  // JSON, with defaults filled in.
  Texts inputs;            // As the manifest rewires them.
  Texts tables;            // The hash of each source's table that it read.
  Texts files;             // The hash of each file that it read.
  std::uint32_t state_revision = 0;
  Texts state;  // The type of each signal that is state, by declared name.
};

/// It leaves out the tables that `other` has read too, since a grown one is slow to hash.
Signature signature_of(const Composition& composition, const Instance& instance,
                       const Instance* other = nullptr);

/// These two say what differs, and are empty if nothing does. State carries over as it is only if
/// both are. The first looks at what users choose, and the second at what the component's author
/// does.
std::string change_of_setup(const Signature& before, const Signature& after, const Instance& now);
std::string change_of_state(const Signature& before, const Signature& after);

}  // namespace envrack::host
