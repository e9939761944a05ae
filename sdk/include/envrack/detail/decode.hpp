// The encodings behind kit/decode.hpp.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace envrack::detail {

inline void append_utf8(std::string& text, std::uint32_t code) {
  if (code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) code = 0xFFFD;
  const unsigned tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr std::array<std::uint32_t, 4> leads{0, 0xC0, 0xE0, 0xF0};
  text += static_cast<char>(leads[tail] | code >> (6 * tail));
  for (unsigned i = tail; i-- > 0;) text += static_cast<char>(0x80U | (code >> (6 * i) & 0x3FU));
}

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

inline bool is_utf8(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t length = utf8_length(bytes);
    if (length == 0 || length > bytes.size()) return false;
    bytes.remove_prefix(length);
  }
  return true;
}

/// Reads UTF-8, UTF-16 and UTF-32. A byte that is not UTF-8 is read as Windows-1252.
class UnicodeDecoder {
 public:
  /// Chooses by the first bytes of the file.
  explicit UnicodeDecoder(std::string_view head) {
    using namespace std::string_view_literals;
    if (head.starts_with("\xFF\xFE\0\0"sv) || head.starts_with("\0\0\xFE\xFF"sv)) {
      unit_ = 4;
    } else if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) {
      unit_ = 2;
    }
    big_endian_ = !head.starts_with('\xFF');
    if (unit_ > 1) return;

    // With no mark, UTF-16 shows by the zero half of each ASCII character.
    std::array<std::size_t, 2> zeros{};
    for (std::size_t i = 0; i < head.size(); ++i) zeros[i % 2] += head[i] == '\0' ? 1 : 0;
    const auto [fewer, more] = std::minmax(zeros[0], zeros[1]);
    if (more > head.size() / 4 && fewer <= more / 16) unit_ = 2;
    big_endian_ = zeros[0] > zeros[1];
    for (std::size_t at = 0; unit_ == 1 && !legacy_ && at < head.size();) {
      const std::size_t length = utf8_length(head.substr(at));
      legacy_ = length == 0;
      at += length;
    }
  }

  /// Whether the head is in some code page that is not Unicode.
  bool legacy() const { return legacy_; }
  const char* name() const {
    return unit_ == 4 ? "UTF-32" : unit_ == 2 ? "UTF-16" : legacy_ ? "Windows-1252" : "UTF-8";
  }

  /// Appends the text of `bytes`, and returns how many it used: all of them if they are the `last`,
  /// and otherwise all but a character that is cut short.
  std::size_t decode(std::string_view bytes, bool last, std::string& text) const {
    return unit_ == 1 ? decode_narrow(bytes, last, text) : decode_wide(bytes, last, text);
  }

 private:
  static std::size_t decode_narrow(std::string_view bytes, bool last, std::string& text) {
    constexpr std::u16string_view windows_1252 =
        u"\u20AC\uFFFD\u201A\u0192\u201E\u2026\u2020\u2021\u02C6\u2030\u0160\u2039\u0152\uFFFD"
        u"\u017D\uFFFD\uFFFD\u2018\u2019\u201C\u201D\u2022\u2013\u2014\u02DC\u2122\u0161\u203A"
        u"\u0153\uFFFD\u017E\u0178";
    unsigned char bits = 0;
    for (const char byte : bytes) bits |= static_cast<unsigned char>(byte);
    std::size_t copied = 0;
    std::size_t at = bits < 0x80 ? bytes.size() : 0;
    while (at < bytes.size()) {
      const std::size_t length = utf8_length(bytes.substr(at));
      const bool cut = at + length > bytes.size();
      if (cut && !last) break;
      if (length > 0 && !cut) {
        at += length;
        continue;
      }
      text += bytes.substr(copied, at - copied);
      const auto byte = static_cast<unsigned char>(bytes[at]);
      append_utf8(text, byte < 0xA0 ? windows_1252[byte - 0x80U] : byte);
      copied = ++at;
    }
    text += bytes.substr(copied, at - copied);
    return at;
  }

  std::size_t decode_wide(std::string_view bytes, bool last, std::string& text) const {
    const auto unit_at = [&](std::size_t at) {
      std::uint32_t code = 0;
      for (std::size_t i = 0; i < unit_; ++i) {
        code =
            code << 8U | static_cast<unsigned char>(bytes[at + (big_endian_ ? i : unit_ - 1 - i)]);
      }
      return code;
    };
    std::size_t at = 0;
    for (; at + unit_ <= bytes.size(); at += unit_) {
      std::uint32_t code = unit_at(at);
      if (unit_ == 2 && code >= 0xD800 && code < 0xDC00) {
        if (at + 4 > bytes.size()) break;
        if (const std::uint32_t low = unit_at(at + 2); low >= 0xDC00 && low < 0xE000) {
          code = 0x10000 + ((code - 0xD800) << 10U) + (low - 0xDC00);
          at += 2;
        }
      }
      append_utf8(text, code);
    }
    if (last && at < bytes.size()) append_utf8(text, 0xFFFD);
    return last ? bytes.size() : at;
  }

  std::size_t unit_ = 1;
  bool big_endian_ = false;
  bool legacy_ = false;
};

}  // namespace envrack::detail
