// The lines of a check, for people and for programs.
#pragma once

#include <string>
#include <vector>

#include "check/check.hpp"

namespace envrack::host {

bool all_passed(const std::vector<CheckLine>& lines);
std::string checks_as_json(const std::vector<CheckLine>& lines);
std::string checks_as_text(const std::vector<CheckLine>& lines);

}  // namespace envrack::host
