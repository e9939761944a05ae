// A rack as Python sees it. Every call checks its arguments, so none can corrupt memory.
#pragma once

#include <memory>
#include <string>

#include "python/presenter.hpp"

namespace envrack::host::python {

class Stepper {
 public:
  Stepper(const CompositionPtr& composition, RackOptions options, ResultForm form);

  /// Lends out the rack, or refuses if it is closed, or in use by this thread or another.
  class Use {
   public:
    explicit Use(Stepper& stepper);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() { stepper_.busy_ = false; }

    Rack* operator->() const { return stepper_.rack_.get(); }

   private:
    Stepper& stepper_;
  };

  /// `seeds` is None, or a list with an int or None for each lane.
  nb::object reset(nb::handle mask, nb::handle seeds);
  /// None, with nothing done, unless `actions` has exactly the declared types and shapes.
  nb::object step(nb::handle actions, nb::handle mask);
  nb::object observe();
  /// By name, each part of the policy's action, with an axis of lanes even if there is one.
  nb::dict policy_actions();
  nb::object read(const std::string& name);
  void set_setting(const std::string& name, nb::handle values, nb::handle mask);
  void swap(const CompositionPtr& next, const SwapOptions& options);
  std::size_t swaps() const { return swaps_; }
  const SwapReport& last_swap() const { return last_swap_; }
  /// Those since the last call. It works on a rack that is closed or in use too.
  std::vector<Revert> take_reverts();
  void close();

 private:
  void follow_reverts();
  /// A copy, since other threads may write to the array while the GIL is released.
  Mask take_mask(nb::handle mask);
  bool stage(SignalId id, nb::handle values);
  bool stage_all(nb::handle actions);

  ResultForm form_;
  bool busy_ = false;  // The GIL guards it.
  std::size_t swaps_ = 0;
  SwapReport last_swap_;
  std::vector<Revert> reverts_;
  std::unique_ptr<Rack> rack_;
  std::unique_ptr<Presenter> presenter_;
  std::vector<std::uint8_t> mask_;
};

}  // namespace envrack::host::python
