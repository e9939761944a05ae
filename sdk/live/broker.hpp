// One strategy's dealings with a venue: its book, kept equal to the venue's, and its orders.
// broker.cpp follows what the venue has done; orders.cpp decides what to send.
#pragma once

#include <envrack/trading/orders.hpp>
#include <envrack/trading/sizing.hpp>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "journal.hpp"

namespace envrack::live {

inline constexpr std::size_t most_open_orders = 16;

struct Settings {
  Identity identity;
  Site site;
  std::string journal;
  Timing timing;
  double fee = 0;
  double headroom = 0;
  double max_order_value = 0;  // 0: none.
  trading::Band band;
  std::int64_t max_delay = 0;
  double ruin_share = 0;
  bool adopt = false;
  bool accept_balance = false;
  std::vector<std::string> needs;
};

using Connect = std::unique_ptr<Venue> (*)(Client&, const Settings&);

/// The bar that the lane stands on.
struct Moment {
  std::int64_t time = 0;
  std::int64_t bar_start = 0;  // A fill now belongs to the first bar stamped from then on.
  double close = 0;
  bool newest = false;
};

/// Something for the account's signals and events.
struct News {
  enum class Kind { fill, fee, rejected, trimmed, cancelled };
  Kind kind{};
  int reason = 0;          // ENVRACK_REASON_*
  std::string text{};      // The detail, or a fill's cause.
  std::int64_t order = 0;  // Its id, once it has one.
  double position = 0;     // After a fill, as `Broker::position` shows it.
  double price = 0;
  double fee = 0;
  std::int64_t time = 0;
};

class Broker {
 public:
  /// Reads the keys and locks the journal. It sends nothing yet.
  Broker(Settings settings, Connect connect);
  Broker(const Broker&) = delete;
  Broker& operator=(const Broker&) = delete;
  /// Says on standard error what is still open. It cancels and closes nothing.
  ~Broker();

  /// Runs `work` for a caller, at a moment. Every function that may ask the venue runs within it.
  void attend(Caller caller, const Moment& moment, const std::function<void()>& work);

  /// Takes up the account as it is, at a reset. Halts if the strategy is ruined.
  void start();
  void submit(const trading::TaggedOrder& order);
  /// Books what has happened, keeps the bracket in place, and notes ruin.
  void settle();
  /// Between bars: sees to it that a bracket follows its entry soon.
  void watch();
  void remember_gates(const std::map<std::string, double>& values);

  const Book& book() const { return book_; }
  /// 0 for a remainder that is too small ever to sell. `cash` then includes its value.
  double position() const { return is_flat() ? 0 : book_.position.number(); }
  double cash() const;
  double equity_at(double price) const;
  std::vector<News> take_news() { return std::exchange(news_, {}); }

 private:
  enum class Sent { maybe, declined, turned_away };
  using Filter = std::function<bool(const Working&)>;

  // broker.cpp
  void open_book();
  void reconcile();
  void follow_orders(std::vector<std::string>& lost);
  void take_report(std::size_t index, const Report& report);
  void book_fill(const Working& order, const Report& report);
  void check_holding(std::optional<Decimal>& last_excess);
  void accept_holding();
  void forget_position_if_flat();
  bool below_ruin() const;
  bool is_flat() const { return book_.position < rules_.least_quantity || book_.entry_price == 0; }
  void save(const std::string& what);
  void tell(News::Kind kind, int reason, const std::string& detail, std::int64_t order = 0);
  std::string statement() const;

  // orders.cpp
  std::string why_too_late() const;
  void carry_out(const trading::TaggedOrder& order);
  std::optional<Working> size(const trading::TaggedOrder& order, const Quote& quote);
  double affordable(const trading::Order& order, double wanted, double price, double unit_cost);
  Decimal unsold() const;
  Sent send(Working order);
  bool cancel(const Filter& chosen, int reason);
  void protect();

  Settings settings_;
  Client client_;
  std::unique_ptr<Venue> venue_;
  Journal journal_;
  Book book_;
  Rules rules_;
  Balances balances_;
  VenueClock clock_;
  Moment moment_;
  std::vector<News> news_;
  std::int64_t acted_before_ = 0;  // `Book::acted_at`, as the last reset found it.
  bool has_book_ = false;
  bool halted_ = false;
  bool confirmed_ = false;  // The venue has agreed with the book since anything was last sent.
  Steady::time_point next_watch_;
};

/// "buy 0.5 at 100 (er-...)"
std::string describe(const Ticket& ticket);

}  // namespace envrack::live
