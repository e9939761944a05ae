// Tells a list of symbols with no times, such as `symbol,sector`, from rows whose times were
// missed.
#pragma once

#include <optional>
#include <vector>

#include "cells/row_reader.hpp"

namespace envrack::files {

/// The header, if `timed` is false. If that is not stated, a row must name a column of symbols and
/// none of times, and the other columns must hold words. `rows` are the first, and are not blank.
std::optional<Header> find_list_header(const std::vector<SampleRow>& rows,
                                       const ReadOptions& options);

}  // namespace envrack::files
