// The host's own copy of a signal's declaration.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include <envrack/signal.h>

namespace envrack::host {

/// Indexes Composition::signals.
using SignalId = std::size_t;
/// Indexes Composition::instances.
using InstanceId = std::size_t;
inline constexpr std::size_t no_id = std::numeric_limits<std::size_t>::max();

struct SignalInfo {
  std::string name{};           // Unique in its composition.
  std::string declared_name{};  // As its component gave it.
  std::string description{};
  envrack_type type = ENVRACK_F64;
  std::uint32_t flags = 0;
  std::vector<std::size_t> shape{};
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  std::vector<std::string> categories{};
  std::vector<std::vector<std::string>> labels{};  // One list an axis, empty where there are none.
  std::string edited_with{};                       // Whoever edits that signal must edit this one.
  std::string mask_of{};                           // The action whose choices it flags.
  SignalId mask = no_id;                           // Of an action that has one.
  std::size_t count = 1;                           // Elements a lane.
  std::size_t bytes = 0;                           // Bytes a lane.
  InstanceId owner = no_id;                        // no_id for the host's own.
  SignalId view_of = no_id;                        // Set on a previous or an initial value.
  envrack_access view = ENVRACK_READ;
  /// Set for an observed flag, whose author may have meant a count or a pixel. Its values are
  /// scanned until one above 1 has been reported.
  std::shared_ptr<std::atomic<bool>> reported_above_one{};

  /// Throws a Failure that says what is wrong with the declaration.
  static SignalInfo from(const envrack_signal& declared);

  bool has(std::uint32_t any_of) const { return (flags & any_of) != 0; }
  bool is_float() const { return type == ENVRACK_F64 || type == ENVRACK_F32; }
  /// A value that users may ask for: not private, opaque or a view.
  bool is_public() const {
    return !has(ENVRACK_SIGNAL_PRIVATE) && type != ENVRACK_BYTES && view_of == no_id;
  }
  /// Whether later steps depend on what it holds between two steps.
  bool is_state() const {
    return !has(ENVRACK_SIGNAL_DERIVED | ENVRACK_SIGNAL_ZEROED | ENVRACK_SIGNAL_TERMINATES |
                ENVRACK_SIGNAL_TRUNCATES | ENVRACK_SIGNAL_PENDING);
  }
  /// "f32[32,5]"
  std::string type_text() const;
  /// The same for stored state, where a u8 is a flag: they differ only by their bounds.
  std::string stored_type() const;
  /// "name", or "name[3]" for an element of an array.
  std::string element_name(std::size_t index) const;
};

/// 0 for a number that is no type.
std::size_t size_of(envrack_type type);
std::string type_name(envrack_type type);
std::string stored_type_name(envrack_type type);

}  // namespace envrack::host
