#include "plain.hpp"

#include <array>
#include <bit>
#include <cstddef>
#include <envrack/trading/detail/gather.hpp>
#include <envrack/trading/detail/prefetch.hpp>

namespace envrack::simulated {
namespace {

/// Stores `value` where `keep` is 0, and nothing new where it is -1. Written with bits, since a
/// compiler would make `?:` into a masked store, which is slow on many CPUs.
template <class T>
void store_unless(std::int64_t keep, T& place, T value) {
  place = std::bit_cast<T>((std::bit_cast<std::int64_t>(place) & keep) |
                           (std::bit_cast<std::int64_t>(value) & ~keep));
}

std::int64_t count(bool happened) { return happened ? 1 : 0; }

constexpr std::size_t lanes_ahead = 64;

/// Plays lanes a few at a time, in short loops: one long loop is a single chain of dependent
/// operations, which leaves most of a CPU idle. Each line mirrors one of the engine's.
template <std::size_t capacity, std::size_t vector_bytes>
class Batch {
 public:
  Batch(const Model& model, const PlainPath::Bar* bars, const Lanes& lanes)
      : ledger_(model.settings.ledger),
        band_(model.settings.band),
        fee_rate_(model.settings.taker_fee),
        power_(detail::buying_power(model.settings.leverage, fee_rate_)),
        friction_(model.settings.slippage + model.settings.half_spread),
        least_position_(model.settings.shorts ? -std::numeric_limits<double>::infinity() : 0),
        bars_(bars),
        rows_(lanes[model.account.bar]),
        counts_(lanes[model.orders.counts]),
        units_(lanes[model.orders.units]),
        sizes_(lanes[model.orders.sizes]),
        involved_(lanes[model.involved]),
        filled_(lanes[model.account.filled_orders]),
        holding_(lanes[model.account.holding_time]),
        closed_(lanes[model.account.closed_trades]),
        won_(lanes[model.account.winning_trades]),
        cash_(lanes[model.account.cash]),
        quantity_(lanes[model.account.position]),
        entry_(lanes[model.account.entry_price]),
        profit_(lanes[model.account.trade_profit]),
        fees_(lanes[model.account.fees]),
        equity_(lanes[model.account.equity]),
        value_(lanes[model.account.position_value]),
        gain_(lanes[model.account.unrealized_pnl]),
        liquidation_(lanes[model.account.liquidation_price]) {}

  /// Plays `capacity` lanes from `first`. Lanes stand on scattered bars, so meanwhile it fetches
  /// those of as many from `later`: a few between one loop and the next, as a burst would stall.
  void play(std::size_t first, std::size_t later) {
    constexpr std::size_t share = capacity / 4;
    first_ = first;
    read_bars();
    fetch_bars(later, share);
    if (friction_ > 0) {
      size_orders<true>();
    } else {
      size_orders<false>();
    }
    fetch_bars(later + share, share);
    close_positions();
    fetch_bars(later + 2 * share, share);
    open_positions();
    fetch_bars(later + 3 * share, share);
    book();
  }

  /// Whether any lane that it has played is left to the engine.
  bool any_involved() const {
    std::int64_t any = 0;
    for (const std::int64_t raised : raised_) any |= raised;
    return any != 0;
  }

 private:
  template <class T>
  using Column = std::array<T, capacity>;

  /// Calls `body(index in the batch, lane)`.
  template <class Body>
  void each(const Body& body) const {
    const std::size_t first = first_;
    ENVRACK_DETAIL_INDEPENDENT
#pragma GCC unroll 1
    for (std::size_t i = 0; i < capacity; ++i) body(i, first + i);
  }

  void fetch_bars(std::size_t first, std::size_t count) const {
    for (std::size_t i = 0; i < count; ++i) detail::prefetch(bars_ + rows_[first + i]);
  }

  void read_bars() {
    using Bar = PlainPath::Bar;
    for (std::size_t i = 0; i < capacity; i += vector_bytes / sizeof(double)) {
      const std::int64_t* rows = rows_ + first_ + i;
      detail::gather_pairs<vector_bytes, offsetof(Bar, reference)>(bars_, rows, &reference_[i],
                                                                   &low_[i]);
      detail::gather_pairs<vector_bytes, offsetof(Bar, high)>(bars_, rows, &high_[i], &close_[i]);
    }
  }

  detail::Position before(std::size_t lane) const { return {quantity_[lane], entry_[lane]}; }
  detail::Sizer sizer(std::size_t lane) const { return {units_[lane], sizes_[lane], power_}; }
  double equity_at(std::size_t lane, double price) const {
    return cash_[lane] + ledger_.worth(before(lane), price, 1);
  }

