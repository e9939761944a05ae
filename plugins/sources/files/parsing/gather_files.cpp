#include "parsing/gather_files.hpp"

#include <algorithm>
#include <envrack/kit/decode.hpp>
#include <envrack/setup.hpp>
#include <set>

#include "bytes/follow.hpp"
#include "cells/numbers.hpp"
#include "cells/typed_files.hpp"
#include "layout/column_names.hpp"
#include "wording.hpp"

namespace envrack::files {
namespace {

using kit::concat;

struct Span {
  std::int64_t first = INT64_MAX;
  std::int64_t last = INT64_MIN;
};

/// The stem without a date at its end: "BTCUSDT-1m-2024-01" gives "BTCUSDT-1m".
std::string undated(const std::string& stem) {
  const std::size_t tail = stem.find_last_not_of("0123456789-_. ") + 1;
  for (std::size_t at = tail; at + 4 <= stem.size(); ++at) {
    const std::string_view year = std::string_view(stem).substr(at, 4);
    if (!std::all_of(year.begin(), year.end(), is_digit) || (at > 0 && is_digit(stem[at - 1])))
      continue;
    if (!year.starts_with("19") && !year.starts_with("20")) continue;
    return at == 0 ? "" : stem.substr(0, stem.find_last_not_of("-_. ", at - 1) + 1);
  }
  return stem;
}

/// Whether each starts in the later half of the one before, or after it.
bool follow_each_other(std::vector<Span> spans) {
  std::sort(spans.begin(), spans.end(), [](Span a, Span b) { return a.first < b.first; });
  for (std::size_t i = 1; i < spans.size(); ++i) {
    if (spans[i].first / 2 <= spans[i - 1].first / 4 + spans[i - 1].last / 4 + 1) return false;
  }
  return true;
}

/// Makes one symbol of files whose names differ only by a date, if they follow each other in time.
void join_pieces(const std::map<std::string, Span>& files, std::vector<std::string>& symbols,
                 ReadReport& report) {
  std::map<std::string, std::vector<Span>> pieces;
  for (const auto& [stem, span] : files) pieces[undated(stem)].push_back(span);
  std::set<std::string> joined;
  std::vector<Span> all;
  for (const auto& [name, spans] : pieces) {
    if (spans.size() > 1 && follow_each_other(spans)) joined.insert(name);
    all.insert(all.end(), spans.begin(), spans.end());
  }
  for (std::string& symbol : symbols) {
    if (files.contains(symbol) && joined.contains(undated(symbol))) symbol = undated(symbol);
  }
  if (pieces.size() > 1 && follow_each_other(all)) {
    report.notice(
        "the files are read as several symbols, though they follow each other in time; "
        "if they are pieces of one, set `files` to join");
  }
}

void label(ParsedRows& parsed, const std::string& symbol) {
  if (parsed.symbol == no_column) {
    parsed.symbol = parsed.columns.size();
    parsed.columns.push_back({"symbol"});
  }
  ParsedColumn& column = parsed.columns[parsed.symbol];
  column = {column.name, Holds::text};
  column.codes.assign(parsed.rows(), column.code_of(symbol));
}

std::vector<InputFile> find_inputs(const Value& path, const ReadOptions& options,
                                   ReadReport& report) {
  std::vector<InputFile> inputs;
  for (const Value& one : one_or_more(path)) {
    for (InputFile& input : list_inputs(one.path(), report)) inputs.push_back(std::move(input));
  }
  // A file's name may be in any encoding, and a symbol is UTF-8.
  for (InputFile& input : inputs) input.stem = kit::decode_text(input.stem);
  // Files that nobody asks for need not be read, or even be sound.
  std::set<std::string> stems;
  for (const InputFile& input : inputs) stems.insert(input.stem);
  const std::set<std::string>& wanted = options.symbols;
  if (!wanted.empty() && std::includes(stems.begin(), stems.end(), wanted.begin(), wanted.end())) {
    std::erase_if(inputs, [&](const InputFile& input) {
      return !wanted.contains(undated(input.stem)) && !wanted.contains(input.stem);
    });
  }
  for (InputFile& input : inputs) {
    if (options.follow && format_of(input) == FileFormat::text) keep_whole_lines(input, report);
  }
  report.fact("read", inputs.size() == 1 ? inputs[0].name
                                         : concat(inputs.size(), " files, from ", inputs[0].name,
                                                  " to ", inputs.back().name));
  return inputs;
}

ParsedRows read_files(const Setup& setup, const ReadOptions& options, ReadReport& report,
                      const ReadOne& read_one) {
  ParsedRows all;
  std::map<std::string, Span> named_by_file;
  std::vector<InputFile> inputs = find_inputs(setup.parameter("path"), options, report);
  ReadOptions of_each = options;
  // Among files of timed rows, a list of symbols is only a note.
  if (inputs.size() > 1) of_each.timed = options.timed.value_or(true);
  FileOpener opener(setup, of_each, report);
  for (InputFile& input : inputs) {
    ParsedRows parsed = read_one(opener.open(input));
    input.open = nullptr;  // Frees what it holds in memory.
    if (parsed.rows() == 0) {
      const std::string why = input.name + " is empty: it has no row of data with a time";
      if (inputs.size() == 1)
        throw Refusal(why + "; export or download it again" + options.advice_on_no_times());
      report.notice(why);
      continue;
    }
    const bool by_file = options.files == "auto" && input.one_of_many && parsed.symbol == no_column;
    if (by_file || options.files == "symbols") label(parsed, input.stem);
    if (by_file) {
      Span& span = named_by_file[input.stem];
      const auto [first, last] = std::minmax_element(parsed.stamps.begin(), parsed.stamps.end());
      span = {std::min(span.first, *first), std::max(span.last, *last)};
    }
    all.append(std::move(parsed));
  }
  if (all.rows() == 0) throw Refusal("path", "every file is empty of data");
  if (!named_by_file.empty()) {
    std::vector<std::string> symbols = all.columns[all.symbol].categories;
    join_pieces(named_by_file, symbols, report);
    all.rename_symbols(symbols);
  }
  return all;
}

void note_look_alikes(const std::vector<std::string>& symbols, ReadReport& report) {
  std::map<std::string, std::string> seen;
  for (const std::string& symbol : symbols) {
    const auto [earlier, fresh] = seen.emplace(plain_name(narrowed(symbol)), symbol);
    if (fresh) continue;
    report.notice(concat(in_quotes(earlier->second), " and ", in_quotes(symbol),
                         " are read as two symbols; if they are one, spell them alike"));
  }
}

/// The symbols are sorted.
void choose_symbols(ParsedRows& parsed, const std::set<std::string>& wanted) {
  const std::vector<std::string> none;
  const auto& known = parsed.symbol == no_column ? none : parsed.columns[parsed.symbol].categories;
  std::vector<bool> kept(known.size());
  for (const std::string& symbol : wanted) {
    const auto found = std::lower_bound(known.begin(), known.end(), symbol);
    if (found == known.end() || *found != symbol)
      throw Refusal("symbols", kit::unknown_name("symbol", symbol, known));
    kept[found - known.begin()] = true;
  }
  RowList rows = all_rows(parsed.rows());
  std::erase_if(rows, [&](std::size_t row) { return !kept[parsed.symbol_of(row)]; });
  parsed.keep(rows);
}

}  // namespace

ParsedRows gather_files(const Setup& setup, const ReadOptions& options, ReadReport& report,
                        const ReadOne& read_one) {
  const Value path = setup.parameter("path");
  if (path.exists() == setup.parameter("frame").exists()) {
    path.refuse(path.exists() ? "give `path` or `frame`, not both"
                              : "missing; give a file, a folder or a list of them");
  }
  ParsedRows parsed = path.exists() ? read_files(setup, options, report, read_one)
                                    : read_one(*open_frame(setup, options));
  if (parsed.rows() == 0) throw Refusal("frame", "the frame is empty: it has no row of data");
  const auto tidy = [&] {
    if (parsed.symbol == no_column) return;
    parsed.rename_symbols(std::vector(parsed.columns[parsed.symbol].categories));
  };
  tidy();
  if (!options.symbols.empty()) {
    choose_symbols(parsed, options.symbols);
    tidy();
  }
  if (parsed.symbol != no_column)
    note_look_alikes(parsed.columns[parsed.symbol].categories, report);
  return parsed;
}

}  // namespace envrack::files
