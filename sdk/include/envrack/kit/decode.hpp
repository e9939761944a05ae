// Turns the bytes of a text file into UTF-8, however an editor or a spreadsheet saved them. Link
// the CMake target envrack::decode, which brings iconv and uchardet.
#pragma once

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "../detail/guess_encoding.hpp"
#include "text.hpp"

namespace envrack::kit {

/// Decodes one text, piece by piece. What cannot be decoded becomes U+FFFD.
class TextDecoder {
 public:
  /// Takes an encoding that it `knows`. With none it guesses, and later releases may guess better.
  explicit TextDecoder(std::string encoding = "") : given_(std::move(encoding)) {}

  /// Whether iconv has an encoding of that name.
  static bool knows(const std::string& encoding) { return open(encoding) != nullptr; }

  /// That of the text so far, such as "UTF-16LE" or "Windows-1252". ASCII counts as "UTF-8".
  std::string encoding() const { return encoding_.empty() ? "UTF-8" : encoding_; }

  /// Appends the text of `bytes`, with no byte-order mark, and returns how many it used. That is
  /// all if they are the `last`; otherwise, start the next piece with the rest.
  std::size_t decode(std::string_view bytes, bool last, std::string& text) {
    if (!started_ && !last && bytes.size() < sample_size) return 0;
    const std::size_t start = text.size();
    if (!started_) choose_at_start(bytes.substr(0, sample_size));
    const std::size_t used = as_utf8_ ? copy_utf8(bytes, last, text) : convert(bytes, last, text);
    if (!std::exchange(started_, true) && text.compare(start, 3, "\xEF\xBB\xBF") == 0) {
      text.erase(start, 3);
    }
    return used;
  }

 private:
  static constexpr std::size_t sample_size = 4096;
  static constexpr std::string_view replacement = "\xEF\xBF\xBD";

  static std::shared_ptr<void> open(const std::string& encoding) {
    iconv_t opened = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(opened) == -1) return nullptr;
    return {opened, iconv_close};
  }

  void choose(const std::string& encoding) {
    std::string plain = lower_case(encoding_ = encoding);
    std::erase(plain, '-');
    unit_ = plain.starts_with("utf16") ? 2 : plain.starts_with("utf32") ? 4 : 1;
    // Text that is guessed to be Western may have been pasted together with UTF-8.
    as_utf8_ = plain == "utf8" || (given_.empty() && plain == "windows1252");
    if (!as_utf8_) converter_ = open(encoding);
    if (!as_utf8_ && !converter_) {
      given_.clear();
      choose("Windows-1252");
    }
  }

  void choose_at_start(std::string_view head) {
    const std::string wide = detail::wide_encoding(head);
    // "UTF-16" leaves the byte order open.
    const std::string chosen = lower_case(wide).starts_with(lower_case(given_)) ? wide : given_;
    if (!chosen.empty()) choose(chosen);
  }

  /// Makes the guess at the first byte that is not ASCII, however late that comes.
  std::size_t copy_utf8(std::string_view bytes, bool last, std::string& text) {
    unsigned char bits = 0;
    for (const char byte : bytes) bits |= static_cast<unsigned char>(byte);
    std::size_t copied = 0;
    std::size_t at = bits < 0x80 ? bytes.size() : 0;
    while (at < bytes.size()) {
      const std::size_t length = detail::utf8_length(bytes.substr(at));
      if (length != 1 && encoding_.empty()) {
        at -= at > 0 ? 1 : 0;  // The guess looks at the byte before.
        if (!last && bytes.size() - at < sample_size) break;
        choose(detail::narrow_encoding(bytes.substr(at, sample_size)));
        if (!as_utf8_) return convert(bytes, last, text);
      } else if (length > 0 && at + length <= bytes.size()) {
        at += length;
      } else if (length > 0 && !last) {
        break;
      } else {
        text += bytes.substr(copied, at - copied);
        append_stray(bytes.substr(at, 1), text);
        copied = ++at;
      }
    }
    text += bytes.substr(copied, at - copied);
    return at;
  }

  void append_stray(std::string_view byte, std::string& text) {
    if (given_.empty() && !converter_) converter_ = open("CP1252");
    if (given_.empty() && encoding_ == "UTF-8") encoding_ = "UTF-8 and Windows-1252";
    if (converter_) convert(byte, true, text);
    if (!converter_) text += replacement;
  }

  std::size_t convert(std::string_view bytes, bool last, std::string& text) {
    char* from = const_cast<char*>(bytes.data());  // iconv only reads it.
    std::size_t left = bytes.size();
    std::array<char, 4096> buffer;  // Not cleared, as a stray byte comes here alone.
    const auto step = [&](char** source) {
      char* to = buffer.data();
      std::size_t room = buffer.size();
      const auto converter = static_cast<iconv_t>(converter_.get());
      const int error = iconv(converter, source, &left, &to, &room) == SIZE_MAX ? errno : 0;
      text.append(buffer.data(), to);
      return error;
    };
    while (left > 0) {
      const int error = step(&from);
      if (error == EINVAL && !last) break;
      if (error == 0 || error == E2BIG) continue;
      text += replacement;
      from += std::min(unit_, left);
      left -= std::min(unit_, left);
    }
    if (last) step(nullptr);
    return bytes.size() - left;
  }

  std::string given_;
  std::string encoding_;  // Empty until something shows it.
  std::shared_ptr<void> converter_;
  std::size_t unit_ = 1;
  bool as_utf8_ = true;
  bool started_ = false;
};

/// The text of a whole file.
inline std::string decode_text(std::string_view bytes) {
  std::string text;
  TextDecoder().decode(bytes, true, text);
  return text;
}

}  // namespace envrack::kit
