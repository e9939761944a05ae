// Counts and events, one lane at a time. They stand apart from the engine, which inlines all else.
#pragma once

#include "model.hpp"

namespace envrack::simulated {

class Reporter {
 public:
  static constexpr std::size_t no_asset = SIZE_MAX;

  struct BookedFill {
    double quantity, price, point, fee;
    double forgiven;  // The loss beyond the margin.
    double mid;
    const char* cause;
    std::int64_t order;
  };

  explicit Reporter(const SimulatedModel& model) : model_(model) {}
  void attach(const Lanes& lanes) {
    lanes_ = &lanes;
    recording_ = lanes.recording();
  }
  bool recording() const { return recording_; }

  void rejected(std::size_t lane, std::size_t asset, int reason, std::int64_t order) const;
  void trimmed(std::size_t lane, std::size_t asset, int reason, std::int64_t order) const;
  void split(std::size_t lane, std::size_t asset, double ratio) const;

  // Call these only while recording.
  void cancelled(std::size_t lane, std::size_t asset, int reason, std::int64_t order) const;
  void fill(std::size_t lane, std::size_t asset, Moment moment, const BookedFill& fill) const;
  void charge(std::size_t lane, std::size_t asset, Moment due, double amount,
              const char* cause) const;
  /// Each payment on a position of this value in the span that ends at `until`.
  void funding(std::size_t lane, std::size_t asset, Moment until, double value) const;

 private:
  std::size_t row_of(std::size_t lane) const;

  const SimulatedModel& model_;
  const Lanes* lanes_ = nullptr;
  bool recording_ = false;
};

}  // namespace envrack::simulated
