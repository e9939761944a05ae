// Calls Python functions in a process of their own. ext/helper.h has the contract.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "../error.hpp"
#include "../ext/helper.h"
#include "../host.h"

namespace envrack::kit {

/// The function raised something other than envrack.InputError, or its process died.
class HelperFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One Python process, which ends when this object does. It may outlive the Setup whose host it was
/// given.
class Helper {
 public:
  struct Call {
    std::string function;                   // "package.module:name"
    std::string keywords = "{}";            // A JSON object.
    std::vector<std::string_view> parts{};  // Bytes for the function, borrowed during the call.
    std::function<bool()> cancelled{};      // Must not throw.
  };

  explicit Helper(const envrack_host& host) : Helper(service_of(host)) {}
  explicit Helper(const envrack_ext_helper& service)
      : service_(&service), helper_(service.open(), service.close) {
    if (!helper_) throw std::bad_alloc();
  }

  /// The parts of the answer. Throws a Refusal, a HelperFailure or Cancelled.
  std::vector<std::string> call(const Call& call) {
    std::vector<const void*> parts;
    std::vector<std::uint64_t> sizes;
    for (const std::string_view part : call.parts) {
      parts.push_back(part.data());
      sizes.push_back(part.size());
    }
    Answer answer{call};
    const envrack_helper_call plain{sizeof plain,
                                    static_cast<std::uint32_t>(parts.size()),
                                    call.function.c_str(),
                                    call.keywords.c_str(),
                                    parts.data(),
                                    sizes.data(),
                                    &answer,
                                    allocate,
                                    cancelled};
    const envrack_sink reason{sizeof reason, &answer, add_to_reason};
    const envrack_status status = service_->call(helper_.get(), &plain, &reason);
    if (status == ENVRACK_REFUSED) throw Refusal(answer.reason);
    if (status == ENVRACK_CANCELLED) throw Cancelled();
    if (status != ENVRACK_OK) throw HelperFailure(answer.reason);
    return std::move(answer.parts);
  }

 private:
  struct Answer {
    const Call& call;
    std::vector<std::string> parts{};
    std::string reason{};
  };

  static const envrack_ext_helper& service_of(const envrack_host& host) {
    const bool may_have = host.struct_size >= offsetof(envrack_host, extension) + sizeof(void*);
    const void* const service = may_have ? host.extension(&host, ENVRACK_EXT_HELPER) : nullptr;
    if (service == nullptr) throw Refusal("this host cannot run Python; upgrade envrack");
    return *static_cast<const envrack_ext_helper*>(service);
  }

  static void* allocate(const envrack_helper_call* call, std::uint64_t size) noexcept {
    try {
      return static_cast<Answer*>(call->context)->parts.emplace_back(size, '\0').data();
    } catch (const std::exception&) {
      return nullptr;
    }
  }

  static std::int32_t cancelled(const envrack_helper_call* call) noexcept {
    const std::function<bool()>& asked = static_cast<Answer*>(call->context)->call.cancelled;
    return asked && asked() ? 1 : 0;
  }

  static void add_to_reason(const envrack_sink* sink, const void* bytes, std::uint64_t size) {
    static_cast<Answer*>(sink->context)->reason.append(static_cast<const char*>(bytes), size);
  }

  const envrack_ext_helper* service_;
  std::unique_ptr<envrack_helper, void (*)(envrack_helper*)> helper_;
};

}  // namespace envrack::kit
