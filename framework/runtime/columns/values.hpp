// The elements of a column, whatever its type.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "runtime/columns/signal_info.hpp"

namespace envrack::host {

/// The first element in [from, to) that is NaN or infinite, or no_id.
std::size_t first_not_finite(envrack_type type, const void* values, std::size_t from,
                             std::size_t to);

/// The first element in [from, to) that is not finite or is out of the signal's bounds, or no_id.
std::size_t first_out_of_bounds(const SignalInfo& signal, const void* values, std::size_t from,
                                std::size_t to);

/// "a whole number from 0 to 2 (short, flat, long)"
std::string allowed_values(const SignalInfo& signal);

/// Appends a number so that it reads back exactly, and a time in ISO 8601.
void append_element(std::string& text, envrack_type type, const void* values, std::size_t index);

/// Converts `count` elements, and returns the end of what it wrote.
float* append_floats(float* to, envrack_type type, const void* values, std::size_t count);

/// Whether the signal's type and bounds can hold `value`.
bool can_hold(const SignalInfo& signal, double value);
/// A number or a category that the signal can hold. A whole number is never taken for a category.
std::optional<double> parse_element(const SignalInfo& signal, const std::string& text);
/// `value` must pass can_hold.
void store_number(envrack_type type, void* values, std::size_t index, double value);

}  // namespace envrack::host
