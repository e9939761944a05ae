#include "check/supervisor.hpp"

#include <algorithm>
#include <envrack/kit/text.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "loader/installation.hpp"
#include "loader/process.hpp"
#include "loader/registry.hpp"

namespace envrack::host {
namespace {

using kit::concat;

/// Composing, and the first play. Every later check would only meet their failure again.
constexpr std::size_t basic_checks = 2;

ProcessResult start_at(std::size_t first, std::vector<std::string> words,
                       const CheckOptions& options) {
  words.push_back(std::to_string(first));
  ProcessResult result = run_process(
      words,
      {.timeout = options.timeout, .output_extends_timeout = true, .cancelled = options.cancelled});
  if (options.cancelled && options.cancelled()) throw Interrupted("interrupted");
  if (result.end == ProcessResult::End::not_started) {
    throw Failure(concat(words[0], " ", result.ending, "; install envrack again"));
  }
  return result;
}

void read_verdicts(std::string_view output, std::vector<Verdict>& verdicts) {
  for (std::size_t end = 0; (end = output.find('\n')) != output.npos;
       output.remove_prefix(end + 1)) {
    const auto status = static_cast<std::size_t>(output[0] - '0');
    if (status >= status_names.size() || verdicts.size() == check_names.size()) continue;
    verdicts.push_back({static_cast<Status>(status), std::string(output.substr(1, end - 1))});
  }
}

std::string explain_end(const ProcessResult& result, const CheckOptions& options) {
  std::string text = result.end == ProcessResult::End::timed_out
                         ? concat("it hung: nothing moved for ", options.timeout.count() / 1000.0,
                                  " s; raise the timeout if it is only slow")
                         : "it " + result.ending;
  const std::string errors = result.errors.substr(0, result.errors.find_last_not_of("\r\n ") + 1);
  if (errors.empty()) return text;
  return concat(text, ". Its last words: ", errors.substr(errors.rfind('\n') + 1, 300));
}

}  // namespace

std::vector<std::string> checker_command(const std::filesystem::path& manifest,
                                         const CheckOptions& options) {
  std::vector<std::string> words{
      to_utf8(Installation::locate().internal_program("envrack-checker")), to_utf8(manifest)};
  for (const auto& path : options.plugin_paths) words.insert(words.end(), {"", to_utf8(path)});
  for (const Edit& edit : options.overrides) {
    words.insert(words.end(), {"=" + edit.path, edit.json});
  }
  return words;
}

std::vector<Verdict> run_checker(const std::vector<std::string>& command,
                                 const CheckOptions& options) {
  std::vector<Verdict> verdicts;
  const auto stopper = [&] {
    const auto basics = verdicts.begin() + std::min(verdicts.size(), basic_checks);
    const auto found = std::find_if(verdicts.begin(), basics, [](const Verdict& verdict) {
      return verdict.status >= Status::skipped;
    });
    return found == basics ? basic_checks : static_cast<std::size_t>(found - verdicts.begin());
  };
  while (verdicts.size() < check_names.size()) {
    if (const std::size_t cause = stopper(); cause < basic_checks) {
      const bool failed = verdicts[cause].status == Status::failed;
      verdicts.push_back({Status::skipped, concat("'", check_names[cause], "' ",
                                                  failed ? "failed" : "was skipped")});
      continue;
    }
    const ProcessResult result = start_at(verdicts.size(), command, options);
    read_verdicts(result.output, verdicts);
    if (stopper() < basic_checks) continue;
    if (verdicts.size() == check_names.size() && !result.succeeded()) verdicts.pop_back();
    if (verdicts.size() < check_names.size()) {
      verdicts.push_back({Status::failed, explain_end(result, options)});
    }
  }
  return verdicts;
}

}  // namespace envrack::host
