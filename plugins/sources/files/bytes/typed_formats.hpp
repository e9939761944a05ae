// Tells the files that a library reads, whose cells have types, from those of plain text.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "bytes/inputs.hpp"

namespace envrack::files {

/// After `text`, from the most to the least likely to be a folder's data.
enum class FileFormat : std::uint8_t { text, parquet, feather, workbook, json };

/// By its first bytes, since downloads are often misnamed.
FileFormat format_of(const InputFile& input);

/// Whether a file that starts so is a workbook. Most are zip archives too.
bool is_workbook(std::string_view head, std::string_view name);

FileFormat format_by_name(std::string_view name);
/// As tools mark what is no data, such as _SUCCESS and a spreadsheet's lock.
bool is_hidden(std::string_view name);
/// Tells from a file's name, and those of the folders above it, whether it is a symbol or a piece.
void place_typed_file(InputFile& input, const std::string& name,
                      const std::vector<std::string>& folders);

/// "AAPL.snappy.parquet" gives "AAPL".
std::string without_typed_extension(std::string stem);

/// For a folder with no text files: its files of one format, or else the Parquet or Feather files
/// in folders within it that are named like symbol=AAPL.
std::vector<InputFile> list_typed_files(const std::filesystem::path& folder, ReadReport& report);

/// Reports the files of a folder that are not read, with a notice of those that may be other data.
void note_unread_files(const std::vector<InputFile>& read, const std::vector<std::string>& unread,
                       ReadReport& report);

}  // namespace envrack::files
