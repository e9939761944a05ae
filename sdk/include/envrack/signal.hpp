// Declaring signals, and the typed handles by which stages reach them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include "signal.h"

namespace envrack {

/// 0 or 1. Given a `high` above 1, a signal of this type holds whole numbers, as an image does:
/// setup.observation<std::uint8_t>({.name = "view", .shape = {84, 84, 3}, .low = 0, .high = 255})
using Flag = std::uint8_t;
/// Names the type of a signal or column whose values are std::int64_t times.
struct Time;

/// signal.h gives the meaning of each.
namespace flags {
inline constexpr std::uint32_t action = ENVRACK_SIGNAL_ACTION;
inline constexpr std::uint32_t observed = ENVRACK_SIGNAL_OBSERVED;
inline constexpr std::uint32_t info = ENVRACK_SIGNAL_INFO;
inline constexpr std::uint32_t result = ENVRACK_SIGNAL_RESULT;
inline constexpr std::uint32_t private_ = ENVRACK_SIGNAL_PRIVATE;
inline constexpr std::uint32_t zeroed = ENVRACK_SIGNAL_ZEROED;
inline constexpr std::uint32_t setting = ENVRACK_SIGNAL_SETTING;
inline constexpr std::uint32_t kept = ENVRACK_SIGNAL_KEPT;
inline constexpr std::uint32_t derived = ENVRACK_SIGNAL_DERIVED;
inline constexpr std::uint32_t finite = ENVRACK_SIGNAL_FINITE;
inline constexpr std::uint32_t terminates = ENVRACK_SIGNAL_TERMINATES;
inline constexpr std::uint32_t truncates = ENVRACK_SIGNAL_TRUNCATES;
inline constexpr std::uint32_t pending = ENVRACK_SIGNAL_PENDING;
inline constexpr std::uint32_t level_free = ENVRACK_SIGNAL_LEVEL_FREE;
inline constexpr std::uint32_t tells_date = ENVRACK_SIGNAL_TELLS_DATE;
}  // namespace flags

/// A declaration, meant for designated initialisers. An empty name is the main output.
struct Signal {
  std::string name{};
  std::string description{};
  std::uint32_t flags = 0;
  std::vector<std::size_t> shape{};
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  std::vector<std::string> categories{};
  std::vector<std::vector<std::string>> labels{};  // For each axis; may be empty.
  std::string edited_with{};
  std::string mask_of{};
};

template <class T>
using Stored = std::conditional_t<std::is_same_v<T, Time>, std::int64_t, T>;

/// Any other trivially copyable type is opaque bytes.
template <class T>
inline constexpr envrack_type type_of = ENVRACK_BYTES;
template <>
inline constexpr envrack_type type_of<double> = ENVRACK_F64;
template <>
inline constexpr envrack_type type_of<float> = ENVRACK_F32;
template <>
inline constexpr envrack_type type_of<std::int64_t> = ENVRACK_I64;
template <>
inline constexpr envrack_type type_of<std::int32_t> = ENVRACK_I32;
template <>
inline constexpr envrack_type type_of<Flag> = ENVRACK_FLAG;
template <>
inline constexpr envrack_type type_of<Time> = ENVRACK_TIME;

template <class T>
struct Input {
  envrack_handle handle = ENVRACK_NO_HANDLE;
  explicit operator bool() const { return handle != ENVRACK_NO_HANDLE; }
};

template <class T>
struct Output {
  envrack_handle handle = ENVRACK_NO_HANDLE;
  explicit operator bool() const { return handle != ENVRACK_NO_HANDLE; }
};

/// A scalar of any numeric type, read as a double. A time reads as seconds since 1970.
struct NumberInput {
  envrack_handle handle = ENVRACK_NO_HANDLE;
  envrack_type type = ENVRACK_F64;
  explicit operator bool() const { return handle != ENVRACK_NO_HANDLE; }
};

/// Elements a lane.
inline std::size_t count_of(const envrack_signal& signal) {
  std::size_t count = 1;
  for (std::uint32_t axis = 0; axis < signal.rank; ++axis) count *= signal.shape[axis];
  return count;
}

/// Whether `number_at` can read it. Opaque bytes and the types of later versions are no numbers.
inline bool is_numeric(envrack_type type) {
  return (type >= ENVRACK_F64 && type <= ENVRACK_TIME) || type == ENVRACK_U8;
}

/// Element `index` of an array of any numeric type, as NumberInput reads it.
inline double number_at(const void* values, envrack_type type, std::size_t index) {
  switch (type) {
    case ENVRACK_F64: return static_cast<const double*>(values)[index];
    case ENVRACK_F32: return static_cast<const float*>(values)[index];
    case ENVRACK_I64: return static_cast<double>(static_cast<const std::int64_t*>(values)[index]);
    case ENVRACK_I32: return static_cast<const std::int32_t*>(values)[index];
    case ENVRACK_TIME:
      return static_cast<double>(static_cast<const std::int64_t*>(values)[index]) / 1e9;
    default: return static_cast<const Flag*>(values)[index];
  }
}

}  // namespace envrack
