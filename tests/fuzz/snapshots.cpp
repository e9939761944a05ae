// Snapshots. The right checksum is added, so that the parser is reached. An input that starts with
// '{' is a header, a form feed and the blocks, and also gets the rest of the frame.
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "fuzz.hpp"
#include "runtime/random_policy.hpp"
#include "toy.hpp"

namespace envrack::fuzz {
namespace {

constexpr std::size_t word = sizeof(std::uint64_t);
constexpr std::size_t opening = 2 * word;  // The magic and the format.

std::string bytes_of(std::uint64_t value) { return {reinterpret_cast<const char*>(&value), word}; }

void play(host::Rack& rack) {
  host::draw_random_actions(rack);
  rack.step();
}

/// Only a rack can make the seed, so it goes into the corpus from here.
std::string first_snapshot(host::Rack& rack) {
  play(rack);
  std::string saved = rack.snapshot();
  if (const char* seed = std::getenv("ENVRACK_FUZZ_SEED")) {
    std::uint64_t header_size = 0;
    std::memcpy(&header_size, saved.data() + opening, word);
    std::string inside = saved.substr(opening + word, saved.size() - opening - 2 * word);
    std::ofstream(seed, std::ios::binary) << inside.insert(header_size, "\f");
  }
  return saved;
}

std::string framed(std::string bytes, const std::string& model) {
  if (const std::size_t end = bytes.find('\f'); bytes.starts_with('{') && end != bytes.npos) {
    bytes = model.substr(0, opening) + bytes_of(end) + bytes.erase(end, 1);
  }
  return bytes + bytes_of(host::hash_bytes(bytes));
}

}  // namespace

void snapshots(std::string_view input) {
  static const auto rack = toy_rack(2);
  static const std::string first = first_snapshot(*rack);
  const void* const store = rack->column(0);
  try {
    rack->restore(framed(std::string(input), first));
  } catch (const host::InputError&) {
    require(rack->column(0) == store, "a refused snapshot leaves the rack its own state");
    return;
  }
  const std::string saved = rack->snapshot();
  rack->restore(saved);
  require(rack->snapshot() == saved, "a snapshot reads back as it was written");
  try {
    play(*rack);
    play(*rack);
  } catch (const host::ResetNeeded&) {
    rack->reset();
  }
}

}  // namespace envrack::fuzz
