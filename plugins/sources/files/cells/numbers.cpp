#include "cells/numbers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <envrack/kit/text.hpp>
#include <initializer_list>
#include <string>

namespace envrack::files {
namespace {

using Words = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view cell, Words words) {
  if (cell.size() > 10) return false;
  return std::find(words.begin(), words.end(), kit::lower_case(cell)) != words.end();
}

/// Up to 15 digits and their power of ten are exact doubles, so one division rounds correctly.
bool parse_short(std::string_view text, char mark, double& value) {
  static constexpr std::array<double, 15> powers{1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                                 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  if (text.empty() || text.size() > powers.size() || !is_digit(text[0])) return false;
  std::int64_t digits = 0;
  std::size_t point = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (is_digit(text[i])) {
      digits = digits * 10 + (text[i] - '0');
    } else if (text[i] == mark && point == 0) {
      point = i;
    } else {
      return false;
    }
  }
  value = static_cast<double>(digits) / powers[point == 0 ? 0 : text.size() - point - 1];
  return true;
}

bool parse_plain(std::string_view text, double& value) {
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc{} && stop == end && std::isfinite(value);
}

/// Puts ASCII in place of typographic spaces and signs, and '$' in place of any currency.
std::string to_ascii(std::string_view cell) {
  std::string text;
  const auto swap = [&](Words forms, char ascii) {
    for (const std::string_view form : forms) {
      if (!cell.starts_with(form)) continue;
      cell.remove_prefix(form.size());
      text += ascii;
      return true;
    }
    return false;
  };
  while (!cell.empty()) {
    const bool plain = cell[0] < 'A' && cell[0] >= ' ';
    if (plain || (!swap({"\u00A0", "\u202F", "\u2009"}, ' ') && !swap({"\u2212", "\u2013"}, '-') &&
                  !swap({"\u2019"}, '\'') &&
                  !swap({"€",   "£",   "¥",   "₹",   "₩",   "₽", "₺",   "₿",  "R$",
                         "US$", "C$",  "A$",  "HK$", "Rs.", "zł",  "kr",  "USDT", "USD",
                         "EUR", "GBP", "JPY", "CHF", "CAD", "AUD", "INR", "CNY",  "BRL"},
                        '$'))) {
      text += cell[0];
      cell.remove_prefix(1);
    }
  }
  return text;
}

/// Groups hold three digits, or two before the last as in India, and share one separator.
bool ungroup(std::string_view whole, char mark, std::string& digits) {
  char separator = 0;
  std::size_t run = 0;
  for (const char letter : whole) {
    if (is_digit(letter)) {
      digits += letter;
      ++run;
      continue;
    }
    const bool groups = letter == ' ' || letter == '\'' || letter == (mark == ',' ? '.' : ',');
    if (!groups || run > 3 || whole[0] == '0') return false;
    if (separator == 0 ? run == 0 : run < 2 || letter != separator) return false;
    separator = letter;
    run = 0;
  }
  return separator == 0 || run == 3;
}

bool parse_dressed(std::string_view cell, char mark, double& value) {
  const std::string ascii = to_ascii(narrowed(cell));
  std::string_view text = ascii;
  const auto take = [&](std::string_view before, std::string_view after) {
    if (!text.starts_with(before) || !text.substr(before.size()).ends_with(after)) return false;
    text = text.substr(before.size(), text.size() - before.size() - after.size());
    while (text.starts_with(' ')) text.remove_prefix(1);
    while (text.ends_with(' ')) text.remove_suffix(1);
    return true;
  };
  const bool priced = take("$", "") || take("", "$");
  const bool negative = take("-", "") || take("(", ")") || take("", "-");
  if (!negative) take("+", "");
  if (!priced && !take("$", "")) take("", "$");

  std::string_view exponent = take("", "%")                    ? "e-2"
                              : take("", "K") || take("", "k") ? "e3"
                              : take("", "M")                  ? "e6"
                              : take("", "B")                  ? "e9"
                              : take("", "T")                  ? "e12"
                                                               : "";
  if (const std::size_t at = text.find_first_of("eE"); at != text.npos && exponent.empty()) {
    exponent = text.substr(at);
    text = text.substr(0, at);
  }
  const std::size_t point = std::min(text.find(mark), text.size());
  std::string plain = negative ? "-" : "";
  if (!ungroup(text.substr(0, point), mark, plain)) return false;
  if (point < text.size()) {
    const std::string_view fraction = text.substr(point + 1);
    if (!std::all_of(fraction.begin(), fraction.end(), is_digit)) return false;
    plain += '.';
    plain += fraction;
  }
  // Scaling in the text keeps 262.26M exact.
  return parse_plain(plain += exponent, value);
}

}  // namespace

std::string narrowed(std::string_view text) {
  std::string narrow;
  for (std::size_t at = 0; at < text.size(); ++at) {
    narrow += text[at];
    if (text[at] != '\xEF' || at + 2 >= text.size()) continue;
    const int code = (text[at + 1] & 0x3F) << 6 | (text[at + 2] & 0x3F);  // Above U+F000.
    if (code < 0xF01 || code > 0xF5E) continue;
    narrow.back() = static_cast<char>(code - 0xF01 + '!');
    at += 2;
  }
  return narrow;
}

bool is_missing(std::string_view cell) {
  return cell.empty() ||
         is_one_of(cell, {"null",     "nan",  "-nan", "na",   "n/a",    "n.a.",  "#n/a",
                          "#n/a n/a", "<na>", "nat",  "none", "nil",    "n/d",   "\\n",
                          "-",        "--",   "---",  ".",    "\u2013", "\u2014"});
}

bool is_failed_value(std::string_view cell) {
  return is_one_of(cell, {"inf", "+inf", "-inf", "infinity", "-infinity", "#value!", "#div/0!",
                          "#ref!", "#num!", "#name?", "#null!"});
}

bool parse_number(std::string_view cell, char mark, double& value) {
  if (mark == 0) {
    return cell.find_first_of(".,") == cell.npos && parse_number(cell, '.', value);
  }
  if (parse_short(cell, mark, value) || (mark == '.' && parse_plain(cell, value))) return true;
  return !cell.empty() && cell.size() <= 100 && parse_dressed(cell, mark, value);
}

bool is_number(std::string_view cell) {
  double value = 0;
  return parse_number(cell, '.', value) || parse_number(cell, ',', value);
}

}  // namespace envrack::files
