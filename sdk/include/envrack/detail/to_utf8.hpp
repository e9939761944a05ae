// iconv, for kit/decode.hpp.
#pragma once

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "utf8.hpp"

namespace envrack::detail {

class ToUtf8 {
 public:
  explicit ToUtf8(const std::string& encoding)
      : unit_(encoding.starts_with("UTF-16")   ? 2
              : encoding.starts_with("UTF-32") ? 4
                                               : 1) {
    iconv_t opened = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(opened) == -1) {
      throw std::invalid_argument("this system knows no encoding '" + encoding + "'");
    }
    converter_.reset(opened, iconv_close);
  }

  /// As kit::decode_piece.
  std::size_t append(std::string_view bytes, bool last, std::string& text) {
    char* from = const_cast<char*>(bytes.data());  // iconv only reads it.
    std::size_t left = bytes.size();
    while (left > 0) {
      const int error = step(&from, left, text);
      if (error == EINVAL && !last) break;
      if (error == 0 || error == E2BIG) continue;
      text += "\xEF\xBF\xBD";
      from += std::min(unit_, left);
      left -= std::min(unit_, left);
    }
    const std::size_t used = bytes.size() - left;
    step(nullptr, left, text);  // A letter may be waiting for an accent.
    return used;
  }

 private:
  int step(char** from, std::size_t& left, std::string& text) {
    char* to = buffer_.data();
    std::size_t room = buffer_.size();
    const int error = iconv(converter_.get(), from, &left, &to, &room) == SIZE_MAX ? errno : 0;
    text.append(buffer_.data(), to);
    return error;
  }

  std::size_t unit_;
  std::shared_ptr<void> converter_;
  std::array<char, 4096> buffer_{};
};

/// Takes any byte that is not UTF-8 to be in `code_page`, since files get pasted together.
inline std::size_t copy_utf8(std::string_view bytes, bool last, const char* code_page,
                             std::string& text) {
  std::optional<ToUtf8> strays;
  for (std::string_view rest = bytes;; rest.remove_prefix(1)) {
    const std::size_t sound = utf8_prefix(rest);
    text += rest.substr(0, sound);
    rest.remove_prefix(sound);
    if (rest.empty() || (!last && utf8_length(rest) > 0)) return bytes.size() - rest.size();
    if (!strays) strays.emplace(code_page);
    strays->append(rest.substr(0, 1), true, text);
  }
}

}  // namespace envrack::detail
