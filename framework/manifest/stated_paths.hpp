// Where the paths of an entry start from, when files in several folders stated its parameters.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace envrack::host {

class ValueTree;

/// Only a component knows which of its texts are paths, so each text keeps its folder.
struct StatedText {
  std::string key;  // Dotted, within the entry.
  std::string text;
  std::filesystem::path folder;

  bool operator==(const StatedText&) const = default;
};

/// The folder of the file that stated `path`, or the start of it. A path that no file stated, such
/// as a default, starts where the entry's type was stated. With no texts it is `folder`.
/// `parameters`, if given, tell equal texts apart by their addresses.
std::filesystem::path folder_of_path(const char* path, const std::vector<StatedText>& texts,
                                     const std::filesystem::path& folder,
                                     const ValueTree* parameters = nullptr);

}  // namespace envrack::host
