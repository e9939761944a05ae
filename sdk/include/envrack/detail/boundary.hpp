// Stops exceptions at the C boundary.
#pragma once

#include <exception>
#include <new>
#include <string>

#include "../error.hpp"
#include "../host.h"
#include "../lanes.h"

namespace envrack::detail {

/// Call in a catch block. `report(status, refusal or null, message)` gives the result. A lack
/// of memory has the status `no_memory`.
template <class Report>
envrack_status report_exception(envrack_status no_memory, const Report& report) noexcept {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return report(ENVRACK_REFUSED, &refusal, refusal.what());
  } catch (const Cancelled& cancelled) {
    return report(ENVRACK_CANCELLED, nullptr, cancelled.what());
  } catch (const std::bad_alloc&) {
    return report(no_memory, nullptr, "out of memory; choose smaller sizes or less data");
  } catch (const std::exception& error) {
    return report(ENVRACK_FAILED, nullptr, error.what());
  } catch (...) {
    return report(ENVRACK_FAILED, nullptr, "it threw something that is not a std::exception");
  }
}

inline envrack_status report_exception(const envrack_host* host) noexcept {
  return report_exception(ENVRACK_REFUSED, [host](envrack_status status, const Refusal* refusal,
                                                  const char* text) {
    return host->fail(host, status, refusal != nullptr ? refusal->parameter().c_str() : "", text);
  });
}

inline envrack_status report_exception(const envrack_lanes* lanes) noexcept {
  return report_exception(ENVRACK_FAILED, [lanes](envrack_status status, const Refusal* refusal,
                                                  const char* text) {
    return lanes->fail(lanes, status, refusal != nullptr ? refusal->lane() : ENVRACK_NO_LANE, text);
  });
}

/// Runs `work`, and reports whatever it throws through `services`: the host or the lanes.
template <class Services, class Work>
envrack_status guarded(const Services* services, const Work& work) noexcept {
  try {
    work();
    return ENVRACK_OK;
  } catch (...) {
    return report_exception(services);
  }
}

}  // namespace envrack::detail
