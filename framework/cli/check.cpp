// envrack check
#include "check/check.hpp"

#include <algorithm>
#include <cstdlib>

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "loader/private_copy.hpp"
#include "manifest/json_text.hpp"

namespace envrack::host::cli {
namespace {

std::string name_of(Status status) {
  return std::string(status_names[static_cast<std::size_t>(status)]);
}

std::size_t count_of(const std::vector<CheckLine>& lines, Status status) {
  return std::count_if(lines.begin(), lines.end(),
                       [&](const CheckLine& line) { return line.verdict.status == status; });
}

std::string as_json(const std::vector<CheckLine>& lines) {
  Json checks = Json::array();
  for (const CheckLine& line : lines) {
    checks.push_back({{"subject", line.subject},
                      {"check", line.check},
                      {"status", name_of(line.verdict.status)},
                      {"detail", line.verdict.detail}});
  }
  return to_text({{"passed", count_of(lines, Status::failed) == 0}, {"checks", checks}}, 2) + "\n";
}

std::string as_text(const std::vector<CheckLine>& lines) {
  const auto padded = [](std::string text, std::size_t width) {
    text.resize(std::max(width, text.size() + 1), ' ');
    return text;
  };
  std::string text;
  std::string subject;
  for (const CheckLine& line : lines) {
    if (line.subject != subject) text += line.subject + "\n";
    subject = line.subject;
    const Status status = line.verdict.status;
    text += kit::concat("  ", padded(status == Status::failed ? "FAILED" : name_of(status), 9),
                        padded(line.check, 12), line.verdict.detail, "\n");
  }
  std::vector<std::string> totals;
  for (const Status status : {Status::failed, Status::ok, Status::warning, Status::skipped}) {
    const std::size_t count = count_of(lines, status);
    const char* plural = status == Status::warning && count > 1 ? "s" : "";
    if (count > 0) totals.push_back(kit::concat(count, " ", name_of(status), plural));
  }
  return kit::concat(text, "\n", kit::join(totals), "\n");
}

int check(const Arguments& arguments) {
  CheckOptions options{.plugin_paths = arguments.compose_options().plugin_paths,
                       .overrides = arguments.overrides()};
  if (arguments.has("timeout")) {
    const std::chrono::nanoseconds timeout(arguments.duration("timeout", 0));
    if (timeout < std::chrono::seconds(1)) throw InputError("--timeout: give at least 1 second");
    options.timeout = std::chrono::duration_cast<std::chrono::milliseconds>(timeout);
  }
  // A trial that crashed or was stopped leaves its copies of the plugins.
  std::atexit(PrivateCopy::sweep_abandoned);
  const std::vector<CheckLine> lines = run_checks(from_utf8(arguments.operands()[0]), options);
  print(arguments.json() ? as_json(lines) : as_text(lines));
  return count_of(lines, Status::failed) == 0 ? 0 : 1;
}

}  // namespace

Command check_command() {
  return {
      "check",
      "Test a plugin or a manifest for conformance and look-ahead",
      {"MANIFEST-or-LIBRARY"},
      {{"timeout", "SECONDS", "How long composing or one step may take before it is a hang (30)"}},
      check};
}

}  // namespace envrack::host::cli
