// The terminal: results on standard output, and all else on standard error.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "loader/registry.hpp"

namespace envrack::host {
struct Composition;
}

namespace envrack::host::cli {

void open_log();

/// Throws a Failure if standard output cannot be written. Like the log, it shows control characters
/// as escapes.
void print(std::string_view result);
/// On standard error if an output file has taken standard output, so that its rows stay clean.
void print_summary(const std::string& text, bool output_is_taken);

void log_info(const std::string& text);
void log_warning(const std::string& text);
void log_error(const std::string& text);
void warn_of_skipped(const Registry& registry);
/// Of those that were skipped, and of those in use that hide a shipped component.
void warn_of_plugins(const Composition& composition);

/// Shows only on a terminal, and only once the work has taken a while.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// Whether it is time to draw again.
  bool due() const;
  void draw(double share, const std::string& text);

 private:
  std::chrono::steady_clock::time_point drawn_ = std::chrono::steady_clock::now();
};

}  // namespace envrack::host::cli
