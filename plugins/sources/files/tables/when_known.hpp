// When the rows of a `table` are known.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "parsing/parsed_rows.hpp"
#include "times/period.hpp"

namespace envrack::files {

/// For one file's stamps that the user did not choose, from the column called `stamps_name`.
/// Refuses them if another column says that a row was published later, and gives a notice if one
/// may say so, or if their own name says that they end the periods of reports.
void doubt_early_stamps(const ParsedRows& parsed, const std::string& stamps_name,
                        const ReadOptions& options, ReadReport& report);

/// Gives a notice if sorted stamps all start a month, as the labels of months and quarters do.
void note_month_starts(const std::vector<std::int64_t>& stamps, const kit::Zone& zone,
                       ReadReport& report);

/// Gives a notice if most of the sorted stamps lie days further apart than `period`.
void note_short_period(const std::vector<std::int64_t>& stamps, const Period& period,
                       ReadReport& report);

/// When the span that starts at each of the sorted stamps ends. Spans may overlap.
std::vector<std::int64_t> span_ends(const std::vector<std::int64_t>& stamps, const Period& period,
                                    const ReadOptions& options);

}  // namespace envrack::files
