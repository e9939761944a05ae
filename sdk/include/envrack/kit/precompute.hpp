// Work on whole tables that swaps, other environments and live rows should not repeat.
// ext/precompute.h says what a result may depend on, and point at.
//
//   using Ranges = kit::GrowingArray<double>;
//   const Ranges& ranges = kit::precompute<Ranges>(setup, "ranges", {"scale"}, [&](Ranges& all) {
//     const std::size_t done = all.size();
//     all.append(bars.rows() - done, [&](double* added) { /* rows `done` and later */ });
//     return true;
//   });
#pragma once

#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "../ext/precompute.h"
#include "../setup.hpp"

namespace envrack::kit {

/// Returns the result called `name`, which lasts as long as the model. It must not depend on the
/// `ignored` parameters.
///
/// `extend(result)` brings a result up to date with the tables, and returns true. It is given T(),
/// or a copy of the result for fewer live rows. So keep a T's long arrays in kit::GrowingArray,
/// which is cheap to copy. If it cannot go on from that copy, it returns false before it tells the
/// host anything. It is then called again, with T().
template <class T, class Extend>
const T& precompute(Setup& setup, const char* name, const std::vector<std::string>& ignored,
                    const Extend& extend) {
  struct Call {
    const Extend& extend;
    std::exception_ptr error;
  } call{extend, nullptr};
  const auto make = [](void* context, const void* earlier, void** result) -> envrack_status {
    Call& self = *static_cast<Call*>(context);
    try {
      auto made = earlier != nullptr ? std::make_unique<T>(*static_cast<const T*>(earlier))
                                     : std::make_unique<T>();
      if (self.extend(*made)) *result = made.release();
      return ENVRACK_OK;
    } catch (...) {
      self.error = std::current_exception();
      return ENVRACK_FAILED;
    }
  };
  const NameList list(ignored);
  const auto destroy = [](void* result) { delete static_cast<T*>(result); };
  const envrack_precomputation wanted{sizeof wanted, name, list.get(), &call, make, destroy};
  const envrack_host& host = setup.host();
  const auto* service =
      static_cast<const envrack_ext_precompute*>(host.extension(&host, ENVRACK_EXT_PRECOMPUTE));
  const void* result = service != nullptr ? service->obtain(&host, &wanted) : nullptr;
  if (call.error) std::rethrow_exception(call.error);
  if (result == nullptr) throw std::logic_error(concat("the host would not precompute ", name));
  return *static_cast<const T*>(result);
}

}  // namespace envrack::kit
