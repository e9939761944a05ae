// A feature with a few named values for each symbol at each bar.
#pragma once

#include <cstdint>
#include <envrack/trading/by_bar.hpp>
#include <string>
#include <vector>

namespace envrack::market {

class Lookup {
 public:
  void observe(const Lanes& lanes) const { observe_spaced(lanes, 0); }
  /// It is not inline, so that it is compiled with the optimised sources.
  void observe_spaced(const Lanes& lanes, std::size_t stride) const;

 protected:
  /// No symbols leaves their axis out.
  void declare(Setup& setup, const std::string& description,
               const std::vector<std::string>& symbols, const std::vector<std::string>& columns,
               std::uint32_t flags = 0);

  trading::ByBar by_bar_;
};

}  // namespace envrack::market
