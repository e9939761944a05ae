// envrack-checker MANIFEST [KEY VALUE]... FIRST: makes `check_names` from number FIRST on. An empty
// KEY gives a plugin path, and "=PATH" an override.
#include "check/checker/checker.hpp"
#include "core/files.hpp"

namespace envrack::host {
namespace {

CheckSubject subject_in(const std::vector<std::string>& words) {
  CheckSubject subject{Manifest::load(from_utf8(words[1]))};
  for (std::size_t i = 2; i + 2 < words.size(); i += 2) {
    if (words[i].empty()) {
      subject.options.plugin_paths.push_back(from_utf8(words[i + 1]));
    } else {
      subject.manifest.overrides.push_back({words[i].substr(1), words[i + 1]});
    }
  }
  return subject;
}

template <class Letter>
int checker_main(int count, Letter** given) {
  std::vector<std::string> words;
  words.reserve(count);
  for (int i = 0; i < count; ++i) words.push_back(to_utf8(given[i]));
  if (words.size() < 3) return 2;
  begin_checks();
  return make_checks(std::stoul(words.back()), [&] { return subject_in(words); });
}

}  // namespace
}  // namespace envrack::host

#ifdef _WIN32
int wmain(int count, wchar_t** words) { return envrack::host::checker_main(count, words); }
#else
int main(int count, char** words) { return envrack::host::checker_main(count, words); }
#endif
