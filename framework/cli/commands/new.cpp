// envrack new
#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/commands/new_folder.hpp"
#include "cli/console.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/kind.hpp"
#include "manifest/json_text.hpp"

namespace envrack::host::cli {
namespace {

namespace fs = std::filesystem;
using kit::concat;
using Texts = std::map<std::string, std::string>;

/// The name goes unquoted into source code, CMake, JSON and file names.
void check_name(const std::string& name) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto is_allowed = [&](char c) {
    return is_letter(c) || (c >= '0' && c <= '9') || c == '_' || c == '-';
  };
  if (name.empty() || name.size() > 64 || !is_letter(name[0]) ||
      !std::all_of(name.begin(), name.end(), is_allowed)) {
    throw InputError(concat("NAME: '", name,
                            "' cannot name a component; start with a letter, and use up to 64 "
                            "letters, digits, _ and -"));
  }
}

std::string fill(const fs::path& file, const Texts& values) {
  std::string text = read_shipped_file(file);
  for (const auto& [mark, value] : values) {
    for (std::size_t at = 0; (at = text.find(mark, at)) != std::string::npos; at += value.size()) {
      text.replace(at, mark.size(), value);
    }
  }
  return text;
}

FolderContents scaffold(const std::string& kind, const std::string& name,
                        const std::string& language) {
  if (language != "cpp" && language != "c") {
    throw InputError("--lang: " + kit::unknown_name("language", language, {"cpp", "c"}));
  }
  if (language == "c" && kind != "reward" && kind != "feature") {
    throw InputError(concat("--lang c: only reward and feature have a scaffold in C; use --lang ",
                            "cpp, or start from one of those"));
  }
  const fs::path templates = "templates";
  const std::string source = concat(name, ".", language);
  std::string package = "envrack_" + kit::lower_case(name);
  std::replace(package.begin(), package.end(), '-', '_');
  // A project's name must end in a letter or a digit.
  std::string distribution = package.substr(0, package.find_last_not_of('_') + 1);
  std::replace(distribution.begin(), distribution.end(), '_', '-');
  const Texts values{{"@name@", name},       {"@kind@", kind},
                     {"@package@", package}, {"@distribution@", distribution},
                     {"@source@", source},   {"@language@", language == "c" ? "C" : "CXX"}};
  return {{source, fill(templates / kind / ("plugin." + language), values)},
          {"manifest.json", fill(templates / kind / "manifest.json", values)},
          {"CMakeLists.txt", fill(templates / "CMakeLists.txt.in", values)},
          {"pyproject.toml", fill(templates / "pyproject.toml.in", values)},
          {"README.md", fill(templates / "README.md.in", values)},
          {".gitignore", fill(templates / "gitignore.in", values)}};
}

int create(const Arguments& arguments) {
  const std::string& wanted = arguments.operands()[0];
  // An exchange has two templates: its own is a gate, which stands before a venue.
  const std::string kind = wanted == "venue" ? "exchange" : wanted;
  if (!find_kind(kind)) {
    std::vector<std::string> known = kind_names();
    known.emplace_back("venue");
    throw InputError(kit::unknown_name("kind", kind, known));
  }
  if (arguments.has("set")) {
    throw InputError("--set has nothing to change here; edit the new manifest.json instead");
  }
  fs::path folder = from_utf8(arguments.operands()[1]);
  if (!folder.has_filename()) folder = folder.parent_path();
  const std::string name = to_utf8(folder.filename());
  check_name(name);
  const FolderContents files = scaffold(wanted, name, arguments.text("lang", "cpp"));
  const auto registry = arguments.discover();
  write_folder(folder, files, IfEmpty::refuse);

  for (const ComponentInfo& other : registry->components()) {
    if (kind_name(other.kind) != kind || other.name != name) continue;
    log_warning(concat(to_utf8(other.path), " has a component of this kind and name too; only the ",
                       "first on the search path is used"));
  }
  if (arguments.json()) {
    print(to_text({{"kind", kind},
                   {"name", name},
                   {"folder", to_utf8(folder)},
                   {"files", file_names(files)}},
                  2) +
          "\n");
    return 0;
  }
  print(concat("Wrote the ", wanted, " '", name, "' to ", to_utf8(folder),
               ". In that folder, run:\n",
               "  cmake -B build -DCMAKE_PREFIX_PATH=\"$(envrack --cmake-dir)\"\n",
               "  cmake --build build\n", "  envrack run manifest.json\n"));
  return 0;
}

}  // namespace

Command new_command() {
  return {"new",
          "Write the folder NAME, with a working plugin of a kind such as reward, feature or venue",
          {"KIND", "NAME"},
          {{"lang", "LANG", "cpp (default), or c for a reward or a feature"}},
          create};
}

}  // namespace envrack::host::cli
