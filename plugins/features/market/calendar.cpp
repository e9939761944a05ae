#include "calendar.hpp"

#include <envrack/trading/contract.h>

#include <array>
#include <cmath>
#include <envrack/kit/precompute.hpp>
#include <envrack/trading/find_zone.hpp>
#include <numbers>
#include <utility>

#include "table_reader.hpp"

namespace envrack::market {
namespace {

using kit::day;

double time_of_day(std::int64_t local) {
  return static_cast<double>(local - kit::floor_divide(local, day) * day) / day;
}
double hour(std::int64_t local) {
  const std::int64_t hours = kit::floor_divide(local, kit::hour);
  return static_cast<double>((hours % 24 + 24) % 24);
}
double day_of_week(std::int64_t local) { return static_cast<double>(kit::weekday_of(local)); }
double weekend(std::int64_t local) { return day_of_week(local) >= 5 ? 1 : 0; }
double day_of_month(std::int64_t local) { return static_cast<unsigned>(kit::date_of(local).day()); }
double month(std::int64_t local) { return static_cast<unsigned>(kit::date_of(local).month()); }

template <double (*value)(std::int64_t), int first, int cycle, bool sine>
double on_circle(std::int64_t local) {
  const double angle = 2 * std::numbers::pi * (value(local) - first) / cycle;
  return sine ? std::sin(angle) : std::cos(angle);
}

constexpr std::array<std::pair<const char*, double (*)(std::int64_t)>, 12> outputs{
    {{"time_of_day", time_of_day},
     {"hour", hour},
     {"day_of_week", day_of_week},
     {"weekend", weekend},
     {"day_of_month", day_of_month},
     {"month", month},
     {"time_of_day_sin", on_circle<time_of_day, 0, 1, true>},
     {"time_of_day_cos", on_circle<time_of_day, 0, 1, false>},
     {"day_of_week_sin", on_circle<day_of_week, 0, 7, true>},
     {"day_of_week_cos", on_circle<day_of_week, 0, 7, false>},
     {"month_sin", on_circle<month, 1, 12, true>},
     {"month_cos", on_circle<month, 1, 12, false>}}};

}  // namespace

CalendarFeature::CalendarFeature(Setup& setup) {
  const Table bars = trading::execution_bars(setup);
  const kit::Zone zone = trading::read_timezone(setup);
  std::vector<std::string> known;
  known.reserve(outputs.size());
  for (const auto& output : outputs) known.emplace_back(output.first);
  const std::vector<std::size_t> chosen = choose(setup.parameter("outputs"), known);
  std::uint32_t shows = flags::level_free;
  for (const std::size_t i : chosen) {
    if (known[i].find("month") != std::string::npos) shows |= flags::tells_date;
  }
  declare(setup, "The clock and the calendar", {}, setup.parameter("outputs").texts(), shows);
  using Rows = kit::GrowingArray<float>;
  observation_.set(kit::precompute<Rows>(setup, "rows", {}, [&](Rows& rows) {
    const auto times = bars.known_at().subspan(rows.size() / chosen.size());
    rows.append(times.size() * chosen.size(), [&](float* next) {
      for (const std::int64_t time : times) {
        const std::int64_t local = zone.to_local(time);
        for (const std::size_t i : chosen) *next++ = static_cast<float>(outputs[i].second(local));
      }
    });
    return true;
  }));
}

}  // namespace envrack::market
