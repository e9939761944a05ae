// envrack examples
#include <sstream>

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/commands/new_folder.hpp"
#include "cli/console.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "manifest/json_text.hpp"

namespace envrack::host::cli {
namespace {

namespace fs = std::filesystem;
using kit::concat;

/// Those that examples.txt lists. Their folder may hold more, such as the bytecode that pip writes.
FolderContents read_examples() {
  std::istringstream list(read_shipped_file("examples.txt"));
  FolderContents files;
  for (std::string name; std::getline(list, name);) {
    files[name] = read_shipped_file("examples" / from_utf8(name));
  }
  return files;
}

/// As one word for a shell, which no command takes for an option.
std::string as_shell_word(const fs::path& path) {
  std::string text = to_utf8(path);
  if (text.starts_with('-')) text.insert(0, "./");
#ifdef _WIN32
  return text.find_first_of(" &()^;,='") == std::string::npos ? text : concat('"', text, '"');
#else
  if (text.find_first_of(" \t\n!\"#$&'()*;<>?[\\]^`{|}~") == std::string::npos) return text;
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
#endif
}

int copy_examples(const Arguments& arguments) {
  if (arguments.has("set")) {
    throw InputError("--set has nothing to change here; edit the copied manifests instead");
  }
  const fs::path folder =
      from_utf8(arguments.operands().empty() ? "examples" : arguments.operands()[0]);
  if (folder.empty()) throw InputError("FOLDER is empty; name one, or leave it out");
  const FolderContents files = read_examples();
  write_folder(folder, files, IfEmpty::fill);

  if (arguments.json()) {
    print(to_text({{"folder", to_utf8(folder)}, {"files", file_names(files)}}, 2) + "\n");
    return 0;
  }
  const fs::path first = folder / from_utf8(ENVRACK_FIRST_EXAMPLE).make_preferred();
  print(concat("Copied ", files.size(), " files to ", to_utf8(folder), ". Try this first:\n",
               "  envrack run ", as_shell_word(first), "\n"));
  return 0;
}

}  // namespace

Command examples_command() {
  return {"examples",
          "Copy the example manifests, plugins and scripts to FOLDER (default: examples)",
          {"[FOLDER]"},
          {},
          copy_examples};
}

}  // namespace envrack::host::cli
