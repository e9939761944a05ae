// The names of unfinished files, and the removal of those that a killed process left.
#pragma once

#include <filesystem>
#include <vector>

namespace envrack::host {

/// TARGET.DIGITS.part. Half of the digits are random, and half a checksum of the folder and the
/// rest of the name. So no file that a user names or copies is taken for a draft.
std::filesystem::path new_draft_name(const std::filesystem::path& target);

/// Removes the drafts beside `target` that no process has locked, and gives their names.
std::vector<std::filesystem::path> sweep_drafts_beside(const std::filesystem::path& target);

}  // namespace envrack::host
