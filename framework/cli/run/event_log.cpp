#include "cli/run/event_log.hpp"

#include <algorithm>

#include <envrack/kit/text.hpp>

#include "cli/csv.hpp"
#include "core/blocks.hpp"

namespace envrack::host::cli {
namespace {

void append_cell(std::string& row, std::string_view json) {
  if (json.empty() || json == "null") return;
  if (json == "true" || json == "false") {
    row += json == "true" ? '1' : '0';
  } else if (json.front() == '"') {
    row += csv_text(EventRecord::unquoted(json));
  } else if (json.front() == '{' || json.front() == '[') {
    row += csv_text(json);
  } else {
    row += json;
  }
}

}  // namespace

void EventLog::add(const std::vector<Event>& events) {
  for (const Event& event : events) {
    line_.clear();
    as_csv_ ? keep_row(record_.read(event)) : write_line(record_.read(event));
  }
}

void EventLog::write_line(Fields fields) {
  std::size_t length = 2;
  for (const auto& [key, value] : fields) length += key.size() + value.size() + 2;
  line_.resize(length);
  char* next = line_.data();
  for (const auto& [key, value] : fields) {
    *next++ = ',';
    next += key.copy(next, key.size());
    *next++ = ':';
    next += value.copy(next, value.size());
  }
  line_.front() = '{';
  next[0] = '}';
  next[1] = '\n';
  file_->write(line_);
}

void EventLog::keep_row(Fields fields) {
  cells_.assign(held_.columns.size(), {});
  for (const auto& [key, value] : fields) {
    const auto column =
        static_cast<std::size_t>(std::ranges::find(held_.columns, key) - held_.columns.begin());
    if (column == held_.columns.size()) {
      held_.columns.emplace_back(key);
      cells_.emplace_back();
    }
    cells_[column] = value;
  }
  for (const std::string_view& cell : cells_) {
    if (&cell != cells_.data()) line_ += ',';
    append_cell(line_, cell);
  }
  put_word(held_.rows, cells_.size());
  put_block(held_.rows, line_);
}

void EventLog::finish() {
  if (!as_csv_) return;
  std::vector<std::string> header;
  for (const std::string& column : held_.columns) {
    header.push_back(csv_text(EventRecord::unquoted(column)));
  }
  file_->write(kit::join(header, ",") + "\n");
  for (BlockReader rows(held_.rows, "the events"); !rows.at_end();) {
    const std::size_t width = rows.take_word();
    const std::string_view row = rows.take_block();
    file_->write(line_.assign(row).append(held_.columns.size() - width, ',').append(1, '\n'));
  }
}

}  // namespace envrack::host::cli
