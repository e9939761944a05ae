// The source component that every adapter derives from: history, then each bar once it has closed.
#pragma once

#include <envrack/envrack.hpp>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "market_data.hpp"
#include "schema.hpp"

namespace envrack::live {

/// What a source's `symbol` or `symbols` names, sorted as the symbols of a file are.
std::vector<std::string> source_symbols(const Setup& setup);

/// Its schema comes from `source_schema`. It drops unfinished bars, checks the others, pages, polls
/// and aligns the symbols.
class BarSource {
 public:
  using Connect = std::function<std::unique_ptr<MarketData>(Client&, const Setup&)>;

  /// Calls `connect` once, loads the history and publishes the table.
  BarSource(Setup& setup, const Connect& connect);

  /// For the host: see ext/live.h.
  void grow(Setup& setup, std::int64_t time, std::int64_t timeout);

 private:
  class Feed;
  std::shared_ptr<Feed> feed_;
};

}  // namespace envrack::live
