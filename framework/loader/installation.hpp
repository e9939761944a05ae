// Where the host's own files are.
#pragma once

#include <filesystem>
#include <string_view>

namespace envrack::host {

/// What the name of a program's file ends with.
#ifdef _WIN32
inline constexpr std::string_view program_suffix = ".exe";
#else
inline constexpr std::string_view program_suffix;
#endif

struct Installation {
  std::filesystem::path prefix;  // It holds bin/, include/, lib/ and share/.

  /// From the location of this code, so an installed tree may be moved.
  static Installation locate();

  std::filesystem::path plugin_folder() const { return prefix / "lib" / "envrack" / "plugins"; }
  std::filesystem::path cmake_folder() const { return prefix / "lib" / "cmake" / "envrack"; }
  std::filesystem::path share_folder() const { return prefix / "share" / "envrack"; }
  /// A program that only the host starts, such as envrack-probe.
  std::filesystem::path internal_program(std::string_view name) const;
};

}  // namespace envrack::host
