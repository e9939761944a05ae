// Keeps each position's exits resting at the venue.
#pragma once

#include <optional>
#include <vector>

#include "dealer.hpp"

namespace envrack::live {

class Brackets {
 public:
  Brackets(Strategy& strategy, Reconciler& reconciler, Dealer& dealer, Client& client)
      : strategy_(strategy),
        reconciler_(reconciler),
        dealer_(dealer),
        client_(client),
        refused_(strategy.symbols()) {}

  /// Call it after a reconciliation, and again later: what must wait is left for then.
  void protect(std::size_t symbol);
  /// Whether some of the position lacks its stop at the venue, or if it has none, its target.
  bool is_missing(std::size_t symbol) const;

 private:
  /// How far the remedies for a venue that refuses have got.
  struct Effort {
    int refusals = 0;         // Since the last remedy.
    bool has_joined = false;  // The exits for parts of the position have made way for one.
    bool leaves = false;      // At the market.
  };

  /// What the venue would not take.
  struct Refused {
    Decimal target{};  // envrack watches that price itself.
    bool while_closed = false;
    Effort late{};  // For exits that it rejected only later, while the stop was `late_stop`.
    Decimal late_stop{};
    std::string objection{};  // The last that the user was told of.
  };

  /// A ticket for each kind of exit, the stop first, for all that they must cover.
  std::vector<Ticket> wanted_exits(std::size_t symbol) const;
  bool fits(const OpenOrder& exit, const std::vector<Ticket>& wanted) const;
  Decimal covered(const Ticket& wanted) const;
  bool can_be_sent(const Ticket& ticket) const;
  std::optional<Decimal> largest_exit(const Ticket& ticket) const;
  /// Returns whether no exit is left that has to go.
  bool clear_unfit(std::size_t symbol, const std::vector<Ticket>& wanted);
  std::optional<Ticket> next_missing(const std::vector<Ticket>& wanted) const;
  OpenOrder made_acceptable(Ticket ticket) const;
  bool has_reached_refused_target(std::size_t symbol);
  bool is_barred(const Ticket& exit);
  /// After a refusal. Returns whether to try again now.
  bool remove_cause(const Ticket& ticket, Effort& effort);
  /// The same, if an exit has been rejected since the last call of `protect`.
  bool answer_late_refusal(std::size_t symbol, Effort& effort);

  Strategy& strategy_;
  Reconciler& reconciler_;
  Dealer& dealer_;
  Client& client_;
  std::vector<Refused> refused_;
};

}  // namespace envrack::live
