// Writes the events that components send.
#pragma once

#include <string>
#include <vector>

#include "cli/run/event_record.hpp"
#include "core/files.hpp"
#include "runtime/step/worker.hpp"

namespace envrack::host::cli {

/// Each record starts with lane, episode, step and event. JSON lines go out at once; CSV is kept
/// until finish(), since only then are all its columns known.
class EventLog {
 public:
  EventLog(OutputFile& file, bool as_csv) : file_(&file), as_csv_(as_csv) {}

  void add(const std::vector<Event>& events);
  void finish();

  /// What a CSV log holds back, for a checkpoint. `rows` only grows.
  struct Held {
    std::vector<std::string> columns{R"("lane")", R"("episode")", R"("step")", R"("event")"};
    std::string rows;  // For each, a word that counts its cells, and its text as a block.
  };
  /// Null for JSON lines.
  Held* held() { return as_csv_ ? &held_ : nullptr; }

 private:
  using Fields = std::span<const EventRecord::Field>;

  void write_line(Fields fields);
  void keep_row(Fields fields);

  OutputFile* file_;
  bool as_csv_;
  EventRecord record_;
  std::string line_;
  std::vector<std::string_view> cells_;
  Held held_;
};

}  // namespace envrack::host::cli
