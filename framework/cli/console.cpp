#include "cli/console.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include "core/error.hpp"
#include "core/files.hpp"
#include "runtime/compose/plugin_vetting.hpp"
#include "runtime/composition.hpp"

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace envrack::host::cli {
namespace {

bool bar_showing = false;

void clear_bar() {
  if (bar_showing) std::fputs("\r\033[K", stderr);
  bar_showing = false;
}

void log(spdlog::level::level_enum level, const std::string& message) {
  const std::string text = printable(message);
  clear_bar();
  spdlog::default_logger_raw()->log(level, spdlog::string_view_t(text));
}

}  // namespace

void open_log() {
  spdlog::set_default_logger(spdlog::stderr_color_mt("envrack"));
  spdlog::set_pattern("%^%l%$: %v");
}

void print(std::string_view result) {
  const std::string text = printable(result);
  clear_bar();
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Failure("standard output cannot be written: " + std::generic_category().message(errno));
  }
}

void print_summary(const std::string& text, bool output_is_taken) {
  if (!output_is_taken) return print(text);
  clear_bar();
  std::fputs(printable(text).c_str(), stderr);
}

void log_info(const std::string& text) { log(spdlog::level::info, text); }
void log_warning(const std::string& text) { log(spdlog::level::warn, text); }
void log_error(const std::string& text) { log(spdlog::level::err, text); }

void warn_of_skipped(const Registry& registry) {
  std::ranges::for_each(skipping_notices(registry), log_warning);
}

void warn_of_plugins(const Composition& composition) {
  warn_of_skipped(*composition.registry);
  std::ranges::for_each(hiding_notices(composition), log_warning);
}

ProgressBar::~ProgressBar() { clear_bar(); }

bool ProgressBar::due() const {
  static const bool on_terminal = isatty(fileno(stderr)) != 0;
  return on_terminal && std::chrono::steady_clock::now() - drawn_ > std::chrono::milliseconds(100);
}

void ProgressBar::draw(double share, const std::string& text) {
  constexpr std::size_t cells = 20;
  const auto full = static_cast<std::size_t>(std::clamp(share, 0.0, 1.0) * cells);
  const std::string bar = std::string(full, '#') + std::string(cells - full, '-');
  std::fprintf(stderr, "\r[%s] %.56s\033[K", bar.c_str(), text.c_str());
  bar_showing = true;
  drawn_ = std::chrono::steady_clock::now();
}

}  // namespace envrack::host::cli
