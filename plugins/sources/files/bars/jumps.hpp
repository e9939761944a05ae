// The bars that open a split's distance from the last close.
#pragma once

#include <cstddef>
#include <envrack/setup.hpp>
#include <string>
#include <vector>

#include "bars/bar_length.hpp"

namespace envrack::files {

class Jumps {
 public:
  Jumps(const ParsedRows& bars, const std::vector<SymbolRange>& series,
        const std::vector<std::string>& symbols, bool adjusted);

  /// Call it in `ready`. It leaves out the symbols whose splits an exchange books, since that
  /// knows which of their jumps are left.
  void give_notice(Setup& setup) const;

 private:
  struct OfSymbol {
    std::string symbol;  // Empty for the only one, which an env may name as it likes.
    std::string first;
    std::size_t count = 0;
  };

  std::vector<OfSymbol> found_;
  bool adjusted_;
};

}  // namespace envrack::files
