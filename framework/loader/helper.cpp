#include "loader/helper.hpp"

#include <array>
#include <cstring>
#include <mutex>
#include <new>
#include <optional>

#include <envrack/kit/text.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "loader/process.hpp"
#include "loader/search.hpp"

namespace envrack::host {
namespace {

/// The helper starts by sending this word. From then on a message is a status and a count of parts,
/// and then each part's size and bytes. All words have 64 bits. A failure's one part says why.
constexpr std::string_view greeting = "ENVRHLP1";

constexpr const char* python_advice =
    "run `pip install envrack`, and put its programs on the PATH or set ENVRACK_PYTHON to that "
    "Python";

struct GivenCommand {
  std::mutex lock;
  std::vector<std::string> words;
};

GivenCommand& given_command() {
  static GivenCommand given;
  return given;
}

std::vector<std::string> helper_command() {
  {
    const std::scoped_lock held(given_command().lock);
    if (!given_command().words.empty()) return given_command().words;
  }
  // With -P the working folder, which may hold anyone's files, is not searched for modules.
  if (const auto named = paths_in_variable("ENVRACK_PYTHON"); !named.empty()) {
    return {to_utf8(named[0]), "-P", "-m", "envrack._helper"};
  }
  if (const auto found = find_program("envrack-helper")) return {to_utf8(*found)};
  throw InputError(kit::concat("this needs envrack's Python package; ", python_advice));
}

/// One call. If it throws, it has broken off a message, and the process is of no more use.
class HelperCall {
 public:
  HelperCall(std::optional<PipedProcess>& child, const envrack_helper_call& call)
      : child_(child),
        call_(call),
        cancelled_([&call] { return call.cancelled != nullptr && call.cancelled(&call) != 0; }) {}

  envrack_status run(std::string& reason) {
    if (!child_ || !child_->is_ours()) start();
    const char* const keywords = call_.keywords != nullptr ? call_.keywords : "{}";
    send_word(ENVRACK_OK);
    send_word(std::uint64_t{call_.part_count} + 2);
    send_part(call_.function, std::strlen(call_.function));
    send_part(keywords, std::strlen(keywords));
    for (std::size_t i = 0; i < call_.part_count; ++i)
      send_part(call_.parts[i], call_.part_sizes[i]);

    const auto status = static_cast<envrack_status>(receive_word());
    for (std::uint64_t left = receive_word(); left > 0; --left) {
      const std::uint64_t size = receive_word();
      void* const memory =
          status == ENVRACK_OK ? call_.allocate(&call_, size) : reason.assign(size, '\0').data();
      if (memory == nullptr) throw std::bad_alloc();
      require(child_->read(memory, size, cancelled_));
    }
    return status;
  }

 private:
  void start() {
    const std::vector<std::string> words = helper_command();
    child_.emplace(words);
    std::string first(greeting.size(), '\0');
    const bool spoke = child_->read(first.data(), first.size(), cancelled_);
    if (first == greeting) return;
    throw InputError(kit::concat("this needs envrack's Python package, but ", words[0], " ",
                                 spoke ? "printed something else as it started" : child_->ending(),
                                 "; ", python_advice));
  }

  void send_word(std::uint64_t word) { require(child_->write(&word, sizeof word, cancelled_)); }

  void send_part(const void* bytes, std::uint64_t size) {
    send_word(size);
    require(child_->write(bytes, size, cancelled_));
  }

  std::uint64_t receive_word() {
    std::uint64_t word = 0;
    require(child_->read(&word, sizeof word, cancelled_));
    return word;
  }

  void require(bool still_there) {
    if (!still_there) throw Failure("the Python helper " + child_->ending());
  }

  std::optional<PipedProcess>& child_;
  const envrack_helper_call& call_;
  PipedProcess::Cancelled cancelled_;
};

}  // namespace
}  // namespace envrack::host

struct envrack_helper {
  std::optional<envrack::host::PipedProcess> child;
};

namespace envrack::host {
namespace {

envrack_status call_helper(envrack_helper* helper, const envrack_helper_call* call,
                           const envrack_sink* sink) noexcept {
  const auto tell = [sink](envrack_status status, std::string_view reason) {
    if (status != ENVRACK_OK) sink->write(sink, reason.data(), reason.size());
    return status;
  };
  const auto give_up = [&](envrack_status status, std::string_view reason) {
    helper->child.reset();
    return tell(status, reason);
  };
  try {
    std::string reason;
    const envrack_status status = HelperCall(helper->child, *call).run(reason);
    return tell(status, reason);
  } catch (const Interrupted& error) {
    return give_up(ENVRACK_CANCELLED, error.what());
  } catch (const InputError& error) {
    return give_up(ENVRACK_REFUSED, error.what());
  } catch (const std::bad_alloc&) {
    return give_up(ENVRACK_REFUSED, "out of memory; use less data");
  } catch (const std::exception& error) {
    return give_up(ENVRACK_FAILED, error.what());
  }
}

}  // namespace

const envrack_ext_helper& helper_service() {
  static constexpr envrack_ext_helper service{
      sizeof service, [] { return new (std::nothrow) envrack_helper; }, call_helper,
      [](envrack_helper* helper) { delete helper; }};
  return service;
}

void set_helper_command(std::vector<std::string> words) {
  const std::scoped_lock held(given_command().lock);
  given_command().words.swap(words);
}

}  // namespace envrack::host
