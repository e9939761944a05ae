// The file that keeps a strategy's book. docs/reference/live.md describes the format.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "journal_lines.hpp"

namespace envrack::live {

class Journal {
 public:
  /// Locks the file. Refuses one that is locked, damaged, or another strategy's.
  Journal(std::string path, Identity identity);

  const std::string& path() const { return path_; }
  /// As the last run left it, if there was one.
  const std::optional<StrategyBook>& recovered() const { return recovered_; }
  /// Returns once the line is on the disk. After one failure, every write halts.
  void write(const JournalEntry& entry, const StrategyBook& book);

 private:
  struct File {
    explicit File(int opened) : descriptor(opened) {}
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();
    int descriptor;
  };

  std::string read_part(std::size_t from, std::size_t to) const;
  void recover(std::size_t size);
  void check_header(const std::string& line);
  [[noreturn]] void refuse(const std::string& why) const;

  std::string path_;
  Identity identity_;
  File file_;
  std::optional<StrategyBook> recovered_;
  std::size_t length_ = 0;         // Of its whole lines.
  std::size_t old_format_at_ = 0;  // Where its first line names an older format, if it does.
  std::string failure_;
};

}  // namespace envrack::live
