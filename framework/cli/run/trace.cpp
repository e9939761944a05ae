#include "cli/run/trace.hpp"

#include <algorithm>

#include "cli/csv.hpp"
#include "core/error.hpp"
#include "runtime/columns/values.hpp"

namespace envrack::host::cli {
namespace {

/// "a, b" and "a,b" are the same list.
std::vector<std::string> names_in(const std::string& list) {
  std::vector<std::string> names(1);
  for (const char letter : list) {
    if (letter == ',') {
      names.emplace_back();
    } else if (letter != ' ') {
      names.back() += letter;
    }
  }
  std::erase(names, "");
  return names;
}

void check_columns(const Composition& composition, const std::vector<SignalId>& ids) {
  constexpr std::size_t most_columns = 1'000'000;
  std::size_t columns = 1;
  for (const SignalId id : ids) {
    columns += composition.signals[id].count;
    if (composition.signals[id].name != "lane") continue;
    throw InputError("--trace: a signal is called 'lane', as the first column is; rename it");
  }
  if (columns <= most_columns) return;
  throw InputError(kit::concat("--signals: the trace would have ", columns,
                               " columns, and the limit is ", most_columns, "; choose fewer"));
}

}  // namespace

Trace::Trace(OutputFile& file, const Composition& composition,
             const std::optional<std::string>& chosen)
    : file_(&file) {
  std::vector<SignalId> ids{own::episode, own::step, own::reward, own::terminated, own::truncated};
  ids.insert(ids.end(), composition.actions.begin(), composition.actions.end());
  const auto add = [&](SignalId id) {
    if (std::find(ids.begin(), ids.end(), id) == ids.end()) ids.push_back(id);
  };
  for (const std::string& name : names_in(chosen.value_or(""))) {
    if (name != "lane") add(composition.signal(name, "--signals"));
  }
  for (SignalId id = 0; !chosen && id < composition.signals.size(); ++id) {
    if (composition.signals[id].is_public() && composition.signals[id].shape.empty()) add(id);
  }
  check_columns(composition, ids);
  std::string header = "lane";
  for (const SignalId id : ids) {
    const SignalInfo& signal = composition.signals[id];
    columns_.push_back({signal.name, signal.count, id});
    for (std::size_t i = 0; i < signal.count; ++i) header += "," + csv_text(signal.element_name(i));
  }
  file_->write(header + "\n");
}

Trace::Trace(OutputFile& file, const Composition& composition, const std::vector<Heading>& headings)
    : file_(&file) {
  for (const auto& [name, count] : headings) columns_.push_back({name, count, no_id});
  follow(composition);
}

std::vector<Trace::Heading> Trace::headings() const {
  std::vector<Heading> all;
  all.reserve(columns_.size());
  for (const Column& column : columns_) all.emplace_back(column.name, column.count);
  return all;
}

void Trace::follow(const Composition& composition) {
  for (Column& column : columns_) {
    const auto id = composition.find_signal(column.name);
    column.id = id && composition.signals[*id].count == column.count ? *id : no_id;
  }
}

std::vector<SignalId> Trace::signals() const {
  std::vector<SignalId> ids;
  for (const Column& column : columns_) {
    if (column.id != no_id) ids.push_back(column.id);
  }
  return ids;
}

void Trace::write(const Rack& rack, Mask lanes) {
  for (std::size_t lane = 0; lane < rack.lanes(); ++lane) {
    if (!takes_part(lanes, lane)) continue;
    text_.clear();
    kit::append(text_, lane);
    for (const Column& column : columns_) {
      for (std::size_t i = 0; i < column.count; ++i) {
        text_ += ',';
        if (column.id == no_id) continue;
        append_element(text_, rack.composition().signals[column.id].type, rack.column(column.id),
                       lane * column.count + i);
      }
    }
    text_ += '\n';
    file_->write(text_);
  }
}

}  // namespace envrack::host::cli
