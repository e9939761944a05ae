#include "loader/absent.hpp"

#include <algorithm>

#include <envrack/kit/decode.hpp>
#include <envrack/kit/text.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/kind.hpp"

namespace envrack::host {

AbsenceNote AbsenceNote::read(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) throw InputError("it is not a file");
  std::string text = kit::decode_text(read_file(path, 1 << 16));
  std::erase(text, '\r');
  const std::size_t split = std::min(text.find('\n'), text.size());
  std::replace(text.begin(), text.end(), '\n', ' ');
  std::string advice = text.substr(std::min(split + 1, text.size()));
  advice.erase(advice.find_last_not_of(' ') + 1);
  if (advice.empty()) {
    throw InputError("it needs a line of KIND:NAME words, and then a line of advice");
  }
  return {path, text.substr(0, split), advice};
}

bool AbsenceNote::names(envrack_kind kind, const std::string& name) const {
  const std::string word = kit::concat(" ", kind_name(kind), ":", name, " ");
  return kit::concat(" ", components, " ").find(word) != std::string::npos;
}

bool AbsenceNote::is_about(const std::filesystem::path& library) const {
  return library.parent_path() == path.parent_path() && library.stem() == path.stem();
}

}  // namespace envrack::host
