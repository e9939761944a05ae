// How the data was read, and what the user should hear of. Many files add to one report.
#pragma once

#include <cstddef>
#include <envrack/kit/text.hpp>
#include <envrack/setup.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace envrack::files {

/// A file or a frame, for messages.
struct Origin {
  std::string name;
  const char* unit = "line";

  std::string at(std::size_t line) const { return kit::concat(name, ", ", unit, " ", line); }
};

/// Such as "3 rows WHAT (first at FIRST)".
std::string describe_rows(std::size_t count, std::string_view what, const std::string& first);

class ReadReport {
 public:
  void fact(const std::string& name, const std::string& value);
  void notice(const std::string& text);
  /// Counts a row that is left out. `why` completes "dropped 3 rows ...".
  void drop(std::string_view why, const Origin& origin, std::size_t line);
  /// Counts a row that is kept. `what` completes "3 rows ...".
  void remark(std::string_view what, const Origin& origin, std::size_t line);

  /// Gives the notices to the host, and publishes the facts for `envrack data`.
  void publish(Setup& setup);

 private:
  struct Fact {
    std::string name;
    std::vector<std::string> values;
  };
  struct RowCount {
    std::string text;
    bool dropped;
    std::string first;
    std::size_t count;
  };

  void count(std::string_view text, bool dropped, const Origin& origin, std::size_t line);

  std::vector<Fact> facts_;
  std::vector<std::string> notices_;
  std::vector<RowCount> row_counts_;
};

}  // namespace envrack::files
