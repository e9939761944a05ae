#include "runtime/columns/values.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include <envrack/kit/text.hpp>
#include <envrack/kit/time.hpp>
#include <envrack/kit/vectors.hpp>

#include "runtime/machine.hpp"

namespace envrack::host {
namespace {

using kit::concat;

template <class Work>
auto with_elements(envrack_type type, const void* values, const Work& work) {
  switch (type) {
    case ENVRACK_F64: return work(static_cast<const double*>(values));
    case ENVRACK_F32: return work(static_cast<const float*>(values));
    case ENVRACK_I64:
    case ENVRACK_TIME: return work(static_cast<const std::int64_t*>(values));
    case ENVRACK_I32: return work(static_cast<const std::int32_t*>(values));
    default: return work(static_cast<const std::uint8_t*>(values));
  }
}

template <class T>
T clamped(double bound) {
  using Limits = std::numeric_limits<T>;
  if (bound <= static_cast<double>(Limits::lowest())) return Limits::lowest();
  return bound >= static_cast<double>(Limits::max()) ? Limits::max() : static_cast<T>(bound);
}

/// Faults are rare, so a loop that vectorises first asks whether there is any.
template <class T>
std::size_t first_outside(const T* values, std::size_t from, std::size_t to, T low, T high) {
  static const std::uint32_t vectors = widest_vectors();
  using Word = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  bool any = true;
  if (to - from > 8)
    kit::run_vectorised(vectors, [=, &any] {
      Word found = 0;
      for (std::size_t i = from; i < to; ++i) {
        found |= ((values[i] >= low) & (values[i] <= high)) ? Word{0} : ~Word{0};
      }
      any = found != 0;
    });
  for (std::size_t i = from; any && i < to; ++i) {
    if (!(values[i] >= low && values[i] <= high)) return i;
  }
  return no_id;
}

template <class T>
std::size_t first_not_finite_of(const void* values, std::size_t from, std::size_t to) {
  using Limits = std::numeric_limits<T>;
  return first_outside(static_cast<const T*>(values), from, to, Limits::lowest(), Limits::max());
}

}  // namespace

std::size_t first_not_finite(envrack_type type, const void* values, std::size_t from,
                             std::size_t to) {
  if (type == ENVRACK_F64) return first_not_finite_of<double>(values, from, to);
  return type == ENVRACK_F32 ? first_not_finite_of<float>(values, from, to) : no_id;
}

std::size_t first_out_of_bounds(const SignalInfo& signal, const void* values, std::size_t from,
                                std::size_t to) {
  return with_elements(signal.type, values, [&]<class T>(const T* elements) {
    return first_outside(elements, from, to, clamped<T>(signal.low), clamped<T>(signal.high));
  });
}

std::string allowed_values(const SignalInfo& signal) {
  const auto bound = [&](double value) {
    return signal.type == ENVRACK_F32 ? concat(static_cast<float>(value)) : concat(value);
  };
  std::string text = signal.is_float() ? "a finite number" : "a whole number";
  if (std::isfinite(signal.low)) text += " from " + bound(signal.low);
  if (std::isfinite(signal.high)) text += " to " + bound(signal.high);
  if (!signal.categories.empty() && signal.categories.size() <= 30) {
    text += concat(" (standing for ", kit::join(signal.categories), ")");
  }
  return text;
}

void append_element(std::string& text, envrack_type type, const void* values, std::size_t index) {
  if (type == ENVRACK_TIME) {
    text += kit::format_time(static_cast<const std::int64_t*>(values)[index]);
    return;
  }
  // A float is widened, so that a reader of doubles gets its exact value. Adding 0 drops the sign
  // of a negative zero.
  with_elements(type, values, [&]<class T>(const T* elements) {
    using Wide = std::conditional_t<std::is_floating_point_v<T>, double, std::int64_t>;
    kit::append(text, static_cast<Wide>(elements[index]) + 0);
  });
}

float* append_floats(float* to, envrack_type type, const void* values, std::size_t count) {
  return with_elements(type, values, [&]<class T>(const T* elements) {
    return std::transform(elements, elements + count, to,
                          [](T value) { return static_cast<float>(value); });
  });
}

bool can_hold(const SignalInfo& signal, double value) {
  if (signal.type == ENVRACK_F32) value = static_cast<float>(value);
  const double largest = signal.type == ENVRACK_I32 ? 0x1p31 : 0x1p63;
  return std::isfinite(value) && value >= signal.low && value <= signal.high &&
         (signal.is_float() || (value == std::floor(value) && std::abs(value) < largest));
}

std::optional<double> parse_element(const SignalInfo& signal, const std::string& text) {
  double value = 0;
  const char* const end = text.data() + text.size();
  const auto read = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, value);
  const bool is_number = read.ec == std::errc() && read.ptr == end;
  if (is_number && (signal.is_float() || value == std::floor(value))) {
    return can_hold(signal, value) ? std::optional(value) : std::nullopt;
  }
  for (std::size_t index = 0; index < signal.categories.size(); ++index) {
    if (kit::lower_case(signal.categories[index]) == kit::lower_case(text)) {
      return static_cast<double>(index);
    }
  }
  return std::nullopt;
}

void store_number(envrack_type type, void* values, std::size_t index, double value) {
  with_elements(type, values, [&]<class T>(const T* /*elements*/) {
    static_cast<T*>(values)[index] = static_cast<T>(value);
  });
}

}  // namespace envrack::host
