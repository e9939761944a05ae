// Calls a component with the services of host.h. Each call throws what the component reports.
#pragma once

#include <cstdint>

#include "runtime/composition.hpp"

namespace envrack::host {

void call_create(const Seat& seat, Model& model);
void call_ready(const Seat& seat, Model& model);
/// `instance` stands in for `source`, and receives what it publishes.
void call_grow(Composition& composition, Instance& instance, const Instance& source,
               std::int64_t time, std::int64_t timeout);

}  // namespace envrack::host
