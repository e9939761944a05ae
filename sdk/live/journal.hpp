// What a strategy owns and has sent, kept on disk. docs/live.md describes the format.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <envrack/live/venue.hpp>

namespace envrack::live {

/// An order that has not been seen to end.
struct Working {
  Ticket ticket{};
  std::string cause{};  // As fill events name it; "exit" for a bracket's sale.
  bool acknowledged = false;
  bool is_target = false;
  bool cancelling = false;
  double unit_cost = 0;  // The cash that a purchase ties up, a unit.
  double stop_loss = 0;  // The bracket that it asks for, as shares of its fill price.
  double take_profit = 0;
  std::int64_t flags = 0;  // Only to be shown: they are not stored, and do their work on sending.

  /// As signals and events name it. It follows from the ticket, so a restart keeps it.
  std::int64_t id() const;
  bool is_exit() const { return cause == "exit"; }
  Decimal left() const { return ticket.quantity - ticket.booked.filled; }
};

struct Book {
  Decimal cash;
  Decimal position;
  Decimal untouched;           // What the account holds besides.
  Decimal fee_allowance;       // How much of the asset the venue may yet keep back.
  double entry_price = 0;      // 0 marks the position as a remainder that is too small to sell.
  std::int64_t opened_at = 0;  // It has been held in every bar stamped from then on.
  Decimal stop_level;          // The position's bracket, or 0.
  Decimal target_level;
  bool ruined = false;
  std::int64_t acted_at =
      0;  // The end of the last bar on which one of the agent's orders went out.
  std::map<std::string, double> gates;  // Their durable signals, by name.
  std::vector<Working> orders;

  bool wants_exit() const { return stop_level.positive() || target_level.positive(); }
};

/// Whose journal it is.
struct Identity {
  std::string venue;
  std::string symbol;
  bool real_money = false;
  Decimal capital;
};

class Journal {
 public:
  /// Locks the file. Refuses one that is locked, damaged, or another strategy's.
  Journal(std::string path, Identity identity);

  const std::string& path() const { return path_; }
  /// As the last run left it, if there was one.
  const std::optional<Book>& recovered() const { return recovered_; }
  /// Returns once the line is on the disk. After one failure, every write halts.
  void write(std::int64_t time, const std::string& what, const Book& book);

 private:
  struct File {
    explicit File(int opened) : descriptor(opened) {}
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();
    int descriptor;
  };

  void recover(const std::string& text);
  void check_header(const Json& header) const;
  [[noreturn]] void refuse(const std::string& why) const;

  std::string path_;
  Identity identity_;
  File file_;
  std::optional<Book> recovered_;
  std::size_t length_ = 0;  // Of its whole lines.
  std::string failure_;
};

}  // namespace envrack::live
