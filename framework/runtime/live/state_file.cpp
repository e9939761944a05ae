#include "runtime/live/state_file.hpp"

#include <algorithm>
#include <fstream>

#include <nlohmann/json.hpp>

#include "core/blocks.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/hash.hpp"
#include "manifest/json_text.hpp"

namespace envrack::host {
namespace {

constexpr BlockFormat state_format{"ENVRSTAT", 1, "state file"};

}  // namespace

Bookmark Bookmark::in(const SharedTable& table, std::int64_t time) {
  constexpr std::uint64_t kept = 16;
  const std::int64_t* known_at = table.view().known_at;
  Bookmark mark;
  mark.rows = static_cast<std::uint64_t>(
      std::upper_bound(known_at, known_at + table.view().rows, time) - known_at);
  for (std::uint64_t row = mark.rows - std::min(mark.rows, kept); row < mark.rows; ++row) {
    std::uint64_t& hash = mark.hashes[known_at[row]];
    for (const envrack_column& column : table.columns()) {
      if (column.categories != nullptr) continue;  // Their numbering depends on the other rows.
      const std::size_t size = column.width * size_of(column.type);
      hash = hash_bytes({static_cast<const char*>(column.values) + row * size, size}, hash);
    }
  }
  return mark;
}

StateFile::StateFile(const std::filesystem::path& path) : name_("persist: " + to_utf8(path)) {
  std::error_code unknown;
  path_ = std::filesystem::weakly_canonical(path, unknown);
  if (unknown) refuse(unknown.message() + "; give another path");
  if (std::filesystem::exists(path_, unknown) &&
      !std::filesystem::is_regular_file(path_, unknown)) {
    refuse("this is not a file; give another path");
  }
  // The file itself is replaced in each step, so it cannot carry the lock.
  const std::filesystem::path marker = from_utf8(to_utf8(path_) + ".lock");
  if (!std::ofstream(marker, std::ios::app)) refuse("check that its folder exists and is writable");
  if (lock_.emplace(marker).is_lost()) {
    refuse("another process or environment is using it; close that one first");
  }
}

void StateFile::refuse(const std::string& why) const { throw InputError(name_ + ": " + why); }

std::optional<PersistedState> StateFile::read() const try {
  constexpr std::size_t largest = std::size_t{1} << 30U;
  std::error_code ignored;
  if (std::filesystem::status(path_, ignored).type() == std::filesystem::file_type::not_found) {
    return std::nullopt;
  }
  const std::string bytes = read_file(path_, largest);
  BlockReader reader = state_format.open(bytes, name_);
  const Json header = parse_json(reader.take_block(), name_);
  PersistedState state;
  header.at("time").get_to(state.time);
  header.at("constants").get_to(state.constants);
  for (const auto& [table, mark] : header.at("tables").items()) {
    mark.at("rows").get_to(state.bookmarks[table].rows);
    mark.at("hashes").get_to(state.bookmarks[table].hashes);
  }
  state.snapshot = reader.take_block();
  while (!reader.at_end()) state.action.emplace_back(reader.take_block());
  return state;
} catch (const Json::exception&) {
  refuse_damaged(name_);
}

void StateFile::write(const PersistedState& state) const {
  Json header = {{"time", state.time}, {"constants", state.constants}, {"tables", Json::object()}};
  for (const auto& [table, mark] : state.bookmarks) {
    header["tables"][table] = {{"rows", mark.rows}, {"hashes", mark.hashes}};
  }
  const std::string header_text = to_text(header);
  std::vector<std::string_view> blocks{header_text, state.snapshot};
  blocks.insert(blocks.end(), state.action.begin(), state.action.end());
  OutputFile file(path_);
  file.write(state_format.seal(blocks));
  file.commit();
}

}  // namespace envrack::host
