// What a component's `migrate` reads. ext/migrate.h has the contract.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "error.hpp"
#include "ext/migrate.h"
#include "signal.hpp"

namespace envrack {

class OldState {
 public:
  explicit OldState(const envrack_old_state& old) : old_(&old) {}

  std::uint32_t revision() const { return old_->revision; }

  /// The whole column of a signal as that revision declared it. Refuses one that is not there.
  template <class T>
  const Stored<T>* column(const std::string& name, std::size_t count = 1) const {
    if constexpr (type_of<T> == ENVRACK_BYTES) count *= sizeof(T);
    const void* values =
        old_->column(old_, name.c_str(), type_of<T>, static_cast<std::uint32_t>(count));
    if (values != nullptr) return static_cast<const Stored<T>*>(values);
    throw Refusal("the snapshot has no '" + name + "' of the type and size that it expects");
  }

 private:
  const envrack_old_state* old_;
};

}  // namespace envrack
