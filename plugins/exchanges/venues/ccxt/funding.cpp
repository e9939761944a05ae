#include "funding.hpp"

#include <algorithm>
#include <envrack/kit/time.hpp>
#include <envrack/live/bar_source.hpp>
#include <set>
#include <tuple>

namespace envrack::live::ccxt {

Bridge public_bridge(Client& client, const Setup& setup) {
  const Value url = setup.parameter("base_url");
  return {client, helper_service(setup.host()),
          describe_component(setup.parameter("venue").text(), source_symbols(setup)),
          url.exists() ? std::optional(Site::at(url.text())) : std::nullopt};
}

FundingRates::FundingRates(Setup& setup)
    : symbols_(source_symbols(setup)),
      client_(timing_of(setup)),
      bridge_(public_bridge(client_, setup)),
      has_rate_(symbols_.size()) {
  const CallerScope scope(client_, {.cancelled = caller_of(setup).cancelled});
  const Value to = setup.parameter("to");
  const Value continues = setup.parameter("continues");
  if (continues.exists()) continues.refuse("only bars can continue a table; give `history`");
  // Venues stamp a payment some milliseconds late.
  if (to.exists()) until_ = kit::saturating_add(to.time(), kit::second - 1);
  bridge_.run("offer_rates");
  std::int64_t from = 0;
  try {
    read_clock();
    if (to.exists() && to.time() > now_) to.refuse("that is still to come; drop it to run live");
    from = start_of_history(setup);
    since_.assign(symbols_.size(), from);
    take_up_rates();
  } catch (const Declined& why) {
    throw Refusal(kit::concat(why.what(), "; check `symbols`"));
  }
  for (std::size_t symbol = 0; symbol < symbols_.size(); ++symbol) {
    const std::string rates = "funding rates for " + symbols_[symbol];
    const auto first = std::find(payers_.begin(), payers_.end(), static_cast<int>(symbol));
    if (first == payers_.end()) {
      throw Refusal("history", kit::concat("the venue has no ", rates, " in that span"));
    }
    const std::int64_t stamp = stamps_[static_cast<std::size_t>(first - payers_.begin())];
    if (stamp - from > kit::day) {
      setup.notice(kit::concat("the venue's ", rates, " begin only at ", kit::format_time(stamp)));
    }
  }
  publish(setup);
}

std::int64_t FundingRates::start_of_history(const Setup& setup) const {
  const Value history = setup.parameter("history");
  if (history.is_text()) return std::max(history.time(), kit::second);
  const std::int64_t period =
      kit::optional_duration(setup.parameter("period")).value_or(8 * kit::hour);
  const double bars = (history.exists() ? history.number() : 1000) + 1;
  const std::int64_t end = std::min(now_, until_);
  const double span = std::max<double>(bars * static_cast<double>(period), kit::day);
  return span < static_cast<double>(end - kit::second) ? end - static_cast<std::int64_t>(span)
                                                       : kit::second;
}

void FundingRates::read_clock() {
  client_.retry([&] { now_ = bridge_.run("clock").integer() * millisecond; });
}

std::map<std::int64_t, double> FundingRates::fetch(std::size_t symbol) {
  std::map<std::int64_t, double> rates;
  std::int64_t token = 0;
  for (bool more = true; more;) {
    const std::size_t known = rates.size();
    client_.retry([&] {
      const Json page =
          bridge_.run("rates", object()
                                   .field("symbol", symbols_[symbol])
                                   .field("since", since_[symbol] / millisecond)
                                   .field("until", std::min(now_, until_) / millisecond)
                                   .field("token", token));
      for (const Json& row : page["rows"].items()) {
        rates[row.at(0).integer() * millisecond] = row.at(1).number();
      }
      token = page["next"].integer();
    });
    more = token != 0 && rates.size() > known;
  }
  return rates;
}

bool FundingRates::take_up_rates() {
  std::set<std::tuple<std::int64_t, std::size_t, double>> rows;
  for (std::size_t symbol = 0; symbol < symbols_.size(); ++symbol) {
    for (const auto& [stamp, rate] : fetch(symbol)) {
      // A rate whose time is still to come is a forecast.
      if (stamp >= since_[symbol] + (has_rate_[symbol] ? 1 : 0) &&
          stamp <= std::min(now_, until_)) {
        rows.emplace(stamp, symbol, rate);
      }
    }
  }
  for (const auto& [stamp, symbol, rate] : rows) {
    since_[symbol] = stamp;
    has_rate_[symbol] = true;
    // One symbol's rate may be published after another's later one.
    stamps_.push_back(stamps_.empty() ? stamp : std::max(stamp, stamps_.back()));
    payers_.push_back(static_cast<std::int32_t>(symbol));
    rates_.push_back(rate);
  }
  return !rows.empty();
}

void FundingRates::grow(Setup& setup, std::int64_t time, std::int64_t timeout) {
  const CallerScope scope(client_, caller_of(setup));
  client_.sleep(Duration(timeout));
  if (timeout == 0 && time <= now_) return;
  read_clock();
  if (take_up_rates()) publish(setup);
}

void FundingRates::publish(Setup& setup) const {
  NewTable table{stamps_.size(), stamps_.data()};
  if (until_ == INT64_MAX) table.flags = ENVRACK_TABLE_OPEN;
  table.columns = {
      {.name = "symbol", .type = ENVRACK_I32, .values = payers_.data(), .categories = symbols_},
      {.name = "funding_rate", .values = rates_.data()}};
  setup.publish(table);
}

}  // namespace envrack::live::ccxt
