// libFuzzer's entry, built once for each target.
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "fuzz.hpp"

namespace envrack::fuzz {

void FUZZ_TARGET(std::string_view input);

void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "broken rule: %s\n", rule);
  std::abort();
}

std::vector<std::string> pieces_of(std::string_view input) {
  std::vector<std::string> pieces;
  for (std::size_t end = 0; end != input.npos; input.remove_prefix(end + 1)) {
    end = input.find('\f');
    pieces.emplace_back(input.substr(0, end));
  }
  return pieces;
}

std::filesystem::path scratch(const std::string& name) {
  static const struct Folder {
    std::filesystem::path path =
        std::filesystem::temp_directory_path() / ("envrack-fuzz-" + std::to_string(getpid()));
    ~Folder() { std::filesystem::remove_all(path); }
  } folder;
  return folder.path / name;
}

std::filesystem::path write_scratch(const std::string& name, std::string_view bytes) {
  std::filesystem::path path = scratch(name);
  std::filesystem::create_directories(path.parent_path());
  std::filesystem::remove(path);  // Some file systems flush a file that is written over.
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

}  // namespace envrack::fuzz

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  envrack::fuzz::FUZZ_TARGET({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
