#include "cli/commands/json_splice.hpp"

#include <algorithm>
#include <vector>

#include <envrack/kit/text.hpp>
#include <nlohmann/json.hpp>

namespace envrack::host::cli {
namespace {

using kit::concat;

constexpr const char* json_blanks = " \t\r\n";

/// How a file spells ASCII, which is all that the syntax and the new text need.
struct Spelling {
  explicit Spelling(std::string_view bytes) {
    const std::size_t brace = bytes.find('{');
    const std::string_view around = bytes.substr(brace - brace % 4, 4);
    if (bytes.find('\0') != std::string_view::npos) {
      width = std::ranges::count(around, '\0') == 3 ? 4 : 2;
    }
    offset = brace % width;
  }

  /// One letter for each unit, with '?' for those beyond ASCII.
  std::string outline(std::string_view bytes) const {
    std::string letters;
    for (std::size_t at = 0; at + width <= bytes.size(); at += width) {
      const char letter = bytes[at + offset];
      const bool is_ascii = static_cast<unsigned char>(letter) < 0x80 &&
                            bytes.substr(at, width) == spell({&letter, 1});
      letters += is_ascii ? letter : '?';
    }
    return letters;
  }

  std::string spell(std::string_view ascii) const {
    std::string bytes(ascii.size() * width, '\0');
    for (std::size_t i = 0; i < ascii.size(); ++i) bytes[i * width + offset] = ascii[i];
    return bytes;
  }

  std::size_t width = 1;
  std::size_t offset = 0;
};

std::size_t end_of_value(const std::string& text, std::size_t at) {
  constexpr std::string_view after_value = ",:}] \t\r\n";
  int depth = 0;
  do {
    const char letter = text.at(at++);
    if (letter == '{' || letter == '[') ++depth;
    if (letter == '}' || letter == ']') --depth;
    if (letter != '"') continue;
    while (text.at(at) != '"') at += text[at] == '\\' ? 2 : 1;
    ++at;
  } while (depth > 0 || after_value.find(text.at(at)) == std::string_view::npos);
  return at;
}

std::string in_ascii(const Json& value) { return value.dump(-1, ' ', true); }

/// `gap` goes before the closing brace, and with `indent` before each member.
std::string laid_out(const Json& value, const std::string& gap, const std::string& indent) {
  if (!value.is_object() || value.empty()) return in_ascii(value);
  std::vector<std::string> members;
  for (const auto& [key, part] : value.items()) {
    members.push_back(concat(gap, indent, in_ascii(key), ": ", laid_out(part, "", "")));
  }
  return concat("{", kit::join(members, gap.empty() ? ", " : ","), gap, "}");
}

}  // namespace

std::string with_member(const std::string& bytes, const std::string& key, const Json& value) {
  const Spelling spelling(bytes);
  const std::string text = spelling.outline(bytes);
  std::string gap;  // The line break and the indentation before the last key.
  std::size_t start = 0;
  std::size_t end = text.find('{');
  bool found = false;
  while (!found && text.at(text.find_first_not_of(json_blanks, end)) != '}') {
    const std::size_t name = text.find('"', end);
    std::size_t line = text.rfind('\n', name);
    if (line != std::string::npos && line >= end) {
      if (text[line - 1] == '\r') --line;
      gap = text.substr(line, text.find_first_not_of(json_blanks, line) - line);
    }
    const std::size_t after_name = end_of_value(text, name);
    found = Json::parse(text.substr(name, after_name - name)) == key;
    start = text.find_first_not_of(json_blanks, text.find(':', after_name) + 1);
    end = end_of_value(text, start);
  }
  std::string added = laid_out(value, gap, gap.substr(gap.find('\n') + 1));
  if (!found) added = concat(",", gap.empty() ? " " : gap, in_ascii(key), ": ", added);
  return bytes.substr(0, (found ? start : end) * spelling.width) + spelling.spell(added) +
         bytes.substr(end * spelling.width);
}

}  // namespace envrack::host::cli
