// envrack-probe LIBRARY...: opens each library in turn, and writes a report on it to standard
// output. The host runs this, so that a broken library ends this process and not its own.
#include <cstdio>
#include <cstdlib>
#include <exception>

#include "core/error.hpp"
#include "loader/child_side.hpp"
#include "loader/descriptor.hpp"
#include "loader/native_library.hpp"
#include "loader/probe_report.hpp"

namespace envrack::host {
namespace {

/// Unloads before it returns, since a library may crash then too.
ProbeReport examine(const std::filesystem::path& file) {
  ProbeReport report;
  try {
    const NativeLibrary library(file, file);
    for (const LoadedComponent& component : read_plugin(library.plugin())) {
      report.components.push_back(component.info);
    }
  } catch (const Error& error) {
    return {error.what()};
  }
  return report;
}

template <class Letter>
[[noreturn]] void probe_all(int count, Letter** words) {
  end_quietly();
  std::FILE* const reports = claim_output();
  if (reports == nullptr) std::_Exit(EXIT_FAILURE);
  for (int i = 1; i < count; ++i) {
    const std::string bytes = encode(examine(std::filesystem::absolute(words[i])));
    std::fwrite(bytes.data(), 1, bytes.size(), reports);
    std::fflush(reports);
  }
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace
}  // namespace envrack::host

#ifdef _WIN32
int wmain(int count, wchar_t** words) { envrack::host::probe_all(count, words); }
#else
int main(int count, char** words) { envrack::host::probe_all(count, words); }
#endif
