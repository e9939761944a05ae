// The files in a zip or tar archive.
#include <archive_entry.h>

#include <algorithm>
#include <envrack/error.hpp>
#include <envrack/kit/decode.hpp>
#include <filesystem>
#include <map>
#include <optional>

#include "bytes/libarchive_reader.hpp"
#include "bytes/typed_formats.hpp"
#include "bytes/unpacking.hpp"
#include "wording.hpp"

namespace envrack::files {
namespace {

using StartPass = std::function<std::shared_ptr<LibarchiveReader>()>;

struct ArchiveMember {
  std::string name;  // With the archive's path before it.
  std::size_t entry;
  std::uint64_t size;
  const char* flaw;  // Null, or why it cannot be read.
  bool failed = false;
};

/// libarchive reaches a member only by way of all before it. So that thousands of small members do
/// not take a pass each, one pass unpacks a batch of them into memory.
class Archive {
 public:
  Archive(StartPass start_pass, std::vector<ArchiveMember> members)
      : start_pass_(std::move(start_pass)), members_(std::move(members)) {}

  ReadBytes open(std::size_t index) {
    if (!batch_.contains(index)) load_batch(index);
    if (batch_.contains(index)) return batch_[index]();
    const std::shared_ptr<LibarchiveReader> reader = start_pass_();
    const ArchiveMember& member = members_[index];
    for (std::size_t entry = 0; entry <= member.entry; ++entry) {
      if (reader->next_entry() == nullptr) refuse_damaged(member.name);
    }
    return read_member(reader, member);
  }

 private:
  /// The limit on packing goes by the size that a member declares, so it is held to that.
  static ReadBytes read_member(const std::shared_ptr<LibarchiveReader>& reader,
                               const ArchiveMember& member) {
    return
        [reader, name = member.name, left = member.size](char* buffer, std::size_t size) mutable {
          const std::size_t got = reader->read(buffer, size, name);
          if (got > left || (got < size && got < left)) refuse_damaged(name);
          left -= got;
          return got;
        };
  }

  void load_batch(std::size_t first) {
    constexpr std::uint64_t batch_size = 64U << 20U;
    batch_.clear();
    std::map<std::size_t, std::size_t> by_entry;
    std::uint64_t size = 0;
    for (std::size_t i = first; i < members_.size() && !members_[i].failed; ++i) {
      if ((size += members_[i].size) > batch_size) break;
      by_entry[members_[i].entry] = i;
    }
    if (by_entry.size() < 2) return;
    const std::shared_ptr<LibarchiveReader> reader = start_pass_();
    std::size_t passed = 0;
    for (const auto& [entry, index] : by_entry) {
      ArchiveMember& member = members_[index];
      try {
        for (; passed <= entry; ++passed) reader->next_entry();
        std::string bytes(member.size + 1, '\0');  // Asking for more reaches the checksum.
        bytes.resize(read_member(reader, member)(bytes.data(), bytes.size()));
        batch_[index] = open_in_memory(std::move(bytes));
      } catch (const Refusal&) {
        member.failed = true;  // It is refused when it is opened, which it may never be.
        return;
      }
    }
  }

