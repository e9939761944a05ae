#include "manifest/stated_paths.hpp"

#include <envrack/kit/text.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "manifest/value_tree.hpp"

namespace envrack::host {
namespace {

std::string normal_path(std::string_view path) {
  std::u8string text = from_utf8(path).lexically_normal().generic_u8string();
  if (text.ends_with(u8'/')) text.pop_back();
  return {text.begin(), text.end()};
}

/// Higher is likelier, and 0 is not at all. A component may tidy a path, or add a name or a suffix.
std::size_t likeness(std::string_view path, const std::string& stated) {
  if (path == stated) return SIZE_MAX;
  if (stated.empty()) return 0;
  if (path.starts_with(stated + "/")) return stated.size();
  const std::string whole = normal_path(path);
  const std::string start = normal_path(stated);
  if (whole == start) return SIZE_MAX - 1;
  return whole.starts_with(start + "/") || whole.starts_with(start + ".") ? start.size() : 0;
}

}  // namespace

std::filesystem::path folder_of_path(const char* path, const std::vector<StatedText>& texts,
                                     const std::filesystem::path& folder,
                                     const ValueTree* parameters) {
  if (texts.empty() || path == nullptr || from_utf8(path).is_absolute()) return folder;
  const std::filesystem::path* otherwise = &folder;
  const StatedText* best = nullptr;
  const StatedText* rival = nullptr;
  std::size_t most = 0;
  for (const StatedText& stated : texts) {
    if (stated.key == "type") {
      otherwise = &stated.folder;
      continue;
    }
    const std::size_t score = likeness(path, stated.text);
    if (score == 0 || score < most) continue;
    const envrack_value* value = parameters != nullptr ? parameters->find(stated.key) : nullptr;
    if (value != nullptr && value->text == path) return stated.folder;
    if (score > most) {
      best = &stated;
      rival = nullptr;
      most = score;
    } else if (stated.folder != best->folder) {
      rival = &stated;
    }
  }
  if (rival == nullptr) return best != nullptr ? best->folder : *otherwise;
  throw InputError(kit::concat("'", path, "' may be its `", best->key, "`, in ",
                               to_utf8(best->folder), ", or its `", rival->key, "`, in ",
                               to_utf8(rival->folder), "; give one of them as an absolute path"));
}

}  // namespace envrack::host
