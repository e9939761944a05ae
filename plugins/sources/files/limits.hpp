// How large a table may be. docs/reference/limits.md states these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <envrack/error.hpp>
#include <envrack/kit/text.hpp>
#include <string>

namespace envrack::files {

inline constexpr std::size_t longest_line = 1U << 20U;
inline constexpr std::size_t most_columns = 16384;
/// In a wide file: the symbols x the columns that name none, and so go to each.
inline constexpr std::size_t most_shared_columns = 250'000;
inline constexpr std::size_t most_symbols = 100'000;
inline constexpr std::uint64_t most_values = 1'000'000'000;
/// A packed file may unpack to this many times its size, or to `always_unpacked` bytes.
inline constexpr std::uint64_t most_packing = 200;
inline constexpr std::uint64_t always_unpacked = 16U << 20U;

/// Call before making a table this large. `what` says where the rows come from.
inline void require_room(const std::string& what, std::uint64_t rows, std::uint64_t columns) {
  if (rows * columns <= most_values) return;
  throw Refusal(kit::concat(what, ": ", rows, " rows of ", columns,
                            " values are over the limit of a billion values in a table; use "
                            "fewer rows, columns or symbols"));
}

}  // namespace envrack::files
