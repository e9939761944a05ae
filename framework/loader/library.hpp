// One version of one plugin file: what the probe found in it and, once needed, its code.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "loader/probe_report.hpp"
#include "loader/search.hpp"

namespace envrack::host {

class Library {
 public:
  /// One library a candidate. Those whose bytes have not changed are taken from `earlier`.
  static std::vector<std::shared_ptr<Library>> examine(
      const std::vector<Candidate>& candidates,
      const std::vector<std::shared_ptr<Library>>& earlier, Copies copies);

  Library(std::filesystem::path path, Copies copies) : path_(std::move(path)), copies_(copies) {}

  const std::filesystem::path& path() const { return path_; }
  /// Why it cannot be used, or "".
  const std::string& fault() const { return report_.fault; }
  /// A faulty library keeps the names that it had when it was last sound, so that a failed rebuild
  /// is an error and not a silent change to a component that it used to hide.
  const std::vector<ComponentInfo>& components() const { return report_.components; }

  /// Loads the code on first use. If the file has changed since it was probed, it is probed again.
  std::shared_ptr<const LoadedComponent> load(const ComponentInfo& wanted);

 private:
  struct Code;
  std::shared_ptr<const Code> open() const;

  std::filesystem::path path_;
  Copies copies_;
  ProbeReport report_;
  std::optional<std::uint64_t> probed_hash_;  // Of the bytes that the report is about.
  std::mutex mutex_;
  std::shared_ptr<const Code> code_;
};

}  // namespace envrack::host
