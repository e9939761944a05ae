#include "cli/event_log.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "cli/csv.hpp"
#include "core/error.hpp"
#include "manifest/json_text.hpp"

namespace envrack::host::cli {
namespace {

Json record_of(const Event& event) {
  const Json fields = Json::parse(event.json, nullptr, false);
  if (!fields.is_object()) {
    throw Failure("a component sent the event '" + event.name +
                  "' with text that is no JSON object");
  }
  Json record = {{"lane", event.lane},
                 {"episode", event.episode},
                 {"step", event.step},
                 {"event", event.name}};
  for (const auto& [key, value] : fields.items()) {
    if (!record.contains(key)) record[key] = value;
  }
  return record;
}

std::string cell_of(const Json& value) {
  if (value.is_null()) return "";
  if (value.is_boolean()) return value.get<bool>() ? "1" : "0";
  if (value.is_number()) return to_text(value);
  return csv_text(value.is_string() ? value.get<std::string>() : to_text(value));
}

}  // namespace

void EventLog::add(const std::vector<Event>& events) {
  for (const Event& event : events) {
    const Json record = record_of(event);
    if (!as_csv_) {
      file_->write(to_text(record) + "\n");
      continue;
    }
    for (const auto& [key, value] : record.items()) {
      if (std::find(columns_.begin(), columns_.end(), key) == columns_.end())
        columns_.push_back(key);
    }
    std::vector<std::string> cells;
    for (const std::string& column : columns_)
      cells.push_back(cell_of(record.value(column, Json())));
    rows_.emplace_back(kit::join(cells, ","), cells.size());
  }
}

void EventLog::finish() {
  if (!as_csv_) return;
  std::vector<std::string> header;
  for (const std::string& column : columns_) header.push_back(csv_text(column));
  file_->write(kit::join(header, ",") + "\n");
  for (const auto& [row, width] : rows_) {
    file_->write(row + std::string(columns_.size() - width, ',') + "\n");
  }
}

}  // namespace envrack::host::cli
