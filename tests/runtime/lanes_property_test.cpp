#include <rapidcheck.h>

#include <set>

#include "runtime/machine.hpp"
#include "runtime/toys.hpp"

namespace envrack::host::test {
namespace {

std::string one_of(const std::vector<std::string>& options) { return *rc::gen::elementOf(options); }

template <class T>
T from_to(T low, T high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<T>(low, high + 1));
}

CompositionPtr any_market() {
  return compose_market({
      one_of({"exchange.fill=close", "exchange.fill=next_open"}),
      one_of({"exchange.leverage=2", "exchange.leverage=50"}),
      one_of({"exchange.slippage=0", "exchange.slippage=0.001"}),
      one_of({"env.episode.steps=7", "env.episode.steps=40"}),
      one_of({R"(action={"type": "levels", "levels": [-1, 0, 0.3, 1]})",
              R"(action={"type": "continuous"})", R"(action={"type": "hold_buy_sell"})"}),
      one_of({"features.market.normalize=none", "features.market.normalize=zscore"}),
      R"(reward=[{"type": "pnl"}, {"type": "log_return"}, {"type": "sharpe", "window": 11},
                 {"type": "sortino"}, {"type": "drawdown_penalty"},
                 {"type": "differential_sharpe", "eta": 0.3}])",
  });
}

TEST(Lanes, ATraceIsBitIdenticalForAnyLaneCountThreadCountAndVectorWidth) {
  std::uint32_t round = 0;
  std::set<std::uint32_t> widths_run;
  const auto property = [&] {
    const CompositionPtr market = any_market();
    const RackOptions options{
        .lanes = from_to<std::size_t>(2, 700),
        .threads = from_to<std::size_t>(1, 4),
        .seed = from_to<std::uint64_t>(0, 1000),
        .autoreset = *rc::gen::element(Autoreset::next_step, Autoreset::same_step),
        .vectors = round++ % (ENVRACK_VECTORS_AVX512 + 1)};
    Rack many(market, options);
    widths_run.insert(many.vectors());
    many.reset();
    const std::vector<std::string> traces = random_trace(many, 45);
    RC_ASSERT((traces[0] == traces[1]) == false);
    for (const std::size_t lane :
         {std::size_t{0}, from_to<std::size_t>(0, options.lanes - 1), options.lanes - 1}) {
      Rack one(market, {.seed = options.seed + lane,
                        .autoreset = options.autoreset,
                        .vectors = ENVRACK_VECTORS_BASELINE});
      RC_ASSERT(one.vectors() == std::uint32_t{ENVRACK_VECTORS_BASELINE});
      one.reset();
      RC_ASSERT((random_trace(one, 45)[0] == traces[lane]) == true);
    }
  };
  const auto result = rc::detail::checkTestable(
      property, rc::detail::TestMetadata{}, rc::detail::TestParams{.seed = 1, .maxSuccess = 20});
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << report.str();
  EXPECT_EQ(widths_run.size(), widest_vectors() + 1);
  if (widths_run.size() == 1) GTEST_SKIP() << "only one vector width runs here to be compared";
}

}  // namespace
}  // namespace envrack::host::test
