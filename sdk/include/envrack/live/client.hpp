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

using SteadyClock = std::chrono::steady_clock;
using Duration = std::chrono::nanoseconds;

/// Names and values, which `query_text` percent-encodes and joins.
using Query = std::vector<std::pair<std::string, std::string>>;
std::string query_text(const Query& query);

struct HttpRequest {
  std::string method = "GET";
  std::string path{};
  std::string query{};
  std::string body{};
  std::vector<std::string> headers{};
  bool repeatable = false;  // For a POST that does no harm if it comes twice, such as a cancel.
  /// Return a 429 as a reply, for a venue where it does not prove that nothing happened. The client
  /// then pauses only if the reply names a wait.
  bool wants_429 = false;

  /// An order is never delayed, repeated or interrupted.
  bool is_order() const { return method == "POST" && !repeatable; }
};

struct HttpReply {
  long status = 0;
  std::string body;
  std::map<std::string, std::string> headers;  // By their names in lower case.

  bool ok() const { return status / 100 == 2; }
  /// A header that holds a whole number from 0 to 2^32, or else -1.
  std::int64_t header_number(const std::string& header) const;
  /// The header Date, or else 0.
  std::int64_t date() const;
};

/// Whoever waits for the present call: tells whether they have pressed Ctrl-C, and takes notices.
struct Caller {
  std::function<bool()> cancelled{};
  std::function<void(const std::string&)> notice{};
};

struct Timing {
  Duration timeout{};   // For one request.
  Duration patience{};  // For all the tries of one task.
};

/// The core makes one for each component, and lends it to the adapter. It is not thread-safe.
class Client {
 public:
  explicit Client(Timing given);

  Timing timing;
  Caller caller;

  /// Reads a key from the environment, and from then on keeps it out of all that `redact` gives.
  /// Refuses one that is missing, or that could not be a header's value.
  std::string read_key(const char* variable);
  /// A venue's words with the keys taken out, cut to 300 characters of ASCII. Pass all of them
  /// through it before they go into a message.
  std::string redact(std::string text) const;

  /// Sends once, and gives a reply of 2xx or 4xx. Throws TurnedAway if no connection was made and
  /// for 429, Barred for 418, and Trouble for anything else.
  HttpReply send(const Site& site, const HttpRequest& request);
  /// Holds back this process's next requests to the site.
  static void pause(const Site& site, Duration length);

  /// Runs `work` until it throws no Trouble, or halts when patience runs out. A wait that a rate
  /// limit imposes does not count. Never place an order within it.
  void retry(const std::function<void()>& work);
  /// Within `retry`: keeps trying for at least this long from its start.
  void extend_retries(Duration length);
  /// Throws Cancelled as soon as the caller wants to stop.
  void sleep(Duration length) const;
  void notice(const std::string& text) const;

 private:
  HttpReply transfer(const Site& site, const HttpRequest& request);
  void respect_limit(const Site& site, bool may_wait);

  std::unique_ptr<void, void (*)(void*)> curl_;
  std::vector<std::string> secrets_;
  SteadyClock::time_point started_;
  SteadyClock::time_point deadline_ = SteadyClock::time_point::max();
  Duration excusable_{};
};

/// Lends a caller to a client for one call into the plugin.
class CallerScope {
 public:
  CallerScope(Client& client, Caller caller)
      : client_(client), before_(std::exchange(client.caller, std::move(caller))) {}
  CallerScope(const CallerScope&) = delete;
  CallerScope& operator=(const CallerScope&) = delete;
  ~CallerScope() { client_.caller = std::move(before_); }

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

/// The `connect` of a VenueProfile or a BarSource, for an adapter whose constructor takes the same
/// two arguments.
template <class Adapter>
inline constexpr auto connect_to =
    [](Client& client, const auto& options) { return std::make_unique<Adapter>(client, options); };

/// A venue's clock, carried on from its last reading. It errs on the early side.
class VenueClock {
 public:
  std::int64_t set(std::int64_t time) {
    read_at_ = SteadyClock::now();
    return time_ = time;
  }
  std::int64_t now() const { return time_ + Duration(SteadyClock::now() - read_at_).count(); }

 private:
  std::int64_t time_ = 0;
  SteadyClock::time_point read_at_;
};

}  // namespace envrack::live
