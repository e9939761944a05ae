// Policy `trained`: plays the folder that `envrack train` wrote. ONNX Runtime runs in a helper
// process, and envrack/_saved/plugin_calls.py is the other side of each call.
#include <envrack/ext/outline.h>

#include <cstring>
#include <envrack/envrack.hpp>
#include <envrack/kit/helper.hpp>
#include <envrack/kit/json_writer.hpp>
#include <envrack/kit/policy.hpp>
#include <mutex>

namespace envrack {
namespace {

using Parts = std::vector<std::string>;

/// One helper serves all policies that are alive, since starting one takes longer than most swaps.
class Python {
 public:
  explicit Python(const envrack_host& host) : helper_(host) {}

  static std::shared_ptr<Python> shared(const envrack_host& host) {
    static std::mutex mutex;
    static std::weak_ptr<Python> running;
    const std::lock_guard lock(mutex);
    std::shared_ptr<Python> python = running.lock();
    if (!python) running = python = std::make_shared<Python>(host);
    return python;
  }

  Parts call(kit::Helper::Call call) {
    call.function.insert(0, "envrack._saved.plugin_calls:");
    const std::lock_guard lock(mutex_);
    return helper_.call(call);
  }

 private:
  std::mutex mutex_;
  kit::Helper helper_;
};

std::size_t size_of(envrack_type type) {
  if (type == ENVRACK_FLAG || type == ENVRACK_U8) return 1;
  return type == ENVRACK_F32 || type == ENVRACK_I32 ? 4 : 8;
}

/// An input of the network. One with no bytes stands for a mask that allows every choice.
struct NetworkInput {
  envrack_handle handle = ENVRACK_NO_HANDLE;
  std::size_t bytes = 0;

  std::string_view of(const Lanes& lanes) const {
    if (bytes == 0) return "";
    return {static_cast<const char*>(lanes.raw().columns[handle]) + lanes.first() * bytes,
            lanes.size() * bytes};
  }
};

class Trained {
 public:
  static constexpr About about{
      .kind = Kind::policy,
      .name = "trained",
      .summary = "Plays the policy that `envrack train` saved, in ONNX Runtime.",
      .schema = R"({"type": "object", "required": ["path"], "properties": {
        "path": {"type": "string", "minLength": 1,
          "description": "A policy's folder, or a study's, which plays its chosen run."},
        "accept": {"type": "array", "items": {"type": "string", "minLength": 1}, "x-harmless": true,
          "description": "Places, such as action.repeat, where a difference from training gives a notice and no refusal. With the word names, series that have new names are matched by their order."}
      }})",
      .flags = ENVRACK_COMPONENT_CALLER_THREAD};

  explicit Trained(Setup& setup) : python_(Python::shared(setup.host())) {
    Parts opened = ask(setup, {.function = "read", .parts = {setup.parameter("path").path()}});
    record_path_ = opened.at(0);
    record_ = std::move(opened.at(1));
    network_ = std::move(opened.at(2));
    key_ = opened.at(3);
    // So that a checkpoint or a run's record knows which policy it was made with.
    setup.host().resolve_path(&setup.host(), record_path_.c_str());
    if (const std::size_t size = std::stoul(opened.at(4)); size > 0) {
      memory_ = {setup.state<float>("memory", size).handle, size * sizeof(float)};
    }
  }

  void ready(Setup& setup) {
    const envrack_host& host = setup.host();
    const auto* outlines =
        static_cast<const envrack_ext_outline*>(host.extension(&host, ENVRACK_EXT_OUTLINE));
    const char* outline = outlines != nullptr ? outlines->text(&host) : nullptr;
    if (outline == nullptr) throw Refusal("this host cannot check a policy; upgrade envrack");
    kit::JsonWriter keywords;
    keywords.open('{').key("accept").open('[');
    for (const std::string& place : setup.parameter("accept").texts()) keywords.value(place);
    const Parts answer = ask(setup, {.function = "connect",
                                     .keywords = keywords.close(']').close('}').text(),
                                     .parts = {record_path_, record_, outline}});
    for (std::size_t at = 0; at + 1 < answer.size(); at += 2) {
      const std::string& text = answer[at + 1];
      if (answer[at] == "notice") setup.notice(text);
      if (answer[at] == "action") actions_.emplace_back(setup, text);
      if (answer[at] == "input")
        inputs_.push_back(text.empty() ? NetworkInput() : column(setup, text));
    }
    if (memory_.bytes > 0) inputs_.push_back(memory_);
    // A network that cannot be opened is refused before any lane moves.
    ask(setup, {.function = "load", .parts = {key_, record_path_, record_, network_}});
  }

  void act(const Lanes& lanes) const {
    const Parts answer = run(lanes);
    std::vector<double> values(lanes.size());
    const std::size_t row = values.size() * sizeof(double);
    std::string_view left = answer.at(0);
    for (const kit::ActionPart& action : actions_) {
      for (std::size_t element = 0; element < action.size(); ++element) {
        take(left, values.data(), row);
        action.write(lanes, lanes.first(), element, values);
      }
    }
    if (memory_.bytes == 0) return;
    left = answer.at(1);
    take(left,
         static_cast<char*>(lanes.raw().columns[memory_.handle]) + lanes.first() * memory_.bytes,
         lanes.size() * memory_.bytes);
  }

 private:
  static NetworkInput column(const Setup& setup, const std::string& name) {
    const envrack_host& host = setup.host();
    const envrack_signal* signal = setup.find_signal(name);
    if (signal == nullptr) throw Refusal("inputs", "a trained policy's inputs cannot be rewired");
    const auto count = static_cast<std::uint32_t>(count_of(*signal));
    return {host.use(&host, name.c_str(), signal->type, count, ENVRACK_READ),
            count * size_of(signal->type)};
  }

  static void take(std::string_view& from, void* to, std::size_t bytes) {
    if (from.size() < bytes) throw Refusal("its network gives fewer values than it should");
    std::memcpy(to, from.data(), bytes);
    from.remove_prefix(bytes);
  }

  Parts ask(const Setup& setup, kit::Helper::Call call) const {
    call.cancelled = [&] { return setup.cancelled(); };
    return python_->call(std::move(call));
  }

  Parts run(const Lanes& lanes) const {
    kit::Helper::Call call{.function = "act",
                           .keywords = kit::concat(R"({"lanes":)", lanes.size(), "}"),
                           .parts = {key_},
                           .cancelled = [&] { return lanes.cancelled(); }};
    for (const NetworkInput& input : inputs_) call.parts.push_back(input.of(lanes));
    Parts answer = python_->call(call);
    // After a fork or an interrupted call the helper is a new one, and the folder may have changed.
    while (answer.empty()) {
      python_->call({.function = "load",
                     .parts = {key_, record_path_, record_, network_},
                     .cancelled = call.cancelled});
      answer = python_->call(call);
    }
    return answer;
  }

  std::shared_ptr<Python> python_;
  std::string record_path_, record_, network_, key_;
  NetworkInput memory_;
  std::vector<NetworkInput> inputs_;
  std::vector<kit::ActionPart> actions_;
};

}  // namespace
}  // namespace envrack

ENVRACK_PLUGIN(envrack::Trained)
