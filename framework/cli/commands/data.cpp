// envrack data: runs one source, prints what it reports, and can write its table as CSV.
#include <algorithm>
#include <optional>

#include <envrack/ext/data_report.h>

#include <envrack/kit/time.hpp>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/commands/table_export.hpp"
#include "cli/console.hpp"
#include "cli/files_in_use.hpp"
#include "cli/text_layout.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/interrupt.hpp"
#include "manifest/json_text.hpp"

namespace envrack::host::cli {
namespace {

using kit::concat;

constexpr const char* table_name = "data";

Entry source_of(const Arguments& arguments) {
  Json given = {{"type", "bars"}};
  if (!arguments.operands().empty()) given["path"] = arguments.operands()[0];
  std::string text = to_text(given);
  for (const Edit& edit : arguments.overrides()) text = edit.applied_to(text);
  Json parameters = parse_json(text, "--set", manifest_limits);
  if (!parameters["type"].is_string()) throw InputError("--set type: give the name of a source");
  Entry entry{.kind = ENVRACK_KIND_SOURCE,
              .place = table_name,
              .key = table_name,
              .id = table_name,
              .type = parameters["type"].get<std::string>()};
  for (const Edit& edit : arguments.overrides()) {
    if (edit.json == "null") entry.unset.push_back(edit.steps());
  }
  parameters.erase("type");
  entry.parameters = to_text(parameters);
  return entry;
}

/// A constant that is a text or a list of texts.
std::vector<std::string> texts_of(const Composition& composition, const char* name) {
  const auto found = composition.constants.find(name);
  if (found == composition.constants.end()) return {};
  const envrack_value& value = found->second->root();
  if (value.text != nullptr) return {value.text};
  std::vector<std::string> texts;
  for (const auto* const* item = value.items; item != nullptr && *item != nullptr; ++item) {
    if ((*item)->text != nullptr) texts.emplace_back((*item)->text);
  }
  return texts;
}

const char* kind_of(const envrack_column& column) {
  if (column.categories != nullptr) return "text";
  return column.type == ENVRACK_TIME ? "time" : column.type == ENVRACK_FLAG ? "flag" : "number";
}

Json summary_of(const Composition& composition, const SharedTable& table) {
  const envrack_table& view = table.view();
  Json summary = {{"rows", view.rows}};
  if (view.stamps != nullptr && view.rows > 0) {
    summary["first"] = kit::format_time(view.stamps[0]);
    summary["last"] = kit::format_time(view.stamps[view.rows - 1]);
  }
  summary["period"] = view.period > 0 ? Json(kit::format_duration(view.period)) : Json();
  summary["dates_only"] = (view.flags & ENVRACK_TABLE_DATES_ONLY) != 0;
  summary["live"] = (view.flags & ENVRACK_TABLE_OPEN) != 0;
  summary["columns"] = Json::array();
  for (const envrack_column& column : table.columns()) {
    summary["columns"].push_back({{"name", column.name},
                                  {"holds", kind_of(column)},
                                  {"width", column.width},
                                  {"labels", kit::names_of(column.labels)},
                                  {"has_gaps", (column.flags & ENVRACK_COLUMN_HAS_GAPS) != 0}});
  }
  summary["facts"] = Json::object();
  for (const std::string& fact : texts_of(composition, ENVRACK_DATA_FACTS)) {
    const std::size_t colon = std::min(fact.find(": "), fact.size());
    summary["facts"][fact.substr(0, colon)] = fact.substr(std::min(colon + 2, fact.size()));
  }
  summary["notices"] = composition.instances[0]->notices;
  return summary;
}

std::string text_in(const Json& value) { return value.get<std::string>(); }

std::string as_text(const Json& summary) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& [name, value] : summary["facts"].items()) {
    rows.push_back({name, text_in(value)});
  }
  if (!summary["period"].is_null() && !summary["facts"].contains("period")) {
    rows.push_back({"period", text_in(summary["period"])});
  }
  rows.push_back({"rows", concat(summary["rows"].get<std::uint64_t>(),
                                 summary["live"] == true ? ", and more may come" : "")});
  if (summary.contains("first")) {
    rows.push_back({"span", concat(text_in(summary["first"]), " to ", text_in(summary["last"]),
                                   summary["dates_only"] == true
                                       ? "; dates only, so a reader must state a delay"
                                       : "")});
  }
  std::vector<std::string> columns;
  for (const Json& column : summary["columns"]) {
    columns.push_back(text_in(column["name"]));
    if (column["width"] > 1) columns.back() += concat("[", column["width"].get<std::size_t>(), "]");
    if (column["holds"] != "number") columns.back() += concat(" (", text_in(column["holds"]), ")");
    if (column["has_gaps"] == true) columns.back() += " (with gaps)";
  }
  rows.push_back({"columns", kit::join(columns)});
  for (const Json& notice : summary["notices"]) rows.push_back({"notice", text_in(notice)});
  return format_columns(rows);
}

int data(const Arguments& arguments) {
  std::optional<OutputFile> out;
  FilesInUse inputs;
  if (arguments.has("out")) {
    out.emplace(output_path(arguments.text("out")));
    if (!arguments.operands().empty()) inputs.add(from_utf8(arguments.operands()[0]));
    inputs.require_free(arguments.text("out"), *out);
  }
  ComposeOptions options = arguments.compose_options();
  options.constants[ENVRACK_DATA_ASKED] = "true";
  const CompositionPtr composition = compose_source(source_of(arguments), {}, options);
  throw_if_interrupted();
  warn_of_plugins(*composition);
  if (!composition->tables.contains(table_name)) {
    throw InputError("this source publishes no table under its own key, so there is none to show");
  }
  const SharedTable& table = *composition->tables.at(table_name);
  if (out) {
    inputs.add(*composition);
    inputs.require_free(arguments.text("out"), *out);
    const auto text_of = [&](const char* name) { return kit::join(texts_of(*composition, name)); };
    export_table(table,
                 {texts_of(*composition, ENVRACK_DATA_COLUMNS), text_of(ENVRACK_DATA_LABEL),
                  text_of(ENVRACK_DATA_PRESENT)},
                 *out);
  }
  const Json summary = summary_of(*composition, table);
  const std::string text = arguments.json() ? to_text(summary, 2) + "\n" : as_text(summary);
  print_summary(text, out && out->is_standard_output());
  return 0;
}

}  // namespace

Command data_command() {
  return {"data",
          "Say how a source reads a file; --set gives its `type` (bars) and parameters",
          {"[FILE]"},
          {{"out", "FILE", "Write the rows as clean CSV"}},
          data};
}

}  // namespace envrack::host::cli
