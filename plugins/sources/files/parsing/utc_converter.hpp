// Turns the times that rows give into UTC.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "layout/time_columns.hpp"
#include "parsing/parsed_rows.hpp"

namespace envrack::files {

class UtcConverter {
 public:
  UtcConverter(const RowReader& rows, const ReadOptions& options)
      : rows_(rows), options_(options) {}

  /// Adds the current row's stamp. Refuses a time that a clock change skips.
  void stamp(const WallTime& moment, ParsedRows& parsed);
  /// For a time that is not a stamp: a clock change is no error.
  std::int64_t to_utc(const WallTime& moment);
  /// Settles each time that a clock change repeats, by the order of the rows.
  void finish(ParsedRows& parsed, ReadReport& report) const;

 private:
  /// A row whose stamp is the first of two instants.
  struct Repeat {
    std::size_t row;
    std::int64_t second;
  };

  kit::Zone::Instants instants(const WallTime& moment);
  std::optional<std::int64_t> read_abbreviation(std::string_view name, std::int64_t wall);
  void settle(std::vector<Repeat> run, bool newest_first, ParsedRows& parsed) const;

  const RowReader& rows_;
  const ReadOptions& options_;
  std::map<std::string, kit::Zone, std::less<>> named_zones_;
  std::vector<Repeat> repeats_;
  std::string doubt_;  // The first abbreviation that may not be the zone in `timezone`.
  bool any_zoned_ = false;
  bool any_local_ = false;
};

}  // namespace envrack::files
