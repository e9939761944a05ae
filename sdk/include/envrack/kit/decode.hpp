// Turns the bytes of a text file into UTF-8, however an editor or a spreadsheet saved them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "../detail/decode.hpp"

namespace envrack::kit {

/// Decodes a file piece by piece. It reads UTF-8, UTF-16 and UTF-32, and makes a guess at any other
/// encoding. Later releases may guess better.
class TextDecoder {
 public:
  /// Chooses by the first few kilobytes of the file.
  explicit TextDecoder(std::string_view head) : decoder_(head) {}

  /// Such as "UTF-16" or "Windows-1252".
  std::string encoding() const { return decoder_.name(); }
  /// Whether the head is not Unicode, so that the encoding is a guess.
  bool guessed() const { return decoder_.legacy(); }

  /// Appends the text of `bytes`, and returns how many it used: all of them if they are the `last`,
  /// and otherwise all but a character that is cut short. A byte-order mark stays, as U+FEFF.
  std::size_t decode(std::string_view bytes, bool last, std::string& text) {
    return decoder_.decode(bytes, last, text);
  }

 private:
  detail::UnicodeDecoder decoder_;
};

/// The text of a whole file, with no byte-order mark.
inline std::string decode_text(std::string_view bytes) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string text;
  TextDecoder(bytes.substr(0, 4096)).decode(bytes, true, text);
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  return text;
}

}  // namespace envrack::kit
