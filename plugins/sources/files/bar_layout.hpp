// Which columns hold each symbol's prices and volume.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "sheet_reader.hpp"

namespace envrack::files {

/// A column of the plan, under its name without any symbol.
struct Member {
  std::size_t planned = no_column;
  std::string name{};
};

/// One set of bars. A wide file has one for each symbol.
struct BarGroup {
  std::string symbol;
  std::array<Member, 4> prices{};
  Member adjusted_close{};
  std::vector<Member> volumes{};       // The likeliest first.
  std::vector<Member> volume_parts{};  // To be added to the one volume.
  std::vector<Member> extras{};
};

struct BarLayout {
  Plan plan;
  std::vector<BarGroup> groups;
};

/// Refuses a file that lacks a price, or has two columns that could be the same one.
BarLayout find_bar_layout(const Rows& rows, const Survey& survey, const TimeColumn& stamps,
                          const Options& options, Report& report);

}  // namespace envrack::files
