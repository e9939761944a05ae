// Makes a folder for the user to start from, out of files that came with the installation.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace envrack::host::cli {

/// The bytes of each file, by its path within the folder.
using FolderContents = std::map<std::string, std::string>;

std::vector<std::string> file_names(const FolderContents& files);

/// A file in the installation's share/envrack. Throws a Failure if it is missing.
std::string read_shipped_file(const std::filesystem::path& name);

/// What to do if a folder of that name is there already, with nothing in it.
enum class IfEmpty { refuse, fill };

/// Writes all the files or none. Throws an InputError if the name is taken.
void write_folder(const std::filesystem::path& folder, const FolderContents& files,
                  IfEmpty if_empty);

}  // namespace envrack::host::cli
