// What Alpaca's exchange and its source share: keys, errors, times and names.
#pragma once

#include <envrack/kit/zone.hpp>
#include <envrack/live/client.hpp>
#include <envrack/setup.hpp>

namespace envrack::live::alpaca {

/// Whether the symbols are crypto pairs, and else stocks. Refuses a mixture.
bool are_crypto(const Setup& setup, const std::vector<std::string>& symbols);

/// Reads 2024-03-01T09:30:00.123-05:00, or the same with Z.
std::int64_t time_of(const std::string& text);

const kit::Zone& new_york();

class Api {
 public:
  Api(Client& client, bool with_keys);

  /// A status among `harmless` is returned like a success, if it is Alpaca's own answer.
  HttpReply call(const Site& site, HttpRequest request, std::initializer_list<long> harmless = {});
  Json get(const Site& site, const std::string& path, const Query& query = {}) {
    return Json::parse(call(site, {.path = path, .query = query_text(query)}).body);
  }

 private:
  Client& client_;
  std::vector<std::string> headers_;
};

}  // namespace envrack::live::alpaca
