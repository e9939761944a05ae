// Gives a table another future.
#pragma once

#include <cstdint>

#include "runtime/columns/shared_table.hpp"

namespace envrack::host {

/// Both changes treat a row as a whole, so that what holds between its columns still holds.
struct Alteration {
  /// Each row takes the numbers of a nearby row that has the same text, such as the same name.
  bool shuffle = false;
  /// Each row's real numbers are multiplied by a factor of its own, near this one. 1 leaves them.
  double scale = 1;
  std::uint64_t seed = 0;
};

/// Alters the rows that become known after `time`. Times and text stay. Null if nothing changed.
TablePtr alter_after(const TablePtr& table, std::int64_t time, const Alteration& alteration);

}  // namespace envrack::host
