// Exchange `simulated`: fills orders against bars.
#include <envrack/envrack.hpp>
#include <optional>

#include "engine.hpp"
#include "schema.hpp"

namespace envrack::simulated {
namespace {

std::vector<std::string> abilities(const Settings& settings) {
  std::vector<std::string> all{"market",          "limit",  "stop", "stop_limit",
                               "market_on_close", "cancel", "day",  "immediate_or_cancel",
                               "iceberg",         "bracket"};
  if (settings.shorts) all.emplace_back("short");
  return all;
}

class Simulated {
 public:
  static constexpr About about{
      .kind = Kind::exchange,
      .name = "simulated",
      .summary = "Fills orders against bars, with fees, slippage, margin and liquidation.",
      .schema = schema};

  explicit Simulated(Setup& setup) : model_(setup) {
    const Market& market = model_.market;
    const bool quoted =
        market.bid != nullptr &&
        !std::equal(market.bid, market.bid + market.cell(market.bars.rows(), 0), market.ask);
    if (model_.settings.free_of_costs() && !quoted) {
      setup.notice(
          "trading costs are all zero, which flatters a policy that trades often; set the "
          "exchange's fee, spread or slippage");
    }
  }

  void ready(Setup& setup) {
    const Settings& settings = model_.settings;
    model_.orders = trading::Orders::read(setup);
    const std::vector<std::string> needs = setup.constant(ENVRACK_TRADING_NEEDS).texts();
    const bool shorts = std::find(needs.begin(), needs.end(), "short") != needs.end();
    if (settings.isolated &&
        (!settings.margin_covers_fee(1) || (shorts && !settings.margin_covers_fee(-1)))) {
      throw Refusal("maintenance_rate",
                    "the margin that is left at the liquidation price would not "
                    "pay the fee; raise this rate or lower the fee");
    }
  }

  void reset(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) Engine(model_, lanes, lane).reset();
  }

  /// All happens here, after the env has moved on to the bar that the orders meet.
  void step(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) Engine(model_, lanes, lane).play();
  }

 private:
  Model model_;
};

}  // namespace

Model::Model(Setup& setup)
    : settings(setup, trading::symbols_of(setup).size()),
      account(
          setup, abilities(settings), settings.leverage,
          settings.instrument != Instrument::crypto && settings.instrument != Instrument::stock),
      market(setup, settings, account.symbols),
      carry(setup, market, account.symbols),
      desks(setup.state<Desk>("desks", market.width)),
      working(setup.state<Working>("working", market.width * settings.max_open_orders)),
      involved(setup.state<std::int64_t>("involved")) {}

}  // namespace envrack::simulated

ENVRACK_PLUGIN(envrack::simulated::Simulated)
