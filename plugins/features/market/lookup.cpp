#include "lookup.hpp"

namespace envrack::market {

void Lookup::declare(Setup& setup, const std::string& description,
                     const std::vector<std::string>& symbols,
                     const std::vector<std::string>& columns, std::uint32_t flags) {
  Signal signal{.description = description, .flags = flags};
  for (const auto* labels : {&symbols, &columns}) {
    if (labels->empty()) continue;
    signal.shape.push_back(labels->size());
    signal.labels.push_back(*labels);
  }
  by_bar_ = trading::ByBar(setup, signal);
}

void Lookup::observe_spaced(const Lanes& lanes, std::size_t stride) const {
  by_bar_.observe(lanes, stride);
}

}  // namespace envrack::market
