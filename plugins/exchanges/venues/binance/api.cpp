#include "api.hpp"

#include <envrack/kit/text.hpp>

namespace envrack::live::binance {

using kit::concat;

namespace {

constexpr std::int64_t bad_timestamp = -1021;
constexpr std::int64_t archived = -2026;  // It ended unfilled, over 90 days ago.

}  // namespace

std::int64_t time_in(const Json& milliseconds) {
  const std::int64_t value = milliseconds.integer();
  if (value <= 0 || value > std::int64_t{UINT32_MAX} * 1000)
    throw Trouble("a time is out of range");
  return value * millisecond;
}

Json Api::call(HttpRequest request, std::int64_t harmless) {
  request.path = "/api/v3/" + request.path;
  const HttpReply reply = client_.send(site_, request);
  if (reply.header_number("x-mbx-used-weight-1m") > weight_limit / 10 * 9) {
    Client::pause(site_, Duration(kit::minute - clock.now() % kit::minute));
  }
  if (reply.ok()) {
    Json result = Json::parse(reply.body);
    if (result.is_null()) throw Trouble("the reply is empty");
    return result;
  }
  const std::string answer = concat(request.method, " ", request.path, ": HTTP ", reply.status);
  if (reply.status == 403) {
    throw Barred(concat(answer, ", a ban of this address by Binance's firewall, which usually ",
                        "lasts 5 minutes; wait it out, and see what else uses the address"));
  }
  if (reply.status == 451) throw Barred(answer + ", since Binance does not serve this country");
  std::int64_t code = 0;
  std::string why;
  try {
    const Json error = Json::parse(reply.body);
    code = error["code"].integer();
    why = concat(answer, ", error ", code, ": ", client_.redact(error["msg"].text()));
  } catch (const Trouble&) {
    throw Trouble(answer);  // It was not Binance that answered.
  }
  if (code >= 0 || among(code, {-1000, -1001, -1006, -1007, -1008})) throw Trouble(why);
  // Something on the way has sent the order twice, so the first may be working.
  if (why.find("Duplicate order") != std::string::npos) throw Trouble(why);
  if (code == harmless || (code == archived && harmless != 0)) return {};
  if (code == bad_timestamp) stale_clock = true;
  if (among<std::int64_t>(code, {-1003, -1015, bad_timestamp})) throw TurnedAway(why);
  if (among(code, {-1002, -1022, -2014, -2015})) {
    throw Barred(concat(why, "; check BINANCE_API_KEY and BINANCE_API_SECRET, and that they are ",
                        "for ", site_.host, " and may trade"));
  }
  throw Declined(why);
}

std::int64_t Api::read_clock() {
  const std::int64_t time = clock.set(time_in(get("time", {})["serverTime"]));
  stale_clock = false;
  return time;
}

}  // namespace envrack::live::binance
