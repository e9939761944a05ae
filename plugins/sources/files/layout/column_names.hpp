// What a column's name says about it. A rank is 0 where the name does not fit, and higher the
// better.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace envrack::files {

/// The words of a name, as views into it. Punctuation parts them, and so does camelCase.
std::vector<std::string_view> words_of(std::string_view name);
/// Equal for names that differ only in letter case, spaces and punctuation.
std::string plain_name(std::string_view name);

enum class PriceField : std::uint8_t { open, high, low, close, adjusted_close };
int price_rank(std::string_view name, PriceField field);

enum VolumeRank : std::uint8_t { no_volume, money_volume, tick_volume, some_volume, plain_volume };
VolumeRank volume_rank(std::string_view name);

int symbol_rank(std::string_view name);
/// Whether it names labels, such as tenors, and not amounts.
bool is_code_name(std::string_view name);

enum TimeRank : std::uint8_t { other_time, no_time, end_time, some_time, plain_time, start_time };
/// `other_time` is a date that is not the row's own, such as an expiry.
TimeRank time_rank(std::string_view name);

/// Whether it names the time at which a row was made public, such as `filed` or `release_date`.
bool is_publication_name(std::string_view name);

/// Whether it fits any of the above.
bool is_known_name(std::string_view name);
/// Blank, or what pandas and R call a column of row numbers.
bool is_index_name(std::string_view name);

/// Gives out names, adding _2, _3 and so on to one that is taken in any letter case.
class UniqueNames {
 public:
  std::string claim(const std::string& name);

 private:
  std::map<std::string, int> taken_;  // With the last number that was added to each.
};

}  // namespace envrack::files
