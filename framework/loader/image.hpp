// Reads a library's bytes without running them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace envrack::host {

/// Throws an InputError unless the bytes are a whole library for this system. The system's loader
/// trusts the headers, and crashes on a file that is cut short.
void check_image(std::string_view bytes);
/// What check_image does on Windows. It works anywhere, so that it can be tested anywhere.
void check_windows_image(std::string_view bytes);

struct Dependencies {
  std::vector<std::string> libraries;
  std::vector<std::string> folders;  // As written, so perhaps with $ORIGIN.
};

/// What an ELF library asks the loader for; nothing on other systems. May throw as check_image.
Dependencies dependencies_of(std::string_view bytes);

/// The symbols that an ELF library defines for others; none on other systems. May throw likewise.
std::vector<std::string> exports_of(std::string_view bytes);

}  // namespace envrack::host
