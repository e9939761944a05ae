#include "runtime/compose/masks.hpp"

#include <cmath>

#include "core/error.hpp"

namespace envrack::host {
namespace {

void connect_mask(Composition& composition, SignalId id) {
  using kit::concat;
  const SignalInfo& mask = composition.signals[id];
  const std::string masks = concat(composition.instances[mask.owner]->label(), ": its signal '",
                                   mask.name, "' masks '", mask.mask_of, "'");
  const auto found = composition.find_signal(mask.mask_of);
  if (!found || !composition.signals[*found].has(ENVRACK_SIGNAL_ACTION) ||
      composition.signals[*found].is_float()) {
    throw InputError(
        concat(masks, ", which is no action of whole numbers here; choose another action"));
  }
  SignalInfo& action = composition.signals[*found];
  if (mask.count % action.count != 0 || mask.count / action.count != choices_of(action)) {
    throw InputError(concat(masks, " with ", mask.count, " flags, but that is ", action.type_text(),
                            " with ", choices_of(action),
                            " choices; a mask needs a flag for each choice of each element"));
  }
  if (action.mask != no_id) {
    const InstanceId rival = composition.signals[action.mask].owner;
    throw InputError(concat(masks, ", and so does ", composition.instances[rival]->label(),
                            "; an action has one mask, so keep one of the two"));
  }
  action.mask = id;
}

}  // namespace

std::size_t choices_of(const SignalInfo& action) {
  return static_cast<std::size_t>(std::floor(action.high) - std::ceil(action.low) + 1);
}

void connect_masks(Composition& composition) {
  for (SignalId id = 0; id < composition.signals.size(); ++id) {
    if (!composition.signals[id].mask_of.empty()) connect_mask(composition, id);
  }
}

}  // namespace envrack::host
