// Exchange `simulated`: fills orders against bars.
#include <envrack/ext/persist.h>

#include <envrack/envrack.hpp>
#include <envrack/kit/gather.hpp>
#include <envrack/kit/pack.hpp>
#include <envrack/trading/bars.hpp>
#include <envrack/trading/bins.hpp>
#include <envrack/trading/find_session.hpp>
#include <numeric>

#include "any_engine.hpp"
#include "day_ends.hpp"
#include "late_funding.hpp"
#include "notices.hpp"
#include "schema.hpp"

namespace envrack::simulated {
namespace {

/// A day ends at the bell, where the bars' source states one and they can tell it from midnight.
void find_day_ends(Setup& setup, SimulatedModel& model) {
  const Market& market = model.market;
  const auto session = trading::find_session(setup);
  const bool shows_bell = market.period < kit::day || (trading::session_of_bins(setup) &&
                                                       trading::bins_follow_session(market.period));
  if (session && shows_bell && model.settings.day_starts == 0) {
    model.day_ends = bells_of(setup, market, *session);
  } else {
    model.day_ends = midnights_of(setup, market, model.settings.day_starts);
    model.least_bar_length = market.period;
  }
}

/// An action that may go short without saying so gets only a notice.
void require_cover(Setup& setup, const Settings& settings) {
  const std::vector<std::string> needs = setup.constant(ENVRACK_TRADING_NEEDS).texts();
  if (!settings.margin.covers(std::ranges::count(needs, "short") > 0 ? -1 : 1, settings.fees)) {
    throw Refusal("maintenance_rate",
                  "the margin that is left at the liquidation price would not pay the fee; raise "
                  "this rate or lower the fee");
  }
  settings.margin.warn_of_no_cover(setup, settings.fees);
}

std::vector<std::string> abilities(const Settings& settings) {
  std::vector<std::string> all{"market",          "limit",   "stop", "stop_limit",
                               "market_on_close", "cancel",  "day",  "immediate_or_cancel",
                               "iceberg",         "bracket", "id",   "reduce_only",
                               "post_only"};
  if (settings.margin.shorts) all.emplace_back("short");
  return all;
}

/// Tells the gates and the action what can keep a market order from filling whole.
void publish_fill_limits(Setup& setup, const SimulatedModel& model) {
  const double share = model.settings.volume_share;
  const auto has_own_margin = [](const Asset& asset) { return asset.initial_margin > 0; };
  if (!model.settings.trims && share == 0 &&
      std::ranges::none_of(model.market.assets, has_own_margin)) {
    // For the actions' masks: an order is rejected whole unless this can pay for it.
    setup.publish_constant("detail.paid_from", model.settings.isolated ? "cash" : "equity");
  }
  for (const Asset& asset : model.market.assets) {
    if (asset.lot) {
      setup.publish_constant(ENVRACK_TRADING_LOT_PREFIX + asset.symbol, asset.lot.step());
    }
    if (share > 0 && asset.has_volume) {
      setup.publish_constant(ENVRACK_TRADING_VOLUME_SHARE_PREFIX + asset.symbol, share);
    }
  }
}

/// By these, a paper account's file is told from another account's.
void publish_identity(Setup& setup, const SimulatedModel& model) {
  const trading::UniformRange& cash = model.settings.cash;
  setup.publish_constant(
      ENVRACK_PERSIST_SAME_PREFIX "cash",
      cash.varies() ? kit::concat(cash.low, " to ", cash.high) : kit::concat(cash.low));
  setup.publish_constant(ENVRACK_PERSIST_SAME_PREFIX "symbols", model.account.symbols);
  if (!model.carry.funds()) return;
  // Another delay would move a payment across the restart, to be charged twice or never.
  const std::int64_t delay =
      kit::optional_duration(setup.parameter("funding")["delay"]).value_or(0);
  setup.publish_constant(ENVRACK_PERSIST_SAME_PREFIX "funding.delay", kit::format_duration(delay));
}

/// A worker's engines, for each kind of pack. Those of the usual scope are made at once.
class Engines {
 public:
  Engines(const SimulatedModel& model, EngineScope usual) : model_(&model) {
    of<kit::OneLane>(usual);
    of<kit::Avx2Pack>(usual);
    of<kit::Avx512Pack>(usual);
  }

  template <class Pack>
  AnyEngine& of(EngineScope scope) {
    constexpr std::array makers{make_one_lane_engine, make_avx2_engine, make_avx512_engine};
    constexpr std::size_t kind = std::is_same_v<Pack, kit::OneLane>    ? 0
                                 : std::is_same_v<Pack, kit::Avx2Pack> ? 1
                                                                       : 2;
    std::unique_ptr<AnyEngine>& engine = all_[kind][index_of(scope)];
    if (engine == nullptr) engine = makers[kind](*model_, scope);
    return *engine;
  }

 private:
  const SimulatedModel* model_;
  std::array<std::array<std::unique_ptr<AnyEngine>, 3>, 3> all_;
};

class Simulated {
 public:
  static constexpr About about{
      .kind = Kind::exchange,
      .name = "simulated",
      .version = "1.1.0",
      .summary = "Fills orders against bars, with fees, slippage, margin and liquidation.",
      .schema = schema.data(),
      .state_revision = 1};