  bool is_liquidated(const detail::Position& held, double low, double high) const {
    const double level = ledger_.liquidation_price(held);
    return ((held.quantity > 0) & (low <= level)) | ((held.quantity < 0) & (high >= level));
  }

  template <bool with_friction>
  void size_orders() {
    if constexpr (with_friction) {
      each([&](std::size_t i, std::size_t lane) {
        const double reference = std::abs(reference_[i]);
        side_[i] = sizer(lane).side(quantity_[lane], equity_at(lane, reference), reference);
      });
    }
    each([&](std::size_t i, std::size_t lane) {
      const double held = quantity_[lane];
      const double price = std::abs(reference_[i]) * (with_friction ? 1 + side_[i] * friction_ : 1);
      const double equity = equity_at(lane, price);
      const double side = with_friction ? side_[i] : sizer(lane).side(held, equity, price);
      const double wanted = sizer(lane).change(held, equity, price);
      const bool in_band =
          (units_[lane] == ENVRACK_UNIT_TARGET_FRACTION) & band_.holds(held, wanted, price);
      change_[i] = ((counts_[lane] > 0) & (wanted * side > 0) & !in_band) ? wanted : 0;
      price_[i] = price;
    });
  }

  void close_positions() {
    each([&](std::size_t i, std::size_t lane) {
      double cash = cash_[lane];
      detail::Position held = before(lane);
      const double removed = detail::part_removed(held.quantity, change_[i]);
      const double fee = std::abs(removed) * (price_[i] * fee_rate_);
      realised_[i] =
          profit_[lane] + (detail::Ledger::gain({removed, held.entry}, price_[i], 1) - fee);
      ledger_.remove(cash, held, removed, price_[i], 1, fee);
      round_trip_[i] = count((removed != 0) & (held.quantity == 0));
      fee_[i] = fees_[lane] + fee;
      keep_account(i, cash, held);
    });
  }

  void open_positions() {
    each([&](std::size_t i, std::size_t lane) {
      const double afresh = sizer(lane).quantity(new_cash_[i], price_[i]);
      const double rest = detail::part_added(quantity_[lane], change_[i]);
      const bool target = sizer(lane).is_target();
      const bool went_flat = round_trip_[i] != 0;
      added_[i] = (went_flat & target & (rest != 0)) ? afresh : rest;

      const double size = sizes_[lane];
      const double reference = reference_[i];
      const bool invalid = (units_[lane] < 0) | (units_[lane] > ENVRACK_UNIT_TARGET_NOTIONAL) |
                           !(std::abs(size) < 1e100);
      const bool idle = change_[i] == 0;
      const bool fruitless = (size != 0) & idle & ((quantity_[lane] == 0) | !target);
      const bool gapped = is_liquidated(before(lane), std::min(price_[i], std::abs(reference)),
                                        std::max(price_[i], std::abs(reference)));
      involved_[lane] |=
          count(((counts_[lane] > 0) & (invalid | fruitless | (reference <= 0))) | gapped);
    });
    each([&](std::size_t i, std::size_t lane) {
      double cash = new_cash_[i];
      detail::Position held{new_quantity_[i], new_entry_[i]};
      const double added = added_[i];
      const double fee = std::abs(added) * (price_[i] * fee_rate_);
      const bool too_dear =
          (added != 0) & (ledger_.posted(added, price_[i], 1) + fee > cash * (1 + 1e-10));
      ledger_.add(cash, held, added, price_[i], 1, fee);
      involved_[lane] |= count(too_dear | (held.quantity < least_position_));
      entry_fee_[i] = fee;
      keep_account(i, cash, held);
    });
  }

  void keep_account(std::size_t i, double cash, const detail::Position& held) {
    new_cash_[i] = cash;
    new_quantity_[i] = held.quantity;
    new_entry_[i] = held.entry;
  }

