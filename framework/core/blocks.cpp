#include "core/blocks.hpp"

#include <bit>
#include <cstring>

#include <envrack/kit/text.hpp>

#include "core/error.hpp"
#include "core/hash.hpp"

namespace envrack::host {
namespace {

static_assert(std::endian::native == std::endian::little, "words are stored as they lie in memory");
constexpr std::size_t word_bytes = sizeof(std::uint64_t);

}  // namespace

void put_word(std::string& bytes, std::uint64_t value) {
  bytes.append(reinterpret_cast<const char*>(&value), word_bytes);
}

void put_block(std::string& bytes, std::string_view block) {
  put_word(bytes, block.size());
  bytes += block;
}

void refuse_damaged(const std::string& name) {
  throw InputError(name + ": it is damaged or cut short; use another copy");
}

std::uint64_t BlockReader::take_word() {
  std::uint64_t value = 0;
  std::memcpy(&value, take(word_bytes).data(), word_bytes);
  return value;
}

std::string_view BlockReader::take(std::uint64_t size) {
  if (size > rest_.size()) refuse_damaged(name_);
  const std::string_view taken = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return taken;
}

std::string BlockFormat::seal(const std::vector<std::string_view>& blocks) const {
  std::size_t size = mark.size() + 2 * word_bytes;
  for (const std::string_view block : blocks) size += word_bytes + block.size();
  std::string bytes(mark);
  bytes.reserve(size);
  put_word(bytes, version);
  for (const std::string_view block : blocks) put_block(bytes, block);
  put_word(bytes, hash_bytes(bytes));
  return bytes;
}

BlockReader BlockFormat::open(std::string_view bytes, const std::string& name) const {
  if (!bytes.starts_with(mark)) {
    throw InputError(kit::concat(name, ": these bytes are not an envrack ", noun));
  }
  if (bytes.size() < mark.size() + 2 * word_bytes) refuse_damaged(name);
  const std::string_view body = bytes.substr(0, bytes.size() - word_bytes);
  if (BlockReader(bytes.substr(body.size()), name).take_word() != hash_bytes(body)) {
    refuse_damaged(name);
  }
  BlockReader reader(body.substr(mark.size()), name);
  if (const std::uint64_t found = reader.take_word(); found != version) {
    throw InputError(kit::concat(name, ": it has format ", found,
                                 ", and this release reads format ", version, "; upgrade envrack"));
  }
  return reader;
}

}  // namespace envrack::host
