#include "loader/image.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#ifdef __ELF__
#include <link.h>
#endif

#include <envrack/kit/text.hpp>

#include "core/error.hpp"

namespace envrack::host {
namespace {

[[noreturn]] void refuse_incomplete(std::string_view bytes) {
  throw InputError(kit::concat("it is truncated or half written (", bytes.size(),
                               " bytes); let its build or copy finish, or rebuild it"));
}

std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (size == 0) return {};
  if (offset > bytes.size() || size > bytes.size() - offset) refuse_incomplete(bytes);
  return bytes.substr(offset, size);
}

template <class Record>
std::vector<Record> records(std::string_view bytes, std::uint64_t offset, std::size_t count) {
  const std::string_view source = slice(bytes, offset, count * sizeof(Record));
  std::vector<Record> copies(count);
  if (count > 0) std::memcpy(copies.data(), source.data(), source.size());
  return copies;
}

void require_magic(std::string_view bytes, std::string_view magic) {
  if (magic.starts_with(bytes)) refuse_incomplete(bytes);
  if (!bytes.starts_with(magic)) {
    throw InputError("it is not a shared library for this system; remove it, or rebuild it here");
  }
}

// The Portable Executable format, as far as it tells where the file ends.
struct PeHeader {
  std::uint32_t signature;
  std::uint16_t machine, sections;
  std::uint32_t time, symbols_at, symbols;
  std::uint16_t optional_header_size, flags;
};

struct PeSection {
  std::uint64_t name;
  std::uint32_t mapped_size, address, size, at;
  std::uint64_t relocations_and_lines, counts_and_flags;
};

#if defined(__ELF__)

using Header = ElfW(Ehdr);
using Segment = ElfW(Phdr);
using Section = ElfW(Shdr);
using Dynamic = ElfW(Dyn);
using Symbol = ElfW(Sym);

bool suits_this_processor(const Header& header) {
#if defined(__x86_64__)
  if (header.e_machine != EM_X86_64) return false;
#elif defined(__aarch64__)
  if (header.e_machine != EM_AARCH64) return false;
#endif
  return header.e_ident[EI_CLASS] == (sizeof(void*) == 8 ? ELFCLASS64 : ELFCLASS32);
}

Header header_of(std::string_view bytes) {
  require_magic(bytes, ELFMAG);
  const Header header = records<Header>(bytes, 0, 1)[0];
  if (header.e_phnum == 0 && header.e_ehsize == 0) refuse_incomplete(bytes);
  if (!suits_this_processor(header)) {
    throw InputError("it was built for another processor; rebuild it on this machine");
  }
  return header;
}

/// The bytes from a virtual address to the end of its segment.
std::string_view mapped_at(std::string_view bytes, const std::vector<Segment>& segments,
                           std::uint64_t address) {
  for (const Segment& segment : segments) {
    if (segment.p_type == PT_LOAD && address >= segment.p_vaddr &&
        address - segment.p_vaddr < segment.p_filesz) {
      return slice(bytes, segment.p_offset, segment.p_filesz).substr(address - segment.p_vaddr);
    }
  }
  return {};
}

/// The text that starts at `offset` in a table of strings.
std::string_view text_at(std::string_view strings, std::size_t offset) {
  return strings.substr(offset, strings.find('\0', offset) - offset);
}

#endif

}  // namespace

void check_windows_image(std::string_view bytes) {
  constexpr std::uint64_t header_pointer_at = 0x3C;
  constexpr std::uint32_t signature = 'P' | 'E' << 8U;
  constexpr std::uint64_t symbol_size = 18;
  require_magic(bytes, "MZ");
  const std::uint64_t start = records<std::uint32_t>(bytes, header_pointer_at, 1)[0];
  const PeHeader header = records<PeHeader>(bytes, start, 1)[0];
  if (header.signature != signature) refuse_incomplete(bytes);
  slice(bytes, start + sizeof header, header.optional_header_size);
  const std::uint64_t table = start + sizeof header + header.optional_header_size;
  for (const PeSection& section : records<PeSection>(bytes, table, header.sections)) {
    slice(bytes, section.at, section.size);
  }
  slice(bytes, header.symbols_at, header.symbols * symbol_size);
}

#if defined(__ELF__)

void check_image(std::string_view bytes) {
  const Header header = header_of(bytes);
  for (const Segment& segment : records<Segment>(bytes, header.e_phoff, header.e_phnum)) {
    slice(bytes, segment.p_offset, segment.p_filesz);
  }
  // A file may have its full length and still end in zeros. The section table comes last, and
  // only its first entry is blank.
  const std::vector<Section> sections = records<Section>(bytes, header.e_shoff, header.e_shnum);
  for (std::size_t i = 1; i < sections.size(); ++i) {
    const Section& section = sections[i];
    if (section.sh_type != SHT_NOBITS) slice(bytes, section.sh_offset, section.sh_size);
    if (i == header.e_shstrndx && section.sh_size == 0) refuse_incomplete(bytes);
  }
}

Dependencies dependencies_of(std::string_view bytes) {
  const Header header = header_of(bytes);
  const std::vector<Segment> segments = records<Segment>(bytes, header.e_phoff, header.e_phnum);
  std::vector<Dynamic> entries;
  for (const Segment& segment : segments) {
    if (segment.p_type != PT_DYNAMIC) continue;
    entries = records<Dynamic>(bytes, segment.p_offset, segment.p_filesz / sizeof(Dynamic));
  }
  std::string_view strings;
  for (const Dynamic& entry : entries) {
    if (entry.d_tag == DT_STRTAB) strings = mapped_at(bytes, segments, entry.d_un.d_ptr);
  }
  Dependencies dependencies;
  for (const Dynamic& entry : entries) {
    const bool is_path = entry.d_tag == DT_RPATH || entry.d_tag == DT_RUNPATH;
    if ((!is_path && entry.d_tag != DT_NEEDED) || entry.d_un.d_val >= strings.size()) continue;
    std::string_view text = text_at(strings, entry.d_un.d_val);
    if (!is_path) dependencies.libraries.emplace_back(text);
    while (is_path && !text.empty()) {
      const std::string& folder = dependencies.folders.emplace_back(text.substr(0, text.find(':')));
      text.remove_prefix(std::min(text.size(), folder.size() + 1));
    }
  }
  return dependencies;
}

std::vector<std::string> exports_of(std::string_view bytes) {
  const Header header = header_of(bytes);
  const std::vector<Section> sections = records<Section>(bytes, header.e_shoff, header.e_shnum);
  std::vector<std::string> names;
  for (const Section& table : sections) {
    if (table.sh_type != SHT_DYNSYM || table.sh_link >= sections.size()) continue;
    const Section& texts = sections[table.sh_link];
    const std::string_view strings = slice(bytes, texts.sh_offset, texts.sh_size);
    for (const Symbol& symbol :
         records<Symbol>(bytes, table.sh_offset, table.sh_size / sizeof(Symbol))) {
      if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS ||
          ELF64_ST_BIND(symbol.st_info) == STB_LOCAL || symbol.st_name >= strings.size()) {
        continue;
      }
      names.emplace_back(text_at(strings, symbol.st_name));
    }
  }
  return names;
}

#else

void check_image(std::string_view bytes) {
  if (bytes.empty()) refuse_incomplete(bytes);
#ifdef _WIN32
  check_windows_image(bytes);
#endif
}

Dependencies dependencies_of(std::string_view /*bytes*/) { return {}; }

std::vector<std::string> exports_of(std::string_view /*bytes*/) { return {}; }

#endif

}  // namespace envrack::host
