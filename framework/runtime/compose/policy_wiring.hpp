// What composing does for a policy. ext/policy.h has the contract.
#pragma once

#include "runtime/composition.hpp"

namespace envrack::host {

/// Refuses a policy that does not keep the contract, once its ports are connected. Adds the signals
/// by which the host takes back an `act`.
void connect_policy(Composition& composition);

Plan::PolicyDuties plan_policy(const Composition& composition, const Plan& plan);

}  // namespace envrack::host
