// The C side of embed.h: it checks pointers, and turns exceptions into statuses.
#ifdef _WIN32
#define ENVRACK_EMBED_API __declspec(dllexport)
#else
#define ENVRACK_EMBED_API __attribute__((visibility("default")))
#endif

#include <algorithm>
#include <atomic>

#include "core/error.hpp"
#include "embed/embedded_rack.hpp"
#include "loader/installation.hpp"
#include "loader/search.hpp"

struct envrack_rack {
  explicit envrack_rack(const envrack_options& options) : embedded(options) {}

  envrack::host::embed::EmbeddedRack embedded;
  std::atomic<bool> busy = false;
};

namespace {

using envrack::host::InputError;
using envrack::host::embed::EmbeddedRack;
using envrack::kit::concat;

thread_local std::string last_error;

envrack_status failed(envrack_status status, const char* message) noexcept {
  try {
    last_error = message;
  } catch (const std::bad_alloc&) {
    last_error = "out of memory";  // Short enough to need none.
  }
  return status;
}

template <class Work>
envrack_status guarded(const Work& work) noexcept {
  try {
    work();
    return ENVRACK_OK;
  } catch (const InputError& error) {
    return failed(ENVRACK_REFUSED, error.what());
  } catch (const envrack::host::Interrupted& error) {
    return failed(ENVRACK_CANCELLED, error.what());
  } catch (const std::bad_alloc&) {
    return failed(ENVRACK_FAILED, "out of memory; choose fewer lanes or less data");
  } catch (const std::exception& error) {
    return failed(ENVRACK_FAILED, error.what());
  } catch (...) {
    return failed(ENVRACK_FAILED, "a callback threw an exception");
  }
}

template <class Work>
envrack_status with(envrack_rack* rack, const Work& work) noexcept {
  if (rack == nullptr) return failed(ENVRACK_REFUSED, "the rack is NULL; open one first");
  if (rack->busy.exchange(true)) {
    return failed(ENVRACK_REFUSED,
                  "this rack is in the middle of a call, from another thread or from a callback; "
                  "give each thread its own, or take turns with a lock");
  }
  const envrack_status status = guarded([&] { work(rack->embedded); });
  const envrack_status followed = guarded([&] { rack->embedded.follow_rack(); });
  rack->busy = false;
  return followed != ENVRACK_OK ? followed : status;
}

template <class T>
T* required(T* pointer, const char* what) {
  if (pointer == nullptr) throw InputError(concat(what, ": it must not be NULL"));
  return pointer;
}

void check_sink(const envrack_sink* sink) {
  if (sink->struct_size < sizeof(envrack_sink) || sink->write == nullptr) {
    throw InputError("a sink needs its struct_size and its `write`");
  }
}

template <class Make>
void pour(const envrack_sink* sink, const Make& make) {
  if (sink != nullptr) check_sink(sink);
  const std::string bytes = make();
  if (sink != nullptr) sink->write(sink, bytes.data(), bytes.size());
}

/// A newer caller's struct is longer. What it asks for there must not be passed over in silence.
const envrack_options& known(const envrack_options& options) {
  if (options.struct_size < sizeof options) {
    throw InputError("options: set its struct_size to sizeof(envrack_options)");
  }
  const auto* bytes = reinterpret_cast<const unsigned char*>(&options);
  if (std::any_of(bytes + sizeof options, bytes + options.struct_size,
                  [](unsigned char byte) { return byte != 0; })) {
    throw InputError("options: it sets a field that is newer than this library; update envrack");
  }
  return options;
}

envrack::host::SwapOptions swap_options(std::uint32_t flags) {
  if ((flags & ~std::uint32_t{ENVRACK_SWAP_ALLOW_SPACE_CHANGE | ENVRACK_SWAP_ALLOW_COLD}) != 0) {
    throw InputError("flags: give only the ENVRACK_SWAP_* that this library knows");
  }
  return {.allow_space_change = (flags & ENVRACK_SWAP_ALLOW_SPACE_CHANGE) != 0,
          .allow_cold = (flags & ENVRACK_SWAP_ALLOW_COLD) != 0};
}

// The library may have been loaded by a relative path, so it looks before the program changes its
// working directory. A failure comes up again in envrack_open.
[[maybe_unused]] const envrack_status located = guarded(envrack::host::Installation::locate);

}  // namespace

uint32_t envrack_embed_version() { return ENVRACK_EMBED_VERSION; }

const char* envrack_last_error() { return last_error.c_str(); }

envrack_status envrack_open(const envrack_options* options, envrack_rack** rack) {
  return guarded([&] {
    *required(rack, "rack") = nullptr;
    *rack = new envrack_rack(known(*required(options, "options")));
  });
}

void envrack_close(envrack_rack* rack) { delete rack; }

const envrack_signal* envrack_signal_at(const envrack_rack* rack, uint32_t index) {
  return rack != nullptr ? rack->embedded.signal_at(index) : nullptr;
}

const envrack_signal* envrack_find_signal(const envrack_rack* rack, const char* name) {
  return rack != nullptr && name != nullptr ? rack->embedded.find_signal(name) : nullptr;
}

envrack_status envrack_describe(envrack_rack* rack, const envrack_sink* json) {
  return with(rack, [&](EmbeddedRack& embedded) {
    pour(required(json, "json"), [&] { return embedded.describe(); });
  });
}

envrack_status envrack_read(envrack_rack* rack, const char* name, envrack_type type, void* values,
                            uint64_t count) {
  return with(rack, [&](EmbeddedRack& embedded) {
    embedded.read(required(name, "name"), type, values, count);
  });
}

envrack_status envrack_write(envrack_rack* rack, const char* name, envrack_type type,
                             const void* values, uint64_t count) {
  return with(rack, [&](EmbeddedRack& embedded) {
    embedded.write(required(name, "name"), type, values, count);
  });
}

envrack_status envrack_reset(envrack_rack* rack, const uint8_t* lanes, const uint64_t* seeds) {
  return with(rack, [&](EmbeddedRack& embedded) { embedded.reset(lanes, seeds); });
}

envrack_status envrack_ask_policy(envrack_rack* rack) {
  return with(rack, [&](EmbeddedRack& embedded) { embedded.ask_policy(); });
}

envrack_status envrack_step(envrack_rack* rack, const uint8_t* lanes) {
  return with(rack, [&](EmbeddedRack& embedded) { embedded.step(lanes); });
}

envrack_status envrack_swap(envrack_rack* rack, const char* path, const char* json, uint32_t flags,
                            const envrack_sink* report) {
  return with(rack, [&](EmbeddedRack& embedded) {
    const envrack::host::Edit edit{required(path, "path"), required(json, "json")};
    pour(report, [&] { return embedded.swap(edit, swap_options(flags)); });
  });
}

envrack_status envrack_reload(envrack_rack* rack, uint32_t flags, const envrack_sink* report) {
  return with(rack, [&](EmbeddedRack& embedded) {
    pour(report, [&] { return embedded.reload(swap_options(flags)); });
  });
}

envrack_status envrack_snapshot(envrack_rack* rack, const envrack_sink* bytes) {
  return with(rack, [&](EmbeddedRack& embedded) {
    pour(required(bytes, "bytes"), [&] { return embedded.snapshot(); });
  });
}

envrack_status envrack_restore(envrack_rack* rack, const void* bytes, uint64_t size) {
  return with(rack, [&](EmbeddedRack& embedded) {
    embedded.restore({static_cast<const char*>(required(bytes, "bytes")), size});
  });
}
