// The frame of the host's binary files: a mark, a format, blocks and a checksum.
// docs/reference/compatibility.md describes it, with the snapshot.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace envrack::host {

void put_word(std::string& bytes, std::uint64_t value);
void put_block(std::string& bytes, std::string_view block);

[[noreturn]] void refuse_damaged(const std::string& name);

/// Reading past the end is an InputError that starts with `name`.
class BlockReader {
 public:
  BlockReader(std::string_view bytes, std::string name) : rest_(bytes), name_(std::move(name)) {}

  std::uint64_t take_word();
  std::string_view take_block() { return take(take_word()); }
  bool at_end() const { return rest_.empty(); }

 private:
  std::string_view take(std::uint64_t size);

  std::string_view rest_;
  std::string name_;
};

struct BlockFormat {
  std::string_view mark;
  std::uint64_t version;
  const char* noun;

  std::string seal(const std::vector<std::string_view>& blocks) const;
  /// Refuses what is foreign, damaged or of another version, and gives the blocks.
  BlockReader open(std::string_view bytes, const std::string& name) const;
};

}  // namespace envrack::host
