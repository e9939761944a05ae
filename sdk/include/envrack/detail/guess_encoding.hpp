// Which encoding kit/decode.hpp takes a text to be in.
#pragma once

#include <uchardet/uchardet.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "utf8.hpp"

namespace envrack::detail {

/// Unlike the code page of that name, it keeps whatever is UTF-8.
inline constexpr const char* western = "Windows-1252 (assumed)";

/// The UTF-16 or UTF-32 that a text starts in, or "". uchardet names no byte order, and takes
/// UTF-16 with no mark for ASCII, though the zero half of each ASCII character shows it.
inline std::string wide_encoding(std::string_view bytes) {
  using namespace std::string_view_literals;
  const std::string_view head = bytes.substr(0, 4096);
  if (head.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (head.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  if (head.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (head.starts_with("\xFE\xFF")) return "UTF-16BE";
  std::array<std::size_t, 2> zeros{};
  for (std::size_t i = 0; i < head.size(); ++i) zeros[i % 2] += head[i] == '\0' ? 1 : 0;
  const auto [fewer, more] = std::minmax(zeros[0], zeros[1]);
  if (more <= head.size() / 4 || fewer > more / 16) return "";
  return zeros[0] > zeros[1] ? "UTF-16BE" : "UTF-16LE";
}

/// uchardet takes a lone euro sign or accent among numbers for Greek or Chinese. So it is asked
/// only if a good part of what is not UTF-8 lies in words of three such bytes or more.
inline bool has_foreign_words(std::string_view sample) {
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(sample[at]); };
  constexpr std::string_view closing_quotes = "\x92\x94\xAB\xBB";
  std::size_t characters = 0, strays = 0, in_words = 0;
  for (std::size_t at = 0; at + 2 < sample.size();) {
    const std::size_t length = utf8_length(sample.substr(at));
    // A word's middle byte may look like ASCII, but not after a Western letter.
    const bool goes_on = byte(at + 1) >= (byte(at) < 0xC0 ? '@' : 0x80) && byte(at + 2) >= 0x80 &&
                         byte(at + 2) != byte(at) &&
                         closing_quotes.find(sample[at + 2]) == sample.npos;
    characters += length > 1 ? 1 : 0;
    strays += length == 0 ? 1 : 0;
    in_words += length == 0 && goes_on ? 1 : 0;
    at += std::max<std::size_t>(length, 1);
  }
  return characters < strays && 3 * in_words > strays;
}

/// "" for UTF-8.
inline std::string guess_encoding(std::string_view bytes) {
  if (std::string wide = wide_encoding(bytes); !wide.empty()) return wide;
  const std::string_view rest = bytes.substr(utf8_prefix(bytes));
  if (rest.empty() || utf8_length(rest) > 0) return "";
  const std::string_view sample = bytes.substr(0, bytes.size() - rest.size() + 4096);
  if (bytes.starts_with("\xEF\xBB\xBF") || !has_foreign_words(sample)) return western;

  const std::shared_ptr<uchardet> detector(uchardet_new(), uchardet_delete);
  uchardet_handle_data(detector.get(), sample.data(), sample.size());
  uchardet_data_end(detector.get());
  // Only what Windows saves. In other code pages a number's no-break space would be some letter.
  const std::map<std::string_view, const char*> trusted{{"WINDOWS-1251", "Windows-1251"},
                                                        {"WINDOWS-1253", "Windows-1253"},
                                                        {"ISO-8859-7", "Windows-1253"},
                                                        {"WINDOWS-1255", "Windows-1255"},
                                                        {"WINDOWS-1256", "Windows-1256"},
                                                        {"TIS-620", "CP874"},
                                                        {"GB18030", "GB18030"},
                                                        {"BIG5", "BIG5"},
                                                        {"SHIFT_JIS", "CP932"},
                                                        {"EUC-KR", "CP949"},
                                                        {"UHC", "CP949"}};
  const auto found = trusted.find(uchardet_get_charset(detector.get()));
  return found == trusted.end() ? western : found->second;
}

}  // namespace envrack::detail
