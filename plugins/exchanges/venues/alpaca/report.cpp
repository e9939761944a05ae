#include "report.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace envrack::live::alpaca {
namespace {

constexpr std::size_t most_related_orders = 100;

bool has_ended(const Json& order) {
  constexpr std::array endings{"filled", "canceled", "expired", "rejected", "replaced"};
  const std::string& status = order["status"].text();
  if (status != "done_for_day" && status != "calculated") {
    return std::ranges::find(endings, status) != endings.end();
  }
  // Only what is good till cancelled goes on trading the next day.
  return order["time_in_force"].text() != "gtc" ||
         order["filled_qty"].amount() == order["qty"].amount();
}

class Family {
 public:
  Family(Api& api, const Site& site) : api_(api), site_(site) {}

  Json with_legs(const std::string& id) {
    Json order = api_.get(site_, "/v2/orders/" + url_encoded(id), {{"nested", "true"}});
    if (order["id"].text() != id) throw Trouble("the reply is about another order");
    return order;
  }

  void add(const Json& order) {
    if (!seen_.insert(order["id"].text()).second) return;
    if (seen_.size() > most_related_orders) throw Trouble("an order is replaced without end");
    count(order);
    if (order["status"].text() == "replaced") add(with_legs(order["replaced_by"].text()));
    if (!order.has("legs")) return;
    for (const Json& leg : order["legs"].items()) {
      has_legs = true;
      add(leg);
    }
  }

  OrderState report{.final = true};
  bool has_legs = false;

 private:
  void count(const Json& order) {
    const std::string& status = order["status"].text();
    const Decimal filled = order["filled_qty"].amount();
    if (status == "filled" && filled != order["qty"].amount()) {
      throw Trouble("an order is said to be filled, and its quantities differ");
    }
    const bool ended = has_ended(order);
    report.final = report.final && ended;
    if (report.status.empty() || report.status == "replaced" || filled.positive()) {
      report.status = status;
    }
    if (!ended && status != "pending_cancel") report.legs.push_back(order["id"].text());
    if (!filled.positive()) return;
    // Alpaca gives a stop that buys a limit.
    report.stopped = report.stopped || order["type"].text().starts_with("stop");
    report.totals.filled += filled;
    report.totals.value += filled * order["filled_avg_price"].amount();
  }

  Api& api_;
  const Site& site_;
  std::set<std::string> seen_;
};

}  // namespace

std::optional<OrderState> report_on(Api& api, const Site& site, const Ticket& ticket) {
  const HttpRequest request{.path = "/v2/orders:by_client_order_id",
                            .query = query_text({{"client_order_id", ticket.id}})};
  const HttpReply reply = api.call(site, request, {404});
  if (!reply.ok()) return std::nullopt;
  const Json order = Json::parse(reply.body);
  if (order["client_order_id"].text() != ticket.id)
    throw Trouble("the reply is about another order");
  Family family(api, site);
  family.add(ticket.is_pair() ? family.with_legs(order["id"].text()) : order);
  if (ticket.is_pair() && !family.has_legs) throw Trouble("a pair of exits shows no stop");
  return family.report;
}

}  // namespace envrack::live::alpaca
