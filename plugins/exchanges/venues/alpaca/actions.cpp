#include "actions.hpp"

#include <envrack/kit/text.hpp>

namespace envrack::live::alpaca {

constexpr std::size_t date_length = 10;

std::string date_at(std::int64_t time) {
  return kit::format_time(new_york().to_local(time)).substr(0, date_length);
}

std::int64_t midnight_of(const std::string& date) {
  return new_york().to_utc(time_of(date.substr(0, date_length) + "T00:00:00Z"));
}

std::vector<Json> corporate_actions(Api& api, const Site& site, const std::string& symbol,
                                    const std::vector<std::string>& types, std::int64_t from,
                                    std::int64_t to) {
  const Query query{{"symbols", symbol},
                    {"types", kit::join(types, ",")},
                    {"start", date_at(from - kit::week)},
                    {"end", date_at(to + kit::week)}};
  const Json by_type = api.get(site, "/v1/corporate-actions", query)["corporate_actions"];
  std::vector<Json> actions;
  for (const std::string& type : types) {
    if (!by_type.has(type + "s")) continue;
    const std::vector<Json>& listed = by_type[type + "s"].items();
    actions.insert(actions.end(), listed.begin(), listed.end());
  }
  return actions;
}

}  // namespace envrack::live::alpaca
