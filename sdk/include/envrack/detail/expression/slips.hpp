// Finds text that the language accepts, but that means something else in mathematics or pandas.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "../../kit/text.hpp"

namespace envrack::detail::expression {

struct Slip {
  bool is_certain;  // Nobody means what it computes.
  std::string text;
};

inline std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

inline void doubt_extreme(std::string_view function, std::string_view arguments, std::size_t commas,
                          std::vector<Slip>& slips) {
  const char* extreme = function == "max" ? "highest" : "lowest";
  const std::string call = kit::concat(function, "(", arguments, ")");
  if (commas == 0) {
    slips.push_back({true, kit::concat(call, " gives its one argument back; for the extreme of an ",
                                       "array or a window, use ", extreme)});
    return;
  }
  const std::string_view name = trimmed(arguments.substr(0, arguments.find(',')));
  const std::string_view count = trimmed(arguments.substr(arguments.find(',') + 1));
  const bool is_name =
      name.find_first_of("+-*/^<>=!&|?(") == name.npos && name.find_first_of("0123456789.") != 0;
  const bool is_count = count.find_first_not_of("0123456789") == count.npos;
  if (!is_name || !is_count || count == "0" || count == "1") return;
  slips.push_back({false, kit::concat(call, " compares ", name, " with the number ", count,
                                      ". For the last ", count, " rows, write ", extreme, "(", name,
                                      ", ", count, ") in the source `derived`; for the number, ",
                                      "write ", function, "(", count, ", ", name, ")")});
}

/// The text has been parsed, so its brackets match.
inline std::vector<Slip> slips_in(std::string_view text) {
  struct Bracket {
    std::size_t at = 0;
    std::size_t commas = 0;
    bool has_compared = false;  // Since the last operator that binds more loosely.
  };
  std::vector<Slip> slips;
  std::vector<Bracket> open(1);
  for (std::size_t at = 0; at < text.size(); ++at) {
    Bracket& inner = open.back();
    const auto is_among = [&](std::string_view all) { return all.find(text[at]) != all.npos; };
    if (text[at] == '(') {
      open.push_back({at});
    } else if (text[at] == ')' && open.size() > 1) {
      const std::string_view before = text.substr(0, inner.at);
      if (before.ends_with("max") || before.ends_with("min")) {
        doubt_extreme(before.substr(inner.at - 3), text.substr(inner.at + 1, at - inner.at - 1),
                      inner.commas, slips);
      }
      open.pop_back();
    } else if (is_among(",&|?:")) {
      inner.commas += text[at] == ',' ? 1 : 0;
      inner.has_compared = false;
    } else if (is_among("<>=!")) {
      if (text.substr(at + 1).starts_with('=')) ++at;
      if (inner.has_compared) {
        slips.push_back({true,
                         "in a chain such as 30 < x < 70, the second comparison reads the 0 or 1 "
                         "that the first gives; write 30 < x && x < 70, or add brackets"});
      }
      inner.has_compared = true;
    }
  }
  return slips;
}

}  // namespace envrack::detail::expression
