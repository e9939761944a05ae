#include "bytes/text_stream.hpp"

#include <algorithm>
#include <envrack/error.hpp>
#include <envrack/kit/decode.hpp>
#include <stdexcept>

namespace envrack::files {
namespace {

using kit::concat;

constexpr std::string_view replacement = "\xEF\xBF\xBD";  // U+FFFD, for what is damaged.

void refuse_packed(const std::string& name, std::string_view head) {
  for (const char* magic :
       {"\xFD\x37zXZ", "\x28\xB5\x2F\xFD", "BZh9", "7z\xBC\xAF", "\x1F\x8B", "PK\x03\x04"}) {
    if (!head.starts_with(magic)) continue;
    throw Refusal("path", name + " is compressed in a way that is not read here; unpack it first");
  }
}

void refuse_other_text(const std::string& name, std::string_view head) {
  if (head.substr(0, 4096).find('\0') != head.npos) {
    throw Refusal("path", name + " is not text; save the data as CSV");
  }
  if (head.starts_with("version https://git-lfs")) {
    throw Refusal("path", name + " is a Git LFS pointer; fetch the data with `git lfs pull`");
  }
  std::string start = kit::lower_case(head.substr(0, 64));
  std::erase_if(start, [](unsigned char letter) { return letter <= ' '; });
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

bool has_names(std::string_view head, std::string& encoding, const ReadOptions& options) {
  std::string text;
  kit::decode_piece(head, false, encoding, text);
  const auto is_ascii = [](char letter) { return (letter & 0x80) == 0; };
  for (const auto& [role, choices] : options.columns) {
    for (const ColumnChoice& choice : choices) {
      if (!std::ranges::all_of(choice.name, is_ascii) && text.find(choice.name) == text.npos)
        return false;
    }
  }
  return true;
}

/// The code page in which the file has the names that `columns` gives, or "" to leave it to the
/// guess. A header is too short for uchardet to tell GBK from Big5, or from Greek.
std::string code_page_with_names(std::string_view head, const ReadOptions& options) {
  std::string guess;
  if (has_names(head, guess, options) || guess.empty() || guess.starts_with("UTF")) return "";
  for (std::string name :
       {"CP1252", "CP1250", "CP1251", "CP1254", "CP1253", "CP1255", "CP1256", "CP1257", "GB18030",
        "CP932", "CP949", "BIG5", "CP874", "ISO-8859-2", "MACINTOSH", "CP850"}) {
    if (has_names(head, name, options)) return name;
  }
  return "";
}

}  // namespace

TextStream::TextStream(const InputFile& input, const ReadOptions& options)
    : read_(input.open()), encoding_(options.encoding) {
  fill();
  refuse_packed(input.name, bytes_);
  try {
    if (encoding_.empty()) encoding_ = code_page_with_names(bytes_.substr(0, 1U << 14U), options);
    decode_pending();
  } catch (const std::invalid_argument& unknown) {
    throw Refusal("encoding", concat(unknown.what(),
                                     "; try a name like CP1251 or GBK, or save the file as UTF-8"));
  }
  if (rest().starts_with("\xEF\xBB\xBF")) use(3);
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

void TextStream::decode_pending() {
  // An encoding with shifts, such as ISO-2022-JP, can start afresh only where a line does.
  const std::size_t lines = bytes_.rfind('\n') + 1;
  const std::size_t size = ended_ || lines < bytes_.size() / 2 ? bytes_.size() : lines;
  bytes_.erase(0, kit::decode_piece({bytes_.data(), size}, ended_, encoding_, text_));
}

}  // namespace envrack::files
