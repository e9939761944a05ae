// A file's text as UTF-8, a piece at a time, so that memory does not grow with the file.
#pragma once

#include <string>
#include <string_view>

#include "bytes/inputs.hpp"
#include "options.hpp"

namespace envrack::files {

class TextStream {
 public:
  /// Refuses what is not text.
  TextStream(const InputFile& input, const ReadOptions& options);

  /// What has been read and not yet used. It lasts until the next read_more.
  std::string_view rest() const { return std::string_view(text_).substr(used_); }
  void use(std::size_t size) { used_ += size; }
  /// False once there is no more.
  bool read_more();

  /// That of what has been read so far.
  std::string encoding() const { return encoding_.empty() ? "UTF-8" : encoding_; }

 private:
  void fill();
  void decode_pending();

  ReadBytes read_;
  std::string encoding_;
  std::string bytes_;
  std::string text_;
  std::size_t used_ = 0;
  bool ended_ = false;
};

}  // namespace envrack::files
