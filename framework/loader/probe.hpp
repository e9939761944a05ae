// Tries libraries out in a child process.
#pragma once

#include <filesystem>
#include <vector>

#include "loader/probe_report.hpp"

namespace envrack::host {

/// One report a file, in order. Each may take ENVRACK_PROBE_TIMEOUT seconds.
std::vector<ProbeReport> probe(const std::vector<std::filesystem::path>& files);

}  // namespace envrack::host
