#include "core/drafts.hpp"

#include <random>

#include "core/file_lock.hpp"
#include "core/files.hpp"
#include "core/hash.hpp"

namespace envrack::host {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view draft_suffix = ".part";
constexpr std::size_t checksum_digits = 8;

fs::path real_folder_of(const fs::path& file) {
  std::error_code ignored;
  return fs::canonical(fs::absolute(file, ignored).parent_path(), ignored);
}

std::string signed_name(const fs::path& folder, const std::string& start) {
  const std::string checksum = to_hex(hash_bytes(start, hash_bytes(to_utf8(folder))));
  return (start + checksum.substr(0, checksum_digits)).append(draft_suffix);
}

}  // namespace

fs::path new_draft_name(const fs::path& target) {
  constexpr std::size_t longest = 200;  // Of the 255 bytes that a name may have.
  std::string start = to_utf8(target.filename());
  if (start.size() > longest) start = "output";
  start += "." + to_hex(std::random_device{}()).substr(8);
  return target.parent_path() / from_utf8(signed_name(real_folder_of(target), start));
}

std::vector<fs::path> sweep_drafts_beside(const fs::path& target) {
  constexpr std::size_t ending = checksum_digits + draft_suffix.size();
  const fs::path folder = real_folder_of(target);
  std::vector<fs::path> removed;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = to_utf8(entry->path().filename());
    if (name.size() <= ending || !name.ends_with(draft_suffix) ||
        name != signed_name(folder, name.substr(0, name.size() - ending))) {
      continue;
    }
    std::error_code ignored;
    const FileLock lock(entry->path());
    if (lock.is_held() && fs::remove(entry->path(), ignored)) removed.push_back(entry->path());
  }
  return removed;
}

}  // namespace envrack::host
