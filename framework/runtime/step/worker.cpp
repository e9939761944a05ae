#include "runtime/step/worker.hpp"

#include <utility>

#include "core/error.hpp"

namespace envrack::host {
namespace {

using kit::concat;

Worker& worker_of(const envrack_lanes* lanes) { return *static_cast<Worker*>(lanes->context); }

}  // namespace

Worker::Worker(std::size_t index, std::uint32_t vectors, const Listeners& listeners,
               std::atomic<bool>& stopping)
    : index_(index), listeners_(&listeners), stopping_(&stopping) {
  lanes_.struct_size = sizeof lanes_;
  lanes_.vectors = vectors;
  lanes_.context = this;
  lanes_.emit = [](const envrack_lanes* lanes, std::uint32_t lane, const char* name,
                   const char* json) { worker_of(lanes).emit(lane, name, json); };
  lanes_.notice = [](const envrack_lanes* lanes, const char* text) {
    worker_of(lanes).notice(text);
  };
  lanes_.fail = [](const envrack_lanes* lanes, envrack_status status, std::uint32_t lane,
                   const char* message) { return worker_of(lanes).fail(status, lane, message); };
  lanes_.cancelled = [](const envrack_lanes* lanes) -> std::int32_t {
    return worker_of(lanes).cancelled() ? 1 : 0;
  };
}

envrack_status Worker::fail(envrack_status status, std::uint32_t lane,
                            const char* message) noexcept {
  if (status == ENVRACK_OK) status = ENVRACK_FAILED;
  if (status_ != ENVRACK_OK) return status;
  status_ = status;
  if (lanes_.end - lanes_.begin == 1) lane = lanes_.begin;
  const bool known = lane >= lanes_.begin && lane < lanes_.end && lanes_.episode[lane] >= 0;
  message_ = concat(instance_->label(),
                    known ? ", " + moment_of(lane, lanes_.episode[lane], lanes_.step[lane]) : "",
                    ": ", message != nullptr ? message : "");
  return status;
}

void Worker::emit(std::uint32_t lane, const char* name, const char* json) noexcept {
  if (lanes_.recording == 0) return;
  if (lane < lanes_.begin || lane >= lanes_.end || name == nullptr || json == nullptr) {
    fail(ENVRACK_FAILED, ENVRACK_NO_LANE, "an event needs a name, JSON and a lane of this call");
    return;
  }
  events.push_back({lane, lanes_.episode[lane], lanes_.step[lane], name, json, last_called_});
}

void Worker::notice(const char* text) noexcept {
  if (!listeners_->notice || text == nullptr) return;
  std::string line = concat(instance_->entry.place, ": ", text);
  if (index_ == 0) {
    listeners_->notice(line);
  } else {
    notices.push_back(std::move(line));
  }
}

void Worker::keep_error(std::size_t tile) {
  error = std::current_exception();
  error_tile = tile;
  culprit = last_called_;
  lanes_.pass = 0;
}

bool Worker::cancelled() noexcept {
  if (index_ == 0 && listeners_->cancelled && listeners_->cancelled()) *stopping_ = true;
  return *stopping_;
}

void Worker::ask_watcher(const LaneStore& store, InstanceId id) {
  const std::string fault = listeners_->calls->after(store, id);
  if (!fault.empty()) fail(ENVRACK_FAILED, ENVRACK_NO_LANE, fault.c_str());
}

void Worker::throw_failure(envrack_status returned) {
  fail(returned, ENVRACK_NO_LANE, "it failed, and gave no reason");
  lanes_.pass = 0;
  throw_status(std::exchange(status_, ENVRACK_OK), message_);
}

std::string moment_of(std::size_t lane, std::int64_t episode, std::int64_t step) {
  return concat("lane ", lane, ", episode ", episode, ", step ", step);
}

envrack_sink sink_into(std::string& bytes) {
  return {sizeof(envrack_sink), &bytes,
          [](const envrack_sink* sink, const void* data, uint64_t size) {
            static_cast<std::string*>(sink->context)->append(static_cast<const char*>(data), size);
          }};
}

}  // namespace envrack::host
