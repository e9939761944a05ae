#include "loader/probe.hpp"

#include <charconv>
#include <cstdlib>

#include <envrack/kit/text.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "loader/installation.hpp"
#include "loader/process.hpp"

namespace envrack::host {
namespace {

using kit::concat;
using End = ProcessResult::End;

double timeout_seconds() {
  const char* const setting = std::getenv("ENVRACK_PROBE_TIMEOUT");
  if (setting == nullptr || *setting == '\0') return 10;
  const std::string_view text = setting;
  const char* const end = text.data() + text.size();
  double seconds = 0;
  if (std::from_chars(text.data(), end, seconds).ptr != end ||
      !(seconds >= 0.001 && seconds <= 86400)) {
    throw InputError(concat("ENVRACK_PROBE_TIMEOUT is '", text,
                            "'; set it to a number of seconds from 0.001 to 86400"));
  }
  return seconds;
}

/// The end of what a library printed, on one line of plain ASCII.
std::string last_words(std::string_view errors) {
  constexpr std::size_t longest = 200;
  if (errors.size() > longest) errors.remove_prefix(errors.size() - longest);
  std::string words;
  for (const char letter : errors) {
    if (letter > ' ' && letter <= '~') {
      words += letter;
    } else if (!words.empty() && words.back() != ' ') {
      words += ' ';
    }
  }
  if (words.ends_with(' ')) words.pop_back();
  return words.empty() ? "" : concat(", after printing \"", words, "\"");
}

/// As many files as fit on any system's command line.
std::vector<std::string> command(const std::vector<std::filesystem::path>& files,
                                 std::size_t first) {
  std::vector<std::string> words{to_utf8(Installation::locate().internal_program("envrack-probe"))};
  for (std::size_t i = first, length = 0; i < files.size() && length < 16000; ++i) {
    length += words.emplace_back(to_utf8(files[i])).size() + 3;
  }
  return words;
}

}  // namespace

std::vector<ProbeReport> probe(const std::vector<std::filesystem::path>& files) {
  const double seconds = timeout_seconds();
  const ProcessOptions options{
      .timeout = std::chrono::milliseconds(static_cast<std::int64_t>(seconds * 1000)),
      .output_extends_timeout = true};
  std::vector<ProbeReport> reports;
  while (reports.size() < files.size()) {
    const std::size_t first = reports.size();
    const std::vector<std::string> words = command(files, first);
    const std::size_t last = first + words.size() - 1;
    const ProcessResult result = run_process(words, options);
    if (result.end == End::not_started) {
      throw Failure(concat(words[0], " ", result.ending, "; reinstall envrack"));
    }
    std::string_view output = result.output;
    while (reports.size() < last) {
      std::optional<ProbeReport> report = take_report(output);
      if (!report) break;
      reports.push_back(std::move(*report));
    }
    if (reports.size() == last) continue;
    // An earlier library may have caused a crash, so only the first in a process gets the blame.
    if (result.end == End::timed_out) {
      reports.push_back({.fault = concat("it hung while loading, and was stopped after ", seconds,
                                         " s; if it is only slow, raise ENVRACK_PROBE_TIMEOUT"),
                         .hung = true});
    } else if (reports.size() == first) {
      reports.push_back({concat("it ", result.ending, " while being loaded or unloaded",
                                last_words(result.errors), "; fix or rebuild it")});
    }
  }
  return reports;
}

}  // namespace envrack::host
