// What runs in the process of an isolated component.
#include <cstring>
#include <string_view>
#include <thread>

#include "runtime/guard/shared_calls.hpp"

#ifdef __linux__
#include <sched.h>

#include <csignal>
#endif

namespace envrack::host {
namespace {

#ifdef __linux__

void note_faults_in(const void*& place) {
  static const void** fault = nullptr;
  fault = &place;
  struct sigaction action {};
  action.sa_sigaction = [](int number, siginfo_t* details, void*) {
    *fault = details->si_addr;
    raise(number);
  };
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);
  sigaction(SIGSEGV, &action, nullptr);
}

/// On the caller's core a call needs no idle core, and finds its signals in the cache.
void move_to_core(int core) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  for (int i = 0; i < CPU_SETSIZE; ++i) {
    if (core < 0 || i == core) CPU_SET(i, &cores);
  }
  sched_setaffinity(0, sizeof cores, &cores);
}

#else

void note_faults_in(const void*&) {}
void move_to_core(int) {}

#endif

class CallServer {
 public:
  CallServer(const SharedCalls& shared, const Instance& instance, std::size_t worker)
      : instance_(instance),
        channel_(shared.channel(worker)),
        runs_(shared.runs(worker)),
        mail_(shared.mail(worker)),
        scratch_calls_(instance.extension<envrack_ext_scratch>(ENVRACK_EXT_SCRATCH)) {
    for (const Port& port : instance.ports) columns_.push_back(shared.column(port));
    lanes_.struct_size = sizeof lanes_;
    lanes_.columns = columns_.data();
    lanes_.seed = shared.column<std::uint64_t>(own::seed);
    lanes_.episode = shared.column<std::int64_t>(own::episode);
    lanes_.step = shared.column<std::int64_t>(own::step);
    lanes_.stream = instance.stream;
    lanes_.context = this;
    lanes_.emit = [](const envrack_lanes* lanes, std::uint32_t lane, const char* name,
                     const char* json) {
      if (lanes->recording == 0) return;
      const bool sound = name != nullptr && json != nullptr;
      of(lanes).post(MessageHead::Kind::event, sound ? lane : ENVRACK_NO_LANE, name, json);
    };
    lanes_.notice = [](const envrack_lanes* lanes, const char* text) {
      if (text != nullptr) of(lanes).post(MessageHead::Kind::notice, 0, "", text);
    };
    lanes_.fail = [](const envrack_lanes* lanes, envrack_status status, std::uint32_t lane,
                     const char* message) { return of(lanes).fail(status, lane, message); };
    lanes_.cancelled = [](const envrack_lanes*) -> std::int32_t { return 0; };
  }

  [[noreturn]] void serve() {
    int core = -1;
    for (std::uint32_t answered = 0;;) {
      while (channel_.asked == answered) sleep_while(channel_.asked, answered);
      answered = channel_.asked;
      if (channel_.core != core) move_to_core(core = channel_.core);
      answer();
      channel_.answered = answered;
      if (channel_.caller_sleeps) wake_sleeper(channel_.answered);
    }
  }

 private:
  static CallServer& of(const envrack_lanes* lanes) {
    return *static_cast<CallServer*>(lanes->context);
  }

  void answer() {
    channel_.status = ENVRACK_OK;
    channel_.mail_bytes = 0;
    lanes_.pass = channel_.pass;
    lanes_.vectors = channel_.vectors;
    lanes_.recording = channel_.recording;
    try {
      if (scratch_calls_ != nullptr && lanes_.scratch == nullptr) {
        lanes_.scratch = scratch_calls_->open(instance_.model);
        if (lanes_.scratch == nullptr) fail(ENVRACK_FAILED, ENVRACK_NO_LANE, no_scratch);
      }
      for (std::size_t i = 0; i < channel_.run_count && channel_.status == ENVRACK_OK; ++i) {
        lanes_.begin = static_cast<std::uint32_t>(runs_[i].begin);
        lanes_.end = static_cast<std::uint32_t>(runs_[i].end);
        const envrack_status status = channel_.function(instance_.model, &lanes_);
        if (channel_.status == ENVRACK_OK) channel_.status = status;
      }
    } catch (...) {
      fail(ENVRACK_FAILED, ENVRACK_NO_LANE, escaped_exception);
    }
  }

  envrack_status fail(envrack_status status, std::uint32_t lane, const char* message) {
    if (status == ENVRACK_OK) status = ENVRACK_FAILED;
    if (channel_.status != ENVRACK_OK) return status;
    channel_.status = status;
    post(MessageHead::Kind::failure, lanes_.end - lanes_.begin == 1 ? lanes_.begin : lane, "",
         message);
    return status;
  }

  void post(MessageHead::Kind kind, std::uint32_t lane, const char* name, const char* text) {
    const std::string_view first = name != nullptr ? name : "";
    const std::string_view second = text != nullptr ? text : "";
    const std::size_t bytes = sizeof(MessageHead) + first.size() + second.size() + 2;
    if (bytes > SharedCalls::mail_limit - channel_.mail_bytes) {
      channel_.mail_bytes = 0;
      fail(ENVRACK_FAILED, ENVRACK_NO_LANE, "it sent over 64 MiB of events in one isolated call");
      return;
    }
    const MessageHead head{kind, lane, static_cast<std::uint32_t>(first.size() + 1),
                           static_cast<std::uint32_t>(second.size() + 1)};
    char* to = mail_ + channel_.mail_bytes;
    std::memcpy(to, &head, sizeof head);
    std::memcpy(to + sizeof head, first.data(), head.name_bytes);
    std::memcpy(to + sizeof head + head.name_bytes, second.data(), head.text_bytes);
    channel_.mail_bytes += bytes;
  }

  const Instance& instance_;
  Channel& channel_;
  const Range* runs_;
  char* mail_;
  const envrack_ext_scratch* scratch_calls_;
  std::vector<void*> columns_;
  envrack_lanes lanes_{};
};

}  // namespace

void serve_calls(const SharedCalls& shared, const Instance& instance) {
  shared.protect();
  note_faults_in(shared.fault());
  const auto serve = [&](std::size_t worker) { CallServer(shared, instance, worker).serve(); };
  for (std::size_t worker = 1; worker < shared.workers(); ++worker) {
    std::thread(serve, worker).detach();
  }
  serve(0);
}

}  // namespace envrack::host
