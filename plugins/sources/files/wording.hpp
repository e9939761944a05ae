// Pieces of messages.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace envrack::files {

/// A user's text in quotes, cut to a length and with no control characters.
std::string in_quotes(std::string_view text);
/// "'a', 'b', 'c'", cut to a length.
std::string quoted_list(const std::vector<std::string>& names);

/// "1 row", "2 rows"
std::string count_of(std::size_t count, std::string_view noun);

}  // namespace envrack::files
