#include "runtime/toys.hpp"

namespace envrack::host::test {
namespace {

using Names = std::vector<std::string>;

const std::string summing_walk = R"("env": {"type": "walk"}, "features": {"seen": {"type": "echo"}},
                                    "reward": {"type": "total"})";

class Swap : public testing::Test {
 protected:
  void SetUp() override {
    rack.reset();
    play(rack, {2});
    play(rack, {2});
  }

  SwapReport swap(const std::string& assignment, const SwapOptions& options = {}) {
    return rack.swap(Edit::parse(assignment), options);
  }

  double next_reward() {
    play(rack, {2});
    return numbers(rack, "reward")[0];
  }

  Rack rack{compose_toys(summing_walk)};
};

TEST_F(Swap, AHarmlessParameterKeepsTheState) {
  EXPECT_EQ(swap("reward.factor=10").started, Names{});
  EXPECT_EQ(next_reward(), 60);
}

TEST_F(Swap, AnyOtherParameterStartsAfresh) {
  EXPECT_EQ(swap("reward.trap=-5").started, Names{"reward.total"});
  EXPECT_EQ(next_reward(), 3);
}

TEST_F(Swap, SpellingOutADefaultIsNoChange) {
  swap("reward.trap=-1000.0");
  EXPECT_EQ(next_reward(), 6);
}

TEST_F(Swap, ATermKeepsItsStateWhenOthersJoinIt) {
  swap(R"(reward=[{"type": "moved", "weight": 100}, {"type": "total"}])");
  EXPECT_EQ(next_reward(), 106);
  EXPECT_EQ(numbers(rack, "gain"), Numbers{3}) << "the initial value is the episode's own";
}

TEST_F(Swap, TheObservationIsRefreshed) {
  swap("features.seen.scale=3");
  EXPECT_EQ(numbers(rack, "seen"), Numbers{6});
}

TEST_F(Swap, SpacesChangeOnlyWhenAllowed) {
  for (const char* edit :
       {"features.seen.size=2", "features.seen=null", R"(features.more={"type": "echo"})"}) {
    EXPECT_TRUE(throws<InputError>([&] { swap(edit); }, {"seen f32[1]", "allow_space_change"}));
  }
  EXPECT_TRUE(swap(R"(features.more={"type": "echo", "size": 2})", {.allow_space_change = true})
                  .spaces_changed);
  EXPECT_EQ(numbers(rack, "more"), (Numbers{2, 2}));
  EXPECT_EQ(swap("features.seen=null", {.allow_space_change = true}).removed,
            Names{"features.seen"});
  EXPECT_EQ(next_reward(), 6);
}

TEST_F(Swap, AFailedOneLeavesTheOldComponentRunning) {
  const std::string before = rack.snapshot();
  EXPECT_TRUE(throws<InputError>([&] { swap("reward.type=totl"); }, {"unknown reward"}));
  EXPECT_TRUE(throws<InputError>([&] { swap("reward.inputs.place=nowhere"); }, {"nowhere"}));
  EXPECT_TRUE(
      throws<InputError>([&] { swap("env.goal=5"); }, {"env (walk)", "parameters", "goal"}));
  EXPECT_TRUE(throws<Failure>([&] { swap("reward.trap=2"); }, {"trapped"}));
  EXPECT_TRUE(throws<Failure>([&] { swap("features.seen.scale=1e300"); }, {"finite"}));
  EXPECT_TRUE(rack.snapshot() == before);
  EXPECT_EQ(next_reward(), 6);
}

TEST_F(Swap, AffectsOneRackOnly) {
  const auto other = rack.clone();
  swap("reward.factor=10");
  play(*other, {2});
  EXPECT_EQ(numbers(*other, "reward"), Numbers{6});
}

TEST_F(Swap, LaneObjectsCarryOverAndAreClosed) {
  swap(R"(reward={"type": "diary"})");
  EXPECT_EQ(next_reward(), 1);
  swap("features.seen.scale=2");
  EXPECT_EQ(next_reward(), 2);
  EXPECT_EQ(open_diaries(), 1);
  swap(R"(reward={"type": "total"})");
  EXPECT_EQ(open_diaries(), 0);
  EXPECT_EQ(rack.composition().manifest.swaps.size(), 2U) << "a swap replaces those it undoes";
}

TEST(MarketSwap, AnIdenticalComponentChangesNoLaterNumber) {
  const RackOptions options{.lanes = 20, .autoreset = Autoreset::next_step};
  Rack plain(compose_market(), options);
  Rack swapped(compose_market(), options);
  plain.reset();
  swapped.reset();
  for (const char* edit :
       {R"(reward={"type": "sharpe"})", R"(features.account={"type": "account"})",
        R"(features.market={"type": "window", "length": 8})"}) {
    swapped.swap(Edit::parse(edit));
    EXPECT_TRUE(random_trace(plain, 30) == random_trace(swapped, 30)) << edit;
  }
}

TEST(MarketSwap, ANarrowerSharpeWindowLeavesTheAccountAlone) {
  Rack plain(compose_market({"env.episode.steps=200"}), {.lanes = 9});
  plain.reset();
  random_trace(plain, 45);
  const auto swapped = plain.clone();
  swapped->swap(Edit::parse("reward.window=20"));
  random_trace(plain, 1);
  random_trace(*swapped, 1);
  EXPECT_EQ(numbers(*swapped, "reward"), Numbers(9, 0)) << "one return makes no ratio";
  random_trace(plain, 60);
  random_trace(*swapped, 60);
  for (const char* signal : {"equity", "position", "time", "market"}) {
    EXPECT_EQ(numbers(plain, signal), numbers(*swapped, signal)) << signal;
  }
  EXPECT_NE(numbers(plain, "reward"), numbers(*swapped, "reward"));
}

TEST(MarketSwap, ALongerWarmUpThanTheHistoryMustBeAllowed) {
  Rack rack(compose_market({"env.episode.start=first"}));
  rack.reset();
  const Edit longer = Edit::parse("features.market.length=30");
  EXPECT_TRUE(throws<InputError>([&] { rack.swap(longer, {.allow_space_change = true}); },
                                 {"features.market", "lane 0", "allow_cold"}));
  const Numbers short_window = numbers(rack, "market");
  const auto cold = rack.clone();
  cold->swap(longer, {.allow_space_change = true, .allow_cold = true});
  Numbers padded(22 * 5, 0);
  padded.insert(padded.end(), short_window.begin(), short_window.end());
  EXPECT_EQ(numbers(*cold, "market"), padded);
  random_trace(rack, 22);
  EXPECT_NO_THROW(rack.swap(longer, {.allow_space_change = true}));
}

TEST(MarketSwap, OtherColumnsOfTheSameShapeAreTheSameSpace) {
  Rack rack(compose_market({R"(features.market.columns=["open", "close"])"}));
  rack.reset();
  EXPECT_FALSE(
      rack.swap(Edit::parse(R"(features.market.columns=["close", "low"])")).spaces_changed);
}

TEST(MarketSwap, TheDataUnderARunningLaneCannotChange) {
  Rack rack(compose_market());
  rack.reset();
  EXPECT_TRUE(
      throws<InputError>([&] { rack.swap(Edit::parse("data.bars.seed=4")); }, {"env", "data"}));
  EXPECT_NO_THROW(rack.swap(Edit::parse(R"(data.other={"type": "synthetic", "rows": 50})")));
}

}  // namespace
}  // namespace envrack::host::test
