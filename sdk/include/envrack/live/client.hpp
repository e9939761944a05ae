// HTTP for venues: verified TLS, no redirects, shared rate limits, and no key in any message.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "faults.hpp"
#include "json.hpp"
#include "site.hpp"

namespace envrack::live {

using Steady = std::chrono::steady_clock;
using Duration = std::chrono::nanoseconds;

using Query = std::vector<std::pair<std::string, std::string>>;
std::string query_text(const Query& query);

struct Request {
  std::string method = "GET";
  std::string path{};
  std::string query{};
  std::string body{};
  std::vector<std::string> headers{};
  bool repeatable = false;  // For a POST that does no harm if it comes twice, such as a cancel.
  /// A 429 is given as a reply, for a venue where it may not mean that nothing happened. Only a
  /// wait that it names is then kept to.
  bool wants_429 = false;

  /// An order is never delayed, repeated or interrupted.
  bool is_order() const { return method == "POST" && !repeatable; }
};

struct Reply {
  long status = 0;
  std::string body;
  std::map<std::string, std::string> headers;  // By their names in lower case.

  bool ok() const { return status / 100 == 2; }
  /// A header that holds a whole number from 0 to 2^32, or else -1.
  std::int64_t count(const std::string& header) const;
  /// The header Date, or else 0.
  std::int64_t date() const;
};

/// Whoever is waiting for the present call.
struct Caller {
  std::function<bool()> cancelled{};
  std::function<void(const std::string&)> notice{};
};

struct Timing {
  Duration timeout{};   // For one request.
  Duration patience{};  // For all the tries of one task.
};

class Client {
 public:
  explicit Client(Timing given);

  Timing timing;
  Caller caller;

  /// Reads a key from the environment, and from then on keeps it out of all that `quote` gives.
  std::string key(const char* variable);
  /// A venue's words, cut short and made safe to show.
  std::string quote(std::string text) const;

  /// Sends once, and gives a reply of 2xx or 4xx. Throws TurnedAway if no connection was made and
  /// for 429, Barred for 418, and Trouble for anything else.
  Reply send(const Site& site, const Request& request);
  /// Holds back this process's next requests to the site.
  static void pause(const Site& site, Duration length);

  /// Runs `work` until it throws no Trouble, or halts when patience runs out. A wait that a rate
  /// limit imposes does not count. Never place an order within it.
  void persist(const std::function<void()>& work);
  /// Within `persist`: keeps trying for at least this long from its start.
  void be_patient(Duration length);
  /// Throws Cancelled if the caller wants to stop.
  void nap(Duration length) const;
  void notice(const std::string& text) const;

 private:
  Reply transfer(const Site& site, const Request& request);
  void respect_limit(const Site& site, bool may_wait);

  std::unique_ptr<void, void (*)(void*)> curl_;
  std::vector<std::string> secrets_;
  Steady::time_point started_;
  Steady::time_point deadline_ = Steady::time_point::max();
  Duration excusable_{};
};

/// Lends a caller to a client for one call into the plugin.
class Attending {
 public:
  Attending(Client& client, Caller caller)
      : client_(client), before_(std::exchange(client.caller, std::move(caller))) {}
  Attending(const Attending&) = delete;
  Attending& operator=(const Attending&) = delete;
  ~Attending() { client_.caller = std::move(before_); }

 private:
  Client& client_;
  Caller before_;
};

/// `services` is a Setup or Lanes.
template <class Services>
Caller caller_of(Services& services) {
  return {[&services] { return services.cancelled(); },
          [&services](const std::string& text) { services.notice(text); }};
}

/// Makes an adapter's Venue or MarketData, for its component to hand to the core.
template <class Adapter, class Interface, class Options>
std::unique_ptr<Interface> connect_to(Client& client, const Options& options) {
  return std::make_unique<Adapter>(client, options);
}

/// A venue's clock, carried on from its last reading. It errs on the early side.
class VenueClock {
 public:
  std::int64_t set(std::int64_t time) {
    read_at_ = Steady::now();
    return time_ = time;
  }
  std::int64_t now() const { return time_ + Duration(Steady::now() - read_at_).count(); }

 private:
  std::int64_t time_ = 0;
  Steady::time_point read_at_;
};

}  // namespace envrack::live
