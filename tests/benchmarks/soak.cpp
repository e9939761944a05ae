// Steps a trading manifest through 1,000 swaps, and fails unless memory, descriptors and temporary
// files stay flat: bench_soak MANIFEST STEPS
//
// The swaps take turns at changing a parameter, a type, and the reward's library.
#include <cstdio>
#include <cstdlib>

#include "benchmarks/resident.hpp"
#include "runtime/rack.hpp"
#include "runtime/random_policy.hpp"

namespace envrack::host {
namespace {

namespace fs = std::filesystem;
using kit::concat;

constexpr std::size_t swaps = 1000;
constexpr std::size_t lanes = 4096;

struct Usage {
  std::size_t bytes;
  std::ptrdiff_t descriptors;
  std::ptrdiff_t files;
};

Usage usage_now(const fs::path& temporary) {
  return {resident_bytes(), std::distance(fs::directory_iterator("/proc/self/fd"), {}),
          std::distance(fs::recursive_directory_iterator(temporary), {})};
}

/// Bytes after a library's end change its hash, and nothing that it does.
void rebuild(const fs::path& original, const fs::path& folder, std::size_t number) {
  OutputFile library(folder / "rebuilt.so");
  library.write(concat(read_file(original, SIZE_MAX), number));
  library.commit();
}

bool soak(const char* manifest, double steps, const fs::path& folder) {
  const fs::path temporary = folder / "tmp";
  const fs::path plugins = folder / "plugins";
  fs::create_directories(temporary);
  fs::create_directories(plugins);
  setenv("TMPDIR", temporary.c_str(), 1);
  Rack rack(compose(Manifest::load(manifest), {.plugin_paths = {plugins}}),
            {.lanes = lanes, .autoreset = Autoreset::next_step});
  const fs::path rewards = rack.composition().instances.back()->code->info.path;
  rack.reset();
  ActionTape tape(rack);

  Usage settled{};
  Usage now{};
  std::size_t played = 0;
  for (std::size_t swap = 1; swap <= swaps; ++swap) {
    for (; static_cast<double>(played * swaps) < steps * static_cast<double>(swap);
         played += lanes) {
      tape.play(rack);
      rack.step();
    }
    if (swap % 4 == 1) {
      rack.swap({"reward", concat(R"({"type": "sharpe", "window": )", 2 + swap % 99, "}")});
    } else if (swap % 4 == 3) {
      rack.swap({"reward", R"({"type": "log_return"})"});
    } else {
      rebuild(rewards, plugins, swap);
      if (rack.reload().reloaded.empty()) throw std::runtime_error("no library was reloaded");
    }
    if (swap % 100 != 0) continue;
    now = usage_now(temporary);
    if (swap <= 200) settled = now;
    std::printf("%5zu swaps %12zu steps %8.1f MiB %4td descriptors %4td temporary files\n", swap,
                played, static_cast<double>(now.bytes) / (1U << 20U), now.descriptors, now.files);
  }
  return now.bytes < settled.bytes + settled.bytes / 10 && now.descriptors == settled.descriptors &&
         now.files == settled.files;
}

}  // namespace
}  // namespace envrack::host

int main(int argc, char** argv) {
  const auto folder =
      std::filesystem::temp_directory_path() / ("envrack-soak-" + std::to_string(getpid()));
  bool flat = false;
  try {
    if (argc != 3) throw std::runtime_error("usage: bench_soak MANIFEST STEPS");
    flat = envrack::host::soak(argv[1], std::stod(argv[2]), folder);
    std::puts(flat ? "flat" : "NOT FLAT");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  std::filesystem::remove_all(folder);
  return flat ? 0 : 1;
}
