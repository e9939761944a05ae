// An event as the fields of one line of the log.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/step/worker.hpp"

namespace envrack::host::cli {

/// Starts with lane, episode, step and event, which a component cannot replace.
class EventRecord {
 public:
  /// Both are JSON, spelt as `to_text` would.
  struct Field {
    std::string_view key;
    std::string_view value;
  };

  /// The fields last until the next call, and no longer than the event. Throws a Failure if the
  /// component sent no JSON object.
  std::span<const Field> read(const Event& event);

  /// What a JSON string stands for.
  static std::string unquoted(std::string_view json);

 private:
  bool read_simple(const Event& event);
  void read_any(const Event& event);
  std::string_view read_value(std::string_view& rest);
  std::string_view read_number(std::string_view& rest);
  template <class Number>
  std::string_view spell(Number number);
  std::string_view keep(std::string_view text);

  std::vector<Field> fields_;
  std::string kept_;  // Reserved beforehand, so that views of it stay valid.
};

}  // namespace envrack::host::cli
