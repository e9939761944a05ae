#include "cells/typed_files.hpp"

#include <algorithm>
#include <array>
#include <envrack/kit/json_writer.hpp>
#include <envrack/kit/table_tools.hpp>
#include <envrack/setup.hpp>

#include "wording.hpp"

namespace envrack::files {
namespace {

using kit::concat;

/// The parts of an answer, which envrack/_helper/tables.py explains.
enum AnswerPart : std::uint8_t { format_part, notice_part, sheet_part, layout_part, content_part };
enum ColumnPart : std::uint8_t { name_part, symbol_part, type_part, values_part, categories_part };
constexpr std::size_t parts_of_column = 5;

const char* words_for(FileFormat format) {
  constexpr std::array words{"text", "Parquet", "Feather", "a workbook", "JSON"};
  return words.at(static_cast<std::size_t>(format));
}

std::string whole_file(const InputFile& input, const ReadOptions& options) {
  constexpr std::size_t piece = 1U << 20U;
  const ReadBytes read = input.open();
  std::string bytes;
  std::error_code not_on_disk;
  const auto size = std::filesystem::file_size(to_path(input.name), not_on_disk);
  if (!not_on_disk) bytes.reserve(size + piece);
  for (std::size_t got = piece; got == piece;) {
    options.throw_if_cancelled();
    bytes.resize(bytes.size() + piece);
    got = read(bytes.data() + bytes.size() - piece, piece);
    bytes.resize(bytes.size() - piece + got);
  }
  return bytes;
}

/// Points at each text that ends with a NUL. The list ends with a null.
std::vector<const char*> texts_in(const std::string& joined) {
  std::vector<const char*> texts;
  for (std::size_t at = 0; at < joined.size(); at = joined.find('\0', at) + 1) {
    texts.push_back(&joined[at]);
  }
  texts.push_back(nullptr);
  return texts;
}

}  // namespace

FileOpener::FileOpener(const Setup& setup, const ReadOptions& options, ReadReport& report)
    : setup_(setup), options_(options), report_(report), cell_options_(options) {
  cell_options_.separator = ',';
  cell_options_.encoding.clear();
}

RowReader& FileOpener::open(const InputFile& input) {
  rows_.reset();
  answer_.clear();
  const FileFormat format = format_of(input);
  if (format != FileFormat::workbook && setup_.parameter("sheet").exists()) {
    report_.notice(concat("`sheet` does nothing for a file of ", words_for(format),
                          "; check `path`, or remove `sheet`"));
  }
  if (format == FileFormat::text) return *(rows_ = open_text(input, options_, report_));

  ask_helper(input, format);
  const std::string& sheet = answer_[sheet_part];
  const std::string which = sheet.empty() ? "" : ", sheet " + in_quotes(sheet);
  report_.fact("format", answer_[format_part] + which);
  if (!answer_[notice_part].empty()) report_.notice(answer_[notice_part]);
  if (answer_[layout_part] == "text") {
    take_cells(input.name + which);
  } else {
    take_columns(input.name);
  }
  return *rows_;
}

std::string FileOpener::keywords(const InputFile& input, FileFormat format) const {
  kit::JsonWriter json;
  json.open('{').field("name", input.name).field("kind", words_for(format));
  json.field("encoding", options_.encoding).field("follow", options_.follow);
  json.field("decimal", options_.decimal == ',' ? "," : ".");
  const Value sheet = setup_.parameter("sheet");
  if (sheet.is_text()) json.field("sheet", sheet.text());
  if (sheet.is_number()) json.field("sheet", sheet.integer());
  json.key("chosen").open('[');
  for (const auto& [role, choices] : options_.columns) {
    for (const ColumnChoice& choice : choices) json.value(choice.name);
  }
  json.close(']').key("partition").open('[');
  for (const std::string& folder : input.partition) json.value(folder);
  return json.close(']').close('}').text();
}

void FileOpener::ask_helper(const InputFile& input, FileFormat format) {
  // The helper gets bytes and no path, so a pipe or a packed file serves as well as any.
  const std::string bytes = whole_file(input, options_);
  try {
    if (!helper_) helper_.emplace(setup_.host());
    answer_ = helper_->call({.function = "envrack._helper.tables:read",
                             .keywords = keywords(input, format),
                             .parts = {bytes},
                             .cancelled = [this] { return setup_.cancelled(); }});
  } catch (const kit::HelperFailure& failure) {
    throw Refusal("path", concat(input.name, " cannot be read as ", words_for(format), ": ",
                                 failure.what(), "; it may be damaged, or too large for memory"));
  } catch (const Refusal& refusal) {
    const std::string why = refusal.what();
    const std::string which = concat(input.name, " is ", words_for(format), ", and ");
    throw Refusal("path", why.starts_with(input.name) ? why : which + why);
  }
}

void FileOpener::take_cells(const std::string& name) {
  cells_ = {.name = name, .stem = {}, .open = open_in_memory(std::move(answer_[content_part]))};
  ReadReport of_the_csv;
  rows_ = open_text(cells_, cell_options_, of_the_csv);
  rows_->origin.unit = "row";
}

void FileOpener::take_columns(const std::string& name) {
  const std::size_t count = (answer_.size() - content_part) / parts_of_column;
  columns_.assign(count, {});
  categories_.assign(count, {});
  std::vector<const envrack_column*> list;
  std::vector<std::string> symbols;
  std::size_t rows = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string* const parts = &answer_[content_part + i * parts_of_column];
    envrack_column& column = columns_[i];
    column.type = std::stoi(parts[type_part]);
    column.name = parts[name_part].c_str();
    column.values = parts[values_part].data();
    categories_[i] = texts_in(parts[categories_part]);
    if (column.type == ENVRACK_I32) column.categories = categories_[i].data();
    rows = parts[values_part].size() / kit::bytes_of(column.type);
    list.push_back(&column);
    symbols.push_back(parts[symbol_part]);
  }
  rows_ = open_columns(name, std::move(list), rows, answer_[layout_part] == "local", options_);
  if (std::ranges::count(symbols, "") < std::ssize(symbols)) rows_->header.groups = symbols;
}

}  // namespace envrack::files
