#include "api.hpp"

#include <algorithm>
#include <cstdio>
#include <envrack/trading/find_zone.hpp>

namespace envrack::live::alpaca {

using kit::concat;

bool are_crypto(const Setup& setup, const std::vector<std::string>& symbols) {
  const auto is_pair = [](const std::string& name) { return name.find('/') != std::string::npos; };
  const bool any = std::ranges::any_of(symbols, is_pair);
  if (any && !std::ranges::all_of(symbols, is_pair)) {
    setup.parameter("symbols").refuse(
        "stocks and crypto keep different hours and rules; list only one kind");
  }
  return any;
}

std::int64_t time_of(const std::string& text) {
  int year = 0, hours = 0, minutes = 0, zone_hours = 0, zone_minutes = 0, length = 0, seconds = 0;
  unsigned month = 0, day = 0;
  bool good = std::sscanf(text.c_str(), "%4d-%2u-%2uT%2d:%2d:%2d%n", &year, &month, &day, &hours,
                          &minutes, &seconds, &length) == 6;
  const char* rest = text.c_str() + length;
  std::int64_t fraction = 0;
  if (*rest == '.') {
    for (std::int64_t unit = kit::second; *++rest >= '0' && *rest <= '9';) {
      fraction += (*rest - '0') * (unit /= 10);
    }
  }
  if (*rest == '+' || *rest == '-') {
    good = good && std::sscanf(rest + 1, "%2d:%2d", &zone_hours, &zone_minutes) == 2;
  } else {
    good = good && *rest == 'Z';
  }
  const auto date = std::chrono::year(year) / std::chrono::month(month) / std::chrono::day(day);
  if (!good || !date.ok() || year < 1970 || year > 2200) throw Trouble("a time cannot be read");
  const std::int64_t offset = (*rest == '-' ? -1 : 1) * (zone_hours * 60 + zone_minutes);
  return std::chrono::sys_days(date).time_since_epoch().count() * kit::day +
         (hours * 60 + minutes - offset) * kit::minute + seconds * kit::second + fraction;
}

const kit::Zone& new_york() {
  static const kit::Zone zone = trading::find_zone("America/New_York", "type");
  return zone;
}

Api::Api(Client& client, bool with_keys) : client_(client) {
  if (!with_keys) return;
  headers_.push_back("APCA-API-KEY-ID: " + client.read_key("APCA_API_KEY_ID"));
  headers_.push_back("APCA-API-SECRET-KEY: " + client.read_key("APCA_API_SECRET_KEY"));
}

HttpReply Api::call(const Site& site, HttpRequest request, std::initializer_list<long> harmless) {
  request.headers = headers_;
  if (!request.body.empty()) request.headers.emplace_back("Content-Type: application/json");
  HttpReply reply = client_.send(site, request);
  if (reply.ok()) return reply;
  std::string why = concat(request.method, " ", request.path, ": HTTP ", reply.status);
  std::string message;
  try {
    message = Json::parse(reply.body)["message"].text();
    why += ": " + client_.redact(message);
  } catch (const Trouble&) {
    if (reply.status != 401) throw Trouble(why);  // It was not Alpaca that answered.
  }
  if (reply.status == 403 && message.find("subscription") != std::string::npos) {
    throw Barred(why + "; use the feed iex, or for history give a `to` over 15 minutes ago");
  }
  if (reply.status == 401 || (reply.status == 403 && request.method != "POST")) {
    throw Barred(concat(why, "; check APCA_API_KEY_ID and APCA_API_SECRET_KEY, and that they are ",
                        "for ", site.host));
  }
  // Something on the way has sent the order twice, so the first may be working.
  if (message.find("must be unique") != std::string::npos) throw Trouble(why);
  if (std::ranges::find(harmless, reply.status) != harmless.end()) return reply;
  throw Declined(why);
}

}  // namespace envrack::live::alpaca
