// play_cpp MANIFEST: plays the same 100 steps twice from one snapshot, the second time with the
// reward doubled by a swap, and prints each lane's two returns.
#include <cstdio>
#include <envrack/embed.hpp>

namespace {

std::vector<double> play(envrack::embed::Rack& rack) {
  const std::vector<std::int64_t> actions(rack.lanes(), 1);
  std::vector<double> returns(rack.lanes());
  for (int step = 0; step < 100; ++step) {
    rack.write<std::int64_t>("action", actions);
    rack.step();
    const std::vector<double> rewards = rack.read<double>("reward");
    for (std::size_t lane = 0; lane < rack.lanes(); ++lane) returns[lane] += rewards[lane];
  }
  return returns;
}

}  // namespace

int main(int count, char** words) try {
  envrack::embed::Rack rack({.manifest_file = count > 1 ? words[1] : "manifest.json",
                             .lanes = 4,
                             .seed = 7,
                             .autoreset = ENVRACK_AUTORESET_NEXT_STEP});
  rack.reset();
  const std::string start = rack.snapshot();
  const std::vector<double> plain = play(rack);

  rack.restore(start);
  rack.swap("reward.weight", "2");
  const std::vector<double> doubled = play(rack);
  for (std::size_t lane = 0; lane < rack.lanes(); ++lane) {
    std::printf("%.17g %.17g\n", plain[lane], doubled[lane]);
  }
} catch (const envrack::embed::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return error.status() == ENVRACK_REFUSED ? 2 : 1;
}
