// Rebuilds a venue's account from its events. It shares no rule with the kit's ledger, or it could
// not find that ledger's faults.
#pragma once

#include <envrack/envrack.hpp>
#include <span>
#include <string>
#include <vector>

#include "audit_entry.hpp"

namespace envrack::audits {

/// One symbol, as the events have left it.
struct RebuiltHolding {
  double quantity;
  double cost;
  double largest;  // Of the episode's quantities, which sets the size of rounding errors.
  double point;    // At the last close.
};

/// One episode of one lane.
struct EpisodeTotals {
  double realised;  // The first equity, with all gains that were taken, less all costs.
  double largest;   // Of the episode's amounts.
  double equity;    // At the last close.
  std::int64_t bar;
};

/// Something that is seldom right: how often it happened, and when it first did.
struct Doubt {
  std::int64_t count;
  std::int64_t episode;
  std::int64_t step;

  void note(const Lanes& lanes) {
    if (count++ > 0) return;
    episode = lanes.episode()[lanes.first()];
    step = lanes.step()[lanes.first()];
  }
};

/// All episodes of one lane.
struct AuditCounts {
  std::int64_t steps;
  std::int64_t fills;
  std::int64_t others;   // Charges and splits.
  std::int64_t bounded;  // Steps that could be checked from the signals.
  Doubt silent;          // Steps that needed an event, and had none.
  Doubt rebates;         // Fills that took liquidity, and were paid for it.
  Doubt bargains;        // Fills that beat their bar.
};

/// A finding is a Refusal.
class BooksAuditor {
 public:
  static constexpr About about{
      .kind = Kind::feature,
      .name = "books_audit",
      .summary = "Audits a venue's books. `envrack check` adds it, and it does nothing elsewhere."};

  explicit BooksAuditor(Setup& setup);

  void reset(const Lanes& lanes) const;
  void inspect(const Lanes& lanes, const envrack_value& events) const;
  Summary conclude(const Lanes& lanes) const;

 private:
  struct StepCosts {
    double fees = 0;
    double charges = 0;
  };

  void take_up(const Lanes& lanes, std::size_t lane) const;
  void book(const Lanes& lanes, const envrack_value& event, StepCosts& costs) const;
  void weigh_fill(const Lanes& lanes, const envrack_value& fill) const;
  void compare(const Lanes& lanes, const StepCosts& costs) const;
  void bound_by_signals(const Lanes& lanes) const;
  double best_price(std::size_t cell, double side) const;
  std::string doubts(const Lanes& lanes) const;
  bool needs_event(const Lanes& lanes) const;
  std::size_t asset_of(const Lanes& lanes, const envrack_value& event) const;

  std::span<RebuiltHolding> holdings(const Lanes& lanes, std::size_t lane) const {
    return {lanes[holdings_] + lane * symbols_.size(), symbols_.size()};
  }
  /// `otherwise` stands for a signal that the venue lacks.
  double read(const Lanes& lanes, Input<double> signal, std::size_t lane, std::size_t asset,
              double otherwise = 0) const {
    return signal ? lanes[signal][lane * symbols_.size() + asset] : otherwise;
  }

  std::vector<std::string> symbols_;
  std::span<const double> highs_, lows_, closes_;
  bool market_orders_only_ = false;
  bool bans_shorts_ = false;
  Input<std::int64_t> bar_, filled_orders_;
  Input<double> price_, equity_, position_, entry_price_, point_value_, fees_, charges_;
  Input<double> position_value_, unrealized_pnl_;
  Output<RebuiltHolding> holdings_;
  Output<EpisodeTotals> totals_;
  Output<AuditCounts> counts_;
};

}  // namespace envrack::audits
