// Which encoding kit/decode.hpp takes a text to be in.
#pragma once

#include <uchardet/uchardet.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "utf8.hpp"

namespace envrack::detail {

/// The UTF-16 or UTF-32 that a text starts in, or "". uchardet names no byte order, and takes
/// UTF-16 with no mark for ASCII, though the zero half of each ASCII character shows it.
inline std::string wide_encoding(std::string_view head) {
  using namespace std::string_view_literals;
  if (head.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (head.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  std::array<std::size_t, 2> zeros{};
  for (std::size_t i = 0; i < head.size(); ++i) zeros[i % 2] += head[i] == '\0' ? 1 : 0;
  const auto [fewer, more] = std::minmax(zeros[0], zeros[1]);
  if (head.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (head.starts_with("\xFE\xFF")) return "UTF-16BE";
  if (more <= head.size() / 4 || fewer > more / 16) return "";
  return zeros[0] > zeros[1] ? "UTF-16BE" : "UTF-16LE";
}

/// uchardet is asked only about whole words of another script. Among numbers, it takes a lone euro
/// sign or accent for Greek or Chinese.
inline std::string narrow_encoding(std::string_view sample) {
  const auto byte = [&](std::size_t at) {
    return at < sample.size() ? static_cast<unsigned char>(sample[at]) : 0;
  };
  const auto is_one_of = [&](std::size_t at, std::string_view bytes) {
    return bytes.find(static_cast<char>(byte(at))) != bytes.npos;
  };
  constexpr std::string_view number_signs = "\x80\xA3\xA5\xA0\x92\x96\x97";  // € £ ¥ space ’ – —
  constexpr std::string_view closing_quotes = "\x92\x94\xAB\xBB";
  std::size_t characters = 0, strays = 0, in_words = 0;
  bool in_numbers = false;
  for (std::size_t at = 0, length = 0; at < sample.size(); at += std::max<std::size_t>(length, 1)) {
    length = utf8_length(sample.substr(at));
    characters += length > 1 ? 1 : 0;
    if (length > 0) continue;
    ++strays;
    const bool apart =
        is_one_of(at - 1, "0123456789") || (byte(at - 1) < 0x80 && byte(at + 1) < '@');
    in_numbers = in_numbers || (apart && is_one_of(at, number_signs));
    // Three bytes of a word. The middle one may look like ASCII, but not after a Western letter.
    const bool goes_on = byte(at + 1) >= (byte(at) < 0xC0 ? '@' : 0x80) && byte(at + 2) >= 0x80 &&
                         byte(at + 2) != byte(at);
    in_words += goes_on && !is_one_of(at + 2, closing_quotes) ? 1 : 0;
  }
  if (strays == 0 || sample.starts_with("\xEF\xBB\xBF")) return "UTF-8";
  if (characters >= strays || 3 * in_words <= strays) return "Windows-1252";

  const std::shared_ptr<uchardet> detector(uchardet_new(), uchardet_delete);
  uchardet_handle_data(detector.get(), sample.data(), sample.size());
  uchardet_data_end(detector.get());
  const std::string name = uchardet_get_charset(detector.get());
  // Only Windows' other code pages have its spaces and dashes at the same bytes.
  if (in_numbers && !name.starts_with("WINDOWS-")) return "Windows-1252";
  if (name == "SHIFT_JIS") return "CP932";  // Which has a backslash and a tilde.
  for (const char* western : {"", "UTF-8", "ISO-8859-1", "ISO-8859-15", "WINDOWS-1252"}) {
    if (name == western) return "Windows-1252";
  }
  return name;
}

}  // namespace envrack::detail
