// What has become of an order at Alpaca.
#pragma once

#include <envrack/live/ticket.hpp>
#include <optional>

#include "api.hpp"

namespace envrack::live::alpaca {

/// Covers both legs of a pair, and each order that Alpaca has put in the place of one. It has no
/// fees, which Alpaca tells only at the day's end. Nothing if there is no such order.
std::optional<OrderState> report_on(Api& api, const Site& site, const Ticket& ticket);

}  // namespace envrack::live::alpaca
