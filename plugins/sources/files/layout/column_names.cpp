#include "layout/column_names.hpp"

#include <algorithm>
#include <array>
#include <envrack/kit/text.hpp>

#include "cells/numbers.hpp"

namespace envrack::files {
namespace {

/// `list` holds words with a space between them.
bool among(std::string_view word, std::string_view list) {
  while (!list.empty()) {
    const std::size_t size = std::min(list.find(' '), list.size());
    if (list.substr(0, size) == word) return true;
    list.remove_prefix(std::min(size + 1, list.size()));
  }
  return false;
}

bool has_word(std::string_view name, std::string_view list) {
  const auto words = words_of(name);
  return std::any_of(words.begin(), words.end(),
                     [&](std::string_view word) { return among(kit::lower_case(word), list); });
}

/// The plain name without what only dresses it: "1. Open Price (USD)" gives "open".
std::string bare_name(std::string_view name) {
  const std::size_t bracket = name.find_first_of("([");
  std::vector<std::string_view> words = words_of(name.substr(0, bracket > 0 ? bracket : name.npos));
  if (words.size() > 1 && is_digit(words[0][0]) && name.find(". ") == words[0].size()) {
    words.erase(words.begin());
  }
  std::string bare;
  for (const std::string_view word : words) {
    const std::string lower = kit::lower_case(word);
    if (words.size() == 1 || !among(lower, "price prices px pric prc value index")) bare += lower;
  }
  return bare;
}

}  // namespace

std::vector<std::string_view> words_of(std::string_view name) {
  const auto in_word = [](char c) { return is_letter(c) || is_digit(c) || (c & 0x80) != 0; };
  const auto hump = [](char a, char b) { return a >= 'a' && a <= 'z' && b >= 'A' && b <= 'Z'; };
  std::vector<std::string_view> words;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t start = at++;
    if (!in_word(name[start])) continue;
    while (at < name.size() && in_word(name[at]) && !hump(name[at - 1], name[at])) ++at;
    words.push_back(name.substr(start, at - start));
  }
  return words;
}

std::string plain_name(std::string_view name) {
  std::string plain;
  for (const std::string_view word : words_of(name)) plain += kit::lower_case(word);
  return plain;
}

int price_rank(std::string_view name, PriceField field) {
  // A table copied from a web page runs each name into its footnote: "Close Close price, ...".
  if (const auto words = words_of(name); words.size() > 5) {
    const std::string_view last = words[plain_name(words[0]) == "adj" ? 1 : 0];
    return std::min(price_rank({name.data(), last.data() + last.size()}, field), 2);
  }
  std::string bare = bare_name(name);
  if (name.find('%') != name.npos) return 0;
  bool adjusted = has_word(name, "adj adjusted");
  for (const std::string_view affix : {"adjusted", "adj"}) {
    if (bare.starts_with(affix)) {
      bare.erase(0, affix.size());
      adjusted = true;
    } else if (bare.ends_with(affix)) {
      bare.erase(bare.size() - affix.size());
      adjusted = true;
    }
  }
  const auto rank = [&](std::string_view usual, std::string_view unusual) {
    const int fit = among(plain_name(name), usual) ? 6
                    : among(bare, usual)           ? 5
                    : among(bare, unusual)         ? 4
                                                   : 0;
    return adjusted ? std::min(fit, 1) : fit;
  };
  switch (field) {
    case PriceField::open: return rank("open opening openprice", "o opn first");
    case PriceField::high: return rank("high highest highprice", "h hi hgh max maximum dayhigh");
    case PriceField::low: return rank("low lowest lowprice", "l lo lw min minimum daylow");
    case PriceField::adjusted_close:
      return adjusted && (bare.empty() || among(bare, "close c")) ? 1 : 0;
    case PriceField::close: break;
  }
  if (const int fit = rank("close closing closeprice closelast", "c cls")) return fit;
  if (adjusted) return 0;
  return among(bare, "last latest lastprice ltp") ? 3 : among(bare, "price settle") ? 2 : 0;
}

