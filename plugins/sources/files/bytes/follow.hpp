// Reading files that another program is still adding to.
#pragma once

#include <string>

#include "bytes/inputs.hpp"

namespace envrack::files {

/// The parameter `follow`, or else whether an earlier source is live.
bool follows(const Setup& setup);

/// Fixes the input's content as it is now, without a last line that may be half written.
void keep_whole_lines(InputFile& input, ReadReport& report);

/// Changes whenever one of the files in `path` does.
std::string state_of_files(const Setup& setup);

}  // namespace envrack::files
