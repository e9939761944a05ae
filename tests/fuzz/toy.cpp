#include "toy.hpp"

#include <envrack/envrack.hpp>

#include "runtime/composition.hpp"

namespace envrack::fuzz {
namespace {

class Toy {
 public:
  static constexpr About about{.kind = Kind::env, .name = "toy"};

  struct Notes {
    std::string text{};
    std::string save() const { return text; }
    void load(std::string_view saved) { text = saved; }
  };

  explicit Toy(Setup& setup)
      : over_(setup.declare<Flag>({.name = "over", .flags = flags::truncates})) {
    setup.declare<std::int64_t>(
        {.name = "side", .flags = flags::action, .categories = {"sell", "hold", "buy"}});
    setup.declare<float>(
        {.name = "size", .flags = flags::action, .shape = {2}, .low = -1, .high = 1});
    setup.declare<double>({.name = "level", .flags = flags::setting | flags::observed});
  }

  Notes open_lane(const Lanes& /*lanes*/) const { return {}; }

  void step(const Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      lanes.object<Notes>(i).text += '.';
      lanes[over_][i] = lanes.step()[i] >= 3 ? 1 : 0;
    }
  }

 private:
  Output<Flag> over_;
};

class Wage {
 public:
  static constexpr About about{.kind = Kind::reward, .name = "wage"};

  explicit Wage(Setup& setup) : reward_(setup.reward()) {}

  void step(const Lanes& lanes) const {
    for (const std::size_t i : lanes) lanes[reward_][i] = 1;
  }

 private:
  Output<double> reward_;
};

}  // namespace

std::unique_ptr<host::Rack> toy_rack(std::size_t lanes) {
  const auto manifest = host::Manifest::from_text(
      R"({"envrack": 1, "env": {"type": "toy"}, "reward": {"type": "wage"}})");
  const host::ComposeOptions options{.components = {host::adopt_component(component_of<Toy>),
                                                    host::adopt_component(component_of<Wage>)}};
  auto rack = std::make_unique<host::Rack>(
      host::compose(manifest, options),
      host::RackOptions{.lanes = lanes, .threads = 1, .autoreset = host::Autoreset::next_step});
  rack->reset();
  return rack;
}

}  // namespace envrack::fuzz
