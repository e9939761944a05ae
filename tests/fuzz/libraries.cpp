// The headers of libraries, in ELF and in Windows's format.
#include "core/error.hpp"
#include "fuzz.hpp"
#include "loader/image.hpp"

namespace envrack::fuzz {
namespace {

template <class Check>
bool passes(const Check& check, std::string_view bytes) {
  try {
    check(bytes);
    return true;
  } catch (const host::InputError&) {
    return false;
  }
}

void check_names(const std::vector<std::string>& names, std::string_view bytes) {
  for (const std::string& name : names) {
    require(name.find('\0') == name.npos && bytes.find(name) != bytes.npos,
            "a name is text from the file");
  }
}

}  // namespace

void libraries(std::string_view input) {
  const bool whole = passes(host::check_image, input);
  const bool for_windows = passes(host::check_windows_image, input);
  require(!whole || !for_windows, "a library is for one system");
  const auto read_dependencies = [](std::string_view bytes) {
    const host::Dependencies dependencies = host::dependencies_of(bytes);
    check_names(dependencies.libraries, bytes);
    check_names(dependencies.folders, bytes);
  };
  const auto read_exports = [](std::string_view bytes) {
    check_names(host::exports_of(bytes), bytes);
  };
  require(passes(read_dependencies, input) || !whole, "a whole library gives its dependencies");
  passes(read_exports, input);
}

}  // namespace envrack::fuzz