VolumeRank volume_rank(std::string_view name) {
  const std::string plain = plain_name(name);
  if (has_word(
          name,
          "taker buy sell up down bid ask ma sma ema avg average ratio change chg delta implied "
          "weighted deliv deliverable delivery adj adjusted obv balance relative profile") ||
      name.find('%') != name.npos) {
    return no_volume;
  }
  if (among(plain, "tickvol tickvolume tickqty ticks")) return tick_volume;
  if (among(plain, "volume vol v realvolume basevolume volumefrom volumebase")) return plain_volume;
  if (among(plain, "amount volumeto quotevolume volccyquote")) return money_volume;
  const bool counts = has_word(name, "volume vol qty qnty quantity shares") ||
                      plain.starts_with("volume") || plain.ends_with("volume") ||
                      plain.ends_with("trdqty");
  if (!counts || has_word(name, "outstanding float")) return no_volume;
  return has_word(name, "quote currency ccy notional dollar usd usdt usdc busd eur") ? money_volume
                                                                                     : some_volume;
}

int symbol_rank(std::string_view name) {
  const std::string plain = plain_name(name);
  if (among(plain, "symbol symbols ticker tickers tic")) return 3;
  if (among(plain,
            "sym pair instrument code tscode stockcode tickersymbol stocksymbol tradingsymbol "
            "tckrsymb secid productid ric")) {
    return 2;
  }
  return among(plain, "name asset stock security contract coin company") ? 1 : 0;
}

bool is_code_name(std::string_view name) {
  return symbol_rank(name) > 1 || has_word(name, "code id") ||
         among(
             plain_name(name),
             "tenor term maturity expiry period interval timeframe frequency horizon name company");
}

TimeRank time_rank(std::string_view name) {
  const std::string plain = plain_name(name);
  const auto holds = [&](const char* part) { return plain.find(part) != plain.npos; };
  if (holds("expir") || holds("maturity") ||
      has_word(name, "exp exdate settlement delivery next")) {
    return other_time;
  }
  if (among(bare_name(name),
            "timestamp datetime time date unix unixtime unixtimestamp epoch ts t dt day gmttime "
            "localtime utctime timeutc dateutc datetimeutc timestamputc timestampms dtyyyymmdd")) {
    return plain_time;
  }
  if (among(
          plain,
          "start begin starttime opentime opentimestamp opendate windowstart periodstart barstart"))
    return start_time;
  if (among(plain, "end endtime closetime closetimestamp windowend periodend barend"))
    return end_time;
  if (!has_word(name, "time timestamp date datetime unix epoch ts at utc month week published") &&
      !plain.ends_with("date") && !plain.ends_with("time") && !holds("timestamp")) {
    return no_time;
  }
  if (has_word(name, "high low")) return other_time;
  if (has_word(name, "open start begin")) return start_time;
  return has_word(name, "close end") ? end_time : some_time;
}

bool is_publication_name(std::string_view name) {
  const std::string plain = plain_name(name);
  const auto holds = [&](const char* stem) { return plain.find(stem) != plain.npos; };
  const std::array stems{"filed",   "filing",  "filling", "publish", "publica",
                         "release", "announc", "disclos", "accept",  "availab"};
  return time_rank(name) != other_time &&
         (std::ranges::any_of(stems, holds) ||
          has_word(name, "rdq ann pub known reported vintage") ||
          among(plain, "anndats anndate pubdate reportdate realtimestart"));
}

bool is_known_name(std::string_view name) {
  for (const PriceField field :
       {PriceField::open, PriceField::high, PriceField::low, PriceField::close}) {
    if (price_rank(name, field) > 0) return true;
  }
  return time_rank(name) >= plain_time || volume_rank(name) != no_volume;
}

bool is_index_name(std::string_view name) { return name.empty() || name.starts_with("Unnamed: "); }

std::string UniqueNames::claim(const std::string& name) {
  const auto [entry, fresh] = taken_.try_emplace(kit::lower_case(name), 1);
  if (fresh) return name;
  std::string numbered;
  do {
    numbered = kit::concat(name, "_", ++entry->second);
  } while (!taken_.try_emplace(kit::lower_case(numbered), 1).second);
  return numbered;
}

}  // namespace envrack::files
