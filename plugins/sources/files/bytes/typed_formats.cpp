#include "bytes/typed_formats.hpp"

#include <algorithm>
#include <array>
#include <envrack/error.hpp>
#include <iterator>
#include <set>
#include <utility>

#include "wording.hpp"

namespace envrack::files {
namespace {

namespace fs = std::filesystem;
using kit::concat;

constexpr std::array<std::pair<std::string_view, FileFormat>, 14> typed_extensions{{
    {".parquet", FileFormat::parquet},
    {".parq", FileFormat::parquet},
    {".pq", FileFormat::parquet},
    {".feather", FileFormat::feather},
    {".arrow", FileFormat::feather},
    {".ipc", FileFormat::feather},
    {".xlsx", FileFormat::workbook},
    {".xlsm", FileFormat::workbook},
    {".xlsb", FileFormat::workbook},
    {".xls", FileFormat::workbook},
    {".ods", FileFormat::workbook},
    {".json", FileFormat::json},
    {".jsonl", FileFormat::json},
    {".ndjson", FileFormat::json},
}};
constexpr std::size_t deepest_partition = 16;

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

/// In any of the encodings that JSON may have.
bool starts_as_json(std::string head) {
  std::erase_if(head, [](char letter) { return static_cast<unsigned char>(letter) <= ' '; });
  head.erase(0, head.find_first_not_of("\xEF\xBB\xBF\xFE\xFF"));  // Any byte-order mark.
  return starts_with_any(head, {"{\"", "[{", "[["}) || head == "[]";
}

/// As Spark, Dask and Arrow name the pieces of one table: part-00000-..., part.0, part-0.
bool is_piece(std::string_view name) {
  return starts_with_any(name, {"part-", "part.", "data_"}) && name.size() > 5 && name[5] >= '0' &&
         name[5] <= '9';
}

/// In a partition most files have names that a tool made up, which are in lower case or digits.
bool looks_like_symbol(const std::string& stem) {
  return stem != kit::lower_case(stem) &&
         std::ranges::none_of(stem, [](char letter) { return letter >= 'a' && letter <= 'z'; });
}

bool names_partition(std::string_view folder) { return folder.find('=') != folder.npos; }

class TypedFolder {
 public:
  TypedFolder(const fs::path& folder, ReadReport& report) : report_(report) { add(folder, {}); }

  std::vector<InputFile> inputs;

 private:
  void add(const fs::path& folder, const std::vector<std::string>& partition) {
    std::error_code error;
    std::vector<fs::path> entries(fs::directory_iterator(folder, error), {});
    if (error)
      throw Refusal("path", concat("cannot read ", to_text(folder), ": ", error.message()));
    if (fs::exists(folder / "_delta_log", error)) {
      throw Refusal("path", to_text(folder) +
                                " is a Delta table, whose files hold rows that were since deleted; "
                                "export it as plain Parquet");
    }
    std::ranges::sort(entries);
    std::erase_if(entries,
                  [](const fs::path& entry) { return is_hidden(to_text(entry.filename())); });
    const FileFormat format = best_format(entries, partition);
    std::vector<std::string> unread;
    for (const fs::path& entry : entries) {
      const std::string name = to_text(entry.filename());
      if (is_partition(entry) && partition.size() < deepest_partition) {
        std::vector<std::string> deeper = partition;
        deeper.push_back(name);
        add(entry, deeper);
      } else if (format != FileFormat::text && format_by_name(name) == format) {
        add_file(entry, partition);
      } else {
        unread.push_back(name);
      }
    }
    if (!inputs.empty() || !partition.empty()) note_unread_files(inputs, unread, report_);
  }

  static bool is_partition(const fs::path& entry) {
    std::error_code error;
    return names_partition(to_text(entry.filename())) && fs::is_directory(entry, error);
  }

  static FileFormat best_format(const std::vector<fs::path>& entries,
                                const std::vector<std::string>& partition) {
    std::set<FileFormat> found;
    for (const fs::path& entry : entries) found.insert(format_by_name(to_text(entry.filename())));
    found.erase(FileFormat::text);
    const bool partitioned = !partition.empty() || std::ranges::any_of(entries, is_partition);
    if (found.empty() || (partitioned && *found.begin() > FileFormat::feather))
      return FileFormat::text;
    return *found.begin();
  }

