#include "runtime/columns/signal_info.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <envrack/kit/text.hpp>

#include "core/error.hpp"

namespace envrack::host {
namespace {

using kit::concat;

constexpr std::size_t largest_signal = std::size_t{1} << 28U;
constexpr std::uint32_t known_flags = (ENVRACK_SIGNAL_TELLS_DATE << 1) - 1;
constexpr std::uint32_t control_flags =
    ENVRACK_SIGNAL_TERMINATES | ENVRACK_SIGNAL_TRUNCATES | ENVRACK_SIGNAL_PENDING;
constexpr std::uint32_t caller_flags = ENVRACK_SIGNAL_ACTION | ENVRACK_SIGNAL_SETTING;
constexpr std::uint32_t shown_flags =
    caller_flags | ENVRACK_SIGNAL_OBSERVED | ENVRACK_SIGNAL_INFO | ENVRACK_SIGNAL_RESULT;

void require(bool holds, const SignalInfo& signal, const std::string& rule) {
  if (!holds) throw Failure(concat("signal '", signal.name, "' is badly declared: ", rule));
}

void read_shape(const envrack_signal& declared, SignalInfo& signal) {
  require(declared.rank <= ENVRACK_MAX_RANK, signal,
          concat("more than ", ENVRACK_MAX_RANK, " axes"));
  for (std::uint32_t axis = 0; axis < declared.rank; ++axis) {
    const std::size_t length = declared.shape[axis];
    require(length > 0, signal, "an axis has length 0");
    signal.count *= length;
    if (signal.count * size_of(signal.type) > largest_signal) {
      throw InputError(
          concat(signal.name.empty() ? "its output" : concat("signal '", signal.name, "'"),
                 " would take more than the limit of ", largest_signal >> 20U,
                 " MiB a lane; choose smaller sizes"));
    }
    signal.shape.push_back(length);
    signal.labels.push_back(kit::names_of(declared.labels[axis]));
    require(signal.labels.back().empty() || signal.labels.back().size() == length, signal,
            "an axis needs one label a position");
  }
  signal.bytes = signal.count * size_of(signal.type);
}

void read_bounds(const envrack_signal& declared, SignalInfo& signal) {
  require(declared.low <= declared.high, signal, "its low bound is above its high bound");
  if (declared.low != 0 || declared.high != 0) {
    signal.low = declared.low;
    signal.high = declared.high;
  }
  signal.categories = kit::names_of(declared.categories);
  if (!signal.categories.empty()) {
    require(signal.type == ENVRACK_I64 || signal.type == ENVRACK_I32, signal,
            "only integers have categories");
    signal.low = 0;
    signal.high = static_cast<double>(signal.categories.size() - 1);
  } else if (signal.type == ENVRACK_FLAG) {
    signal.low = 0;
    signal.high = 1;
  } else if (signal.type == ENVRACK_U8) {
    signal.low = std::clamp(std::ceil(signal.low), 0.0, 255.0);
    signal.high = std::clamp(std::floor(signal.high), signal.low, 255.0);
  } else if (signal.type == ENVRACK_F32) {
    signal.low = static_cast<float>(signal.low);
    signal.high = static_cast<float>(signal.high);
  }
}

void check_flags(const SignalInfo& signal) {
  require((signal.flags & ~known_flags) == 0, signal, "it has a flag that this host does not know");
  require(!signal.has(shown_flags) || signal.is_public(), signal,
          "private and opaque signals cannot be actions, settings, observations, info or results");
  require(!signal.has(control_flags) || (signal.type == ENVRACK_FLAG && signal.count == 1), signal,
          "only a scalar flag can end an episode or leave it pending");
  require(
      signal.edited_with.empty() || !signal.has(ENVRACK_SIGNAL_PRIVATE | ENVRACK_SIGNAL_DERIVED),
      signal, "no other component can edit it, so it cannot have `edited_with`");
  require(signal.mask_of.empty() || (signal.type == ENVRACK_FLAG && signal.is_public() &&
                                     !signal.has(caller_flags | control_flags)),
          signal, "a mask is a public array of flags that its component writes");
  const std::array<std::uint32_t, 5> exclusive{ENVRACK_SIGNAL_ACTION, ENVRACK_SIGNAL_SETTING,
                                               ENVRACK_SIGNAL_DERIVED, ENVRACK_SIGNAL_KEPT,
                                               ENVRACK_SIGNAL_ZEROED | control_flags};
  require(std::count_if(exclusive.begin(), exclusive.end(),
                        [&](std::uint32_t role) { return signal.has(role); }) <= 1,
          signal, "it can be only one of action, setting, derived, kept and zeroed");
  require(!signal.has(ENVRACK_SIGNAL_ACTION) || signal.is_float() ||
              (signal.type != ENVRACK_TIME && std::abs(signal.low) < 0x1p53 &&
               std::abs(signal.high) < 0x1p53),
          signal, "an integer action needs bounds or categories");
}

}  // namespace

std::size_t size_of(envrack_type type) {
  constexpr std::array<std::size_t, 9> sizes{0, 8, 4, 8, 4, 1, 8, 1, 1};
  return type > 0 && type <= ENVRACK_U8 ? sizes[static_cast<std::size_t>(type)] : 0;
}

std::string type_name(envrack_type type) {
  constexpr std::array names{"?", "f64", "f32", "i64", "i32", "flag", "time", "bytes", "u8"};
  return names[size_of(type) != 0 ? static_cast<std::size_t>(type) : 0];
}

std::string stored_type_name(envrack_type type) {
  return type_name(type == ENVRACK_U8 ? ENVRACK_FLAG : type);
}

SignalInfo SignalInfo::from(const envrack_signal& declared) {
  if (declared.struct_size < offsetof(envrack_signal, labels) + sizeof declared.labels) {
    throw Failure("a signal is badly declared: set its struct_size to sizeof(envrack_signal)");
  }
  SignalInfo signal;
  signal.declared_name = declared.name != nullptr ? declared.name : "";
  signal.name = signal.declared_name;
  signal.description = declared.description != nullptr ? declared.description : "";
  if (declared.struct_size >= offsetof(envrack_signal, edited_with) + sizeof(const char*) &&
      declared.edited_with != nullptr) {
    signal.edited_with = declared.edited_with;
  }
  const bool has_mask_field =
      declared.struct_size >= offsetof(envrack_signal, mask_of) + sizeof(const char*);
  if (has_mask_field && declared.mask_of != nullptr) signal.mask_of = declared.mask_of;
  // C++ has one type for both, so only the bounds can tell.
  const bool counts =
      declared.type == ENVRACK_FLAG && declared.high > 1 && std::isfinite(declared.high);
  signal.type = counts ? ENVRACK_U8 : declared.type;
  signal.flags = declared.flags;
  require(size_of(signal.type) != 0, signal, "it has no type that this host knows");
  read_shape(declared, signal);
  read_bounds(declared, signal);
  check_flags(signal);
  if (signal.type == ENVRACK_FLAG && signal.has(ENVRACK_SIGNAL_OBSERVED)) {
    signal.reported_above_one = std::make_shared<std::atomic<bool>>(false);
    signal.flags &= ~std::uint32_t{ENVRACK_SIGNAL_FINITE};
  }
  return signal;
}

std::string SignalInfo::type_text() const {
  std::string text = type_name(type);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    text += concat(axis == 0 ? "[" : ",", shape[axis]);
  }
  return shape.empty() ? text : text + "]";
}

std::string SignalInfo::stored_type() const {
  return stored_type_name(type) + type_text().substr(type_name(type).size());
}

std::string SignalInfo::element_name(std::size_t index) const {
  return shape.empty() ? name : concat(name, "[", index, "]");
}

}  // namespace envrack::host
