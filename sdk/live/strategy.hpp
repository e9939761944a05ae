// A strategy's book, what it last heard from the venue, and its record of both. It asks nothing.
#pragma once

#include <envrack/kit/json_writer.hpp>
#include <envrack/trading/orders.hpp>
#include <string>
#include <utility>
#include <vector>

#include "journal.hpp"
#include "mandate.hpp"

namespace envrack::live {

/// The bar that the lane stands on.
struct CurrentBar {
  std::int64_t time = 0;
  std::int64_t bar_start = 0;    // A fill now belongs to the first bar stamped from then on.
  std::vector<double> closes{};  // By symbol. 0 before its first bar.
  bool newest = false;
  bool is_daily = false;  // Or longer.
};

/// Something for the account's signals and events.
struct News {
  enum class Kind { fill, fee, charge, rejected, trimmed, cancelled };
  Kind kind{};
  std::size_t symbol = 0;
  int reason = 0;           // ENVRACK_REASON_*
  std::string text{};       // The detail, or the cause of a fill or a charge.
  std::int64_t serial = 0;  // Of the agent's order, if it is about one.
  std::int64_t order = 0;   // That order's id.
  double quantity = 0;      // Of a fill. Positive buys.
  double price = 0;
  double paid = 0;      // The fee, or the charge.
  double position = 0;  // Afterwards, as `Strategy::position` shows it.
  std::int64_t time = 0;
};

/// A change of position at the venue.
struct Trade {
  std::size_t symbol = 0;
  bool buys = false;
  FillTotals amounts{};
};

class Strategy {
 public:
  /// Locks the journal, and takes its book if it has one.
  explicit Strategy(const Mandate& given);

  const Mandate& mandate;
  StrategyBook book;
  std::vector<SymbolRules> rules;  // By symbol, once the run has started.
  std::vector<double> marks;       // The newest price of each: the bar's close, or a later quote.
  Balances balances;
  VenueClock clock;
  CurrentBar moment;

  std::size_t symbols() const { return marks.size(); }
  const std::string& name(std::size_t symbol) const { return mandate.settings.symbols[symbol]; }
  /// " of NAME", or nothing where there is only one.
  std::string of(std::size_t symbol) const;
  /// "buy 0.5 at 100 (er-...)"
  std::string describe(const Ticket& ticket) const;

  /// A remainder that is too small ever to close shows as no position, and counts as cash.
  bool is_flat(std::size_t symbol) const;
  double position(std::size_t symbol) const;
  /// As the mandate's accounting counts it.
  double cash() const;
  double equity(const std::vector<double>& prices) const;
  /// The money that no position and no working order ties up.
  double free_margin() const;
  /// How much of the position an order may close, beside those of the agent that are closing it.
  Decimal closable(std::size_t symbol) const;
  /// On perpetuals: the position, less the working orders against it that are not reduce-only.
  Decimal unopposed(std::size_t symbol) const;

  /// Returns whether it opened or enlarged a position.
  bool book_trade(const Trade& trade);
  void forget_position_if_flat(std::size_t symbol);

  bool has_book() const { return has_book_; }
  const std::string& journal_path() const { return journal_.path(); }
  /// Writes the book to the journal, with the events since the last line.
  void save(const std::string& what);
  void save_events();
  /// Starts an event for the journal. Add its fields, and give it to `record`.
  kit::JsonWriter event(const char* kind) const;
  void record(kit::JsonWriter& event);
  /// For the signals, and for the journal too.
  void tell(News news);
  std::vector<News> take_news() { return std::exchange(news_, {}); }

 private:
  bool opposes(const OpenOrder& order) const;

  Journal journal_;
  bool has_book_;
  std::vector<News> news_;
  std::vector<std::string> events_;
};

inline Decimal size_of(Decimal amount) { return std::max(amount, -amount); }

}  // namespace envrack::live
