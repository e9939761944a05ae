// Turns the bytes of a text file into UTF-8, however an editor or a spreadsheet saved them. Link
// the CMake target envrack::decode, which brings iconv and uchardet.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "../detail/guess_encoding.hpp"
#include "../detail/to_utf8.hpp"

namespace envrack::kit {

/// Appends the text of a file's next `bytes`, and returns how many it used. That is all if they are
/// the `last`; otherwise, start the next piece with the rest. What is damaged becomes U+FFFD.
///
/// `encoding` is a name that iconv knows, or else std::invalid_argument is thrown. If it is empty,
/// it stays so while the bytes are UTF-8, and then gets a guess; later releases may guess better.
/// Pass it on with the next piece. A byte-order mark stays, as U+FEFF.
inline std::size_t decode_piece(std::string_view bytes, bool last, std::string& encoding,
                                std::string& text) {
  if (encoding.empty()) encoding = detail::guess_encoding(bytes);
  if (encoding == "UTF-16" || encoding == "UTF-32") {  // These leave the byte order open.
    encoding += detail::wide_encoding(bytes).ends_with("BE") ? "BE" : "LE";
  }
  if (encoding.empty() || encoding == "UTF-8" || encoding == detail::western) {
    return detail::copy_utf8(bytes, last, encoding == "UTF-8" ? "ASCII" : "CP1252", text);
  }
  return detail::ToUtf8(encoding).append(bytes, last, text);
}

/// The text of a whole file, with no byte-order mark.
inline std::string decode_text(std::string_view bytes) {
  std::string encoding;
  std::string text;
  decode_piece(bytes, true, encoding, text);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

}  // namespace envrack::kit
