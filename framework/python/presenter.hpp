// Runs a rack's calls, and gives their results in Gymnasium's forms.
#pragma once

#include <cstdlib>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "python/arrays.hpp"
#include "runtime/rack.hpp"

namespace envrack::host::python {

struct ResultForm {
  bool single = false;  // One lane, with no axis for it and with Python's own scalars.
  bool flatten = false;
  bool copy = true;
  std::optional<std::vector<std::string>> info{};  // In place of the signals flagged as info.

  /// Without the names in `info` that the composition lacks.
  ResultForm within(const Composition& composition) const;
};

/// Serves one composition, so a swap needs a new one.
class Presenter {
 public:
  Presenter(const Composition& composition, const RackOptions& options, const ResultForm& form);

  /// (observation, info)
  nb::object reset(Rack& rack, Mask mask, std::span<const std::optional<std::uint64_t>> seeds);
  /// (observation, reward, terminated, truncated, info)
  nb::object step(Rack& rack, Mask mask);
  nb::object observe(Rack& rack);

 private:
  struct Field {
    SignalId id;
    envrack_type type;
    std::size_t bytes;               // A lane.
    std::vector<std::size_t> shape;  // With the axis of lanes.
    nb::object key;
    nb::object mask_key;
    std::byte* at_end = nullptr;  // By lane: the value with which its episode ended.
    Array array{};                // This call's.
    nb::object reused{};          // Keeps the memory of `array` from call to call.

    Shape lane_shape() const { return Shape(shape).subspan(1); }
  };

  Field field(const Composition& composition, SignalId id, const std::string& name) const;
  void keep_at_end(Field& field);

  template <class Call>
  void run(const Call& call);
  void prepare_observation(Field& field);
  /// Null unless many lanes are flattened.
  float* flat_rows() const { return reinterpret_cast<float*>(flat_.array.data); }
  void find_ended(Mask mask);

  template <class Source>
  nb::object lane_observation(const Source& source) const;
  nb::object take_observation(const Rack& rack);
  /// What `present` gives for one lane. A revert has changed the columns that it would read, so
  /// then another presenter stands in.
  nb::object present_lane(Rack& rack, nb::object (Presenter::*present)(const Rack&));
  nb::object lane_start(const Rack& rack);
  nb::object lane_step(const Rack& rack);
  nb::object lane_info(const Rack& rack);
  nb::object lane_results(const Rack& rack) const;
  static nb::object lane_value(const Rack& rack, const Field& field);
  nb::object take_info();
  nb::object mask_of(const std::vector<std::size_t>& lanes);
  void put_masked(nb::handle info, const char* key, nb::handle value);
  nb::object sparse(const Field& field, const std::byte* values,
                    const std::vector<std::size_t>& lanes);
  nb::object values_at_end(const std::vector<Field>& fields);
  void add_endings(nb::handle info);

  std::size_t lanes_;
  ResultForm form_;
  bool same_step_;
  std::vector<Field> observations_;
  std::vector<Field> outcomes_;  // The reward, terminated and truncated.
  std::vector<Field> info_;
  std::vector<Field> results_;
  Field flat_{};

  // Copying a dict is much quicker than filling one, so a single lane's info is kept up to date
  // here, by the bits that each scalar last had.
  nb::object last_info_;
  std::vector<std::optional<std::uint64_t>> last_bits_;

  std::map<SignalId, std::unique_ptr<void, decltype(&std::free)>> ends_;
  std::vector<Output> current_;
  std::vector<Output> stepped_;
  std::vector<std::size_t> chosen_;  // The lanes that this call has ended, or reset by mask.
  ArrayPool pool_;
};

}  // namespace envrack::host::python
