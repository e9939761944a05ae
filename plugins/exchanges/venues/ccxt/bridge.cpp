#include "bridge.hpp"

#include <envrack/kit/text.hpp>

namespace envrack::live::ccxt {
namespace {

constexpr const char* begin_task = "envrack._domains.trading.ccxt_venues.relay:begin";
constexpr const char* resume_task = "envrack._domains.trading.ccxt_venues.relay:resume";

// The helper waits for nothing, so these only have to outlast a busy machine.
constexpr std::chrono::seconds time_to_start(60);
constexpr std::chrono::seconds time_to_answer(10);

std::string outcome_of(const HttpReply& reply) {
  kit::JsonWriter outcome = object();
  outcome.field("status", reply.status).key("headers").open('{');
  for (const auto& [name, value] : reply.headers) outcome.field(name, value);
  return outcome.close('}').close('}').text();
}

}  // namespace

const envrack_ext_helper& helper_service(const envrack_host& host) {
  const void* service = host.extension(&host, ENVRACK_EXT_HELPER);
  if (service == nullptr) throw Refusal("this host cannot run Python; upgrade envrack");
  return *static_cast<const envrack_ext_helper*>(service);
}

kit::JsonWriter describe_component(const std::string& venue,
                                   const std::vector<std::string>& symbols) {
  kit::JsonWriter component = object();
  component.field("venue", venue).key("symbols").open('[');
  for (const std::string& symbol : symbols) component.value(symbol);
  return component.close(']');
}

Bridge::Bridge(Client& client, const envrack_ext_helper& service, const kit::JsonWriter& component,
               std::optional<Site> site)
    : client_(client),
      helper_(service),
      component_(component.text() + "}"),
      site_(std::move(site)),
      last_site_(site_) {}

Json Bridge::run(const std::string& task, const kit::JsonWriter& arguments) {
  OrderSending order = OrderSending::none;
  return run(task, arguments, order);
}

void Bridge::place(const kit::JsonWriter& arguments) {
  OrderSending order = OrderSending::to_come;
  try {
    run("place", arguments, order);
  } catch (const Trouble& why) {
    if (order == OrderSending::sent) throw;
    throw TurnedAway(kit::concat(why.what(), ", so the order was not sent"));
  } catch (const Refusal& why) {
    if (order == OrderSending::sent) throw Trouble(why.what());
    throw Barred(why.what());
  }
}

Json Bridge::run(const std::string& task, const kit::JsonWriter& arguments, OrderSending& order) {
  Json answer =
      ask_helper(begin_task, kit::concat(R"({"component":)", component_, R"(,"task":")", task,
                                         R"(","arguments":)", arguments.text(), "}}"));
  while (answer.has("wait") || answer.has("send")) {
    if (order == OrderSending::sent) throw Trouble("CCXT went on after the order, and was stopped");
    if (answer.has("wait")) {
      client_.sleep(Duration(answer["wait"].integer() * millisecond));
      answer = ask_helper(resume_task, "{}");
    } else {
      const HttpReply reply = send(answer["send"], order);
      answer = ask_helper(resume_task, outcome_of(reply), reply.body);
    }
  }
  if (answer.has("fault")) raise(answer);
  return answer["result"];
}

Json Bridge::ask_helper(const char* function, const std::string& keywords, std::string_view part) {
  const std::chrono::seconds allowed = running_ ? time_to_answer : time_to_start;
  const auto deadline = SteadyClock::now() + allowed;
  const std::function<bool()>& stopped = client_.caller.cancelled;
  kit::Helper::Call call{function, keywords};
  if (!part.empty()) call.parts = {part};
  call.cancelled = [&] { return (stopped && stopped()) || SteadyClock::now() > deadline; };
  running_ = false;
  std::vector<std::string> parts;
  try {
    parts = helper_.call(call);
  } catch (const kit::HelperFailure& why) {
    throw Trouble("CCXT's process failed: " + client_.redact(why.what()));
  } catch (const Cancelled&) {
    if (SteadyClock::now() <= deadline) throw;
    throw Trouble(kit::concat("CCXT's process gave no answer within ", allowed.count(), "s"));
  }
  running_ = true;
  Json answer = Json::parse(parts.at(0));
  for (const Json& notice : answer["notices"].items())
    client_.notice(client_.redact(notice.text()));
  const std::int64_t pause = answer["pause"].integer();
  if (pause > 0 && last_site_) Client::pause(*last_site_, Duration(pause * millisecond));
  return answer;
}

HttpReply Bridge::send(const Json& asked, OrderSending& order) {
  HttpRequest request{.method = asked["method"].text(),
                      .path = asked["path"].text(),
                      .query = asked["query"].text(),
                      .body = asked["body"].text(),
                      .repeatable = order == OrderSending::none,
                      .wants_429 = true};
  for (const Json& line : asked["headers"].items()) request.headers.push_back(line.text());
  // Joined to a host, any other path would change which host that is.
  if (!request.path.starts_with('/')) request.path.insert(0, "/");
  const Site& site = site_ ? *site_ : last_site_.emplace(Site::at(asked["origin"].text()));
  if (request.is_order()) order = OrderSending::sent;
  return client_.send(site, request);
}

void Bridge::raise(const Json& answer) const {
  const std::string& fault = answer["fault"].text();
  const std::string& advice = answer["advice"].text();
  const std::string why =
      kit::concat(client_.redact(answer["message"].text()), advice.empty() ? "" : "; ", advice);
  if (fault == "Refusal") throw Refusal(why);
  if (fault == "TurnedAway") throw TurnedAway(why);
  if (fault == "Barred") throw Barred(why);
  if (fault == "Declined") throw Declined(why);
  if (fault == "Halt") throw Halt(why);
  throw Trouble(why);
}

}  // namespace envrack::live::ccxt
