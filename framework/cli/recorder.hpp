// The files that a run writes. None of them appears before finish().
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/event_log.hpp"
#include "cli/files_in_use.hpp"
#include "cli/run_record.hpp"
#include "cli/trace.hpp"

namespace envrack::host::cli {

class Recorder {
 public:
  Recorder(const Arguments& arguments, const RunPlan& plan, Rack& rack);

  /// The signals that it reads from the rack's columns.
  std::vector<SignalId> signals() const;
  bool takes_standard_output() const;
  /// Refuses a composition that a swap would bring, if it reads one of these files.
  void expect(const Composition& composition) const;

  /// After a reset or a step of these lanes.
  void lanes_moved(Mask lanes);
  void episode_over(std::size_t lane);
  void swapped(std::uint64_t step, const Composition& before);

  /// A run that was cut short replaces no file: where one exists, NAME.partial.EXT is written.
  void finish(std::uint64_t steps_played, bool cut_short);

 private:
  OutputFile& open(const std::string& path);

  Rack* rack_;
  FilesInUse in_use_;
  std::deque<OutputFile> files_;
  std::optional<Trace> trace_;
  std::optional<RunRecord> record_;
  OutputFile* record_file_ = nullptr;
  std::optional<EventLog> events_;
  OutputFile* export_file_ = nullptr;
  std::string export_format_;
};

}  // namespace envrack::host::cli
