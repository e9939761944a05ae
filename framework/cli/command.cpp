#include "cli/command.hpp"

#include <charconv>
#include <sstream>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include "cli/console.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/interrupt.hpp"
#include "manifest/times.hpp"

namespace envrack::host::cli {
namespace {

namespace po = boost::program_options;
using kit::concat;

std::vector<Option> options_of(const Command& command) {
  std::vector<Option> all = command.options;
  all.push_back(
      {"set", "KEY.PATH=VALUE", "Override a value: JSON, or else text; null removes", true});
  all.push_back({"plugin-path", "DIR", "Look for plugins here first", true});
  all.push_back({"json", nullptr, "Print the result as JSON"});
  all.push_back({"help", nullptr, "Show this help"});
  return all;
}

po::options_description description_of(const Command& command) {
  po::options_description description("Options", 100, 60);
  for (const Option& option : options_of(command)) {
    const std::string help = concat(option.help, option.repeats ? " (repeatable)" : "");
    if (option.value == nullptr) {
      description.add_options()(option.name, help.c_str());
    } else {
      description.add_options()(option.name, po::value<std::string>()->value_name(option.value),
                                help.c_str());
    }
  }
  return description;
}

std::string usage_of(const Command& command) {
  std::vector<std::string> words{"envrack", command.name};
  words.insert(words.end(), command.operands.begin(), command.operands.end());
  return kit::join(words, " ") + " [OPTIONS]";
}

std::vector<po::option> parse(const Command& command, const std::vector<std::string>& words) {
  // An abbreviation that works today would break when a later release adds an option.
  constexpr int style =
      po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
  try {
    return po::command_line_parser(words)
        .options(description_of(command))
        .style(style)
        .run()
        .options;
  } catch (const po::unknown_option& error) {
    std::vector<std::string> names;
    for (const Option& option : options_of(command)) names.push_back(concat("--", option.name));
    throw InputError(kit::unknown_name("option", error.get_option_name(), names));
  } catch (const po::error& error) {
    throw InputError(concat(error.what(), "; see `envrack ", command.name, " --help`"));
  }
}

}  // namespace

Arguments::Arguments(const Command& command, const std::vector<std::string>& words) {
  for (const po::option& given : parse(command, words)) {
    const std::string value = given.value.empty() ? "" : given.value[0];
    (given.position_key >= 0 ? operands_ : values_[given.string_key]).push_back(value);
  }
  for (const Option& option : options_of(command)) {
    if (option.value == nullptr || option.repeats || texts(option.name).size() <= 1) continue;
    throw InputError(concat("--", option.name, " is given twice; keep one"));
  }
  if (has("help")) return;
  const std::size_t given = operands_.size();
  if (given > command.operands.size()) {
    throw InputError(
        concat("'", operands_.back(), "' is not expected; usage: ", usage_of(command)));
  }
  if (given < command.operands.size() && !command.operands[given].starts_with('[')) {
    throw InputError(concat(command.operands[given], " is missing; usage: ", usage_of(command)));
  }
}

std::string Arguments::text(const std::string& option, const std::string& otherwise) const {
  return has(option) ? values_.at(option).back() : otherwise;
}

std::vector<std::string> Arguments::texts(const std::string& option) const {
  return has(option) ? values_.at(option) : std::vector<std::string>();
}

std::uint64_t Arguments::count(const std::string& option, std::uint64_t otherwise,
                               std::uint64_t low, std::uint64_t high) const {
  if (!has(option)) return otherwise;
  const std::string given = text(option);
  std::uint64_t value = 0;
  const auto read = std::from_chars(given.data(), given.data() + given.size(), value);
  if (read.ec != std::errc() || *read.ptr != '\0' || value < low || value > high) {
    throw InputError(concat("--", option, ": expected a whole number from ", low,
                            high == UINT64_MAX ? " up" : concat(" to ", high), ", not '", given,
                            "'"));
  }
  return value;
}

std::int64_t Arguments::duration(const std::string& option, std::int64_t otherwise) const {
  if (!has(option)) return otherwise;
  const std::string given = (text(option).starts_with('.') ? "0" : "") + text(option);
  const bool is_seconds = given.find_first_not_of("0123456789.") == std::string::npos;
  if (const auto value = parse_duration(is_seconds ? given + "s" : given)) return *value;
  throw InputError(concat("--", option, ": expected seconds or a duration such as 250ms, not '",
                          text(option), "'"));
}

std::vector<Edit> Arguments::overrides() const {
  std::vector<Edit> edits;
  for (const std::string& assignment : texts("set")) edits.push_back(Edit::parse(assignment));
  return edits;
}

ComposeOptions Arguments::compose_options() const {
  ComposeOptions options{.cancelled = interrupted};
  for (const std::string& path : texts("plugin-path"))
    options.plugin_paths.push_back(from_utf8(path));
  for (const std::string& name : texts("allow")) options.allow(name);
  return options;
}

std::shared_ptr<const Registry> Arguments::discover() const {
  if (has("set")) log_warning("--set is ignored, since no manifest is named");
  auto registry = Registry::discover({.caller = compose_options().plugin_paths});
  warn_of_skipped(*registry);
  return registry;
}

std::shared_ptr<const Registry> Arguments::discover_for_manifest() const {
  if (operands_.empty()) return discover();
  auto registry = Registry::discover({compose_options().plugin_paths, manifest().plugin_paths()});
  warn_of_skipped(*registry);
  return registry;
}

Manifest Arguments::manifest() const {
  Manifest loaded = Manifest::load(from_utf8(operands_.at(0)));
  loaded.overrides = overrides();
  return loaded;
}

CompositionPtr Arguments::compose(const Manifest& manifest) const {
  CompositionPtr composition = host::compose(manifest, compose_options());
  throw_if_interrupted();
  warn_of_plugins(*composition);
  return composition;
}

std::string help_text(const Command& command) {
  std::ostringstream text;
  text << "Usage: " << usage_of(command) << "\n\n"
       << command.summary << ".\n\n"
       << description_of(command);
  return text.str();
}

}  // namespace envrack::host::cli
