// Picks the subcommand, and turns errors into exit codes: 2 for bad input, 1 for any other.
#include <algorithm>
#include <map>
#include <new>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/text_layout.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/interrupt.hpp"
#include "core/memory.hpp"
#include "loader/installation.hpp"
#include "loader/process.hpp"
#include "runtime/machine.hpp"
#include "runtime/rack.hpp"

namespace envrack::host::cli {
namespace {

using kit::concat;

std::vector<Command> commands() {
  return {
      run_command(),   bench_command(), list_command(),   describe_command(), data_command(),
      check_command(), new_command(),   schema_command(), pin_command(),      examples_command(),
  };
}

std::string overview() {
  std::vector<std::vector<std::string>> rows;
  for (const Command& command : commands()) rows.push_back({command.name, command.summary});
  return concat(
      "Usage: envrack COMMAND [OPTIONS]\n\n",
      "Composes reinforcement-learning environments from plugins and a manifest.\n\n",
      format_columns(rows, "", "  "), "\n",
      format_columns({{"--version", "Print the release and its ABI version"},
                      {"--cmake-dir", "Print the folder that find_package(envrack) needs"}},
                     "", "  "),
      "\n`envrack COMMAND --help` lists a command's options. Any other COMMAND runs the\n",
      "program envrack-COMMAND: the Python package adds `train`, `evaluate`, `collect`, "
      "`gap`,\n`report` and `serve`.\n");
}

/// Becomes the program envrack-NAME, from beside this one or from the PATH, if there is one.
void hand_over(const std::string& name, std::vector<std::string> words) {
  if (!is_plain_name(name)) return;
  const std::string program = "envrack-" + name;
  words.insert(words.begin(), to_utf8(Installation::locate().prefix / "bin" / program));
  become_process(words);
  words[0] = program;
  become_process(words);
}

int run_own(const Command& command, std::vector<std::string> words) {
  catch_signals();
  std::replace(words.begin(), words.end(), std::string("-h"), std::string("--help"));
  const Arguments arguments(command, words);
  if (arguments.has("help")) {
    print(help_text(command));
    return 0;
  }
  cap_memory(std::max<std::size_t>(usable_cores(), arguments.count("threads", 0, 0, most_threads)));
  return command.run(arguments);
}

/// For the exception that is being handled. Gives the exit code.
int report_error() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    log_error("out of memory; use fewer lanes or less data");
  } catch (const std::exception& error) {
    // Ctrl-C breaks off a read or a write, which is then no fault of the input.
    const std::string message = error.what();
    log_error(interrupted() && !message.starts_with("interrupted") ? "interrupted: " + message
                                                                   : message);
    if (dynamic_cast<const InputError*>(&error) != nullptr && !interrupted()) return 2;
  }
  return 1;
}

int dispatch(std::vector<std::string> words) {
  if (words.empty()) throw InputError("no command is given\n\n" + overview());
  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  const std::string name = words.front();
  words.erase(words.begin());
  if (name.starts_with('-') || name == "help") catch_signals();
  if (name == "--help" || name == "-h" || name == "help") {
    print(overview());
    return 0;
  }
  if (name == "--version") {
    print(concat("envrack " ENVRACK_RELEASE " (ABI ", ENVRACK_ABI_MAJOR, ".", ENVRACK_ABI_MINOR,
                 ")\n"));
    return 0;
  }
  if (name == "--cmake-dir") {
    print(to_utf8(Installation::locate().cmake_folder()) + "\n");
    return 0;
  }
  std::vector<std::string> names;
  for (const Command& command : commands()) {
    if (name == command.name) return run_own(command, words);
    names.emplace_back(command.name);
  }
  hand_over(name, words);
  const std::map<std::string, std::string> extras{
      {"collect", "[minari]"}, {"evaluate", "[train]"}, {"gap", ""},
      {"report", "[report]"},  {"serve", "[serve]"},    {"train", "[train]"}};
  if (extras.contains(name)) {
    throw InputError(concat("`envrack ", name, "` comes with the Python package; install envrack",
                            extras.at(name), " with pip, and put its programs on the PATH"));
  }
  throw InputError(kit::unknown_name("command", name, names));
}

}  // namespace
}  // namespace envrack::host::cli

#ifdef _WIN32
int wmain(int argc, wchar_t** argv) {  // `main` would get the words in a legacy code page.
#else
int main(int argc, char** argv) {
#endif
  namespace cli = envrack::host::cli;
  try {
    cli::open_log();
    std::vector<std::string> words;
    for (int i = 1; i < argc; ++i) words.push_back(envrack::host::to_utf8(argv[i]));
    return cli::dispatch(words);
  } catch (...) {
    return cli::report_error();
  }
}
