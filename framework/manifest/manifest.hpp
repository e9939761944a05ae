// A manifest as it was written, and the edits that were made to it since.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "manifest/edit.hpp"
#include "manifest/entries.hpp"
#include "manifest/guard_settings.hpp"
#include "manifest/lineage.hpp"
#include "manifest/requirements.hpp"

namespace envrack::host {

/// All that the host reads in a manifest, once its edits are applied.
struct ManifestContents {
  std::vector<Entry> entries{};
  std::vector<std::filesystem::path> plugin_paths{};
  std::vector<Requirement> requirements{};
  std::vector<std::string> intended_leaks{};
  GuardSettings guard{};
  std::filesystem::path persist{};  // The file of that section, or empty.
};

/// A plain value: copy it to edit it. Nothing in it is checked before contents() is called.
struct Manifest {
  std::filesystem::path file{};    // Absolute, or empty for a manifest from memory.
  std::filesystem::path folder{};  // Absolute: what relative paths start from.
  std::string written{};           // JSON, with its bases merged in.
  std::vector<Edit> overrides{};   // Always apply.
  std::vector<Edit> swaps{};       // Apply until the entry that they change is edited in the file.
  /// Where an edit removed a parameter that was not given. Only a schema can tell that from a typo.
  std::vector<KeyPath> unset{};
  Lineage lineage{};

  static Manifest load(const std::filesystem::path& file);
  /// An empty `folder` is the working directory.
  static Manifest from_text(const std::string& json, const std::filesystem::path& folder = {});

  /// With the edits applied.
  std::string text() const;
  /// Parses it, and checks all that needs no plugin.
  ManifestContents contents() const;
  /// For a caller that needs only one part of the contents.
  std::vector<Entry> entries() const { return contents().entries; }
  std::vector<std::filesystem::path> plugin_paths() const { return contents().plugin_paths; }

  /// The same manifest, with its edits made part of `written` and of the lineage's origins.
  Manifest flattened() const;
  /// For the error being handled, if it starts with a place in the manifest. If the manifest
  /// extends others, the message gains the files that stated what is there.
  [[noreturn]] void rethrow_with_origin(const InputError& error) const;

  /// Refuses to remove an entry that is not there, since the one that was meant would stay.
  Manifest with_swap(const Edit& swap) const;
  /// Puts the overrides to the same test.
  Manifest with_checked_overrides() const;
  /// Reads the file again, if there is one, and the bases.
  Manifest reread() const;
  /// The edits that turn this manifest's text into that of `other`, whole entries at a time.
  std::vector<Edit> edits_to(const Manifest& other) const;
};

}  // namespace envrack::host
