// Converts between UTC and a zone's wall clock. trading/find_zone.hpp finds a zone by its name.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "time.hpp"

namespace envrack::kit {

/// A "local" time is a wall clock's reading, counted as if it were UTC. A zone is immutable, and
/// its conversions neither lock nor allocate.
class Zone {
 public:
  /// From `start`, in UTC, the wall clock is `offset` ahead of UTC.
  struct Era {
    std::int64_t start;
    std::int64_t offset;
  };

  /// The instants at which the wall clock shows one time.
  struct Instants {
    int count;  // 0 where a clock change skips it, and 2 where one repeats it.
    std::int64_t first;
    std::int64_t last;
  };

  /// The earliest time that there is.
  static constexpr std::int64_t dawn = std::numeric_limits<std::int64_t>::min();

  Zone() : Zone("UTC", {{dawn, 0}}) {}
  /// The first era starts at `dawn`.
  Zone(std::string name, std::vector<Era> eras) : name_(std::move(name)), eras_(std::move(eras)) {}

  const std::string& name() const { return name_; }
  /// Whether its clocks never change.
  bool fixed() const { return eras_.size() == 1; }
  bool is_utc() const { return fixed() && eras_[0].offset == 0; }

  std::int64_t offset_at(std::int64_t utc) const { return eras_[era_at(utc)].offset; }
  std::int64_t to_local(std::int64_t utc) const { return saturating_add(utc, offset_at(utc)); }
  /// A repeated time gives its first instant, and a skipped one the moment of the change.
  std::int64_t to_utc(std::int64_t local) const { return instants(local).first; }

  Instants instants(std::int64_t local) const {
    Instants found{0, 0, 0};
    for (std::size_t i = era_at(saturating_add(local, -day)); i < eras_.size(); ++i) {
      const std::int64_t utc = saturating_add(local, -eras_[i].offset);
      if (utc < eras_[i].start) {
        return found.count > 0 ? found : Instants{0, eras_[i].start, eras_[i].start};
      }
      if (i + 1 == eras_.size() || utc < eras_[i + 1].start) {
        found = {found.count + 1, found.count == 0 ? utc : found.first, utc};
      }
    }
    return found;
  }

 private:
  std::size_t era_at(std::int64_t utc) const {
    const auto before = [](std::int64_t time, const Era& era) { return time < era.start; };
    const auto after = std::upper_bound(eras_.begin() + 1, eras_.end(), utc, before);
    return static_cast<std::size_t>(after - eras_.begin()) - 1;
  }

  std::string name_;
  std::vector<Era> eras_;
};

/// Reads "Z", "UTC", "GMT", "-05:00", "+0530", "+3" or "UTC+3" as an offset east of UTC.
inline std::optional<std::int64_t> parse_offset(std::string_view text) {
  for (const std::string_view utc : {"UTC", "utc", "GMT", "gmt", "Z", "z"}) {
    if (text == utc) return 0;
    if (text.starts_with(utc)) text.remove_prefix(utc.size());
  }
  if (text.size() < 2 || text.size() > 6 || (text[0] != '+' && text[0] != '-')) return {};
  const std::int64_t sign = text[0] == '-' ? -1 : 1;
  text.remove_prefix(1);
  std::int64_t digits = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ':' && i > 0 && i + 3 == text.size()) continue;
    if (text[i] < '0' || text[i] > '9') return {};
    digits = digits * 10 + (text[i] - '0');
  }
  const std::int64_t hours = text.size() > 2 ? digits / 100 : digits;
  const std::int64_t minutes = text.size() > 2 ? digits % 100 : 0;
  if (hours > 14 || minutes > 59) return {};
  return sign * (hours * hour + minutes * minute);
}

}  // namespace envrack::kit
