// Runs a task of envrack._domains.trading.ccxt_venues in a helper process. CCXT only writes the
// requests: the core's client sends them, so all of its guards hold.
#pragma once

#include <envrack/kit/helper.hpp>
#include <envrack/kit/json_writer.hpp>
#include <envrack/live/client.hpp>
#include <optional>
#include <string>
#include <vector>

namespace envrack::live::ccxt {

inline constexpr std::int64_t millisecond = 1'000'000;

const envrack_ext_helper& helper_service(const envrack_host& host);

/// Opens the JSON object that says which venue and symbols a helper serves.
kit::JsonWriter describe_component(const std::string& venue,
                                   const std::vector<std::string>& symbols);

/// Opens a JSON object, such as a task's arguments.
inline kit::JsonWriter object() { return kit::JsonWriter().open('{'); }

class Bridge {
 public:
  /// With a `site`, every request goes there, whichever host CCXT names.
  Bridge(Client& client, const envrack_ext_helper& service, const kit::JsonWriter& component,
         std::optional<Site> site);

  /// Gives the task's result, or throws what faults.hpp lists, or a Refusal. `arguments` is an
  /// object that is still open.
  Json run(const std::string& task, const kit::JsonWriter& arguments = object());
  /// Likewise, for a task whose last request is an order, which is sent at most once.
  void place(const kit::JsonWriter& arguments);

 private:
  enum class OrderSending { none, to_come, sent };

  Json run(const std::string& task, const kit::JsonWriter& arguments, OrderSending& order);
  Json ask_helper(const char* function, const std::string& keywords, std::string_view part = {});
  HttpReply send(const Json& request, OrderSending& order);
  [[noreturn]] void raise(const Json& answer) const;

  Client& client_;
  kit::Helper helper_;
  std::string component_;
  std::optional<Site> site_;
  std::optional<Site> last_site_;
  bool running_ = false;
};

}  // namespace envrack::live::ccxt
