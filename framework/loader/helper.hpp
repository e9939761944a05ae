// The host's side of ext/helper.h. The other end of the pipe is the package's envrack/_helper.
#pragma once

#include <string>
#include <vector>

#include <envrack/ext/helper.h>

namespace envrack::host {

/// The host's own code uses it as a plugin would, through kit::Helper.
const envrack_ext_helper& helper_service();

/// For a host that runs within Python, and so knows which one is meant. Any other takes the Python
/// that ENVRACK_PYTHON names, or else envrack-helper from beside its own program or from the PATH.
void set_helper_command(std::vector<std::string> words);

}  // namespace envrack::host
