// A snapshot's contents, and its bytes. docs/reference/compatibility.md gives the format.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/state/signature.hpp"

namespace envrack::host {

/// It borrows the bytes of its columns and objects.
struct Snapshot {
  struct Column {
    std::string type;  // "f32[32,5]"
    std::string_view bytes;
  };

  std::size_t lanes = 0;
  std::map<std::string, Signature> components;  // By entry id, as are the objects.
  std::map<std::string, Column> columns;
  std::map<std::string, std::vector<std::string_view>> objects;  // One a lane.
};

/// The composition's manifest is noted too, and its data if `names_data`, for whoever wonders what
/// the bytes belong to.
std::string encode_snapshot(const Snapshot& snapshot, const Composition& composition,
                            bool names_data);
/// Throws an InputError for anything but a whole snapshot of a format that this release reads.
Snapshot decode_snapshot(std::string_view bytes);

[[noreturn]] void refuse_snapshot(const std::string& why);
[[noreturn]] void refuse_damaged_snapshot();

}  // namespace envrack::host
