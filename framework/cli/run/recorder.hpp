// The files that a run writes. None of them appears before finish().
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/files_in_use.hpp"
#include "cli/run/event_log.hpp"
#include "cli/run/output_copy.hpp"
#include "cli/run/run_record.hpp"
#include "cli/run/trace.hpp"

namespace envrack::host::cli {

class Recorder {
 public:
  /// For a resumed run, `state` is what save() gave, and refill() must follow.
  Recorder(const Arguments& arguments, const RunPlan& plan, Rack& rack,
           const Json* state = nullptr);
  void refill(const OutputCopy& copy);

  /// The signals that it reads from the rack's columns.
  std::vector<SignalId> signals() const;
  bool takes_standard_output() const;
  /// Refuses a composition that a swap would bring, if it reads one of these files.
  void expect(const Composition& composition) const;

  /// After a reset or a step of these lanes.
  void lanes_moved(Mask lanes);
  void episode_over(std::size_t lane);
  /// `reverted` lists the failures that made the rack swap by itself.
  void swapped(std::uint64_t step, const Composition& before, const Json* reverted = nullptr);

  /// Comes before save().
  void flush();
  /// Adds to the copy what was written since the last time, and gives the rest of the state.
  Json save(OutputCopy& copy);

  /// Whether no lane has moved, and no event has come.
  bool is_blank();
  /// Whether one of the files could not be written, and so has a gap.
  bool has_failed() const;
  /// A run that was cut short replaces no file: where one exists, NAME.partial.EXT is written.
  void finish(std::uint64_t steps_played, const Ending& ending);

 private:
  OutputFile& open(const std::string& path);
  void open_trace(const Arguments& arguments, const RunPlan& plan, const Json* state);
  void take_events();
  /// Null if the run does not write it.
  OutputFile* file_of(CopiedStream stream) const;

  Rack* rack_;
  Leftover leftover_;  // A checkpoint can make its files again.
  FilesInUse in_use_;
  std::deque<OutputFile> files_;
  std::optional<Trace> trace_;
  OutputFile* trace_file_ = nullptr;
  std::optional<RunRecord> record_;
  OutputFile* record_file_ = nullptr;
  std::optional<EventLog> events_;
  OutputFile* events_file_ = nullptr;
  OutputFile* export_file_ = nullptr;
  std::string export_format_;
  bool is_blank_ = true;
};

}  // namespace envrack::host::cli
