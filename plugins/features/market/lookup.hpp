// An observation that depends on the env's bar alone: it is computed once, and stepping copies it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <envrack/lanes.hpp>
#include <envrack/setup.hpp>
#include <string>
#include <vector>

namespace envrack::market {

/// For each execution bar, how many rows of something may be seen.
using RowCounts = std::vector<std::uint32_t>;

/// One symbol's rows, after `length` empty ones. So the window that ends with the n-th real row
/// starts at row n, and a lane with too little history reads nothing but emptiness.
struct Frames {
  std::vector<float> plain;
  /// Instead of `plain`, where the result depends on the window: window n shows (value - centre) x
  /// scale, and 0 for NaN. Row n of `scalings` holds each column's centre, then each one's scale.
  std::vector<double> values;
  std::vector<double> scalings;
};

class Lookup {
 public:
  void observe(const Lanes& lanes) const;

 protected:
  /// `length` 0 leaves the axis of rows out, and no symbols that of symbols.
  void declare(Setup& setup, const std::string& description,
               const std::vector<std::string>& symbols, std::size_t length,
               const std::vector<std::string>& columns, std::uint32_t more_flags = 0);
  /// Adds the next symbol.
  void add(Frames frames, RowCounts counts);
  /// Instead gives the whole observation for each execution bar.
  void add_by_bar(std::vector<float> rows, std::size_t symbols = 1);

 private:
  struct Part {
    Frames frames;
    std::size_t map;    // Indexes `maps_`.
    std::size_t shift;  // Added to the bar where the map is empty.
  };

  void find_rows(const Part& part, const std::int64_t* bars, std::size_t count,
                 std::uint32_t* rows) const;

  Input<std::int64_t> bar_;
  Output<float> out_;
  std::size_t columns_ = 0;
  std::size_t window_ = 0;  // Values a symbol.
  std::size_t bars_ = 0;
  std::vector<Part> parts_;
  std::vector<RowCounts> maps_;
};

/// Refuses a value that float32 cannot hold, so that no observation needs checking in a step.
float narrow(double value, const std::string& column, std::int64_t time);

}  // namespace envrack::market
