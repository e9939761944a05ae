// What the square brackets after a signal's name choose.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../error.hpp"
#include "../kit/text.hpp"
#include "../signal.hpp"

namespace envrack::detail {

inline constexpr std::size_t whole_axis = SIZE_MAX;

/// "x[a, 2]" and "x[a][2]" both give a and 2. Nothing if the brackets do not pair up.
inline std::optional<std::vector<std::string_view>> subscripts_of(std::string_view text) {
  std::vector<std::string_view> all;
  for (std::size_t at = text.find('['); at < text.size();) {
    const std::size_t end = text.find_first_of(",]", at + 1);
    if (end == text.npos || (text[at] != '[' && text[at] != ',')) return std::nullopt;
    std::string_view one = text.substr(at + 1, end - at - 1);
    while (one.starts_with(' ')) one.remove_prefix(1);
    while (one.ends_with(' ')) one.remove_suffix(1);
    all.push_back(one);
    at = text[end] == ',' ? end : end + 1;
    if (text[end] == ']' && at < text.size() && text[at] != '[') return std::nullopt;
  }
  return all;
}

inline std::optional<std::int64_t> whole_number(std::string_view text) {
  std::int64_t number = 0;
  const char* const last = text.data() + text.size();
  const auto read = std::from_chars(text.data(), last, number);
  return read.ec == std::errc() && read.ptr == last ? std::optional(number) : std::nullopt;
}

/// A negative index counts from the end.
inline std::optional<std::size_t> place_among(std::size_t length, std::int64_t index) {
  const auto count = static_cast<std::int64_t>(length);
  if (index < -count || index >= count) return std::nullopt;
  return static_cast<std::size_t>(index < 0 ? index + count : index);
}

/// Chooses by a label, on the first axis that has it and is still whole. False if there is none.
inline bool choose_label(const envrack_signal& signal, std::string_view label,
                         std::vector<std::size_t>& places) {
  if (label.size() > 1 && label.front() == label.back() && label.find_first_of("'\"") == 0) {
    label = label.substr(1, label.size() - 2);
  }
  for (std::size_t axis = 0; axis < places.size(); ++axis) {
    const std::vector<std::string> labels = kit::names_of(signal.labels[axis]);
    const auto found = std::ranges::find(labels, label);
    if (places[axis] != whole_axis || found == labels.end()) continue;
    places[axis] = static_cast<std::size_t>(found - labels.begin());
    return true;
  }
  return false;
}

/// For each axis of the signal, the place that `text` chooses on it, or `whole_axis`.
inline std::vector<std::size_t> places_in(const envrack_signal& signal, const std::string& text,
                                          const std::string& parameter) {
  const auto refuse = [&](const auto&... why) {
    throw Refusal(parameter, kit::concat("'", text, "'", why...));
  };
  const std::string name = text.substr(0, text.find('['));
  const auto given = subscripts_of(text).value_or(std::vector<std::string_view>());
  if (given.empty() && name != text) refuse(" has a bracket out of place; write ", name, "[0]");

  std::vector<std::size_t> places(signal.rank, whole_axis);
  if (const auto index = given.size() == 1 ? whole_number(given[0]) : std::nullopt) {
    const std::size_t count = count_of(signal);
    std::size_t rest = place_among(count, *index).value_or(count);
    if (rest == count) {
      refuse(" is not there; choose from ", name, "[0] to ", name, "[", count - 1,
             "], or put a label that is a number in quotes");
    }
    for (std::size_t axis = places.size(); axis-- > 0; rest /= signal.shape[axis]) {
      places[axis] = rest % signal.shape[axis];
    }
    return places;
  }

  std::vector<std::int64_t> indices;
  for (const std::string_view subscript : given) {
    if (const auto index = whole_number(subscript)) {
      indices.push_back(*index);
    } else if (!choose_label(signal, subscript, places)) {
      std::vector<std::string> left;
      for (std::size_t axis = 0; axis < places.size(); ++axis) {
        if (places[axis] != whole_axis) continue;
        for (const std::string& label : kit::names_of(signal.labels[axis])) left.push_back(label);
      }
      refuse(": ", kit::unknown_name("label", subscript, left));
    }
  }
  for (std::size_t axis = places.size(); axis-- > 0 && !indices.empty();) {
    if (places[axis] != whole_axis) continue;
    places[axis] = place_among(signal.shape[axis], indices.back()).value_or(whole_axis);
    if (places[axis] == whole_axis) {
      refuse(": ", indices.back(), " is not on its axis; give 0 to ", signal.shape[axis] - 1);
    }
    indices.pop_back();
  }
  if (!indices.empty()) refuse(" chooses on more axes than the ", signal.rank, " that there are");
  return places;
}

/// The parser of expressions takes only letters, digits and _.[] for a name. This hides from it
/// whatever else stands within square brackets, such as -1 or BTC/USD.
class HiddenSubscripts {
 public:
  std::string hide(std::string text) {
    constexpr std::string_view plain =
        "0123456789_.abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    for (auto open = text.find('['); open != text.npos; open = text.find('[', open + 1)) {
      const std::size_t close = text.find(']', open);
      if (close == text.npos || text.find_first_not_of(plain, open + 1) == close) continue;
      const std::string hidden = text.substr(open, close + 1 - open);
      const auto same = std::ranges::find(hidden_, hidden);
      text.replace(open, hidden.size(), stand_in(static_cast<std::size_t>(same - hidden_.begin())));
      if (same == hidden_.end()) hidden_.push_back(hidden);
    }
    return text;
  }

  std::string restore(std::string text) const {
    for (std::size_t k = 0; k < hidden_.size(); ++k) {
      const std::string mark = stand_in(k);
      for (auto at = text.find(mark); at != text.npos;
           at = text.find(mark, at + hidden_[k].size())) {
        text.replace(at, mark.size(), hidden_[k]);
      }
    }
    return text;
  }

 private:
  static std::string stand_in(std::size_t k) { return kit::concat("[._", k, "_.]"); }

  std::vector<std::string> hidden_;
};

}  // namespace envrack::detail
