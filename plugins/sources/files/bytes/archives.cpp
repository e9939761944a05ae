// Gzip and zip, where the build has their libraries.
#include <algorithm>
#include <array>
#include <envrack/error.hpp>
#include <envrack/kit/decode.hpp>
#include <filesystem>

#ifdef ENVRACK_GZIP
#include <zlib.h>
#endif
#ifdef ENVRACK_ZIP
#include <unzip.h>
#endif

#include "bytes/inputs.hpp"
#include "limits.hpp"

namespace envrack::files {
namespace {

[[noreturn]] void refuse(const std::string& name, const char* why) {
  throw Refusal("path", kit::concat(name, " ", why));
}

[[maybe_unused]] constexpr const char* damaged = "is damaged or cut short; download it again";

/// A small file must not take minutes to read.
[[maybe_unused]] void check_packing(const std::string& name, std::uint64_t packed,
                                    std::uint64_t unpacked) {
  if (unpacked <= std::max(always_unpacked, packed * most_packing)) return;
  throw Refusal("path",
                kit::concat(name, " unpacks to over the limit of ", most_packing,
                            " times its size; if it really holds a table, unpack it first"));
}

}  // namespace

#ifdef ENVRACK_GZIP

ReadBytes open_gzip(const std::string& path) {
  const std::shared_ptr<gzFile_s> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) refuse(path, "cannot be opened");
  return [file, path](char* buffer, std::size_t size) {
    const int got = gzread(file.get(), buffer, static_cast<unsigned>(size));
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (got < 0 || status != Z_OK) refuse(path, damaged);
    check_packing(path, gzoffset(file.get()), gztell(file.get()));
    return static_cast<std::size_t>(got);
  };
}

#else

ReadBytes open_gzip(const std::string& path) {
  refuse(path, "is compressed, and this build has no zlib; unpack it first");
}

#endif

#ifdef ENVRACK_ZIP

namespace {

std::shared_ptr<void> open_zip(const std::string& path) {
  std::shared_ptr<void> zip(unzOpen64(path.c_str()), unzClose);
  if (!zip) refuse(path, damaged);
  return zip;
}

ReadBytes open_member(const std::string& path, unz64_file_pos position, const std::string& name) {
  const std::shared_ptr<void> zip = open_zip(path);
  if (unzGoToFilePos64(zip.get(), &position) != UNZ_OK || unzOpenCurrentFile(zip.get()) != UNZ_OK) {
    refuse(name, "is damaged, or packed by a method other than deflate; unpack it first");
  }
  return [zip, name](char* buffer, std::size_t size) {
    const int got = unzReadCurrentFile(zip.get(), buffer, static_cast<unsigned>(size));
    const auto filled = static_cast<std::size_t>(got);
    // Closing compares the checksum, once all has been read.
    if (got < 0 ||
        (filled < size && (unzeof(zip.get()) != 1 || unzCloseCurrentFile(zip.get()) != UNZ_OK))) {
      refuse(name, damaged);
    }
    return filled;
  };
}

}  // namespace

std::vector<Input> list_zip(const std::string& path) {
  const std::shared_ptr<void> zip = open_zip(path);
  std::vector<Input> inputs;
  std::error_code unknown;
  const std::uint64_t packed = std::filesystem::file_size(path, unknown);
  std::uint64_t unpacked = 0;
  int status = unzGoToFirstFile(zip.get());
  for (; status == UNZ_OK; status = unzGoToNextFile(zip.get())) {
    unz_file_info64 info{};
    unz64_file_pos position{};
    std::array<char, 4096> buffer{};
    if (unzGetCurrentFileInfo64(zip.get(), &info, buffer.data(), buffer.size() - 1, nullptr, 0,
                                nullptr, 0) != UNZ_OK ||
        unzGetFilePos64(zip.get(), &position) != UNZ_OK) {
      refuse(path, damaged);
    }
    const std::string member = kit::decode_text(buffer.data());
    if (member == "[Content_Types].xml" || member == "mimetype") {
      refuse(path, "is a spreadsheet's workbook; save the sheet as CSV");
    }
    if (!is_data_file(member)) continue;
    const std::string name = kit::concat(path, "/", member);
    if ((info.flag & 1U) != 0) refuse(name, "needs a password; unpack it first");
    // No more is ever read than a member declares.
    check_packing(path, packed, info.uncompressed_size);
    check_packing(path, packed, unpacked += info.uncompressed_size);
    inputs.push_back(
        {name, stem_of(member), false, [=] { return open_member(path, position, name); }});
  }
  if (status != UNZ_END_OF_LIST_OF_FILE) refuse(path, damaged);
  if (inputs.empty()) refuse(path, "is empty of data: no name in it ends in .csv, .tsv or .txt");
  std::sort(inputs.begin(), inputs.end(),
            [](const Input& a, const Input& b) { return a.name < b.name; });
  for (Input& input : inputs) input.one_of_many = inputs.size() > 1;
  if (inputs.size() == 1) inputs[0].stem = stem_of(path);
  return inputs;
}

#else

std::vector<Input> list_zip(const std::string& path) {
  refuse(path, "is a zip archive or a workbook, and this build has no minizip; unpack it first");
}

#endif

}  // namespace envrack::files
