// Tells whether bytes are UTF-8. The C library's iconv lets through some that are not.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace envrack::detail {

/// The length of the UTF-8 character that starts `bytes`, or 0 if none does. The length exceeds
/// `bytes.size()` where the character is cut short.
inline std::size_t utf8_length(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes[0]);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  for (std::size_t i = 1; i < std::min(length, bytes.size()); ++i) {
    const int low = i == 1 && lead == 0xE0 ? 0xA0 : i == 1 && lead == 0xF0 ? 0x90 : 0x80;
    const int high = i == 1 && lead == 0xED ? 0x9F : i == 1 && lead == 0xF4 ? 0x8F : 0xBF;
    const auto next = static_cast<unsigned char>(bytes[i]);
    if (next < low || next > high) return 0;
  }
  return length;
}

/// How many bytes at the start are whole characters of UTF-8.
inline std::size_t utf8_prefix(std::string_view bytes) {
  std::size_t at = 0;
  while (at < bytes.size()) {
    std::uint64_t eight = 0x80;
    if (at + sizeof eight <= bytes.size()) std::memcpy(&eight, &bytes[at], sizeof eight);
    const bool ascii = (eight & 0x8080808080808080U) == 0;
    const std::size_t length = ascii ? sizeof eight : utf8_length(bytes.substr(at));
    if (length == 0 || at + length > bytes.size()) break;
    at += length;
  }
  return at;
}

inline bool is_utf8(std::string_view bytes) { return utf8_prefix(bytes) == bytes.size(); }

}  // namespace envrack::detail
