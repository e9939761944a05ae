// The file of the manifest's section `persist`. docs/reference/compatibility.md gives its format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/file_lock.hpp"
#include "runtime/composition.hpp"

namespace envrack::host {

/// Where a lane stood in one live table.
struct Bookmark {
  /// The rows that were known by then.
  std::uint64_t rows = 0;
  /// The hashes of the last of those, by when each became known.
  std::map<std::int64_t, std::uint64_t> hashes;

  static Bookmark in(const SharedTable& table, std::int64_t time);
};

struct PersistedState {
  std::int64_t time = 0;
  std::map<std::string, Bookmark> bookmarks;     // By table.
  std::map<std::string, std::string> constants;  // As JSON: those that must stay the same.
  std::string snapshot;
  /// The bytes of each part of an action that was sent from there. Empty if none was.
  std::vector<std::string> action;
};

/// One process at a time can hold it.
class StateFile {
 public:
  explicit StateFile(const std::filesystem::path& path);

  /// Empty if there is no file yet.
  std::optional<PersistedState> read() const;
  void write(const PersistedState& state) const;
  [[noreturn]] void refuse(const std::string& why) const;
  const std::string& name() const { return name_; }

 private:
  std::filesystem::path path_;
  std::string name_;
  std::optional<FileLock> lock_;
};

}  // namespace envrack::host
