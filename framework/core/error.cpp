#include "core/error.hpp"

namespace envrack::host {
namespace {

/// Keeps the start, which says where, and the end, which says what to do.
std::string shortened(std::string_view message) {
  constexpr std::size_t kept = 4000;
  if (message.size() <= 3 * kept) return std::string(message);
  return std::string(message.substr(0, kept)).append(" ... ") +=
         message.substr(message.size() - kept);
}

}  // namespace

Error::Error(std::string_view message) : std::runtime_error(printable(shortened(message))) {}

std::string printable(std::string_view text) {
  std::string shown;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]); };
    const bool is_c1 = byte(i) == 0xC2 && i + 1 < text.size() && (byte(i + 1) & 0xE0U) == 0x80;
    const unsigned code = byte(is_c1 ? ++i : i);
    if (is_c1 || code == 0x7F || (code < ' ' && code != '\n' && code != '\t')) {
      constexpr std::string_view digits = "0123456789abcdef";
      shown += {'\\', 'u', '0', '0', digits[code >> 4U], digits[code & 15U]};
    } else {
      shown += text[i];
    }
  }
  return shown;
}

void throw_status(envrack_status status, const std::string& message) {
  if (status == ENVRACK_REFUSED) throw InputError(message);
  if (status == ENVRACK_CANCELLED) throw Interrupted(message);
  throw Failure(message);
}

}  // namespace envrack::host
