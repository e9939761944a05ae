#include "cli/run/recorder.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "cli/console.hpp"
#include "core/error.hpp"

namespace envrack::host::cli {
namespace {

namespace fs = std::filesystem;
using kit::concat;

constexpr const char* record_suffix = ".run.json";

std::string extension_of(const std::string& path) {
  const std::string extension = to_utf8(from_utf8(path).extension());
  return kit::lower_case(extension.empty() ? extension : extension.substr(1));
}

/// `suffix` makes the name of a file that goes with it.
fs::path free_name(const fs::path& wanted, const char* suffix) {
  const bool is_free = !fs::exists(wanted) && !fs::exists(fs::path(wanted) += suffix);
  return is_free ? wanted : free_partial_name(wanted, suffix);
}

}  // namespace

Recorder::Recorder(const Arguments& arguments, const RunPlan& plan, Rack& rack, const Json* state)
    : rack_(&rack),
      leftover_(arguments.has("checkpoint") ? Leftover::rubbish : Leftover::only_copy) {
  in_use_.add(rack.composition());
  in_use_.add(plan.actions);
  in_use_.add(from_utf8(arguments.text("replay")));
  if (arguments.has("checkpoint")) {
    in_use_.add(from_utf8(arguments.text("checkpoint")));
    in_use_.add(OutputCopy::beside(from_utf8(arguments.text("checkpoint"))));
  }
  if (arguments.has("trace")) {
    open_trace(arguments, plan, state);
  } else if (arguments.has("signals")) {
    throw InputError("--signals chooses the columns of a trace; add --trace FILE");
  }
  if (arguments.has("events")) {
    events_file_ = &open(arguments.text("events"));
    events_.emplace(*events_file_, extension_of(arguments.text("events")) == "csv");
    if (state != nullptr && events_->held() != nullptr) {
      state->at("event_columns").get_to(events_->held()->columns);
    }
    rack.record_events(true);
  }
  if (arguments.has("export")) {
    export_format_ = extension_of(arguments.text("export"));
    const std::vector<std::string> formats = rack.view_formats();
    if (std::find(formats.begin(), formats.end(), export_format_) == formats.end()) {
      throw InputError("--export: " + kit::unknown_name("extension", export_format_, formats));
    }
    export_file_ = &open(arguments.text("export"));
  }
  for (const OutputFile& file : files_) {
    if (file.is_file() || !arguments.has("checkpoint")) continue;
    throw InputError(concat("--checkpoint: what goes to ", to_utf8(file.target()),
                            " cannot be taken back; write it to a file"));
  }
}

void Recorder::open_trace(const Arguments& arguments, const RunPlan& plan, const Json* state) {
  const Composition& composition = rack_->composition();
  trace_file_ = &open(arguments.text("trace"));
  if (state != nullptr) {
    trace_.emplace(*trace_file_, composition,
                   state->at("trace").get<std::vector<Trace::Heading>>());
  } else {
    trace_.emplace(
        *trace_file_, composition,
        arguments.has("signals") ? std::optional(arguments.text("signals")) : std::nullopt);
  }
  if (!trace_file_->is_file()) return;
  record_ = state != nullptr ? RunRecord(state->at("record")) : RunRecord(plan, composition);
  record_file_ = &open(arguments.text("trace") + record_suffix);
}

OutputFile* Recorder::file_of(CopiedStream stream) const {
  if (stream == CopiedStream::trace) return trace_file_;
  return stream == CopiedStream::events ? events_file_ : export_file_;
}

void Recorder::refill(const OutputCopy& copy) {
  copy.read([&](CopiedStream stream, std::string_view piece) {
    if (stream == CopiedStream::events && events_ && events_->held() != nullptr) {
      events_->held()->rows += piece;
    } else if (OutputFile* file = file_of(stream)) {
      file->write(piece);
    }
  });
}

void Recorder::flush() {
  take_events();
  for (OutputFile& file : files_) file.flush();
}

Json Recorder::save(OutputCopy& copy) {
  Json state = Json::object();
  if (trace_) state["trace"] = trace_->headings();
  if (record_) state["record"] = record_->state();
  const EventLog::Held* held = events_ ? events_->held() : nullptr;
  for (const CopiedStream stream :
       {CopiedStream::trace, CopiedStream::events, CopiedStream::views}) {
    if (stream == CopiedStream::events && held != nullptr) {
      state["event_columns"] = held->columns;
      copy.add_text(stream, held->rows);
    } else if (const OutputFile* file = file_of(stream)) {
      copy.add_file(stream, file->draft());
    }
  }
  return state;
}

bool Recorder::has_failed() const { return std::ranges::any_of(files_, &OutputFile::has_failed); }

OutputFile& Recorder::open(const std::string& path) {
  OutputFile& file = files_.emplace_back(output_path(path), leftover_);
  in_use_.require_free(path, file);
  in_use_.add(file.target());
  if (!file.is_file()) return file;
  sweep_beside(file.target());
  file.keep_if_abandoned(free_partial_name(file.target(), record_suffix));
  return file;
}

bool Recorder::takes_standard_output() const {
  return std::any_of(files_.begin(), files_.end(),
                     [](const OutputFile& file) { return file.is_standard_output(); });
}

void Recorder::expect(const Composition& composition) const {
  FilesInUse inputs;
  inputs.add(composition);
  for (const OutputFile& file : files_) inputs.require_free(to_utf8(file.target()), file);
}

std::vector<SignalId> Recorder::signals() const {
  return trace_ ? trace_->signals() : std::vector<SignalId>();
}

void Recorder::take_events() {
  if (!events_) return;
  const std::vector<Event> events = rack_->take_events();
  is_blank_ = is_blank_ && events.empty();
  events_->add(events);
}

bool Recorder::is_blank() {
  if (is_blank_) take_events();
  return is_blank_;
}

void Recorder::lanes_moved(Mask lanes) {
  is_blank_ = false;
  if (trace_) trace_->write(*rack_, lanes);
  take_events();
  // Its rows come slowly, and cannot be played again.
  if (rack_->composition().live) flush();
}

void Recorder::episode_over(std::size_t lane) {
  if (export_file_ == nullptr) return;
  export_file_->write(rack_->view(lane, export_format_));
  if (export_format_ == "json") export_file_->write("\n");
}

void Recorder::swapped(std::uint64_t step, const Composition& before, const Json* reverted) {
  if (trace_) trace_->follow(rack_->composition());
  if (record_) record_->add_swap(step, before, rack_->composition(), reverted);
}

void Recorder::finish(std::uint64_t steps_played, const Ending& ending) {
  const bool cut_short = !ending.cause.empty();
  if (record_) record_file_->write(record_->text(steps_played, ending));
  take_events();
  if (events_) events_->finish();
  // A full disk shows here, before any file has been replaced.
  for (OutputFile& file : files_) file.close();
  fs::path previous;
  for (OutputFile& file : files_) {
    fs::path target = file.target();
    if (&file == record_file_ && cut_short) {
      target = previous += record_suffix;
    } else if (cut_short && file.is_file()) {
      target = free_name(target, record_ && &file == trace_file_ ? record_suffix : "");
      if (target != file.target()) {
        log_warning(
            concat(to_utf8(file.target()), " is unchanged; this run is in ", to_utf8(target)));
      }
    }
    file.commit(target);
    previous = target;
  }
}

}  // namespace envrack::host::cli
