// Parameters and signals that may differ from symbol to symbol.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "../signal.hpp"
#include "../value.hpp"

namespace envrack::trading {

/// Each symbol's value of a parameter. That is one value for all, or an object with one for each,
/// which may name further symbols. If the parameter is absent, so is every value.
inline std::vector<Value> read_per_symbol(const Value& parameter,
                                          const std::vector<std::string>& symbols) {
  if (!parameter.is_object()) return {symbols.size(), parameter};
  std::vector<Value> values;
  for (const std::string& symbol : symbols) {
    values.push_back(parameter[symbol]);
    if (values.back().exists()) continue;
    std::string strays;
    for (const Value& member : parameter.items()) {
      if (std::find(symbols.begin(), symbols.end(), member.key()) != symbols.end()) continue;
      strays = ". It has an " + kit::unknown_name("symbol", member.key(), symbols);
    }
    parameter.refuse(kit::concat("it has nothing for the symbol '", symbol,
                                 "'; give one value for all symbols, or one for each", strays));
  }
  return values;
}

/// Gives a scalar signal an axis of symbols. With one symbol it stays a scalar.
inline Signal with_symbol_axis(Signal signal, const std::vector<std::string>& symbols) {
  if (symbols.size() == 1) return signal;
  signal.shape = {symbols.size()};
  signal.labels = {symbols};
  return signal;
}

}  // namespace envrack::trading
