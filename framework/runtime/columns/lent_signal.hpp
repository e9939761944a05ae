// A signal's declaration in the form that C reads.
#pragma once

#include <array>
#include <utility>

#include <envrack/kit/text.hpp>

#include "runtime/columns/signal_info.hpp"

namespace envrack::host {

struct LentSignal {
  explicit LentSignal(SignalInfo original)
      : info(std::move(original)), categories(info.categories) {
    plain = {.struct_size = sizeof plain,
             .type = info.type,
             .name = info.name.c_str(),
             .description = info.description.c_str(),
             .flags = info.flags,
             .rank = static_cast<std::uint32_t>(info.shape.size()),
             .shape = {},
             .low = info.low,
             .high = info.high,
             .categories = categories.get(),
             .labels = {},
             .edited_with = info.edited_with.empty() ? nullptr : info.edited_with.c_str(),
             .mask_of = info.mask_of.empty() ? nullptr : info.mask_of.c_str()};
    for (std::size_t axis = 0; axis < info.shape.size(); ++axis) {
      plain.shape[axis] = static_cast<std::uint32_t>(info.shape[axis]);
      labels[axis] = kit::NameList(info.labels[axis]);
      plain.labels[axis] = labels[axis].get();
    }
  }
  LentSignal(const LentSignal&) = delete;
  LentSignal& operator=(const LentSignal&) = delete;
  ~LentSignal() = default;

  SignalInfo info;
  kit::NameList categories;
  std::array<kit::NameList, ENVRACK_MAX_RANK> labels;
  envrack_signal plain{};
};

}  // namespace envrack::host
