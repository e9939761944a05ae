#include <envrack/envrack.hpp>

#include "runtime/toys.hpp"

namespace envrack::host::test {
namespace {

const RackOptions five_lanes{.lanes = 5, .autoreset = Autoreset::next_step};

TEST(Snapshot, RestoresAndClonesTheMiddleOfAnEpisode) {
  Rack rack(compose_market(), five_lanes);
  rack.reset();
  random_trace(rack, 25);
  const std::string saved = rack.snapshot();
  const auto clone = rack.clone();
  const auto future = random_trace(rack, 60);

  Rack elsewhere(compose_market(), {.lanes = 5, .seed = 77, .autoreset = Autoreset::next_step});
  for (Rack* other : {&rack, &elsewhere}) other->restore(saved);
  EXPECT_TRUE(elsewhere.snapshot() == saved);
  for (Rack* other : {&rack, &elsewhere, clone.get()})
    EXPECT_TRUE(random_trace(*other, 60) == future);
}

TEST(Snapshot, HoldsLaneObjectsAndWaitingSettings) {
  Rack rack(compose_toys(R"("env": {"type": "walk"}, "reward": {"type": "diary"})"));
  rack.reset();
  play(rack, {2});
  rack.set_setting(rack.composition().signal("origin", ""), Numbers{4}.data());
  const auto clone = rack.clone();
  play(rack, {2});
  play(*clone, {2});
  EXPECT_EQ(numbers(*clone, "reward"), Numbers{2});
  clone->reset();
  EXPECT_EQ(numbers(*clone, "place"), Numbers{4});
}

TEST(Snapshot, AnyDamageIsRefusedAndChangesNothing) {
  Rack rack(compose_toys(R"("env": {"type": "walk"})"));
  rack.reset();
  const std::string saved = rack.snapshot();
  play(rack, {2});
  for (std::size_t at = 0; at < saved.size(); ++at) {
    std::string flipped = saved;
    flipped[at] ^= 4;
    ASSERT_TRUE(throws<InputError>([&] { rack.restore(flipped); }, {"snapshot"})) << at;
    ASSERT_TRUE(throws<InputError>([&] { rack.restore(saved.substr(0, at)); }, {"snapshot"})) << at;
  }
  EXPECT_EQ(numbers(rack, "place"), Numbers{1});
}

TEST(Snapshot, BelongsToItsManifestDataAndLanes) {
  Rack rack(compose_market(), five_lanes);
  rack.reset();
  const std::string saved = rack.snapshot();
  const auto refused = [&](const std::string& change, const std::vector<std::string>& words) {
    return throws<InputError>([&] { Rack(compose_market({change}), five_lanes).restore(saved); },
                              words);
  };
  EXPECT_TRUE(refused("reward.window=20", {"reward.sharpe", "window"}));
  EXPECT_TRUE(refused("reward.type=sortino", {"reward.sortino"}));
  EXPECT_TRUE(refused("features.account=null", {"features.account"}));
  EXPECT_TRUE(refused("env.episode.to=2020-01-10", {"env", "2020-01-10"}));
  EXPECT_NO_THROW(Rack(compose_market({"env.episode.steps=9"}), five_lanes).restore(saved));
  EXPECT_TRUE(refused("data.bars.seed=4", {"data"}));
  EXPECT_TRUE(throws<InputError>([&] { Rack(compose_market()).restore(saved); }, {"5 lanes"}));
}

/// A reward of `rate` times the sum of the places. The classes after it are its later releases.
class Tally {
 public:
  static constexpr About about{.kind = Kind::reward, .name = "tally", .schema = R"({"properties": {
    "rate": {"type": "number", "default": 1}, "note": {"type": "string"}}})"};

  explicit Tally(Setup& setup, const Signal& sum = {.name = "sum", .flags = flags::private_})
      : rate_(setup.parameter("rate").number()),
        place_(setup.input<double>("place")),
        sum_(setup.declare<double>(sum)),
        reward_(setup.reward()) {}

  void step(const Lanes& lanes) const {
    for (const std::size_t i : lanes)
      lanes[reward_][i] = rate_ * (lanes[sum_][i] += lanes[place_][i]);
  }

 protected:
  double rate_;
  Input<double> place_;
  envrack::Output<double> sum_, reward_;
};

