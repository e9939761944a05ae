// Writes the JSON of events and views, so that a plugin needs no JSON library.
#pragma once

#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>

#include "text.hpp"

namespace envrack::kit {

/// JsonWriter().open('{').field("side", "up").field("size", 2).close('}').text()
class JsonWriter {
 public:
  JsonWriter() { text_.reserve(usual_length); }

  JsonWriter& open(char bracket) {
    separate();
    text_ += bracket;
    return *this;
  }
  JsonWriter& close(char bracket) {
    text_ += bracket;
    return *this;
  }
  JsonWriter& key(std::string_view name) {
    value(name);
    text_ += ':';
    return *this;
  }

  /// Takes text, a number, a bool or nullptr. A number that is not finite becomes null.
  template <class T>
  JsonWriter& value(const T& item) {
    separate();
    if constexpr (std::is_null_pointer_v<T>) {
      text_ += "null";
    } else if constexpr (std::is_same_v<T, bool>) {
      text_ += item ? "true" : "false";
    } else if constexpr (std::is_arithmetic_v<T>) {
      std::isfinite(static_cast<double>(item)) ? append(text_, item) : append(text_, "null");
    } else {
      quote(item);
    }
    return *this;
  }

  template <class T>
  JsonWriter& field(std::string_view name, const T& item) {
    return key(name).value(item);
  }

  const std::string& text() const { return text_; }

 private:
  static constexpr std::size_t usual_length = 240;

  void separate() {
    if (!text_.empty() && text_.back() != '{' && text_.back() != '[' && text_.back() != ':') {
      text_ += ',';
    }
  }

  void quote(std::string_view item) {
    text_ += '"';
    std::size_t plain = 0;  // Where the letters start that are yet to be copied.
    for (std::size_t at = 0; at < item.size(); ++at) {
      const auto code = static_cast<unsigned char>(item[at]);
      if (code >= 0x20 && code != '"' && code != '\\') continue;
      text_.append(item.data() + plain, at - plain);
      escape(code);
      plain = at + 1;
    }
    text_.append(item.data() + plain, item.size() - plain);
    text_ += '"';
  }

  void escape(unsigned char code) {
    constexpr std::string_view hex = "0123456789abcdef";
    text_ += code < 0x20 ? concat("\\u00", hex[code >> 4U], hex[code & 15U])
                         : concat('\\', static_cast<char>(code));
  }

  std::string text_;
};

}  // namespace envrack::kit
