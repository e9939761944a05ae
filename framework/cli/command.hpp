// A subcommand, and the arguments that it was given.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "runtime/composition.hpp"

namespace envrack::host::cli {

class Arguments;

struct Option {
  const char* name;
  const char* value;  // What the help calls its value; null for a flag.
  const char* help;
  bool repeats = false;
};

struct Command {
  const char* name;
  const char* summary;
  std::vector<std::string> operands;  // One in brackets may be left out.
  std::vector<Option> options;        // Besides --plugin-path, --set, --json and --help.
  int (*run)(const Arguments&);
};

Command bench_command();
Command check_command();
Command data_command();
Command describe_command();
Command examples_command();
Command list_command();
Command new_command();
Command pin_command();
Command run_command();
Command schema_command();

/// Every bad value is an InputError that names its option.
class Arguments {
 public:
  Arguments(const Command& command, const std::vector<std::string>& words);

  bool has(const std::string& option) const { return values_.contains(option); }
  std::string text(const std::string& option, const std::string& otherwise = "") const;
  std::vector<std::string> texts(const std::string& option) const;
  std::uint64_t count(const std::string& option, std::uint64_t otherwise, std::uint64_t low = 0,
                      std::uint64_t high = UINT64_MAX) const;
  /// A plain number of seconds, or a duration such as 250ms. In nanoseconds.
  std::int64_t duration(const std::string& option, std::int64_t otherwise) const;
  const std::vector<std::string>& operands() const { return operands_; }

  /// As if the option had been given so, unless it was given.
  void set_default(const std::string& option, const std::vector<std::string>& values) {
    values_.emplace(option, values);
  }

  bool json() const { return has("json"); }
  std::vector<Edit> overrides() const;
  ComposeOptions compose_options() const;
  /// The plugins, for a command that has no manifest. Warns of those that were skipped.
  std::shared_ptr<const Registry> discover() const;
  /// The same, with the `plugin_paths` of the manifest, if one is named.
  std::shared_ptr<const Registry> discover_for_manifest() const;
  /// The first operand, with --set applied.
  Manifest manifest() const;
  /// Also warns of the plugins that were skipped, and of those that hide a shipped one.
  CompositionPtr compose(const Manifest& manifest) const;

 private:
  std::map<std::string, std::vector<std::string>> values_;
  std::vector<std::string> operands_;
};

std::string help_text(const Command& command);

}  // namespace envrack::host::cli
