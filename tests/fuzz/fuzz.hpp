// What the targets share. A target catches only the errors that bad input may cause, so any other
// exception is a finding.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace envrack::fuzz {

/// Aborts, so that libFuzzer keeps the input.
void require(bool holds, const char* rule);

/// The pieces between form feeds, by which one input holds several texts. There is at least one.
std::vector<std::string> pieces_of(std::string_view input);

/// A path in a folder that lasts as long as the process.
std::filesystem::path scratch(const std::string& name);
std::filesystem::path write_scratch(const std::string& name, std::string_view bytes);

}  // namespace envrack::fuzz
