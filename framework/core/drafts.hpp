// The names of unfinished files, and what becomes of those that a killed process left.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace envrack::host {

/// What a draft is worth if its process dies.
enum class Leftover { rubbish, only_copy };

/// TARGET.DIGITS.part. Half of the digits are random. The others are a checksum of the folder, the
/// rest of the name and `leftover`. So no file that a user names or copies is taken for a draft.
std::filesystem::path new_draft_name(const std::filesystem::path& target, Leftover leftover);

/// The first of NAME.partial.EXT, NAME.partial-2.EXT and so on that is free, also with `suffix`.
std::filesystem::path free_partial_name(const std::filesystem::path& target,
                                        std::string_view suffix = "");

struct SweptDraft {
  std::filesystem::path draft;
  std::filesystem::path kept_as;  // Empty if it was removed.
};

/// Takes the drafts beside `target` that no process has locked. An only copy is cut back to whole
/// lines, and gets a partial name. The others are removed, and so are empty ones.
std::vector<SweptDraft> sweep_drafts_beside(const std::filesystem::path& target);

}  // namespace envrack::host
