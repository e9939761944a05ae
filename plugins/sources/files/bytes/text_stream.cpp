#include "bytes/text_stream.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <envrack/error.hpp>
#include <envrack/kit/decode.hpp>
#include <memory>

#ifdef ENVRACK_ICONV
#include <iconv.h>
#endif

#include "layout/column_names.hpp"

namespace envrack::files {
namespace {

using kit::concat;

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view replacement = "\xEF\xBF\xBD";  // U+FFFD, for what is damaged.

void refuse_other_formats(const std::string& name, std::string_view head) {
  constexpr const char* unpack = "is compressed in a way that is not read here; unpack it first";
  constexpr const char* load = "is a Parquet or Arrow file; pass it from Python, or save it as CSV";
  constexpr std::array<std::pair<std::string_view, const char*>, 10> formats{{
      {"PAR1", load},
      {"ARROW1", load},
      {"\xD0\xCF\x11\xE0", "is a spreadsheet's workbook; save the sheet as CSV"},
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
  for (const char* opening : {"{\"", "[{", "[[", "<!doctype", "<html", "<?xml"}) {
    if (!start.starts_with(opening)) continue;
    throw Refusal("path", concat(name, " holds ", opening[0] == '<' ? "HTML or XML" : "JSON",
                                 " and not rows of text; save the data as CSV"));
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

}  // namespace

TextStream::TextStream(const Input& input, const Options& options) : read_(input.open()) {
  fill();
  refuse_other_formats(input.name, bytes_);
  kit::TextDecoder decoder(std::string_view(bytes_).substr(0, 1U << 15U));
  encoding_ = decoder.encoding();
  decode_ = [decoder](std::string_view bytes, bool last, std::string& text) mutable {
    return decoder.decode(bytes, last, text);
  };
  if (options.encoding.empty()) {
    if (decoder.guessed()) find_code_page(options);
  } else if (plain_name(options.encoding) != plain_name(encoding_) &&
             !use_code_page(options.encoding)) {
    throw Refusal("encoding", concat("this build knows no encoding ", in_quotes(options.encoding),
                                     "; try a name like CP1251 or GBK, or save the file as UTF-8"));
  }
  decode_pending();
  if (rest().starts_with(byte_order_mark)) use(byte_order_mark.size());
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

void TextStream::decode_pending() { bytes_.erase(0, decode_(bytes_, ended_, text_)); }

/// The right code page is one in which the file has the names that `columns` gives.
void TextStream::find_code_page(const Options& options) {
  const auto has_names = [&] {
    std::string head;
    decode_(std::string_view(bytes_).substr(0, 1U << 14U), true, head);
    for (const auto& [role, choices] : options.columns) {
      for (const ColumnChoice& choice : choices) {
        const auto ascii = [](char letter) { return (letter & 0x80) == 0; };
        if (std::all_of(choice.name.begin(), choice.name.end(), ascii)) continue;
        if (head.find(choice.name) == head.npos) return false;
      }
    }
    return true;
  };
  if (has_names()) return;
  const auto usual = std::pair(decode_, encoding_);
  for (const char* name :
       {"CP1250", "CP1251", "CP1254", "CP1253", "CP1255", "CP1256", "CP1257", "GB18030", "CP932",
        "CP949", "BIG5", "CP874", "ISO-8859-2", "MACINTOSH", "CP850"}) {
    if (use_code_page(name) && has_names()) return;
  }
  std::tie(decode_, encoding_) = usual;
}

#ifdef ENVRACK_ICONV

bool TextStream::use_code_page(const std::string& name) {
  iconv_t opened = iconv_open("UTF-8", name.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) return false;
  const std::shared_ptr<void> converter(opened, iconv_close);
  encoding_ = name;
  decode_ = [converter](std::string_view bytes, bool last, std::string& text) {
    char* from = const_cast<char*>(bytes.data());  // iconv only reads it.
    std::size_t left = bytes.size();
    std::array<char, 4096> buffer{};
    const auto convert = [&](char** source) {
      char* to = buffer.data();
      std::size_t room = buffer.size();
      const bool failed = iconv(converter.get(), source, &left, &to, &room) == SIZE_MAX;
      const int error = failed ? errno : 0;
      text.append(buffer.data(), to);
      return error;
    };
    while (left > 0) {
      const int error = convert(&from);
      if (error == EINVAL && !last) break;
      if (error == 0 || error == E2BIG) continue;
      text += replacement;
      ++from;
      --left;
    }
    if (last) convert(nullptr);
    return bytes.size() - left;
  };
  return true;
}

#else

bool TextStream::use_code_page(const std::string&) { return false; }

#endif

}  // namespace envrack::files
