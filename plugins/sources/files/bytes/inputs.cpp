#include "bytes/inputs.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <envrack/error.hpp>
#include <filesystem>

#include "bytes/typed_formats.hpp"
#include "bytes/unpacking.hpp"

namespace envrack::files {
namespace {

namespace fs = std::filesystem;
using kit::concat;

/// Those of packing, the outer ones first, and then those of text.
constexpr std::size_t packing_extensions = 7;
constexpr std::array<std::string_view, 13> extensions{".gz",  ".bz2", ".xz",  ".zst", ".zip",
                                                      ".tar", ".tgz", ".csv", ".tsv", ".txt",
                                                      ".tab", ".psv", ".prn"};

std::string base_name(const std::string& name) { return name.substr(name.find_last_of("/\\") + 1); }

/// Such as ".csv.gz", in lower case.
std::string ending_of(const std::string& name) {
  std::string rest = kit::lower_case(base_name(name));
  std::string found;
  for (const std::string_view extension : extensions) {
    if (!rest.ends_with(extension)) continue;
    rest.resize(rest.size() - extension.size());
    found.insert(0, extension);
  }
  return found;
}

bool is_named_tar(const std::string& name) {
  const std::string ending = ending_of(name);
  return (ending.find(".tar") != ending.npos && !ending.ends_with(".zip")) ||
         ending.ends_with(".tgz");
}

[[noreturn]] void cannot_read(const fs::path& path, const std::error_code& error) {
  throw Refusal("path", concat("cannot read ", to_text(path), ": ", error.message()));
}

ReadBytes open_plain(const fs::path& path) {
#ifdef _WIN32
  std::FILE* const opened = _wfopen(path.c_str(), L"rb");
#else
  std::FILE* const opened = std::fopen(path.c_str(), "rb");
#endif
  if (opened == nullptr) cannot_read(path, {errno, std::generic_category()});
  const std::shared_ptr<std::FILE> file(opened, [](std::FILE* done) { std::fclose(done); });
  return [file, path](char* buffer, std::size_t size) {
    const std::size_t got = std::fread(buffer, 1, size, file.get());
    if (std::ferror(file.get()) != 0) cannot_read(path, {errno, std::generic_category()});
    return got;
  };
}

Compression compression_of(std::string_view magic) {
  if (magic.starts_with("\x1F\x8B")) return Compression::gzip;
  if (magic.starts_with("BZh")) return Compression::bzip2;
  if (magic.starts_with("\xFD\x37zX")) return Compression::xz;
  // The second is a frame to be skipped, with which pzstd starts.
  if (magic.starts_with("\x28\xB5\x2F\xFD") || magic.starts_with("\x50\x2A\x4D\x18"))
    return Compression::zstd;
  return Compression::none;
}

/// Goes by the content, since downloads are often misnamed. Only a tar archive is told by its name,
/// as it would have to be unpacked to show itself.
std::vector<InputFile> list_file(const fs::path& path, ReadReport& report) {
  const std::string name = to_text(path);
  std::string magic(64, '\0');
  open_plain(path)(magic.data(), magic.size());
  if (!is_workbook(magic, name) &&
      (magic.starts_with("PK\x03\x04") || magic.starts_with("PK\x05\x06")))
    return list_archive(name, ArchiveKind::zip, Compression::none, report);
  const Compression compression = compression_of(magic);
  if (is_named_tar(name)) return list_archive(name, ArchiveKind::tar, compression, report);
  const auto open = [=] {
    return compression == Compression::none ? open_plain(path) : open_compressed(name, compression);
  };
  return {{name, stem_of(name), false, open}};
}

std::vector<InputFile> list_packed_as(Packing packing, const std::vector<fs::path>& entries,
                                      ReadReport& report) {
  std::error_code error;
  std::vector<InputFile> inputs;
  std::vector<std::string> skipped;
  for (const fs::path& entry : entries) {
    const std::string name = to_text(entry.filename());
    // A broken link is not skipped: it is refused when it is opened.
    if (packing_by_name(name) == packing &&
        (fs::is_regular_file(entry, error) || !fs::exists(entry, error))) {
      for (InputFile& input : list_file(entry, report))
        inputs.emplace_back(std::move(input)).one_of_many = true;
    } else if (!name.starts_with('.')) {
      skipped.push_back(name);
    }
  }
  if (!inputs.empty()) note_unread_files(inputs, skipped, report);
  return inputs;
}

std::vector<InputFile> list_folder(const fs::path& folder, ReadReport& report) {
  std::error_code error;
  std::vector<fs::path> entries(fs::directory_iterator(folder, error), {});
  if (error) cannot_read(folder, error);
  std::sort(entries.begin(), entries.end());
  std::vector<InputFile> inputs = list_packed_as(Packing::plain_gzip_or_zip, entries, report);
  if (inputs.empty()) inputs = list_packed_as(Packing::bzip2_xz_or_zstd, entries, report);
  if (inputs.empty()) inputs = list_typed_files(folder, report);
  if (inputs.empty()) inputs = list_packed_as(Packing::tar, entries, report);
  if (inputs.empty()) {
    throw Refusal("path",
                  concat("the folder ", to_text(folder), " is empty of data: no name in it ",
                         "ends in .csv, .tsv, .txt, .gz, .zip, .parquet, .xlsx or the like"));
  }
  return inputs;
}

}  // namespace

std::string to_text(const fs::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

fs::path to_path(const std::string& text) { return std::u8string(text.begin(), text.end()); }

std::string read_all(const ReadBytes& read, const std::string& name) {
  constexpr std::size_t piece = 1U << 16U;
  std::string bytes;
  for (std::size_t got = piece; got == piece;) {
    if (bytes.size() >= 1U << 30U) {
      throw Refusal("path", name + " has over 1 GiB, too much for a pipe or a followed file");
    }
    bytes.resize(bytes.size() + piece);
    got = read(bytes.data() + bytes.size() - piece, piece);
    bytes.resize(bytes.size() - piece + got);
  }
  return bytes;
}

std::function<ReadBytes()> open_in_memory(std::string content) {
  return [bytes = std::make_shared<std::string>(std::move(content))]() -> ReadBytes {
    return [bytes, at = std::size_t{0}](char* buffer, std::size_t size) mutable {
      const std::size_t got = bytes->copy(buffer, size, at);
      at += got;
      return got;
    };
  };
}

std::string stem_of(const std::string& name) {
  const std::string base = base_name(name);
  const std::string ending = ending_of(base);
  const std::string stem = base.substr(0, base.size() - ending.size());
  // A file of text may be named after the workbook that it came from, as in AAPL.xlsx.csv.
  const auto is_text = [&](std::string_view extension) { return ending.starts_with(extension); };
  return std::any_of(extensions.begin() + packing_extensions, extensions.end(), is_text)
             ? stem
             : without_typed_extension(stem);
}

Packing packing_by_name(const std::string& name) {
  const std::string base = base_name(name);
  const std::string stem = kit::lower_case(stem_of(base));
  const std::string ending = ending_of(base);
  if (ending.empty() || base.starts_with('.') || base.starts_with("~$") ||
      stem.starts_with("readme") || stem == "license" || stem == "licence") {
    return Packing::no_data;
  }
  if (is_named_tar(name)) return Packing::tar;
  const bool rarer =
      ending.ends_with(".bz2") || ending.ends_with(".xz") || ending.ends_with(".zst");
  return rarer ? Packing::bzip2_xz_or_zstd : Packing::plain_gzip_or_zip;
}

std::vector<InputFile> list_inputs(const std::string& path, ReadReport& report) {
  const fs::path place = to_path(path);
  std::error_code error;
  const fs::file_status status = fs::status(place, error);
  if (!fs::exists(status)) {
    throw Refusal("path", concat("cannot read ", path, ": ",
                                 error ? error.message() : "there is no such file",
                                 ". A manifest's paths are relative to the manifest"));
  }
  if (fs::is_directory(status)) return list_folder(place, report);
  if (fs::is_fifo(status)) {  // A pipe can be read only once, and the reader starts over.
    return {{path, stem_of(path), false, open_in_memory(read_all(open_plain(place), path))}};
  }
  if (!fs::is_regular_file(status)) throw Refusal("path", path + " is not a file or a folder");
  return list_file(place, report);
}

}  // namespace envrack::files
