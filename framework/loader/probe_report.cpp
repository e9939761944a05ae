// A report is a row of fields that each end with a NUL, which no C string can hold.
#include "loader/probe_report.hpp"

#include <charconv>

#include <envrack/kit/text.hpp>

namespace envrack::host {
namespace {

constexpr std::string_view opening = "envrack report 1";

template <class... Fields>
void put(std::string& bytes, const Fields&... fields) {
  ((kit::append(bytes, fields), bytes += '\0'), ...);
}

bool take(std::string_view& bytes, std::string& text) {
  const std::size_t end = bytes.find('\0');
  if (end == std::string_view::npos) return false;
  text = bytes.substr(0, end);
  bytes.remove_prefix(end + 1);
  return true;
}

template <class Number>
bool take(std::string_view& bytes, Number& number) {
  std::string text;
  return take(bytes, text) &&
         std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
}

template <class... Fields>
bool take_all(std::string_view& bytes, Fields&... fields) {
  return (take(bytes, fields) && ...);
}

}  // namespace

std::string encode(const ProbeReport& report) {
  std::string bytes;
  put(bytes, opening, report.fault, report.components.size());
  for (const ComponentInfo& info : report.components) {
    put(bytes, info.kind, info.name, info.version, info.summary, info.schema, info.flags,
        info.state_revision);
  }
  return bytes;
}

std::optional<ProbeReport> take_report(std::string_view& bytes) {
  ProbeReport report;
  std::string first;
  std::size_t count = 0;
  if (!take_all(bytes, first, report.fault, count) || first != opening) return std::nullopt;
  for (; count > 0; --count) {
    ComponentInfo& info = report.components.emplace_back();
    if (!take_all(bytes, info.kind, info.name, info.version, info.summary, info.schema, info.flags,
                  info.state_revision)) {
      return std::nullopt;
    }
  }
  return report;
}

}  // namespace envrack::host
