// Reads all that a source's `path` or `frame` stands for.
#pragma once

#include <functional>

#include "parsing/parsed_rows.hpp"

namespace envrack::files {

using ReadOne = std::function<ParsedRows(RowReader& rows)>;

/// There are rows, in the order of the files. Their symbols, if they have any, are sorted, and are
/// those that `symbols` asks for.
ParsedRows gather_files(const Setup& setup, const ReadOptions& options, ReadReport& report,
                        const ReadOne& read_one);

}  // namespace envrack::files
