#include "python/presenter.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/columns/values.hpp"

namespace envrack::host::python {
namespace {

void put(nb::handle dictionary, nb::handle key, nb::handle value) {
  if (PyDict_SetItem(dictionary.ptr(), key.ptr(), value.ptr()) < 0) throw nb::python_error();
}

nb::object new_dict() { return checked(PyDict_New()); }

nb::object interned(const std::string& text) {
  PyObject* name = to_str(text).release().ptr();
  PyUnicode_InternInPlace(&name);
  return nb::steal(name);
}

template <class... Items>
nb::object tuple_of(const Items&... items) {
  return checked(PyTuple_Pack(sizeof...(Items), items.ptr()...));
}

}  // namespace

ResultForm ResultForm::within(const Composition& composition) const {
  ResultForm form = *this;
  if (form.info) {
    std::erase_if(*form.info, [&](const auto& name) { return !composition.find_signal(name); });
  }
  return form;
}

Presenter::Presenter(const Composition& composition, const RackOptions& options,
                     const ResultForm& form)
    : lanes_(options.lanes), form_(form), same_step_(options.autoreset == Autoreset::same_step) {
  const auto add = [&](std::vector<Field>& fields, SignalId id, const char* name = nullptr) {
    fields.push_back(field(composition, id, name != nullptr ? name : composition.signals[id].name));
  };
  for (const SignalId id : composition.observations) {
    add(observations_, id);
    if (composition.signals[id].shape.empty()) observations_.back().shape.push_back(1);
  }
  const std::size_t width = composition.observation_width();
  flat_ = {no_id, ENVRACK_F32, width * sizeof(float), {lanes_, width}, {}, {}};
  for (const SignalId id : {own::reward, own::terminated, own::truncated}) add(outcomes_, id);
  if (form.info) {
    for (const std::string& name : *form.info) add(info_, composition.signal(name, "info"));
  } else {
    for (const SignalId id : composition.signals_with(ENVRACK_SIGNAL_INFO)) add(info_, id);
  }
  for (const SignalId id : composition.actions) {
    const SignalInfo& action = composition.signals[id];
    if (action.mask == no_id || (form.info && form.info->empty())) continue;
    add(info_, action.mask, ("mask of " + action.name).c_str());  // For _gym/masks.py.
  }
  add(results_, own::episode_return, "return");
  add(results_, own::step, "length");
  for (const SignalId id : composition.signals_with(
           ENVRACK_SIGNAL_RESULT | ENVRACK_SIGNAL_TERMINATES | ENVRACK_SIGNAL_TRUNCATES)) {
    add(results_, id);
  }

  if (form.single) {
    last_info_ = new_dict();
    last_bits_.resize(info_.size());
    for (const Field& value : info_) current_.push_back({value.id});
    for (const Field& result : results_) stepped_.push_back({result.id});
    for (auto* outputs : {&current_, &stepped_}) {
      std::erase_if(*outputs, [&](const Output& output) {
        return !composition.signals[output.signal].has(ENVRACK_SIGNAL_DERIVED);
      });
    }
    return;
  }
  for (const Field& outcome : outcomes_) stepped_.push_back({outcome.id});
  for (Field& result : results_) keep_at_end(result);
  if (!same_step_) return;
  for (Field& observation : observations_) keep_at_end(observation);
  for (Field& value : info_) keep_at_end(value);
}

Presenter::Field Presenter::field(const Composition& composition, SignalId id,
                                  const std::string& name) const {
  const SignalInfo& signal = composition.signals[id];
  Field made{id, signal.type, signal.bytes, {lanes_}, interned(name), interned("_" + name)};
  made.shape.insert(made.shape.end(), signal.shape.begin(), signal.shape.end());
  return made;
}

void Presenter::keep_at_end(Field& field) {
  auto& memory = ends_.try_emplace(field.id, nullptr, &std::free).first->second;
  if (!memory) {
    memory.reset(std::calloc(lanes_, field.bytes));
    if (!memory) throw std::bad_alloc();
    stepped_.push_back({field.id, memory.get(), true});
  }
  field.at_end = static_cast<std::byte*>(memory.get());
}

nb::object Presenter::reset(Rack& rack, Mask mask,
                            std::span<const std::optional<std::uint64_t>> seeds) {
  run([&] { rack.reset(mask, seeds, current_, flat_rows()); });
  if (form_.single) return present_lane(rack, &Presenter::lane_start);
  const nb::object observation = take_observation(rack);
  if (mask.empty()) return tuple_of(observation, take_info());
  chosen_.clear();
  for (std::size_t lane = 0; lane < lanes_; ++lane) {
    if (mask[lane] != 0) chosen_.push_back(lane);
  }
  const nb::object info = new_dict();
  for (const Field& value : info_) {
    put(info, value.key, sparse(value, value.array.data, chosen_));
    put(info, value.mask_key, mask_of(chosen_));
  }
  return tuple_of(observation, info);
}

nb::object Presenter::step(Rack& rack, Mask mask) {
  if (form_.single) {
    without_gil([&] { rack.step(mask, {current_, stepped_}); });
    return present_lane(rack, &Presenter::lane_step);
  }
  for (std::size_t i = 0; i < outcomes_.size(); ++i) {
    outcomes_[i].array = pool_.take(outcomes_[i].type, outcomes_[i].shape);
    stepped_[i].data = outcomes_[i].array.data;
  }
  run([&] {
    rack.step(mask, {current_, stepped_, flat_rows()});
    find_ended(mask);
  });
  const nb::object info = take_info();
  if (!chosen_.empty()) add_endings(info);
  const auto take = [&](std::size_t i) { return std::move(outcomes_[i].array.object); };
  return tuple_of(take_observation(rack), take(0), take(1), take(2), info);
}

nb::object Presenter::observe(Rack& rack) {
  run([&] { rack.observe(current_, flat_rows()); });
  return form_.single ? present_lane(rack, &Presenter::take_observation) : take_observation(rack);
}

nb::object Presenter::present_lane(Rack& rack, nb::object (Presenter::*present)(const Rack&)) {
  if (!rack.has_reverted()) return (this->*present)(rack);
  Presenter fresh(rack.composition(), rack.options(), form_.within(rack.composition()));
  return (fresh.*present)(rack);
}

nb::object Presenter::lane_start(const Rack& rack) {
  return tuple_of(take_observation(rack), lane_info(rack));
}

nb::object Presenter::lane_step(const Rack& rack) {
  const nb::object terminated = to_scalar(ENVRACK_FLAG, rack.column(own::terminated));
  const nb::object truncated = to_scalar(ENVRACK_FLAG, rack.column(own::truncated));
  const nb::object info = lane_info(rack);
  if (rack.status(0) == LaneStatus::ended) {
    put(info, interned("results"), lane_results(rack));
  }
  return tuple_of(take_observation(rack), to_scalar(ENVRACK_F64, rack.column(own::reward)),
                  terminated, truncated, info);
}

/// One lane is read from the rack's own columns afterwards. Many are written straight into arrays.
template <class Call>
void Presenter::run(const Call& call) {
  if (form_.single) return without_gil(call);
  current_.clear();
  if (form_.flatten) {
    prepare_observation(flat_);
  } else {
    for (Field& observation : observations_) {
      prepare_observation(observation);
      current_.push_back({observation.id, observation.array.data});
    }
  }
  // A derived signal is written to one place a call, so a second array is a copy of the first.
  std::vector<std::pair<Output, const Field*>> repeats;
  for (Field& value : info_) {
    value.array = pool_.take(value.type, value.shape);
    const auto first = std::find_if(current_.begin(), current_.end(),
                                    [&](const Output& other) { return other.signal == value.id; });
    if (first != current_.end()) {
      repeats.emplace_back(*first, &value);
    } else {
      current_.push_back({value.id, value.array.data});
    }
  }
  without_gil([&] {
    call();
    for (const auto& [first, value] : repeats) {
      std::memcpy(value->array.data, first.data, lanes_ * value->bytes);
    }
  });
}

void Presenter::prepare_observation(Field& field) {
  if (form_.copy) {
    field.array = pool_.take(field.type, field.shape);
    return;
  }
  if (!field.reused.is_valid()) {
    field.array = pool_.take(field.type, field.shape);
    // A capsule, since a caller could reach an array through `base` and resize it.
    field.reused = nb::capsule(field.array.object.release().ptr(), [](void* array) noexcept {
      Py_DECREF(static_cast<PyObject*>(array));
    });
  }
  field.array = array_on(field.type, field.shape, field.array.data, field.reused);
}

void Presenter::find_ended(Mask mask) {
  auto* reward = reinterpret_cast<double*>(outcomes_[0].array.data);
  const auto* terminated = reinterpret_cast<const std::uint8_t*>(outcomes_[1].array.data);
  const auto* truncated = reinterpret_cast<const std::uint8_t*>(outcomes_[2].array.data);
  chosen_.clear();
  for (std::size_t begin = 0; begin < lanes_; begin += 64) {
    const std::size_t end = std::min(begin + 64, lanes_);
    std::uint8_t any = 0;
    for (std::size_t lane = begin; lane < end; ++lane) any |= terminated[lane] | truncated[lane];
    for (std::size_t lane = begin; any != 0 && lane < end; ++lane) {
      const bool stepped = takes_part(mask, lane);
      if (stepped && (terminated[lane] | truncated[lane]) != 0) chosen_.push_back(lane);
    }
  }
  for (std::size_t lane = 0; lane < mask.size(); ++lane) {
    if (mask[lane] == 0) reward[lane] = 0;
  }
}

template <class Source>
nb::object Presenter::lane_observation(const Source& source) const {
  if (form_.flatten) {
    Array flat = new_array(ENVRACK_F32, flat_.lane_shape());
    auto* to = reinterpret_cast<float*>(flat.data);
    for (const Field& part : observations_) {
      to = append_floats(to, part.type, source(part), part.bytes / size_of(part.type));
    }
    return std::move(flat.object);
  }
  nb::object observation = new_dict();
  for (const Field& part : observations_) {
    put(observation, part.key, copied_array(part.type, part.lane_shape(), source(part)));
  }
  return observation;
}

nb::object Presenter::take_observation(const Rack& rack) {
  if (form_.single) {
    return lane_observation([&](const Field& part) { return rack.column<std::byte>(part.id); });
  }
  if (form_.flatten) return std::move(flat_.array.object);
  nb::object observation = new_dict();
  for (Field& part : observations_) {
    put(observation, part.key, std::exchange(part.array.object, {}));
  }
  return observation;
}

nb::object Presenter::lane_value(const Rack& rack, const Field& field) {
  const void* at = rack.column(field.id);
  return field.shape.size() == 1 ? to_scalar(field.type, at)
                                 : copied_array(field.type, field.lane_shape(), at);
}

nb::object Presenter::lane_info(const Rack& rack) {
  for (std::size_t i = 0; i < info_.size(); ++i) {
    const Field& value = info_[i];
    std::optional<std::uint64_t> bits;
    if (value.shape.size() == 1 && value.bytes == sizeof(std::uint64_t)) {
      std::memcpy(&bits.emplace(), rack.column(value.id), sizeof(std::uint64_t));
      if (bits == last_bits_[i]) continue;
    }
    put(last_info_, value.key, lane_value(rack, value));
    last_bits_[i] = bits;
  }
  return checked(PyDict_Copy(last_info_.ptr()));
}

nb::object Presenter::lane_results(const Rack& rack) const {
  nb::object results = new_dict();
  for (const Field& result : results_) put(results, result.key, lane_value(rack, result));
  return results;
}

nb::object Presenter::take_info() {
  nb::object info = new_dict();
  for (Field& value : info_) {
    const Array mask = pool_.take(ENVRACK_FLAG, {&lanes_, 1});
    std::memset(mask.data, 1, lanes_);
    put(info, value.key, std::exchange(value.array.object, {}));
    put(info, value.mask_key, mask.object);
  }
  return info;
}

nb::object Presenter::mask_of(const std::vector<std::size_t>& lanes) {
  Array mask = pool_.take(ENVRACK_FLAG, {&lanes_, 1});
  std::memset(mask.data, 0, lanes_);
  for (const std::size_t lane : lanes) mask.data[lane] = std::byte{1};
  return std::move(mask.object);
}

void Presenter::put_masked(nb::handle info, const char* key, nb::handle value) {
  put(info, interned(key), value);
  put(info, interned(std::string("_") + key), mask_of(chosen_));
}

nb::object Presenter::sparse(const Field& field, const std::byte* values,
                             const std::vector<std::size_t>& lanes) {
  Array array = pool_.take(field.type, field.shape);
  std::memset(array.data, 0, lanes_ * field.bytes);
  for (const std::size_t lane : lanes) {
    std::memcpy(array.data + lane * field.bytes, values + lane * field.bytes, field.bytes);
  }
  return std::move(array.object);
}

nb::object Presenter::values_at_end(const std::vector<Field>& fields) {
  nb::object values = new_dict();
  for (const Field& value : fields) {
    put(values, value.key, sparse(value, value.at_end, chosen_));
    put(values, value.mask_key, mask_of(chosen_));
  }
  return values;
}

void Presenter::add_endings(nb::handle info) {
  if (!same_step_) return put_masked(info, "results", values_at_end(results_));
  const Array observations = new_object_array(lanes_);
  auto* slots = reinterpret_cast<PyObject**>(observations.data);
  for (const std::size_t lane : chosen_) {
    nb::object last =
        lane_observation([&](const Field& part) { return part.at_end + lane * part.bytes; });
    Py_DECREF(std::exchange(slots[lane], last.release().ptr()));
  }
  const nb::object last_info = values_at_end(info_);
  put_masked(last_info, "results", values_at_end(results_));
  put_masked(info, "final_obs", observations.object);
  put_masked(info, "final_info", last_info);
}

}  // namespace envrack::host::python
