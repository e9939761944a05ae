// The corporate actions that Alpaca's data host lists.
#pragma once

#include "api.hpp"

namespace envrack::live::alpaca {

/// New York's date at that time, as 2024-03-01.
std::string date_at(std::int64_t time);
/// When the day begins in New York with whose date this text starts.
std::int64_t midnight_of(const std::string& date);

/// A symbol's actions of these types, such as cash_dividend, that Alpaca dealt with from a week
/// before `from` to a week after `to`. That may be long after an action's ex-date.
std::vector<Json> corporate_actions(Api& api, const Site& site, const std::string& symbol,
                                    const std::vector<std::string>& types, std::int64_t from,
                                    std::int64_t to);

}  // namespace envrack::live::alpaca
