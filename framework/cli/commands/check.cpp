// envrack check
#include "check/check.hpp"

#include <cstdlib>

#include "check/report.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "loader/private_copy.hpp"

namespace envrack::host::cli {
namespace {

int check(const Arguments& arguments) {
  CheckOptions options{.plugin_paths = arguments.compose_options().plugin_paths,
                       .overrides = arguments.overrides()};
  if (arguments.has("timeout")) {
    const std::chrono::nanoseconds timeout(arguments.duration("timeout", 0));
    if (timeout < std::chrono::seconds(1)) throw InputError("--timeout: give at least 1 second");
    options.timeout = std::chrono::duration_cast<std::chrono::milliseconds>(timeout);
  }
  // A checker that crashed or was stopped leaves its copies of the plugins.
  std::atexit(PrivateCopy::sweep_abandoned);
  const std::vector<CheckLine> lines = run_checks(from_utf8(arguments.operands()[0]), options);
  print(arguments.json() ? checks_as_json(lines) : checks_as_text(lines));
  return all_passed(lines) ? 0 : 1;
}

}  // namespace

Command check_command() {
  return {
      "check",
      "Test a plugin or a manifest for conformance, look-ahead and leaks",
      {"MANIFEST-or-LIBRARY"},
      {{"timeout", "SECONDS", "How long composing or one step may take before it is a hang (30)"}},
      check};
}

}  // namespace envrack::host::cli