  /// It may be a folder too, as Spark writes AAPL.parquet.
  void add_file(const fs::path& file, const std::vector<std::string>& partition) {
    for (InputFile& input : list_inputs(to_text(file), report_)) {
      place_typed_file(input, to_text(file.filename()), partition);
      inputs.push_back(std::move(input));
    }
  }

  ReadReport& report_;
};

}  // namespace

FileFormat format_by_name(std::string_view name) {
  const std::string lower = kit::lower_case(name);
  for (const auto& [extension, format] : typed_extensions) {
    if (lower.ends_with(extension)) return format;
  }
  return FileFormat::text;
}

bool is_hidden(std::string_view name) { return starts_with_any(name, {".", "_", "~$"}); }

void place_typed_file(InputFile& input, const std::string& name,
                      const std::vector<std::string>& folders) {
  std::vector<std::string> partition;
  std::ranges::copy_if(folders, std::back_inserter(partition), names_partition);
  input.stem = without_typed_extension(name);
  input.one_of_many = partition.empty() ? !is_piece(name) : looks_like_symbol(input.stem);
  input.partition.insert(input.partition.begin(), partition.begin(), partition.end());
}

FileFormat format_of(const InputFile& input) {
  std::string head(256, '\0');
  head.resize(input.open()(head.data(), head.size()));
  if (head.starts_with("PAR1")) return FileFormat::parquet;
  if (head.starts_with("ARROW1")) return FileFormat::feather;
  if (is_workbook(head, input.name)) return FileFormat::workbook;
  // The first Feather and Arrow's streams have no sure mark, and a damaged file may have lost its.
  const FileFormat named = format_by_name(input.name);
  const bool is_pointer = head.starts_with("version https://git-lfs");
  if ((named == FileFormat::parquet || named == FileFormat::feather) && !is_pointer) return named;
  const bool has_remark = named == FileFormat::json && starts_with_any(head, {"//", "/*", "```"});
  return has_remark || starts_as_json(head) ? FileFormat::json : FileFormat::text;
}

bool is_workbook(std::string_view head, std::string_view name) {
  constexpr std::size_t first_name = 30;  // Where a zip archive names its first member.
  if (head.starts_with("\xD0\xCF\x11\xE0")) return true;
  if (!head.starts_with("PK\x03\x04") || head.size() < first_name) return false;
  return format_by_name(name) == FileFormat::workbook ||
         starts_with_any(head.substr(first_name),
                         {"[Content_Types]", "_rels/", "docProps/", "xl/", "customXml/",
                          "docMetadata/", "mimetype", "META-INF/manifest.xml"});
}

std::string without_typed_extension(std::string stem) {
  if (format_by_name(stem) == FileFormat::text) return stem;
  stem.resize(stem.rfind('.'));
  for (const std::string_view codec : {".snappy", ".zstd", ".gzip", ".gz", ".lz4"}) {
    if (stem.ends_with(codec)) stem.resize(stem.size() - codec.size());
  }
  return stem;
}

std::vector<InputFile> list_typed_files(const fs::path& folder, ReadReport& report) {
  return TypedFolder(folder, report).inputs;
}

void note_unread_files(const std::vector<InputFile>& read, const std::vector<std::string>& unread,
                       ReadReport& report) {
  if (unread.empty()) return;
  report.fact("not read", quoted_list(unread));
  std::set<std::string> stems;
  for (const InputFile& input : read) stems.insert(input.stem);
  std::vector<std::string> missed;
  for (const std::string& name : unread) {
    // JSON beside other files mostly describes them.
    const FileFormat format = format_by_name(name);
    const bool typed =
        format != FileFormat::text && format != FileFormat::json && !name.starts_with("~$");
    if ((typed || packing_by_name(name) != Packing::no_data) && !stems.contains(stem_of(name))) {
      missed.push_back(name);
    }
  }
  if (missed.empty()) return;
  report.notice(concat("a folder is read in one format and packing, which leaves out ",
                       quoted_list(missed), "; to read those too, list the files in `path`, and ",
                       "set `files` to symbols if each is one"));
}

}  // namespace envrack::files
