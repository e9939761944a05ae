#include "parsing/parsed_rows.hpp"

#include <algorithm>
#include <cmath>
#include <envrack/error.hpp>
#include <limits>
#include <numeric>

#include "limits.hpp"
#include "wording.hpp"

namespace envrack::files {
namespace {

constexpr auto is_gap = [](double value) { return std::isnan(value); };

template <class T>
void keep_values(std::vector<T>& values, const RowList& chosen) {
  if (values.empty()) return;
  std::vector<T> kept(chosen.size());
  for (std::size_t i = 0; i < chosen.size(); ++i) kept[i] = values[chosen[i]];
  values = std::move(kept);
}

/// A column with no values at all was taken for numbers, and can be of any kind.
bool adapt(ParsedColumn& column, Holds holds) {
  if (column.holds == holds) return true;
  if (!column.is_blank()) return false;
  const std::size_t rows = column.numbers.size();
  column = {column.name, holds};
  column.resize(rows);
  return true;
}

void extend(ParsedColumn& column, const ParsedColumn& more) {
  column.numbers.insert(column.numbers.end(), more.numbers.begin(), more.numbers.end());
  column.times.insert(column.times.end(), more.times.begin(), more.times.end());
  std::vector<std::int32_t> codes;
  codes.reserve(more.categories.size());
  for (const std::string& text : more.categories) codes.push_back(column.code_of(text));
  for (const std::int32_t code : more.codes) column.codes.push_back(codes[code]);
}

}  // namespace

RowList all_rows(std::size_t count) {
  RowList rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

std::int32_t ParsedColumn::code_of(std::string_view text) {
  if (!codes.empty() && categories[codes.back()] == text) return codes.back();
  if (const auto known = index.find(text); known != index.end()) return known->second;
  const auto code = static_cast<std::int32_t>(categories.size());
  index.emplace(categories.emplace_back(text), code);
  return code;
}

void ParsedColumn::resize(std::size_t rows) {
  if (holds == Holds::numbers) numbers.resize(rows, std::numeric_limits<double>::quiet_NaN());
  if (holds == Holds::times) times.resize(rows, no_stamp);
  if (holds == Holds::text) codes.resize(rows, rows > codes.size() ? code_of("") : 0);
}

bool ParsedColumn::has_gaps() const { return std::any_of(numbers.begin(), numbers.end(), is_gap); }

bool ParsedColumn::is_blank() const {
  return holds == Holds::numbers && std::all_of(numbers.begin(), numbers.end(), is_gap);
}

const ParsedRows::FileSpan& ParsedRows::source_of(std::size_t row) const {
  const auto before = [&](const FileSpan& source) { return source.offset < lines[row]; };
  return *(std::partition_point(sources.begin(), sources.end(), before) - 1);
}

void ParsedRows::keep(const RowList& chosen) {
  if (chosen.size() == rows() && std::is_sorted(chosen.begin(), chosen.end())) return;
  keep_values(stamps, chosen);
  keep_values(lines, chosen);
  for (ParsedColumn& column : columns) {
    keep_values(column.numbers, chosen);
    keep_values(column.times, chosen);
    keep_values(column.codes, chosen);
  }
}

void ParsedRows::sort_by_time() {
  if (std::is_sorted(stamps.begin(), stamps.end())) return;
  RowList order = all_rows(rows());
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return stamps[a] < stamps[b]; });
  keep(order);
}

void ParsedRows::append(ParsedRows&& other) {
  if (other.rows() == 0) return;
  if (rows() == 0) {
    *this = std::move(other);
    return;
  }
  const std::size_t offset = lines.back();
  const Origin& origin = other.sources[0].origin;
  if (offset + other.lines.back() >= UINT32_MAX) {
    throw Refusal(origin.name + ": the files together are over the limit of 2^32 lines");
  }
  std::map<std::string, std::size_t> known;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (i != symbol) known[kit::lower_case(columns[i].name)] = i;
  }
  std::size_t width = known.size();
  for (std::size_t i = 0; i < other.columns.size(); ++i) {
    if (i != other.symbol && !known.contains(kit::lower_case(other.columns[i].name))) ++width;
  }
  if (width > most_columns) {
    throw Refusal(
        kit::concat(origin.name, ": the files together have over the limit of ", most_columns,
                    " columns; name their columns alike, or read them as separate tables"));
  }
  require_room(origin.name + " and what came before it", rows() + other.rows(), width);
  for (std::size_t i = 0; i < other.columns.size(); ++i) {
    ParsedColumn more = std::move(other.columns[i]);
    std::size_t& at = i == other.symbol
                          ? symbol
                          : known.try_emplace(kit::lower_case(more.name), no_column).first->second;
    if (at == no_column) {
      at = columns.size();
      columns.emplace_back(ParsedColumn{more.name, more.holds}).resize(rows());
    }
    if (!adapt(more, columns[at].holds) && !adapt(columns[at], more.holds)) {
      throw Refusal(kit::concat(origin.name, ": column ", in_quotes(more.name),
                                " holds another kind of value than in the files before it; "
                                "correct it, or read these files as separate tables"));
    }
    extend(columns[at], more);
  }
  stamps.insert(stamps.end(), other.stamps.begin(), other.stamps.end());
  for (const std::uint32_t line : other.lines) lines.push_back(line + offset);
  for (const FileSpan& source : other.sources)
    sources.push_back({source.origin, source.offset + offset});
  for (ParsedColumn& column : columns) column.resize(rows());
  has_clocks = has_clocks || other.has_clocks;
  all_midnight = all_midnight && other.all_midnight;
}

void ParsedRows::rename_symbols(const std::vector<std::string>& names) {
  ParsedColumn& column = columns[symbol];
  std::vector<bool> used(names.size());
  for (const std::int32_t code : column.codes) used[code] = true;
  std::vector<std::string> sorted;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (used[i]) sorted.push_back(names[i]);
  }
  std::sort(sorted.begin(), sorted.end());
  ParsedColumn renamed{column.name, Holds::text};
  for (const std::string& name : sorted) renamed.code_of(name);
  std::vector<std::int32_t> codes(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) codes[i] = used[i] ? renamed.code_of(names[i]) : 0;
  renamed.codes = std::move(column.codes);
  for (std::int32_t& code : renamed.codes) code = codes[code];
  column = std::move(renamed);
}

}  // namespace envrack::files
