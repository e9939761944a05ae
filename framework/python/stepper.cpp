#include "python/stepper.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace envrack::host::python {

Stepper::Use::Use(Stepper& stepper) : stepper_(stepper) {
  if (stepper.busy_) {
    throw BusyError(
        "this environment is in the middle of a call, from another thread or from one of its own "
        "components; give each thread its own, or take turns with a lock");
  }
  if (!stepper.rack_) throw ClosedError("this environment is closed; make a new one");
  if (stepper.rack_->has_reverted()) stepper.follow_reverts();
  stepper.busy_ = true;
}

Stepper::Stepper(const CompositionPtr& composition, RackOptions options, ResultForm form)
    : form_(std::move(form)) {
  if (form_.single && (options.lanes != 1 || options.autoreset != Autoreset::disabled)) {
    throw InputError("a single environment has one lane and no autoreset");
  }
  options.listeners = {log_notice, signal_arrived, log_cause};
  without_gil([&] { rack_ = std::make_unique<Rack>(composition, options); });
  presenter_ = std::make_unique<Presenter>(*composition, options, form_);
}

Mask Stepper::take_mask(nb::handle mask) {
  if (mask.is_none()) return {};
  const std::byte* flags = elements_of(mask, ENVRACK_FLAG, rack_->lanes());
  mask_.resize(rack_->lanes());
  std::memcpy(mask_.data(), flags, mask_.size());
  return mask_;
}

nb::object Stepper::reset(nb::handle mask, nb::handle seeds) {
  const Use use(*this);
  std::vector<std::optional<std::uint64_t>> by_lane;
  if (!seeds.is_none()) {
    for (const nb::handle seed : nb::cast<nb::list>(seeds)) {
      by_lane.emplace_back();
      if (!seed.is_none()) by_lane.back() = nb::cast<std::uint64_t>(seed, false);
    }
  }
  return presenter_->reset(*rack_, take_mask(mask), by_lane);
}

bool Stepper::stage(SignalId id, nb::handle values) {
  const SignalInfo& action = rack_->composition().signals[id];
  if (form_.single && action.type == ENVRACK_I64 && action.shape.empty()) {
    if (const auto number = view_integer(values)) {
      *rack_->action_buffer<std::int64_t>(id) = *number;
      return true;
    }
  }
  const auto array = view_array(values, action.type);
  if (!array || array->count != rack_->lanes() * action.count) return false;
  Shape shape = array->shape;
  if (!form_.single) {
    if (shape.empty() || shape[0] != rack_->lanes()) return false;
    shape = shape.subspan(1);
  }
  const bool fits = action.shape.empty() ? shape.size() <= 1
                                         : std::equal(shape.begin(), shape.end(),
                                                      action.shape.begin(), action.shape.end());
  if (fits) std::memcpy(rack_->action_buffer(id), array->data, rack_->lanes() * action.bytes);
  return fits;
}

bool Stepper::stage_all(nb::handle actions) {
  const std::vector<SignalId>& ids = rack_->composition().actions;
  if (!PyDict_CheckExact(actions.ptr())) return ids.size() == 1 && stage(ids[0], actions);
  return nb::len(actions) == ids.size() && std::all_of(ids.begin(), ids.end(), [&](SignalId id) {
           const char* name = rack_->composition().signals[id].name.c_str();
           const nb::object part = nb::borrow(PyDict_GetItemString(actions.ptr(), name));
           return part.is_valid() && stage(id, part);
         });
}

nb::object Stepper::step(nb::handle actions, nb::handle mask) {
  const Use use(*this);
  if (!stage_all(actions)) return nb::none();
  return presenter_->step(*rack_, take_mask(mask));
}

nb::object Stepper::observe() {
  const Use use(*this);
  return presenter_->observe(*rack_);
}

nb::dict Stepper::policy_actions() {
  const Use use(*this);
  without_gil([&] { rack_->ask_policy(); });
  nb::dict parts;
  for (const SignalId id : rack_->composition().actions) {
    const SignalInfo& action = rack_->composition().signals[id];
    std::vector<std::size_t> shape = action.shape;
    shape.insert(shape.begin(), rack_->lanes());
    const Array array = new_array(action.type, shape);
    std::memcpy(array.data, rack_->action_buffer(id), rack_->lanes() * action.bytes);
    parts[action.name.c_str()] = array.object;
  }
  return parts;
}

nb::object Stepper::read(const std::string& name) {
  const Use use(*this);
  const SignalId id = rack_->composition().signal(name, "signal");
  const SignalInfo& signal = rack_->composition().signals[id];
  std::vector<std::size_t> shape = signal.shape;
  if (!form_.single) shape.insert(shape.begin(), rack_->lanes());
  const Array array = new_array(signal.type, shape);
  if (signal.has(ENVRACK_SIGNAL_DERIVED) || rack_->status(0) == LaneStatus::idle) {
    const Output output{id, array.data};
    without_gil([&] { rack_->observe({&output, 1}); });
  } else {
    std::memcpy(array.data, rack_->column(id), rack_->lanes() * signal.bytes);
  }
  return shape.empty() ? to_scalar(signal.type, array.data) : array.object;
}

void Stepper::set_setting(const std::string& name, nb::handle values, nb::handle mask) {
  const Use use(*this);
  const SignalId id = rack_->composition().signal(name, "setting");
  const SignalInfo& setting = rack_->composition().signals[id];
  rack_->set_setting(id, elements_of(values, setting.type, rack_->lanes() * setting.count),
                     take_mask(mask));
}

void Stepper::swap(const CompositionPtr& next, const SwapOptions& options) {
  const Use use(*this);
  auto presenter = std::make_unique<Presenter>(*next, rack_->options(), form_);
  without_gil([&] {
    last_swap_ = rack_->swap(next, options);
    // Here, since Ctrl-C may be raised as soon as the GIL is back.
    presenter_.swap(presenter);
    ++swaps_;
  });
}

void Stepper::follow_reverts() {
  form_ = form_.within(rack_->composition());
  presenter_ = std::make_unique<Presenter>(rack_->composition(), rack_->options(), form_);
  for (Revert& revert : rack_->take_reverts()) reverts_.push_back(std::move(revert));
}

std::vector<Revert> Stepper::take_reverts() {
  if (!busy_ && rack_ && rack_->has_reverted()) follow_reverts();
  return std::exchange(reverts_, {});
}

void Stepper::close() {
  if (!busy_ && !rack_) return;
  const Use use(*this);
  presenter_.reset();
  without_gil([&] { rack_.reset(); });
}

}  // namespace envrack::host::python
