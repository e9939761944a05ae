// The files in a zip or tar archive.
#include <archive_entry.h>

#include <algorithm>
#include <envrack/error.hpp>
#include <envrack/kit/decode.hpp>
#include <filesystem>
#include <map>

#include "bytes/libarchive_reader.hpp"
#include "bytes/typed_formats.hpp"
#include "bytes/unpacking.hpp"
#include "layout/column_names.hpp"

namespace envrack::files {
namespace {

using StartPass = std::function<std::shared_ptr<LibarchiveReader>()>;

struct ArchiveMember {
  std::string name;  // With the archive's path before it.
  std::size_t entry;
  std::uint64_t size;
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

bool is_member_of(Format format, const std::string& inner) {
  if (format == Format::text) return is_data_file(inner);
  return format_by_name(inner) == format && !is_hidden(to_text(to_path(inner).filename()));
}

/// As if the archive were unpacked into a folder.
void place_member(Input& input, const std::string& inner) {
  std::vector<std::string> folders;
  for (const auto& folder : to_path(inner).parent_path()) folders.push_back(to_text(folder));
  place_typed_file(input, to_text(to_path(inner).filename()), folders);
}

std::vector<ArchiveMember> find_members(const std::string& path, LibarchiveReader& reader,
                                        Format format, Report& report) {
  std::vector<ArchiveMember> members;
  std::vector<std::string> skipped;
  std::error_code unknown;
  const std::uint64_t packed = std::filesystem::file_size(path, unknown);
  std::uint64_t unpacked = 0;
  for (std::size_t number = 0; archive_entry* entry = reader.next_entry(); ++number) {
    const char* const written = archive_entry_pathname(entry);
    if (written == nullptr) refuse_damaged(path, "a name in it cannot be read");
    const std::string inner = kit::decode_text(written);
    if (inner == "[Content_Types].xml" || inner == "mimetype") {
      throw Refusal("path", path + " seems to be a workbook; end its name with .xlsx or .ods");
    }
    if (!is_member_of(format, inner)) {
      if (archive_entry_size(entry) > 0) skipped.push_back(inner);
      continue;
    }
    const std::string name = kit::concat(path, "/", inner);
    if (archive_entry_is_encrypted(entry) != 0) {
      throw Refusal("path", name + " needs a password; unpack it first");
    }
    if (archive_entry_filetype(entry) == AE_IFLNK || archive_entry_hardlink(entry) != nullptr) {
      throw Refusal("path", name + " is a link and not a file; unpack the archive first");
    }
    const auto size = static_cast<std::uint64_t>(archive_entry_size(entry));
    check_packing(path, packed, size);
    check_packing(path, packed, unpacked += size);
    members.push_back({name, number, size});
  }
  // A tar archive that is cut between two members lacks only its end mark.
  archive* const handle = reader.handle();
  if ((archive_format(handle) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
      archive_filter_bytes(handle, 0) == archive_read_header_position(handle)) {
    refuse_damaged(path);
  }
  reader.finish();
  if (!members.empty() && !skipped.empty()) report.fact("not read", quoted_list(skipped));
  return members;
}

std::vector<Input> list_members(const std::string& path, Report& report,
                                const StartPass& start_pass) {
  std::vector<ArchiveMember> members;
  for (const Format format :
       {Format::text, Format::parquet, Format::feather, Format::workbook, Format::json}) {
    if (members.empty()) members = find_members(path, *start_pass(), format, report);
  }
  if (members.empty()) {
    throw Refusal(
        "path", path + " is empty of data: no name in it ends in .csv, .txt, .parquet or the like");
  }
  std::stable_sort(members.begin(), members.end(),
                   [](const ArchiveMember& a, const ArchiveMember& b) { return a.name < b.name; });
  const auto shared = std::make_shared<Archive>(start_pass, members);
  const bool many = members.size() > 1;
  std::vector<Input> inputs;
  inputs.reserve(members.size());
  for (std::size_t i = 0; i < members.size(); ++i) {
    const std::string& name = members[i].name;
    inputs.push_back({name, stem_of(many ? name : path), many, [=] { return shared->open(i); }});
    if (many && !is_data_file(name)) place_member(inputs.back(), name.substr(path.size() + 1));
  }
  return inputs;
}

}  // namespace

std::vector<Input> list_zip(const std::string& path, Report& report) {
  // Only the directory at its end shows that a zip archive is whole.
  return list_members(path, report, [path] {
    return std::make_shared<LibarchiveReader>(
        path, std::vector{archive_read_support_format_zip_seekable});
  });
}

std::vector<Input> list_tar(const std::string& path, const std::function<ReadBytes()>& open,
                            Report& report) {
  return list_members(path, report, [path, open] {
    return std::make_shared<LibarchiveReader>(path, std::vector{archive_read_support_format_tar},
                                              open());
  });
}

}  // namespace envrack::files
