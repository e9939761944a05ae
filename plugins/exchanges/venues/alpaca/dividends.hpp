// The cash dividends that an account has paid or received.
#pragma once

#include <envrack/live/venue.hpp>
#include <map>

#include "api.hpp"

namespace envrack::live::alpaca {

class Dividends {
 public:
  Dividends(Api& api, const VenueSettings& settings, const Site& data)
      : api_(api), settings_(settings), data_(data) {}

  /// Those listed since then. Each is timed at the open of its ex-date, which says whose it is.
  std::vector<Payment> since(std::int64_t time);

 private:
  std::optional<Payment> payment_for(const Json& activity);
  std::optional<std::int64_t> ex_date_of(const std::string& symbol, std::int64_t paid_on);

  Api& api_;
  const VenueSettings& settings_;
  const Site& data_;
  std::map<std::string, std::optional<Payment>> by_activity_;
};

}  // namespace envrack::live::alpaca
