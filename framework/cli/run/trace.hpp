// A trace: one CSV row for each lane's every reset and step.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/files.hpp"
#include "runtime/rack.hpp"

namespace envrack::host::cli {

class Trace {
 public:
  /// A signal's name, and how many cells it has.
  using Heading = std::pair<std::string, std::size_t>;

  /// `chosen` is a list with commas; without it, every public scalar is traced. Writes the header.
  Trace(OutputFile& file, const Composition& composition, const std::optional<std::string>& chosen);
  /// Goes on with a trace whose header has been written.
  Trace(OutputFile& file, const Composition& composition, const std::vector<Heading>& headings);

  std::vector<Heading> headings() const;

  /// Call it after a swap. A signal that went, or changed its size, leaves its cells blank.
  void follow(const Composition& composition);
  /// The signals that write() reads.
  std::vector<SignalId> signals() const;
  void write(const Rack& rack, Mask lanes);

 private:
  struct Column {
    std::string name;
    std::size_t count;
    SignalId id;
  };

  OutputFile* file_;
  std::vector<Column> columns_;
  std::string text_;
};

}  // namespace envrack::host::cli
