#include "core/drafts.hpp"

#include <algorithm>
#include <fstream>
#include <random>

#include <envrack/kit/text.hpp>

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

std::string signed_name(const fs::path& folder, const std::string& start, Leftover leftover) {
  const std::uint64_t seed = hash_bytes(to_utf8(folder), static_cast<std::uint64_t>(leftover));
  return (start + to_hex(hash_bytes(start, seed)).substr(0, checksum_digits)).append(draft_suffix);
}

/// A killed process may have stopped within a write, and half a number reads as another number.
void drop_torn_line(const fs::path& path, std::uintmax_t size) {
  constexpr std::uintmax_t block = 1U << 16U;
  std::ifstream file(path, std::ios::binary);
  for (std::uintmax_t end = size; end > 0 && file;) {
    const std::uintmax_t start = end - std::min(end, block);
    file.seekg(static_cast<std::streamoff>(start));
    const std::size_t line_end = read_up_to(file, end - start).rfind('\n');
    if (line_end != std::string::npos) {
      file.close();
      std::error_code ignored;
      return fs::resize_file(path, start + line_end + 1, ignored);
    }
    end = start;
  }
}

}  // namespace

fs::path new_draft_name(const fs::path& target, Leftover leftover) {
  constexpr std::size_t longest = 200;  // Of the 255 bytes that a name may have.
  std::string start = to_utf8(target.filename());
  if (start.size() > longest) start = "output";
  start += "." + to_hex(std::random_device{}()).substr(8);
  return target.parent_path() / from_utf8(signed_name(real_folder_of(target), start, leftover));
}

fs::path free_partial_name(const fs::path& target, std::string_view suffix) {
  std::error_code ignored;
  for (int tries = 1;; ++tries) {
    fs::path path = target;
    path.replace_extension(tries == 1 ? ".partial" : kit::concat(".partial-", tries));
    path += target.extension();
    if (!fs::exists(path, ignored) && !fs::exists(fs::path(path) += suffix, ignored)) return path;
  }
}

std::vector<SweptDraft> sweep_drafts_beside(const fs::path& target) {
  constexpr std::size_t ending = checksum_digits + draft_suffix.size();
  const fs::path folder = real_folder_of(target);
  std::vector<SweptDraft> swept;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const fs::path& draft = entry->path();
    const std::string name = to_utf8(draft.filename());
    if (name.size() <= ending || !name.ends_with(draft_suffix)) continue;
    const std::string start = name.substr(0, name.size() - ending);
    const bool is_only_copy = name == signed_name(folder, start, Leftover::only_copy);
    if (!is_only_copy && name != signed_name(folder, start, Leftover::rubbish)) continue;
    const FileLock lock(draft);
    std::error_code failed;
    const std::uintmax_t size = fs::file_size(draft, failed);
    if (!lock.is_held() || failed) continue;
    fs::path kept_as;
    if (is_only_copy && size > 0) {
      drop_torn_line(draft, size);
      kept_as = free_partial_name((folder / from_utf8(start)).replace_extension());
      fs::rename(draft, kept_as, failed);
    } else {
      fs::remove(draft, failed);
    }
    if (!failed) swept.push_back({draft, kept_as});
  }
  return swept;
}

}  // namespace envrack::host
