// Opens a file of any format. A Python helper reads those that are not plain text.
#pragma once

#include <envrack/kit/helper.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bytes/typed_formats.hpp"
#include "cells/row_reader.hpp"

namespace envrack::files {

/// One helper serves all the files of a source, and starts only if one of them needs it.
class FileOpener {
 public:
  FileOpener(const Setup& setup, const ReadOptions& options, ReadReport& report);

  /// It lasts until the next call, and no longer than `input`.
  RowReader& open(const InputFile& input);

 private:
  std::string keywords(const InputFile& input, FileFormat format) const;
  void ask_helper(const InputFile& input, FileFormat format);
  void take_cells(const std::string& name);
  void take_columns(const std::string& name);

  const Setup& setup_;
  const ReadOptions& options_;
  ReadReport& report_;
  std::optional<kit::Helper> helper_;

  // What the reader points into.
  std::vector<std::string> answer_;
  std::vector<std::vector<const char*>> categories_;
  std::vector<envrack_column> columns_;
  InputFile cells_;
  ReadOptions cell_options_;
  std::unique_ptr<RowReader> rows_;
};

}  // namespace envrack::files
