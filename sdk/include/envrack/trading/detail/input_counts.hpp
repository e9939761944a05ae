// Remembers how many elements a lane each input has, which a handle does not say.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <type_traits>
#include <vector>

#include "../../setup.hpp"

namespace envrack::trading::detail {

/// An input that has more than one element a lane. Opaque values count in bytes.
struct WideInput {
  envrack_handle handle;
  std::size_t count;
  std::string name;
};

/// The host's services, but that `use` also lists the wide inputs. The others find the host through
/// `context`, which is copied.
class CountingHost {
 public:
  CountingHost(const envrack_host& host, std::vector<WideInput>& wide)
      : host_(&host), wide_(&wide) {
    const auto size = std::min<std::uint32_t>(host.struct_size, sizeof services_);
    std::memcpy(&services_, &host, size);
    services_.struct_size = size;
    services_.use = use;
  }

  const envrack_host& services() const { return services_; }

 private:
  static envrack_handle use(const envrack_host* services, const char* name, envrack_type type,
                            std::uint32_t count, envrack_access access) {
    static_assert(std::is_standard_layout_v<CountingHost>);
    const auto& self = *reinterpret_cast<const CountingHost*>(services);
    const envrack_handle handle = self.host_->use(self.host_, name, type, count, access);
    if (count > 1) self.wide_->push_back({handle, count, name});
    return handle;
  }

  envrack_host services_{};  // First, so that its address is the object's.
  const envrack_host* host_;
  std::vector<WideInput>* wide_;
};

}  // namespace envrack::trading::detail
