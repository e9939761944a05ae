// A parameter or a constant.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "error.hpp"
#include "host.h"
#include "kit/text.hpp"

namespace envrack {

/// May be absent. Asking for the wrong type throws a Refusal that names the parameter. Use it only
/// during the call whose Setup gave it.
class Value {
 public:
  Value(const envrack_host& host, const envrack_value* value, std::string path)
      : host_(&host), value_(value), path_(std::move(path)) {}

  bool exists() const { return value_ != nullptr && value_->kind != ENVRACK_VALUE_NULL; }
  bool is_number() const { return is(ENVRACK_VALUE_NUMBER); }
  bool is_text() const { return is(ENVRACK_VALUE_TEXT); }
  bool is_list() const { return is(ENVRACK_VALUE_LIST); }
  bool is_object() const { return is(ENVRACK_VALUE_OBJECT); }

  bool boolean() const { return as(ENVRACK_VALUE_BOOLEAN, "true or false").number != 0; }
  double number() const { return as(ENVRACK_VALUE_NUMBER, "a number").number; }
  std::string text() const { return as(ENVRACK_VALUE_TEXT, "text").text; }

  std::int64_t integer() const {
    const double value = number();
    if (value != std::floor(value) || std::abs(value) >= 0x1p53) {
      refuse("expected a whole number below 2^53");
    }
    return static_cast<std::int64_t>(value);
  }

  std::int64_t duration() const {
    const std::string given = is_number() ? kit::concat(number()) : text();
    std::int64_t result = 0;
    if (host_->parse_duration(host_, given.c_str(), &result) == 0) {
      if (given.starts_with('-')) refuse("'" + given + "' is negative; give 0 or more");
      refuse("'" + given + "' is not a duration; write it with a unit, like 30s, 5m, 4h or 1d");
    }
    return result;
  }

  std::int64_t time() const {
    std::int64_t result = 0;
    if (host_->parse_time(host_, text().c_str(), &result) == 0) {
      refuse("'" + text() + "' is not a time; write it like 2020-03-12 or 2020-03-12T14:30:00Z");
    }
    return result;
  }

  /// An absolute path, in UTF-8.
  std::string path() const {
    return host_->resolve_path(host_, as(ENVRACK_VALUE_TEXT, "text").text);
  }

  /// The items of a list or the members of an object; none for anything else.
  std::vector<Value> items() const {
    std::vector<Value> result;
    if (value_ == nullptr || value_->items == nullptr) return result;
    for (const envrack_value* const* item = value_->items; *item != nullptr; ++item) {
      const char* key = (*item)->key;
      result.emplace_back(*host_, *item,
                          below(key != nullptr ? key : std::to_string(result.size())));
    }
    return result;
  }

  std::vector<double> numbers() const {
    std::vector<double> result;
    for (const Value& item : items()) result.push_back(item.number());
    return result;
  }

  std::vector<std::string> texts() const {
    std::vector<std::string> result;
    for (const Value& item : items()) result.push_back(item.text());
    return result;
  }

  /// Its name, if it is a member of an object.
  std::string key() const { return value_ != nullptr && value_->key != nullptr ? value_->key : ""; }

  Value operator[](std::string_view member) const {
    const envrack_value* const* item = value_ != nullptr ? value_->items : nullptr;
    for (; item != nullptr && *item != nullptr; ++item) {
      if ((*item)->key != nullptr && (*item)->key == member) return {*host_, *item, below(member)};
    }
    return {*host_, nullptr, below(member)};
  }

  [[noreturn]] void refuse(const std::string& message) const { throw Refusal(path_, message); }

 private:
  bool is(std::int32_t kind) const { return value_ != nullptr && value_->kind == kind; }

  const envrack_value& as(std::int32_t kind, std::string_view wanted) const {
    if (!is(kind)) refuse(kit::concat(exists() ? "expected " : "missing; give ", wanted));
    return *value_;
  }

  std::string below(std::string_view step) const {
    return path_.empty() ? std::string(step) : kit::concat(path_, ".", step);
  }

  const envrack_host* host_;
  const envrack_value* value_;
  std::string path_;
};

}  // namespace envrack
