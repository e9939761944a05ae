// The lines of a journal, as JSON. Reading one that is damaged throws Trouble.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "book.hpp"

namespace envrack::live {

inline constexpr std::int64_t journal_format = 2;
/// The format's number follows it.
inline constexpr std::string_view journal_start = R"({"envrack_journal":)";

/// Whose journal it is.
struct Identity {
  std::string venue;
  std::vector<std::string> symbols;
  bool real_money = false;
  Decimal capital;
};

/// What a line says besides the book.
struct JournalEntry {
  std::int64_t time = 0;
  std::string what{};
  std::vector<std::string> events{};  // JSON objects.
};

/// The same for any order of the symbols.
std::string header_line(const Identity& identity);
std::int64_t format_in(const std::string& header);
Identity identity_in(const std::string& header);

std::string book_line(const JournalEntry& entry, const StrategyBook& book,
                      const std::vector<std::string>& symbols);
/// Takes a line of any format so far.
StrategyBook book_in(const std::string& line, const std::vector<std::string>& symbols);

}  // namespace envrack::live
