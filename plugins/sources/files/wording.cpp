#include "wording.hpp"

#include <algorithm>
#include <envrack/kit/text.hpp>

namespace envrack::files {

std::string in_quotes(std::string_view text) {
  std::size_t size = std::min<std::size_t>(text.size(), 60);
  while (size < text.size() && (text[size] & 0xC0) == 0x80) ++size;
  std::string shown(text.substr(0, size));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char letter) { return letter < ' '; }, ' ');
  return kit::concat("'", shown, size < text.size() ? "...'" : "'");
}

std::string quoted_list(const std::vector<std::string>& names) {
  constexpr std::size_t most = 40;
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < std::min(names.size(), most); ++i)
    shown.push_back(in_quotes(names[i]));
  if (names.size() > most) shown.push_back(kit::concat("and ", names.size() - most, " more"));
  return kit::join(shown);
}

std::string count_of(std::size_t count, std::string_view noun) {
  return kit::concat(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace envrack::files
