// Uses every call of embed.h, well and badly, in the folder that test_embedding.py has prepared.
#undef NDEBUG
#include <cassert>
#include <cstdio>
#include <envrack/embed.hpp>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <thread>

namespace {

using envrack::embed::Options;
using envrack::embed::Rack;
using Flags = std::vector<envrack::Flag>;
using Numbers = std::vector<double>;
using Wholes = std::vector<std::int64_t>;

const Options two_lanes{.manifest_file = "manifest.json", .lanes = 2, .notice = [](auto&) {}};

bool has(const std::string& text, const char* words) {
  return text.find(words) != std::string::npos;
}

bool is_refusal(envrack_status status, const char* words) {
  if (status == ENVRACK_REFUSED && has(envrack_last_error(), words)) return true;
  std::fprintf(stderr, "status %d: %s\n", status, envrack_last_error());
  return false;
}

bool refuses(const std::function<void()>& call, const char* words) {
  try {
    call();
  } catch (const envrack::embed::Error& error) {
    return error.status() == ENVRACK_REFUSED && has(error.what(), words);
  }
  return false;
}

void step(Rack& rack, const Wholes& actions, const Flags& lanes = {}) {
  rack.write<std::int64_t>("action", actions);
  rack.step(lanes);
}

void opening() {
  envrack_rack* rack = nullptr;
  struct {
    envrack_options known;
    std::uint64_t newer;
  } longer{};
  envrack_options& options = longer.known;
  assert(is_refusal(envrack_open(nullptr, &rack), "NULL"));
  assert(is_refusal(envrack_open(&options, &rack), "struct_size"));
  options.struct_size = sizeof longer;
  assert(is_refusal(envrack_open(&options, &rack), "one of manifest_file and manifest_text"));
  options.manifest_file = "manifest.json";
  options.autoreset = 9;
  assert(is_refusal(envrack_open(&options, &rack), "autoreset"));
  options.autoreset = ENVRACK_AUTORESET_DISABLED;
  longer.newer = 1;
  assert(is_refusal(envrack_open(&options, &rack), "newer than this library") && rack == nullptr);
  longer.newer = 0;
  assert(envrack_open(&options, &rack) == ENVRACK_OK);
  assert(is_refusal(envrack_snapshot(rack, nullptr), "NULL"));
  assert(is_refusal(envrack_reload(rack, 4, nullptr), "ENVRACK_SWAP_"));
  assert(is_refusal(envrack_step(nullptr, nullptr), "NULL"));
  envrack_close(rack);
  envrack_close(nullptr);

  std::ifstream file("manifest.json");
  const std::string text(std::istreambuf_iterator<char>(file), {});
  Rack from_text({.manifest_text = text, .folder = ".", .set = {"exchange.cash=77"}});
  from_text.reset();
  assert(from_text.read<double>("equity") == Numbers{77});
  assert(refuses([&] { Rack({.manifest_text = text, .set = {"exchange.fe=1"}}); }, "fee"));
}

void stepping() {
  Rack rack(two_lanes);
  assert(rack.find_signal("action_mask")->mask_of == std::string("action"));
  assert(rack.find_signal("absent") == nullptr && rack.signals().size() > 20);
  assert(refuses([&] { rack.read<double>("equity"); }, "reset"));
  rack.reset({}, std::vector<std::uint64_t>{5, 5});
  assert(rack.read<std::int64_t>("time")[0] == rack.read<std::int64_t>("time")[1]);

  assert(refuses([&] { rack.read<double>("equty"); }, "equity"));
  assert(refuses([&] { rack.read<float>("equity"); }, "give 2 values of f64"));
  assert(refuses([&] { rack.write<double>("equity", Numbers{1, 2}); }, "neither an action"));
  assert(refuses([&] { rack.step(); }, "has not been written"));
  assert(refuses([&] { step(rack, {1}); }, "give 2 values"));
  assert(refuses([&] { step(rack, {1, 3}); }, "lane 1 is 3"));
  assert(refuses([&] { step(rack, {1, 1}, {1}); }, "each of the 2 lanes"));

  const std::string start = rack.snapshot();
  step(rack, {1, 1}, {1, 0});
  assert(rack.read<std::int64_t>("step") == (Wholes{1, 0}));
  assert(rack.read<envrack::Flag>("action_mask") == (Flags{1, 1, 1, 1, 1, 0}));
  assert(refuses([&] { rack.step(); }, "has not been written"));
  assert(refuses([&] { rack.restore(start.substr(1)); }, "snapshot"));
  rack.restore(start);
  assert(rack.read<envrack::Flag>("action_mask") == (Flags{1, 1, 0, 1, 1, 0}));

  for (int i = 0; i < 3; ++i) step(rack, {0, 0});
  assert(rack.read<envrack::Flag>("truncated") == (Flags{1, 1}));
  assert(refuses([&] { step(rack, {0, 0}); }, "has ended"));
  rack.reset(Flags{0, 1});
  assert(rack.read<std::int64_t>("step") == (Wholes{3, 0}));
}

void notices() {
  Options options = two_lanes;
  std::vector<std::string> heard;
  Rack* opened = nullptr;
  options.notice = [&](const std::string& text) {
    heard.push_back(text);
    if (opened != nullptr) assert(refuses([&] { opened->reset(); }, "middle of a call"));
  };
  Rack rack(options);
  assert(heard.size() == 1 && has(heard[0], "exchange"));  // That trading costs nothing.
  opened = &rack;
  rack.swap("reward.weight", "3");
  assert(heard.size() == 1);
  rack.swap("exchange.fee", "0.09");
  assert(heard.size() == 2 && has(heard[1], "fee"));
}

void threads() {
  const auto play = [](Numbers& equity) {
    Rack rack(two_lanes);
    rack.reset();
    step(rack, {1, 1});
    equity = rack.read<double>("equity");
  };
  Numbers here, there;
  std::thread other(play, std::ref(there));
  play(here);
  other.join();
  assert(here == there && here[0] != here[1]);
}

/// Each live bar moves the rack to another composition.
void live() {
  Rack rack({.manifest_file = "live.json", .notice = [](auto&) {}});
  const envrack_signal* held = rack.find_signal("account");
  rack.reset();
  for (std::int64_t count = 1; count <= 4; ++count) {
    step(rack, {1});
    assert(rack.read<std::int64_t>("step") == Wholes{count});
    assert(rack.read<float>("account")[0] > 0 && rack.find_signal("account") == held);
  }
}

void swapping() {
  Rack rack(two_lanes);
  std::puts(rack.describe().c_str());
  rack.reset();
  step(rack, {1, 1});
  const Numbers positions = rack.read<double>("position");
  const char* extra = R"({"type": "account"})";
  assert(refuses([&] { rack.swap("features.extra", extra); }, "allow_space_change"));
  assert(refuses([&] { rack.swap("reward", "{"); }, "reward"));
  assert(has(rack.swap("features.extra", extra, ENVRACK_SWAP_ALLOW_SPACE_CHANGE),
             R"("started":["features.extra"])"));
  assert(rack.read<float>("extra") == rack.read<float>("account"));
  assert(rack.read<double>("reward") == (Numbers{1, 1}));

  std::filesystem::rename("next.so", "own.so");
  assert(has(rack.reload(), R"("reloaded":["reward.own"])"));
  step(rack, {0, 0});
  assert(rack.read<double>("reward") == (Numbers{2, 2}));
  assert(rack.read<double>("position") == positions && positions[0] > 0);
}

void policy() {
  Rack rack(two_lanes);
  rack.reset();
  assert(refuses([&] { rack.ask_policy(); }, "the manifest has none"));
  rack.swap("policy", R"({"type": "buy_and_hold"})");
  rack.ask_policy();
  rack.step();
  assert(rack.read<std::int64_t>("action") == (std::vector<std::int64_t>{1, 1}));
  assert(refuses([&] { rack.step(); }, "has not been written"));
}

}  // namespace

int main() {
  opening();
  stepping();
  notices();
  threads();
  live();
  policy();
  swapping();
}
