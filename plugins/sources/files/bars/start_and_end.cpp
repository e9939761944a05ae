#include "bars/start_and_end.hpp"

#include <algorithm>
#include <chrono>

namespace envrack::files {
namespace {

using kit::day;
using kit::hour;
using kit::saturating_add;
using kit::second;

std::int64_t midnight_before(std::int64_t time) { return kit::floor_divide(time, day) * day; }

unsigned day_of_month(std::int64_t time) { return unsigned{kit::date_of(time).day()}; }

std::int64_t first_of_month(std::int64_t time, int months_later) {
  const auto date = kit::date_of(time);
  const std::chrono::sys_days first(
      (date.year() / date.month() + std::chrono::months(months_later)) / 1);
  return std::clamp<std::int64_t>(first.time_since_epoch().count(), -106'000, 106'000) * day;
}

/// The same day and time, some months later.
std::int64_t anniversary(std::int64_t local, int months) {
  const std::int64_t date = midnight_before(local);
  const std::int64_t time = local - date;
  // The last day of a month, which is also where midnight on the 1st falls east of here.
  const std::int64_t last = first_of_month(local, months + 1) - day;
  if (day_of_month(date + day) == 1) return last + time;
  return std::min(first_of_month(local, months) + (day_of_month(local) - 1) * day, last) + time;
}

/// The end of the calendar months that start at `local`, which may be their first trading day.
std::int64_t months_after(std::int64_t local, int months) {
  if (day_of_month(local) > 7) return anniversary(local, months);
  return first_of_month(local, months) + local - midnight_before(local);
}

class BarPlacer {
 public:
  explicit BarPlacer(const BarTiming& timing)
      : timing_(timing), period_(timing.period), zone_(timing.zone) {}

  void from_starts(std::span<const std::int64_t> starts, std::span<std::int64_t> ends) const {
    for (std::size_t i = 0; i < starts.size(); ++i) {
      std::int64_t end = shifted(starts[i], 1);
      if (i + 1 < starts.size() && (starts[i + 1] < end || meets(starts[i + 1], end) ||
                                    is_anniversary(starts[i], starts[i + 1], end))) {
        end = starts[i + 1];
      }
      ends[i] = end;
    }
  }

  void from_ends(std::span<std::int64_t> stamps, std::span<std::int64_t> ends) const {
    for (std::size_t i = 0; i < stamps.size(); ++i) {
      ends[i] = exact_end(stamps[i]);
      stamps[i] = shifted(ends[i], -1);
      if (i > 0 && (ends[i - 1] > stamps[i] || meets(ends[i - 1], stamps[i])))
        stamps[i] = ends[i - 1];
    }
  }

 private:
  /// Whether a neighbour's stamp is this boundary, moved by a clock change in some zone.
  bool meets(std::int64_t neighbour, std::int64_t boundary) const {
    if (period_.uneven) return true;
    return period_.length >= 2 * hour && neighbour >= saturating_add(boundary, -hour) &&
           neighbour <= saturating_add(boundary, hour);
  }

  /// Months that run from the 5th to the 5th do not end on the 1st.
  bool is_anniversary(std::int64_t start, std::int64_t next, std::int64_t end) const {
    return period_.months > 0 && next < saturating_add(end, kit::week) &&
           day_of_month(zone_.to_local(start)) == day_of_month(zone_.to_local(next));
  }

  /// One period later or earlier.
  std::int64_t shifted(std::int64_t time, int sign) const {
    if (!period_.is_whole_days()) return saturating_add(time, sign * period_.length);
    const std::int64_t local = zone_.to_local(time);
    if (period_.months == 0) return zone_.to_utc(saturating_add(local, sign * period_.length));
    return zone_.to_utc(sign > 0 ? months_after(local, period_.months)
                                 : first_of_month(local - day, 1 - period_.months));
  }

  /// A date means the end of that day, and 09:59:59.999 means 10:00.
  std::int64_t exact_end(std::int64_t stamp) const {
    const std::int64_t local = zone_.to_local(stamp);
    const bool friday = period_.length == kit::week && (local - day) % kit::week == 0;
    const bool in_month = period_.months > 0 && day_of_month(local) != 1;
    if (period_.is_whole_days() && local % day == 0 && (timing_.dates_only || friday || in_month)) {
      return zone_.to_utc(local + day);
    }
    for (const std::int64_t grain : {kit::minute, second}) {
      const std::int64_t next = kit::floor_divide(stamp, grain) * grain + grain;
      const std::int64_t margin = grain == second ? 1'000'000 : second;
      if (period_.length >= grain && next - stamp <= margin && !period_.uneven) return next;
    }
    return stamp;
  }

  const BarTiming& timing_;
  const Period& period_;
  const kit::Zone& zone_;
};

}  // namespace

bool near_month_end(std::int64_t local) { return day_of_month(local) >= 25; }

std::int64_t span_end(const Period& period, const kit::Zone& zone, std::int64_t start) {
  if (period.length % day != 0) return saturating_add(start, period.length);
  const std::int64_t local = zone.to_local(start);
  return zone.to_utc(period.months > 0 ? anniversary(local, period.months)
                                       : saturating_add(local, period.length));
}

void place_bars(const BarTiming& timing, std::span<std::int64_t> stamps,
                std::span<std::int64_t> ends) {
  const BarPlacer placer(timing);
  if (timing.stamps_are_ends) {
    placer.from_ends(stamps, ends);
  } else {
    placer.from_starts(stamps, ends);
  }
}

}  // namespace envrack::files
