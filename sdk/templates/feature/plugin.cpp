// A feature: each asset's return over the last few bars.
#include <envrack/trading/contract.h>

#include <envrack/envrack.hpp>

class Feature {
 public:
  static constexpr envrack::About about{.kind = envrack::Kind::feature,
                                        .name = "@name@",
                                        .version = "1.0.0",
                                        .summary = "The return over the last few bars.",
                                        .schema = R"({"properties": {
        "bars": {"type": "integer", "minimum": 1, "default": 10, "description": "How far back."}
      }})"};

  explicit Feature(envrack::Setup& setup)
      : bars_(static_cast<std::size_t>(setup.parameter("bars").integer())),
        bar_(setup.input<std::int64_t>("bar")) {
    const envrack::Table table = setup.table(ENVRACK_TRADING_EXECUTION_BARS);
    close_ = table.values("close");
    assets_ = table.column("close").width;
    output_ = setup.observation({.description = "The return of each asset.", .shape = {assets_}});
    // Episodes start late enough for every feature.
    setup.warm_at(bars_ < table.rows() ? table.known_at()[bars_] : INT64_MAX);
  }

  // Row `bar` is the newest closed bar. Later rows are the future: never read them.
  void observe(const envrack::Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      const auto row = static_cast<std::size_t>(lanes[bar_][i]);
      const std::size_t earlier = row - std::min(row, bars_);
      for (std::size_t asset = 0; asset < assets_; ++asset) {
        const double now = close_[row * assets_ + asset];
        const double then = close_[earlier * assets_ + asset];  // 0 before an asset's first bar.
        lanes[output_][i * assets_ + asset] = then > 0 ? static_cast<float>(now / then - 1) : 0;
      }
    }
  }

 private:
  std::size_t bars_;
  std::size_t assets_;
  std::span<const double> close_;
  envrack::Input<std::int64_t> bar_;
  envrack::Output<float> output_;
};

ENVRACK_PLUGIN(Feature)
