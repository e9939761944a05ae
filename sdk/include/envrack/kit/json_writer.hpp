// Writes the JSON of events and views, so that a plugin needs no JSON library.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>

#include "text.hpp"

namespace envrack::kit {

/// It adds the commas and the quotes, and leaves the matching of brackets to its caller.
///
///   JsonWriter().open('{').field("side", "up").field("size", 2).close('}').text()
class JsonWriter {
 public:
  JsonWriter& open(char bracket) { return finish(put(begin_item(1), bracket)); }
  JsonWriter& close(char bracket) { return finish(put(room(1), bracket)); }
  JsonWriter& key(std::string_view name) { return finish(put(quote(name), ':')); }

  /// Takes text, a number, a bool or nullptr. A number that is not finite becomes null.
  template <class T>
  JsonWriter& value(const T& item) {
    if constexpr (std::is_null_pointer_v<T>) {
      return word("null");
    } else if constexpr (std::is_same_v<T, bool>) {
      return word(item ? "true" : "false");
    } else if constexpr (std::is_arithmetic_v<T>) {
      if (!std::isfinite(static_cast<double>(item))) return word("null");
      return finish(detail::write_number(begin_item(detail::longest_number), item));
    } else {
      return finish(quote(item));
    }
  }

  template <class T>
  JsonWriter& field(std::string_view name, const T& item) {
    return key(name).value(item);
  }

  /// What has been written. The reference lasts until more is.
  const std::string& text() const {
    text_.resize(length_);
    return text_;
  }

 private:
  static char* put(char* at, char letter) {
    *at = letter;
    return at + 1;
  }

  /// Where to write up to `size` letters. One check for them all is far quicker than one for each.
  char* room(std::size_t size) {
    constexpr std::size_t spare = 240;
    if (length_ + size > text_.size()) text_.resize(length_ + size + spare);
    return text_.data() + length_;
  }

  /// The same, after a comma if one is due.
  char* begin_item(std::size_t size) {
    char* at = room(size + 1);
    return length_ == 0 || at[-1] == '{' || at[-1] == '[' || at[-1] == ':' ? at : put(at, ',');
  }

  JsonWriter& finish(const char* end) {
    length_ = static_cast<std::size_t>(end - text_.data());
    return *this;
  }

  JsonWriter& word(std::string_view letters) {
    return finish(std::copy(letters.begin(), letters.end(), begin_item(letters.size())));
  }

  /// Leaves room for one more letter.
  char* quote(std::string_view item) {
    constexpr std::string_view hex = "0123456789abcdef";
    char* at = put(begin_item(6 * item.size() + 3), '"');
    for (const char letter : item) {
      const auto code = static_cast<unsigned char>(letter);
      if (code < 0x20) {
        at = put(put(std::copy_n("\\u00", 4, at), hex[code >> 4U]), hex[code & 15U]);
      } else {
        at = put(letter == '"' || letter == '\\' ? put(at, '\\') : at, letter);
      }
    }
    return put(at, '"');
  }

  mutable std::string text_;  // Spare room follows the first `length_` letters.
  std::size_t length_ = 0;
};

}  // namespace envrack::kit
