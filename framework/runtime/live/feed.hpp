// The newest tables of a live source. Compositions and racks share a source, so any of them may ask
// it to grow, one at a time, and each takes up the result when it next needs rows.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/columns/longer_table.hpp"
#include "runtime/step/worker.hpp"

namespace envrack::host {

class Feed {
 public:
  using Tables = std::map<std::string, TablePtr>;

  /// Null unless the instance is a source that can grow a table.
  static std::shared_ptr<Feed> of(const Instance& instance);

  /// Asks `source` for more, as ext/live.h describes, and gives the tables that are newer than
  /// those of `composition`. If another rack has already grown them, it does not wait.
  Tables grow(const Instance& source, const Composition& composition, std::int64_t time,
              std::int64_t timeout, const Listeners& listeners);

 private:
  Tables newer_than(const Composition& composition) const;
  void take(const std::string& name, const TablePtr& offered, std::vector<std::string>& notices);

  std::timed_mutex mutex_;
  std::uint64_t generation_ = 0;
  Tables newest_;
  std::vector<std::string> told_;  // The notices that came with the last tables.
};

}  // namespace envrack::host
