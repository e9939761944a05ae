// Building a JSON document costs many times a step. So an object of scalars with no escapes or
// spaces, which is what components send, is read in place. Anything else goes to the library.
#include "cli/run/event_record.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "manifest/json_text.hpp"

namespace envrack::host::cli {
namespace {

constexpr std::size_t longest_number = 32;

std::string_view take_front(std::string_view& rest, std::size_t length) {
  const std::string_view front = rest.substr(0, length);
  rest.remove_prefix(front.size());
  return front;
}

bool skip_letter(std::string_view& rest, char letter) {
  return rest.starts_with(letter) && !take_front(rest, 1).empty();
}

std::size_t skip_digits(std::string_view& rest) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  return take_front(rest, std::ranges::find_if_not(rest, is_digit) - rest.begin()).size();
}

bool needs_no_escape(char letter) {
  return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
}

/// With its quotes, or empty if it is no such string.
std::string_view read_plain_string(std::string_view& rest) {
  if (!rest.starts_with('"')) return {};
  std::size_t end = 1;
  while (end < rest.size() && needs_no_escape(rest[end])) ++end;
  return end < rest.size() && rest[end] == '"' ? take_front(rest, end + 1) : std::string_view();
}

}  // namespace

std::span<const EventRecord::Field> EventRecord::read(const Event& event) {
  if (!read_simple(event)) read_any(event);
  return fields_;
}

std::string EventRecord::unquoted(std::string_view json) {
  if (json.find('\\') == std::string_view::npos)
    return std::string(json.substr(1, json.size() - 2));
  return Json::parse(json).get<std::string>();
}

std::string_view EventRecord::keep(std::string_view text) {
  kept_ += text;
  return std::string_view(kept_).substr(kept_.size() - text.size());
}

template <class Number>
std::string_view EventRecord::spell(Number number) {
  std::array<char, longest_number> digits{};
  char* const last = digits.data() + digits.size();
  if constexpr (std::is_floating_point_v<Number>) {
    // It is what `dump` uses, and its digits are not always those of std::to_chars.
    return keep({digits.data(), nlohmann::detail::to_chars(digits.data(), last, number)});
  } else {
    return keep({digits.data(), std::to_chars(digits.data(), last, number).ptr});
  }
}

std::string_view EventRecord::read_number(std::string_view& rest) {
  const char* const first = rest.data();
  skip_letter(rest, '-');
  const bool from_zero = rest.starts_with('0');
  const std::size_t digits = skip_digits(rest);
  if (digits == 0 || digits > 18 || (from_zero && digits > 1)) return {};
  const char* const whole_end = rest.data();
  if (skip_letter(rest, '.') && skip_digits(rest) == 0) return {};
  if (skip_letter(rest, 'e')) {
    if (!skip_letter(rest, '-')) skip_letter(rest, '+');
    if (skip_digits(rest) == 0) return {};
  }
  if (rest.data() == whole_end) return from_zero ? "0" : std::string_view(first, whole_end);
  double number = 0;
  if (std::from_chars(first, rest.data(), number).ec != std::errc()) return {};
  return spell(number);
}

std::string_view EventRecord::read_value(std::string_view& rest) {
  if (rest.starts_with('"')) return read_plain_string(rest);
  for (const std::string_view word : {"true", "false", "null"}) {
    if (rest.starts_with(word)) return take_front(rest, word.size());
  }
  return read_number(rest);
}

bool EventRecord::read_simple(const Event& event) {
  if (!std::ranges::all_of(event.name, needs_no_escape)) return false;
  kept_.clear();
  // A number that is spelt anew takes at least 7 letters of the event, as in "":1e9,
  kept_.reserve(event.name.size() + (event.json.size() / 7 + 5) * longest_number);
  kept_.append(1, '"').append(event.name).append(1, '"');
  const std::string_view name = kept_;
  fields_.assign({{R"("lane")", spell(event.lane)},
                  {R"("episode")", spell(event.episode)},
                  {R"("step")", spell(event.step)},
                  {R"("event")", name}});
  std::string_view rest = event.json;
  if (!skip_letter(rest, '{')) return false;
  do {
    const std::string_view key = read_plain_string(rest);
    if (key.empty() || !skip_letter(rest, ':')) return false;
    const std::string_view value = read_value(rest);
    if (value.empty() || std::ranges::count(fields_, key, &Field::key) != 0) return false;
    fields_.push_back({key, value});
  } while (skip_letter(rest, ','));
  return rest == "}";
}

void EventRecord::read_any(const Event& event) {
  const Json sent = Json::parse(event.json, nullptr, false);
  if (!sent.is_object()) {
    throw Failure("a component sent the event '" + event.name +
                  "' with text that is no JSON object");
  }
  Json record = {{"lane", event.lane},
                 {"episode", event.episode},
                 {"step", event.step},
                 {"event", event.name}};
  for (const auto& [key, value] : sent.items()) {
    if (!record.contains(key)) record[key] = value;
  }
  kept_.clear();
  kept_.reserve(to_text(record).size());
  fields_.clear();
  for (const auto& [key, value] : record.items()) {
    fields_.push_back({keep(to_text(key)), keep(to_text(value))});
  }
}

}  // namespace envrack::host::cli
