#include "bytes/text_stream.hpp"

#include <algorithm>
#include <array>
#include <envrack/error.hpp>

#include "layout/column_names.hpp"

namespace envrack::files {
namespace {

using kit::concat;

constexpr std::string_view replacement = "\xEF\xBF\xBD";  // U+FFFD, for what is damaged.

void refuse_other_formats(const std::string& name, std::string_view head) {
  constexpr const char* unpack = "is compressed in a way that is not read here; unpack it first";
  constexpr std::array<std::pair<std::string_view, const char*>, 7> formats{{
      {"\xFD\x37zXZ", unpack},
      {"\x28\xB5\x2F\xFD", unpack},
      {"BZh9", unpack},
      {"7z\xBC\xAF", unpack},
      {"\x1F\x8B", unpack},
      {"PK\x03\x04", unpack},
      {"version https://git-lfs", "is a Git LFS pointer; fetch the data with `git lfs pull`"},
  }};
  for (const auto& [magic, advice] : formats) {
    if (head.starts_with(magic)) throw Refusal("path", concat(name, " ", advice));
  }
}

void refuse_other_text(const std::string& name, std::string_view head) {
  if (head.substr(0, 4096).find('\0') != head.npos) {
    throw Refusal("path", name + " is not text; save the data as CSV");
  }
  std::string start = kit::lower_case(head.substr(0, 64));
  std::erase_if(start, [](char letter) { return letter >= 0 && letter <= ' '; });
  for (const char* opening : {"<!doctype", "<html", "<?xml"}) {
    if (!start.starts_with(opening)) continue;
    throw Refusal("path", name + " holds HTML or XML and not rows of text; save the data as CSV");
  }
}

/// A zero byte would cut a name short in C, so that two became one. It reads as any other damage.
void mark_zeros(std::string& text, std::size_t from) {
  if (text.find('\0', from) == text.npos) return;
  const std::string damaged = text.substr(from);
  text.resize(from);
  for (const char letter : damaged) {
    if (letter == '\0') text += replacement;
    if (letter != '\0') text += letter;
  }
}

/// The code page in which the file has the names that `columns` gives, or "" to leave it to the
/// guess. A header is too short for uchardet to tell GBK from Big5, or from Greek.
std::string code_page_with_names(std::string_view head, const Options& options) {
  std::vector<std::string> names;
  for (const auto& [role, choices] : options.columns) {
    for (const ColumnChoice& choice : choices) names.push_back(choice.name);
  }
  std::erase_if(names, [](const std::string& name) {
    return std::all_of(name.begin(), name.end(), [](char letter) { return (letter & 0x80) == 0; });
  });
  if (names.empty()) return "";
  const auto has_names = [&](kit::TextDecoder& decoder) {
    std::string text;
    decoder.decode(head, true, text);
    return std::all_of(names.begin(), names.end(),
                       [&](const std::string& name) { return text.find(name) != text.npos; });
  };
  kit::TextDecoder guess;
  const bool guess_fits = has_names(guess);
  if (guess.encoding().starts_with("UTF") || (guess_fits && guess.encoding() == "Windows-1252")) {
    return "";
  }
  for (const char* name :
       {"CP1252", "CP1250", "CP1251", "CP1254", "CP1253", "CP1255", "CP1256", "CP1257", "GB18030",
        "CP932", "CP949", "BIG5", "CP874", "ISO-8859-2", "MACINTOSH", "CP850"}) {
    if (kit::TextDecoder decoder(name); has_names(decoder)) return decoder.encoding();
  }
  return "";
}

}  // namespace

TextStream::TextStream(const Input& input, const Options& options) : read_(input.open()) {
  if (!options.encoding.empty() && !kit::TextDecoder::knows(options.encoding)) {
    throw Refusal("encoding", concat("this system knows no encoding ", in_quotes(options.encoding),
                                     "; try a name like CP1251 or GBK, or save the file as UTF-8"));
  }
  fill();
  refuse_other_formats(input.name, bytes_);
  const std::string_view head = std::string_view(bytes_).substr(0, 1U << 14U);
  decoder_ = kit::TextDecoder(options.encoding.empty() ? code_page_with_names(head, options)
                                                       : options.encoding);
  decode_pending();
  refuse_other_text(input.name, rest());
  mark_zeros(text_, 0);
}

bool TextStream::read_more() {
  if (ended_) return false;
  text_.erase(0, used_);
  used_ = 0;
  const std::size_t checked = text_.size();
  fill();
  decode_pending();
  mark_zeros(text_, checked);
  return true;
}

void TextStream::fill() {
  constexpr std::size_t piece = 1U << 17U;
  const std::size_t kept = bytes_.size();
  bytes_.resize(kept + piece);
  const std::size_t got = read_(bytes_.data() + kept, piece);
  bytes_.resize(kept + got);
  ended_ = got < piece;
}

void TextStream::decode_pending() { bytes_.erase(0, decoder_.decode(bytes_, ended_, text_)); }

}  // namespace envrack::files
