// What a run has written so far, kept beside its checkpoint. It only grows, so that a checkpoint
// costs what is new, and it does not depend on what becomes of the run's own files.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <optional>
#include <string_view>

#include "core/file_lock.hpp"

namespace envrack::host::cli {

/// Their numbers are stored.
enum class CopiedStream : std::uint8_t { trace, events, views };

class OutputCopy {
 public:
  /// How much of the file a checkpoint stands on. What lies beyond is from a later or a failed one.
  struct Extent {
    std::uint64_t bytes = 0;
    std::uint64_t hash = 0;
    std::array<std::uint64_t, 3> taken{};  // The bytes of each stream.
  };

  static std::filesystem::path beside(const std::filesystem::path& checkpoint);

  /// Refuses a file that is no such copy, or that another run is using. Changes none of it.
  OutputCopy(const std::filesystem::path& checkpoint, const Extent& extent);
  OutputCopy(const OutputCopy&) = delete;
  OutputCopy& operator=(const OutputCopy&) = delete;
  ~OutputCopy();

  /// Gives each stream piece by piece, and then refuses the file if it is damaged.
  void read(const std::function<void(CopiedStream, std::string_view)>& take) const;

  /// To add to it: begin(), add() each stream, finish(), write the checkpoint, and then keep().
  void begin();
  /// Both take the whole stream, and add what is new.
  void add_file(CopiedStream stream, const std::filesystem::path& whole);
  void add_text(CopiedStream stream, std::string_view whole);
  Extent finish();
  void keep() { kept_ = added_; }

 private:
  void add_piece(CopiedStream stream, std::string_view piece);
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::optional<FileLock> lock_;
  std::ofstream file_;
  Extent kept_;
  Extent added_;
};

}  // namespace envrack::host::cli