  StartPass start_pass_;
  std::vector<ArchiveMember> members_;
  std::map<std::size_t, std::function<ReadBytes()>> batch_;
};

std::optional<FileFormat> format_of_member(const std::string& inner) {
  if (packing_by_name(inner) == Packing::plain_gzip_or_zip) return FileFormat::text;
  const FileFormat format = format_by_name(inner);
  if (format == FileFormat::text || is_hidden(to_text(to_path(inner).filename()))) return {};
  return format;
}

/// As if the archive were unpacked into a folder.
void place_member(InputFile& input, const std::string& inner) {
  std::vector<std::string> folders;
  for (const auto& folder : to_path(inner).parent_path()) folders.push_back(to_text(folder));
  place_typed_file(input, to_text(to_path(inner).filename()), folders);
}

/// Those of the format that is most likely to be the data.
std::vector<ArchiveMember> find_members(const std::string& path, LibarchiveReader& reader,
                                        ReadReport& report) {
  std::map<FileFormat, std::vector<ArchiveMember>> by_format;
  std::vector<std::pair<std::string, std::optional<FileFormat>>> all;
  for (std::size_t number = 0; archive_entry* entry = reader.next_entry(); ++number) {
    const char* const written = archive_entry_pathname(entry);
    if (written == nullptr) refuse_damaged(path);
    const std::string inner = kit::decode_text(written);
    if (inner == "[Content_Types].xml" || inner == "mimetype") {
      throw Refusal("path", path + " seems to be a workbook; end its name with .xlsx or .ods");
    }
    const auto format = format_of_member(inner);
    const auto size = static_cast<std::uint64_t>(archive_entry_size(entry));
    if (size > 0) all.emplace_back(inner, format);
    if (!format) continue;
    const char* const flaw =
        archive_entry_is_encrypted(entry) != 0 ? "needs a password"
        : archive_entry_filetype(entry) == AE_IFLNK || archive_entry_hardlink(entry) != nullptr
            ? "is a link and not a file"
            : nullptr;
    by_format[*format].push_back({kit::concat(path, "/", inner), number, size, flaw});
  }
  if (by_format.empty()) {
    throw Refusal(
        "path", path + " is empty of data: no name in it ends in .csv, .txt, .parquet or the like");
  }
  std::vector<std::string> skipped;
  for (const auto& [inner, format] : all) {
    if (format != by_format.begin()->first) skipped.push_back(inner);
  }
  if (!skipped.empty()) report.fact("not read", quoted_list(skipped));
  return std::move(by_format.begin()->second);
}

}  // namespace

std::vector<InputFile> list_archive(const std::string& path, ArchiveKind kind,
                                    Compression compression, ReadReport& report) {
  if (compression != Compression::none) {  // Its checksum and its size show only at its very end.
    const ReadBytes read = open_compressed(path, compression);
    for (std::string piece(1U << 16U, '\0'); read(piece.data(), piece.size()) == piece.size();)
      continue;
  }
  // Only the directory at its end shows that a zip archive is whole.
  const auto format = kind == ArchiveKind::zip ? archive_read_support_format_zip_seekable
                                               : archive_read_support_format_tar;
  const StartPass start_pass = [=] {
    return std::make_shared<LibarchiveReader>(path, compression, format);
  };
  const std::shared_ptr<LibarchiveReader> reader = start_pass();
  std::vector<ArchiveMember> members = find_members(path, *reader, report);
  // A tar archive that is cut between two members lacks only its end mark.
  if (kind == ArchiveKind::tar &&
      archive_filter_bytes(reader->handle(), 0) == archive_read_header_position(reader->handle())) {
    refuse_damaged(path);
  }
  std::ranges::stable_sort(members, {}, &ArchiveMember::name);
  const auto shared = std::make_shared<Archive>(start_pass, members);
  const bool many = members.size() > 1;
  std::error_code unknown;
  const std::uint64_t packed = std::filesystem::file_size(path, unknown);
  std::uint64_t unpacked = 0;
  std::vector<InputFile> inputs;
  for (std::size_t i = 0; i < members.size(); ++i) {
    const std::string& name = members[i].name;
    if (members[i].flaw != nullptr)
      throw Refusal("path", kit::concat(name, " ", members[i].flaw, "; unpack it first"));
    check_packing(path, packed, members[i].size);
    check_packing(path, packed, unpacked += members[i].size);
    inputs.push_back({name, stem_of(many ? name : path), many, [=] { return shared->open(i); }});
    if (many && format_by_name(name) != FileFormat::text)
      place_member(inputs.back(), name.substr(path.size() + 1));
  }
  return inputs;
}

}  // namespace envrack::files