  explicit Simulated(Setup& setup) : model_(setup) {
    if (is_live(setup)) late_funding_.emplace(setup, model_);
    if (is_live(setup) || model_.market.bars.open()) publish_identity(setup, model_);
    publish_fill_limits(setup, model_);
    model_.carry.warn_of_missing_funding(setup, model_.market);
    give_notices(setup, model_.settings, model_.market);
  }

  void ready(Setup& setup) {
    const Settings& settings = model_.settings;
    const trading::Orders& orders = model_.orders = trading::Orders::read(setup);
    if (settings.isolated) require_cover(setup, settings);
    model_.orders_have_terms = orders.types || orders.lifetimes || orders.limits || orders.stops ||
                               orders.displays || orders.stop_losses || orders.take_profits ||
                               orders.ids || orders.flags;
    if (!model_.orders_have_terms && !model_.account.point_value) {
      const bool single = model_.market.width == 1 && orders.capacity() == 1;
      scope_ = single ? EngineScope::one_asset : EngineScope::portfolio;
    }
    if (orders.types || orders.lifetimes) find_day_ends(setup, model_);
    if (const Value probe = setup.constant("detail.engine_probe"); probe.exists()) {
      model_.probed_pack = setup.edit<std::int64_t>(kit::concat(probe.text(), "_pack"));
      model_.probed_scope = setup.edit<std::int64_t>(kit::concat(probe.text(), "_scope"));
    }
  }

  Engines open_scratch() const { return {model_, scope_}; }

  void reset(const Lanes& lanes) const {
    const Market& market = model_.market;
    const trading::Account& account = model_.account;
    for (const std::size_t lane : lanes) {
      const std::size_t row = trading::bar_row(lanes, account.bar, lane, market.bars.rows());
      draw_terms(lanes, lane);
      // For a volume cap that is swapped in later.
      std::fill_n(lanes[model_.state.room] + lane * market.width, market.width, HUGE_VAL);
      for (std::size_t asset = 0; account.point_value && asset < market.width; ++asset) {
        const Asset& terms = market.assets[asset];
        lanes[account.point_value][lane * market.width + asset] = terms.point(
            market.close[market.cell(row, asset)], terms.rates.empty() ? 0 : terms.rates[row]);
      }
    }
  }

  /// All happens here, after the env has moved on to the bar that the orders meet.
  void step(const Lanes& lanes) const {
    const std::size_t rows = model_.market.bars.rows();
    bool within = false;
    std::int64_t contents = 0;
    lanes.vectorised([&] {
      within = kit::rows_within(lanes[model_.account.bar] + lanes.first(), lanes.size(), 1, rows);
      const std::int64_t* first = lanes[model_.state.contents] + lanes.first();
      contents = std::accumulate(first, first + lanes.size(), std::int64_t{0}, std::bit_or());
    });
    // A migration, or an action that has since been rebuilt, may have left such things behind.
    const bool inherits = (contents & (VenueState::brackets | VenueState::order_terms)) != 0;
    const EngineScope scope = inherits ? EngineScope::general : scope_;
    if (!within) {
      for (const std::size_t lane : lanes)
        trading::bar_row(lanes, model_.account.bar, lane, rows, 1);
    }
    if (const Output<double> ratio = model_.state.split_ratio) {
      const std::size_t assets = model_.market.width;
      std::fill_n(lanes[ratio] + lanes.first() * assets, lanes.size() * assets, 0);
    }
    if (late_funding_) late_funding_->charge(lanes);
    kit::split_into_packs(lanes, [&]<class Pack>(Pack, std::size_t first, std::size_t end) {
      lanes.scratch<Engines>().of<Pack>(scope).play(lanes, first, end);
    });
    if (late_funding_) late_funding_->remember(lanes);
  }

  void migrate(const Lanes& lanes, const OldState& old) const {
    model_.state.migrate(lanes, old, model_.market.width);
  }

 private:
  void draw_terms(const Lanes& lanes, std::size_t lane) const {
    const Settings& settings = model_.settings;
    Random random = lanes.random(lane);
    lanes[model_.account.cash][lane] = lanes[model_.account.equity][lane] =
        settings.cash.at(random.uniform());
    double* draws = lanes[model_.state.draws] + lane * Settings::draws;
    std::generate_n(draws, Settings::draws, [&] { return random.uniform(); });
    for (std::size_t cost = 0; cost < cost_names.size(); ++cost) {
      if (const Output<double> shown = model_.state.costs[cost]) {
        lanes[shown][lane] = settings.costs[cost].at(draws[Settings::draw_of(Cost(cost))]);
      }
    }
  }

  SimulatedModel model_;
  std::optional<LateFunding> late_funding_;
  EngineScope scope_ = EngineScope::general;
};

}  // namespace

SimulatedModel::SimulatedModel(Setup& setup)
    : settings(setup, trading::symbols_of(setup).size()),
      account(
          setup, abilities(settings), settings.margin.leverage,
          settings.instrument != Instrument::crypto && settings.instrument != Instrument::stock),
      market(setup, settings, account.symbols),
      carry(setup, market, account.symbols),
      packed(setup, settings, market, carry),
      state(setup, settings, market),
      price(setup.input<double>("price", market.width)),
      has_friction(settings.cost(Cost::spread).high > 0 || settings.cost(Cost::slippage).high > 0 ||
                   market.bid != nullptr ||
                   std::ranges::any_of(market.assets,
                                       [](const Asset& asset) { return asset.tick.step() > 0; })) {}

}  // namespace envrack::simulated

ENVRACK_PLUGIN(envrack::simulated::Simulated)
