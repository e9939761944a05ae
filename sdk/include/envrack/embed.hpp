// The host, for a C++ program. embed.h has each call's contract.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <new>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "embed.h"
#include "kit/text.hpp"
#include "signal.hpp"

namespace envrack::embed {

class Error : public std::runtime_error {
 public:
  Error(envrack_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  envrack_status status() const { return status_; }

 private:
  envrack_status status_;
};

/// As envrack_options, with empty for NULL. The two functions must not throw.
struct Options {
  std::string manifest_file{};
  std::string manifest_text{};
  std::string folder{};
  std::uint32_t lanes = 1;
  std::uint32_t threads = 0;
  std::uint64_t seed = 0;
  envrack_autoreset autoreset = ENVRACK_AUTORESET_DISABLED;
  std::vector<std::string> set{};
  std::vector<std::string> plugin_paths{};
  std::vector<std::string> allow{};
  std::function<void(const std::string&)> notice{};
  std::function<bool()> cancelled{};
};

/// Every failure is an Error. An empty span stands for NULL.
class Rack {
 public:
  explicit Rack(const Options& options);
  Rack(Rack&&) = default;
  Rack& operator=(Rack&&) = default;
  ~Rack() = default;

  envrack_rack* raw() const { return rack_.get(); }
  std::size_t lanes() const { return lanes_; }

  const envrack_signal* find_signal(const std::string& name) const {
    return envrack_find_signal(raw(), name.c_str());
  }
  std::vector<const envrack_signal*> signals() const {
    std::vector<const envrack_signal*> all;
    for (std::uint32_t i = 0; const auto* next = envrack_signal_at(raw(), i); ++i) {
      all.push_back(next);
    }
    return all;
  }
  std::string describe() {
    return collect([&](const envrack_sink* json) { return envrack_describe(raw(), json); });
  }

  template <class T>
  void read(const std::string& name, std::span<T> values) {
    check(envrack_read(raw(), name.c_str(), type_of<T>, values.data(), values.size()));
  }
  template <class T>
  std::vector<T> read(const std::string& name) {
    const envrack_signal* signal = find_signal(name);
    std::vector<T> values(signal != nullptr ? lanes_ * count_of(*signal) : 0);
    read<T>(name, values);
    return values;
  }
  template <class T>
  void write(const std::string& name, std::span<const T> values) {
    check(envrack_write(raw(), name.c_str(), type_of<T>, values.data(), values.size()));
  }

  void reset(std::span<const Flag> lanes = {}, std::span<const std::uint64_t> seeds = {}) {
    check(envrack_reset(raw(), one_a_lane(lanes), one_a_lane(seeds)));
  }
  void ask_policy() { check(envrack_ask_policy(raw())); }
  void step(std::span<const Flag> lanes = {}) { check(envrack_step(raw(), one_a_lane(lanes))); }

  /// Both return the report.
  std::string swap(const std::string& path, const std::string& json, std::uint32_t flags = 0) {
    return collect([&](const envrack_sink* report) {
      return envrack_swap(raw(), path.c_str(), json.c_str(), flags, report);
    });
  }
  std::string reload(std::uint32_t flags = 0) {
    return collect(
        [&](const envrack_sink* report) { return envrack_reload(raw(), flags, report); });
  }

  std::string snapshot() {
    return collect([&](const envrack_sink* bytes) { return envrack_snapshot(raw(), bytes); });
  }
  void restore(std::string_view bytes) {
    check(envrack_restore(raw(), bytes.data(), bytes.size()));
  }

 private:
  static void check(envrack_status status) {
    if (status != ENVRACK_OK) throw Error(status, envrack_last_error());
  }

  template <class T>
  const T* one_a_lane(std::span<const T> values) const {
    if (values.empty()) return nullptr;
    if (values.size() == lanes_) return values.data();
    throw Error(ENVRACK_REFUSED, kit::concat("give a value for each of the ", lanes_,
                                             " lanes, not ", values.size()));
  }

  template <class Call>
  static std::string collect(const Call& call);

  std::size_t lanes_;
  std::shared_ptr<envrack_rack> rack_;  // Its deleter keeps the options' functions alive.
};

inline Rack::Rack(const Options& options) : lanes_(options.lanes == 0 ? 1 : options.lanes) {
  const auto kept = std::make_shared<Options>(options);
  const auto text = [](const std::string& given) {
    return given.empty() ? nullptr : given.c_str();
  };
  const kit::NameList set(options.set), plugin_paths(options.plugin_paths), allow(options.allow);
  envrack_options plain{};
  plain.struct_size = sizeof plain;
  plain.lanes = options.lanes;
  plain.threads = options.threads;
  plain.autoreset = options.autoreset;
  plain.seed = options.seed;
  plain.manifest_file = text(options.manifest_file);
  plain.manifest_text = text(options.manifest_text);
  plain.folder = text(options.folder);
  plain.set = set.get();
  plain.plugin_paths = plugin_paths.get();
  plain.allow = allow.get();
  plain.context = kept.get();
  if (options.notice) {
    plain.notice = [](void* context, const char* words) noexcept {
      static_cast<Options*>(context)->notice(words);
    };
  }
  if (options.cancelled) {
    plain.cancelled = [](void* context) noexcept -> std::int32_t {
      return static_cast<Options*>(context)->cancelled() ? 1 : 0;
    };
  }
  envrack_rack* opened = nullptr;
  check(envrack_open(&plain, &opened));
  rack_.reset(opened, [kept](envrack_rack* rack) { envrack_close(rack); });
}

template <class Call>
std::string Rack::collect(const Call& call) {
  struct Collected {
    std::string bytes;
    bool whole = true;
  } collected;
  const envrack_sink sink{sizeof(envrack_sink), &collected,
                          [](const envrack_sink* self, const void* bytes, std::uint64_t size) {
                            auto& to = *static_cast<Collected*>(self->context);
                            try {
                              to.bytes.append(static_cast<const char*>(bytes), size);
                            } catch (const std::bad_alloc&) {
                              to.whole = false;
                            }
                          }};
  check(call(&sink));
  if (!collected.whole) throw std::bad_alloc();
  return std::move(collected.bytes);
}

}  // namespace envrack::embed
