// Building messages, and passing lists of names to and from C.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace envrack::detail {

/// Insertions, deletions, substitutions and swaps of neighbours that turn `a` into `b`.
inline std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  for (std::size_t j = 0; j <= b.size(); ++j) row[j] = j;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row[b.size()];
}

inline constexpr std::size_t longest_number = 32;

/// `first` has room for the longest number. Returns the end of what it wrote.
template <class Number>
char* write_number(char* first, Number number) {
  char* const last = first + longest_number;
  if constexpr (std::is_floating_point_v<Number>) {
    // The shortest form of 100000 is 1e+05, which nobody wants to read.
    const Number size = number < 0 ? -number : number;
    if (size >= 1 && size < static_cast<Number>(1e15)) {
      const auto whole = static_cast<long long>(number);
      if (static_cast<Number>(whole) == number) return std::to_chars(first, last, whole).ptr;
      return std::to_chars(first, last, number, std::chars_format::fixed).ptr;
    }
  }
  return std::to_chars(first, last, number).ptr;
}

}  // namespace envrack::detail

namespace envrack::kit {

/// Appends text as it is, and a number in the shortest form that reads back exactly.
template <class Piece>
void append(std::string& text, const Piece& piece) {
  if constexpr (std::is_arithmetic_v<Piece> && !std::is_same_v<Piece, char>) {
    std::array<char, detail::longest_number> digits{};
    text.append(digits.data(), detail::write_number(digits.data(), piece));
  } else {
    text += piece;
  }
}

/// Text and numbers, one after another: concat("row ", 12, " of ", name).
template <class... Pieces>
std::string concat(const Pieces&... pieces) {
  std::string text;
  (append(text, pieces), ...);
  return text;
}

/// "open, high, low"
inline std::string join(const std::vector<std::string>& names, std::string_view between = ", ") {
  std::string text;
  for (const std::string& name : names) {
    if (&name != names.data()) text += between;
    text += name;
  }
  return text;
}

/// Changes ASCII letters alone, whatever the locale.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

/// The allowed name that `given` was probably meant to be, or "" if none is close.
inline std::string nearest(std::string_view given, const std::vector<std::string>& allowed) {
  const std::string wanted = lower_case(given.substr(0, 200));
  std::string best;
  std::size_t best_distance = wanted.size() / 2 + 2;
  for (const std::string& name : allowed) {
    const std::string candidate = lower_case(name);
    std::size_t distance = detail::edit_distance(wanted, candidate);
    if (distance >= std::max(wanted.size(), candidate.size())) continue;
    if (wanted.size() > 2 && candidate.find(wanted) != std::string::npos) {
      distance = std::min<std::size_t>(distance, 2);
    }
    if (distance < best_distance) {
      best = name;
      best_distance = distance;
    }
  }
  return best;
}

/// "unknown column 'clsoe'; did you mean 'close'? Allowed: open, close"
inline std::string unknown_name(std::string_view what, std::string_view given,
                                std::vector<std::string> allowed) {
  std::string text = concat("unknown ", what, " '", given, "'");
  if (allowed.empty()) return text + "; there are none to choose from";
  const std::string match = nearest(given, allowed);
  text += match.empty() ? "." : concat("; did you mean '", match, "'?");
  constexpr std::size_t most_listed = 60;
  if (allowed.size() > most_listed) {
    const std::size_t rest = allowed.size() - most_listed;
    allowed.resize(most_listed);
    allowed.push_back(concat("and ", rest, " more"));
  }
  return concat(text, " Allowed: ", join(allowed));
}

/// Copies a list that ends with a null pointer.
inline std::vector<std::string> names_of(const char* const* list) {
  std::vector<std::string> names;
  for (; list != nullptr && *list != nullptr; ++list) names.emplace_back(*list);
  return names;
}

/// Lends `names` to C as a list that ends with a null pointer, or as null if there are none. The
/// names must outlive it.
class NameList {
 public:
  NameList() = default;
  explicit NameList(const std::vector<std::string>& names) {
    for (const std::string& name : names) pointers_.push_back(name.c_str());
    if (!names.empty()) pointers_.push_back(nullptr);
  }
  const char* const* get() const { return pointers_.empty() ? nullptr : pointers_.data(); }

 private:
  std::vector<const char*> pointers_;
};

}  // namespace envrack::kit
