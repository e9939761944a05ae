#include "check/checker/recording.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/columns/values.hpp"

namespace envrack::host {

using kit::concat;

std::string difference(const Composition& composition, const Digest& expected,
                       const Digest& found) {
  if (expected.size() != found.size()) return "the components declare other signals";
  // The host's own signals only follow from the others, so they are blamed last.
  for (std::size_t turn = 0; turn < expected.size(); ++turn) {
    const SignalId id = (turn + own::count) % expected.size();
    if (expected[id] == found[id]) continue;
    std::string text =
        concat("at step ", expected[own::step], " of episode ", expected[own::episode], ", ");
    if (id == composition.signals.size()) {
      return concat(text, composition.policy()->label(), " chooses another action");
    }
    const SignalInfo& signal = composition.signals[id];
    text += composition.signal_in_words(id);
    if (signal.count != 1) return text + " differs";
    const auto value = [&](std::uint64_t bits) {
      alignas(std::uint64_t) char bytes[sizeof bits];
      std::memcpy(bytes, &bits, sizeof bits);
      std::string shown;
      append_element(shown, signal.type, bytes, 0);
      return shown;
    };
    return concat(text, " is ", value(found[id]), " and not ", value(expected[id]));
  }
  return "";
}

std::string difference(const Composition& composition, const Recording& expected,
                       const Recording& found) {
  const auto [left, right] =
      std::mismatch(expected.begin(), expected.end(), found.begin(), found.end());
  return left == expected.end() || right == found.end() ? ""
                                                        : difference(composition, *left, *right);
}

std::string difference(const Composition& composition, const std::vector<Recording>& expected,
                       const std::vector<Recording>& found) {
  for (std::size_t lane = 0; lane < expected.size(); ++lane) {
    std::string text = difference(composition, expected[lane], found[lane]);
    if (!text.empty()) return text;
  }
  return "";
}

}  // namespace envrack::host