/// All that a release may do without raising its state revision.
class Polished : public Tally {
 public:
  static constexpr About about{.kind = Kind::reward,
                               .name = "tally",
                               .version = "2.0.0",
                               .summary = "Reworded.",
                               .schema = R"({"properties": {
    "extra": {"type": "object", "default": {"depth": 2}, "properties": {"depth": {"default": 2}}},
    "note": {"type": "string", "x-harmless": true},
    "rate": {"type": "number", "default": 1, "description": "Explained."}}})"};

  explicit Polished(Setup& setup)
      : Tally(setup, {.name = "sum", .description = "Now public", .flags = flags::info}),
        twice_(setup.declare<double>({.name = "twice", .flags = flags::derived})) {
    setup.declare<Flag>({.name = "bored", .flags = flags::truncates});
    setup.declare<double>({.name = "tips", .flags = flags::zeroed});
    setup.initial<std::int64_t>("resets");
  }

  void observe(const Lanes& lanes) const {
    for (const std::size_t i : lanes) lanes[twice_][i] = 2 * lanes[sum_][i];
  }

 private:
  envrack::Output<double> twice_;
};

/// Keeps more state.
template <std::uint32_t revision>
struct Counting : Tally {
  static constexpr About about{.kind = Kind::reward,
                               .name = "tally",
                               .schema = Tally::about.schema,
                               .state_revision = revision};

  explicit Counting(Setup& setup) : Tally(setup), mean(setup.declare<double>({.name = "mean"})) {}

  envrack::Output<double> mean;
};

struct Migrating : Counting<1> {
  using Counting::Counting;

  void migrate(const Lanes& lanes, const OldState& old) const {
    if (rate_ < 0) old.column<float>("sum");
    const double* sum = old.column<double>("sum");
    for (const std::size_t i : lanes)
      lanes[mean][i] = sum[i] / static_cast<double>(lanes.step()[i]);
  }
};

class LaterRelease : public testing::Test {
 protected:
  template <class Release>
  static std::unique_ptr<Rack> rack_of(const std::string& parameters) {
    const std::string members = R"("env": {"type": "walk"}, "reward": {"type": "tally", )";
    return std::make_unique<Rack>(compose_toys(members + parameters + "}", &component_of<Release>),
                                  RackOptions{.lanes = 2});
  }

  /// With the sums 3 and -1, at the places 2 and -1.
  template <class Release = Tally>
  static std::string saved(const std::string& parameters = usual) {
    const auto rack = rack_of<Release>(parameters);
    rack->reset();
    play(*rack, {2, 1});
    play(*rack, {2, 0});
    return rack->snapshot();
  }

  static constexpr const char* usual = R"("rate": 10, "note": "old")";
};

TEST_F(LaterRelease, MayAddParametersAndSignalsThatAreNoState) {
  const auto rack = rack_of<Polished>(R"("note": "new", "rate": 10.0)");
  rack->restore(saved());
  const Composition& composition = rack->composition();
  const auto* resets =
      rack->column<std::int64_t>(composition.find_signal("initial:resets").value_or(0));
  EXPECT_EQ(resets[1], 1) << "a view that nobody kept starts from the present value";
  play(*rack, {2, 1});
  EXPECT_EQ(numbers(*rack, "reward"), (Numbers{60, -20}));
  EXPECT_TRUE(throws<InputError>(
      [&] { rack_of<Polished>(R"("rate": 10, "extra": {"depth": 3})")->restore(saved()); },
      {"parameters", "depth"}));
}

TEST_F(LaterRelease, MigratesOtherState) {
  const auto rack = rack_of<Migrating>(usual);
  rack->restore(saved());
  EXPECT_EQ(numbers(*rack, "mean"), (Numbers{1.5, -0.5}));
  play(*rack, {2, 1});
  EXPECT_EQ(numbers(*rack, "reward"), (Numbers{60, -20}));
  rack->restore(rack->snapshot());
  EXPECT_EQ(numbers(*rack, "mean"), (Numbers{1.5, -0.5})) << "its own revision needs no migration";
}

TEST_F(LaterRelease, NeverTakesUpAPartOfTheState) {
  EXPECT_TRUE(throws<InputError>([&] { rack_of<Counting<0>>(usual)->restore(saved()); },
                                 {"reward.tally", "mean f64"}));
  EXPECT_TRUE(throws<InputError>([&] { rack_of<Counting<1>>(usual)->restore(saved()); },
                                 {"revision", "no migration"}));
  EXPECT_TRUE(throws<InputError>([&] { rack_of<Migrating>(usual)->restore(saved<Counting<2>>()); },
                                 {"from '2' to '1'"}));
}

TEST_F(LaterRelease, ARefusedMigrationChangesNothing) {
  const std::string failing = R"("rate": -1)";
  const auto rack = rack_of<Migrating>(failing);
  rack->reset();
  const std::string before = rack->snapshot();
  EXPECT_TRUE(throws<InputError>([&] { rack->restore(saved(failing)); }, {"tally", "no 'sum'"}));
  EXPECT_TRUE(rack->snapshot() == before);
}

}  // namespace
}  // namespace envrack::host::test
