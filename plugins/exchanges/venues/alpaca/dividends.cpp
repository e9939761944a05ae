#include "dividends.hpp"

#include <algorithm>
#include <cstdlib>
#include <envrack/kit/text.hpp>

#include "actions.hpp"
#include "hours.hpp"

namespace envrack::live::alpaca {

constexpr std::size_t activities_a_page = 100;

std::vector<Payment> Dividends::since(std::int64_t time) {
  std::vector<Payment> payments;
  for (std::string token;;) {
    Query query{{"activity_types", "DIV"},
                {"after", date_at(time - kit::day)},
                {"direction", "asc"},
                {"page_size", kit::concat(activities_a_page)}};
    if (!token.empty()) query.emplace_back("page_token", token);
    const Json page = api_.get(settings_.site, "/v2/account/activities", query);
    for (const Json& activity : page.items()) {
      const std::string& id = activity["id"].text();
      if (!by_activity_.contains(id)) by_activity_.emplace(id, payment_for(activity));
      if (const std::optional<Payment>& payment = by_activity_[id]) payments.push_back(*payment);
    }
    if (page.items().size() < activities_a_page) return payments;
    const std::string& last = page.items().back()["id"].text();
    if (std::exchange(token, last) == last) throw Trouble("the venue's pages do not move on");
  }
}

std::optional<Payment> Dividends::payment_for(const Json& activity) {
  const bool stands = !activity.has("status") || activity["status"].text() != "canceled";
  if (!stands || !activity.has("symbol") || activity["activity_type"].text() != "DIV") return {};
  const std::vector<std::string>& symbols = settings_.symbols;
  const auto symbol = std::ranges::find(symbols, activity["symbol"].text());
  const Decimal paid = -activity["net_amount"].decimal();
  if (symbol == symbols.end() || paid == Decimal()) return {};
  const std::int64_t paid_on = midnight_of(activity["date"].text());
  const std::optional<std::int64_t> ex_date = ex_date_of(*symbol, paid_on);
  // It may be for shares from before the strategy began. The doubt goes against the strategy.
  if (!ex_date && !paid.positive()) return {};
  return Payment{.id = activity["id"].text(),
                 .symbol = static_cast<std::size_t>(symbol - symbols.begin()),
                 .time = ex_date.value_or(paid_on) + opening_bell,
                 .amount = paid,
                 .cause = "dividend"};
}

/// An activity does not give it, so it is that of the listed dividend that was due nearest.
std::optional<std::int64_t> Dividends::ex_date_of(const std::string& symbol, std::int64_t paid_on) {
  const std::vector<Json> listed =
      corporate_actions(api_, data_, symbol, {"cash_dividend"}, paid_on, paid_on);
  const auto nearest = std::ranges::min_element(listed, {}, [&](const Json& dividend) {
    return std::abs(midnight_of(dividend["process_date"].text()) - paid_on);
  });
  if (nearest == listed.end()) return {};
  return midnight_of((*nearest)["ex_date"].text());
}

}  // namespace envrack::live::alpaca
