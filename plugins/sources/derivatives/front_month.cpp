// The source `front_month`.
#include <array>
#include <envrack/trading/adjusted.hpp>
#include <envrack/trading/expiry.hpp>
#include <envrack/trading/find_session.hpp>

#include "sources.hpp"

namespace envrack::derivatives {
namespace {

struct Future {
  std::size_t place;
  std::int64_t expiry;
};

std::vector<Future> read_contracts(const Setup& setup, const Table& bars) {
  const std::vector<std::string> symbols = kit::names_of(bars.column("close", "table").labels);
  std::vector<Future> contracts;
  for (const Value& item : setup.parameter("expiries").items()) {
    const auto found = std::find(symbols.begin(), symbols.end(), item.key());
    if (found == symbols.end()) item.refuse(kit::unknown_name("symbol", item.key(), symbols));
    const std::int64_t expiry = trading::expiry_time(item);
    const auto later = std::find_if(contracts.begin(), contracts.end(),
                                    [&](const Future& other) { return other.expiry >= expiry; });
    if (later != contracts.end() && later->expiry == expiry) {
      item.refuse("it expires together with " + symbols[later->place] + "; keep one of the two");
    }
    contracts.insert(later, {static_cast<std::size_t>(found - symbols.begin()), expiry});
  }
  return contracts;
}

}  // namespace

void publish_front_month(Setup& setup) {
  const Table bars = finished_table(setup, "table");
  const std::vector<Future> contracts = read_contracts(setup, bars);
  const std::int64_t roll_before = setup.parameter("roll_before").duration();
  const bool adjusted = setup.parameter("adjusted").boolean();
  const std::size_t width = bars.column("close").width;
  const Flag* traded = width > 1 ? bars.values<Flag>("traded", "table").data() : nullptr;
  constexpr std::array names{"open", "high", "low", "close", "volume"};
  std::array<const double*, names.size()> from{};
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (bars.column(names[i], "table").width != width) throw Refusal("table", "it holds no bars");
    from[i] = bars.values(names[i], "table").data();
  }

  std::array<std::vector<double>, names.size()> columns;
  std::vector<double> roll_from, days_to_expiry;
  std::vector<std::int64_t> stamps, known_at;
  const Future* front = contracts.data();
  const Future* shown = nullptr;
  double scale = 1;
  for (std::size_t row = 0; row < bars.rows(); ++row) {
    const std::int64_t start = bars.stamps()[row];
    while (front != &contracts.back() && start >= kit::saturating_add(front->expiry, -roll_before))
      ++front;
    const std::size_t cell = row * width + front->place;
    if (start >= front->expiry || (traded != nullptr && traded[cell] == 0)) continue;
    const double old_price =
        shown != nullptr && shown != front ? from[0][row * width + shown->place] : 0;
    if (adjusted && old_price > 0) scale *= old_price / from[0][cell];
    shown = front;
    for (std::size_t i = 0; i < names.size(); ++i) {
      columns[i].push_back(from[i][cell] * (i + 1 < names.size() ? scale : 1));
    }
    roll_from.push_back(old_price);
    days_to_expiry.push_back(
        std::max(static_cast<double>(front->expiry - bars.known_at()[row]), 0.) / kit::day);
    stamps.push_back(start);
    known_at.push_back(bars.known_at()[row]);
  }
  if (stamps.empty())
    throw Refusal("expiries", "no contract has a bar before it expires; check the dates");

  NewTable table{stamps.size(), stamps.data(), known_at.data(), bars.period(), bars.flags()};
  for (std::size_t i = 0; i < names.size(); ++i)
    table.columns.push_back({names[i], ENVRACK_F64, columns[i].data()});
  table.columns.push_back({"days_to_expiry", ENVRACK_F64, days_to_expiry.data()});
  if (!adjusted) table.columns.push_back({"roll_from", ENVRACK_F64, roll_from.data()});
  const Table published = setup.publish(table);
  if (adjusted || trading::prices_are_adjusted(setup, bars))
    trading::mark_adjusted(setup, published);
  if (const auto session = trading::find_session(setup, bars.name())) {
    trading::publish_session(setup, *session, published.name());
  }
}

}  // namespace envrack::derivatives
