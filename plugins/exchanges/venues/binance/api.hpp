// What Binance's exchange and its source share: errors, weights and the clock.
#pragma once

#include <algorithm>
#include <envrack/kit/time.hpp>
#include <envrack/live/client.hpp>

namespace envrack::live::binance {

inline constexpr std::int64_t millisecond = 1'000'000;
inline constexpr std::size_t page_size = 1000;

template <class T, class Value>
bool among(const Value& value, std::initializer_list<T> list) {
  return std::find(list.begin(), list.end(), value) != list.end();
}

std::int64_t time_in(const Json& milliseconds);

class Api {
 public:
  Api(Client& client, Site site) : client_(client), site_(std::move(site)) {}

  std::int64_t weight_limit = 6000;
  VenueClock clock;
  bool stale_clock = true;

  /// The error `harmless` gives null.
  Json call(HttpRequest request, std::int64_t harmless = 0);
  Json get(const std::string& path, const Query& query) {
    return call({.path = path, .query = query_text(query)});
  }
  std::int64_t read_clock();

 private:
  Client& client_;
  Site site_;
};

}  // namespace envrack::live::binance