  void book() {
    each([&](std::size_t i, std::size_t lane) {
      const detail::Position held{new_quantity_[i], new_entry_[i]};
      const std::int64_t keep = -(involved_[lane] |= count(is_liquidated(held, low_[i], high_[i])));
      const std::int64_t round_trip = round_trip_[i];
      raised_[i] |= keep;
      store_unless(keep, cash_[lane], new_cash_[i]);
      store_unless(keep, quantity_[lane], held.quantity);
      store_unless(keep, entry_[lane], held.entry);
      store_unless(keep, profit_[lane], (round_trip != 0 ? 0 : realised_[i]) - entry_fee_[i]);
      store_unless(keep, fees_[lane], fee_[i] + entry_fee_[i]);
      store_unless(keep, holding_[lane],
                   (holding_[lane] & (round_trip - 1)) + count(held.quantity != 0));
      filled_[lane] += count(change_[i] != 0) & ~keep;
      closed_[lane] += round_trip & ~keep;
      won_[lane] += round_trip & count(realised_[i] > 0) & ~keep;
      // The engine works these out afresh, so they need no keeping.
      equity_[lane] = new_cash_[i] + ledger_.worth(held, close_[i], 1);
      value_[lane] = std::abs(held.quantity) * close_[i];
      gain_[lane] = detail::Ledger::gain(held, close_[i], 1);
      liquidation_[lane] = ledger_.liquidation_price(held);
    });
  }

  detail::Ledger ledger_;
  detail::Band band_;
  double fee_rate_, power_, friction_, least_position_;

  const PlainPath::Bar* bars_;

  // The signals, by lane.
  const std::int64_t *rows_, *counts_, *units_;
  const double* sizes_;
  std::int64_t *involved_, *filled_, *holding_, *closed_, *won_;
  double *cash_, *quantity_, *entry_, *profit_, *fees_, *equity_, *value_, *gain_, *liquidation_;

  // What one loop hands to the next.
  std::size_t first_ = 0;
  alignas(64) Column<double> reference_, low_, high_, close_, side_, price_, change_, added_,
      realised_, fee_, entry_fee_, new_cash_, new_quantity_, new_entry_;
  Column<std::int64_t> round_trip_;
  Column<std::int64_t> raised_{};
};

/// Plays as many whole batches as there are lanes for, and moves `first` past them. Returns whether
/// it left any to the engine.
template <std::size_t capacity, std::size_t vector_bytes>
bool play_batches(const Model& model, const PlainPath::Bar* bars, const Lanes& lanes,
                  std::size_t& first) {
  const std::size_t end = lanes.first() + lanes.size();
  if (end - first < capacity) return false;
  Batch<capacity, vector_bytes> batch(model, bars, lanes);
  for (; end - first >= capacity; first += capacity) {
    batch.play(first, std::min(first + lanes_ahead, end - capacity));
  }
  return batch.any_involved();
}

}  // namespace

bool PlainPath::suits(const Setup& setup, const Model& model) {
  for (const char* column :
       {"order_asset", "order_type", "order_lifetime", "order_limit", "order_stop", "order_display",
        "order_stop_loss", "order_take_profit"}) {
    if (setup.find_signal(column) != nullptr) return false;
  }
  const Settings& settings = model.settings;
  const Market& market = model.market;
  const bool halts = market.traded != nullptr &&
                     std::count(market.traded, market.traded + market.bars.rows(), 0) > 0;
  return settings.isolated && model.orders.capacity() == 1 && !model.carry.any() && !halts &&
         market.assets[0].tick == 0 && market.assets[0].lot == 0 && settings.volume_share == 0 &&
         settings.fee_per_unit == 0;
}

PlainPath::PlainPath(const Model& model) : bars_(model.market.bars.rows()) {
  const Market& market = model.market;
  for (std::size_t row = 1; row < bars_.size(); ++row) {
    const bool waits = market.assets[0].has_volume && market.volume[row] <= 0;
    const double open = waits ? -market.open[row] : market.open[row];
    bars_[row] = {model.settings.fills_at_close ? market.close[row - 1] : open, market.low[row],
                  market.high[row], market.close[row]};
  }
}

PlainPath::Left PlainPath::play(const Model& model, const Lanes& lanes) const {
  const std::int64_t* rows = lanes[model.account.bar] + lanes.first();
  const Bar* bars = bars_.data();
  std::size_t first = lanes.first();
  bool within = false;
  bool involved = false;
  detail::run_at_width(lanes.raw().vectors, [&](auto vector_bytes) {
    within = detail::rows_within(rows, lanes.size(), 1, bars_.size());
    if (!within) return;
    for (std::size_t i = 0; i < std::min(lanes_ahead, lanes.size()); ++i)
      detail::prefetch(bars + rows[i]);
    involved |= play_batches<32, vector_bytes>(model, bars, lanes, first);
    involved |= play_batches<8, vector_bytes>(model, bars, lanes, first);
  });
  if (!within) return Left::all;
  involved |= play_batches<1, sizeof(double)>(model, bars, lanes, first);
  return involved ? Left::involved : Left::none;
}

}  // namespace envrack::simulated
