// Names signals, and connects those who read them to those who write them.
#pragma once

#include <string>

#include "runtime/composition.hpp"

namespace envrack::host {

void add_own_signals(Composition& composition);
/// Gives the signal its name in the composition.
SignalId add_signal(Composition& composition, InstanceId owner, SignalInfo signal);

struct SignalReference {
  std::string name;  // After `inputs`, and without the prefix of a view.
  envrack_access access;
  std::string rewired_from;  // The key of `inputs` that applied, if any.
};
/// What an instance means by a name, given the signals declared so far.
SignalReference follow_name(const Composition& composition, const Instance& reader,
                            const std::string& asked, envrack_access access);

/// Connects the instance's ports, and refuses those that are missing or do not fit.
void connect_ports(Composition& composition, InstanceId id, Instance& instance);
/// Lists actions and observations, once every port is connected.
void finish_signals(Composition& composition);

}  // namespace envrack::host
