#include "loader/library.hpp"

#include <envrack/kit/text.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/hash.hpp"
#include "core/kind.hpp"
#include "core/weak_pool.hpp"
#include "loader/descriptor.hpp"
#include "loader/image.hpp"
#include "loader/native_library.hpp"
#include "loader/private_copy.hpp"
#include "loader/probe.hpp"

namespace envrack::host {
namespace {

namespace fs = std::filesystem;
using kit::concat;

/// Throws an InputError that does not name the file.
std::string read_library(const fs::path& path) {
  std::error_code ignored;
  if (!fs::exists(path, ignored)) throw InputError("it is gone, or is a link to nothing");
  if (!fs::is_regular_file(path, ignored)) throw InputError("it is not a regular file");
  std::string bytes;
  try {
    bytes = read_file(path, largest_library);
  } catch (const InputError& error) {
    throw InputError(std::string(error.what()).substr(to_utf8(path).size() + 2));
  }
  check_image(bytes);
  return bytes;
}

/// The last sound report on each file, with the hash of the bytes that it is about.
class SoundReports {
 public:
  static std::optional<ProbeReport> find(const fs::path& file, std::uint64_t hash) {
    const std::lock_guard lock(process_mutex());
    const auto found = all().find(file);
    if (found == all().end() || found->second.first != hash) return std::nullopt;
    return found->second.second;
  }

  static void add(const fs::path& file, std::uint64_t hash, const ProbeReport& report) {
    constexpr std::size_t most_files = 1000;
    const std::lock_guard lock(process_mutex());
    if (all().size() >= most_files) all().clear();
    all()[file] = {hash, report};
  }

 private:
  using Reports = std::map<fs::path, std::pair<std::uint64_t, ProbeReport>>;

  static Reports& all() {
    static auto* const reports = new Reports();
    return *reports;
  }
};

}  // namespace

struct Library::Code {
  Code(const fs::path& original, std::string_view bytes) : copy(original, bytes) {}

  PrivateCopy copy;
  std::optional<NativeLibrary> native;  // After the copy, so that it is unloaded first.
  std::vector<LoadedComponent> components;
  std::uint64_t hash = 0;
};

std::vector<std::shared_ptr<Library>> Library::examine(
    const std::vector<Candidate>& candidates, const std::vector<std::shared_ptr<Library>>& earlier,
    Copies copies) {
  const auto earlier_at = [&](const fs::path& path) -> std::shared_ptr<Library> {
    for (const auto& library : earlier) {
      if (library->path_ == path) return library;
    }
    return nullptr;
  };

  std::vector<std::shared_ptr<Library>> libraries;
  std::vector<std::size_t> unknown;
  std::vector<fs::path> files;
  for (const Candidate& candidate : candidates) {
    auto& library = libraries.emplace_back(std::make_shared<Library>(candidate.path, copies));
    try {
      library->probed_hash_ = hash_bytes(read_library(candidate.path));
    } catch (const InputError& error) {
      library->report_.fault = error.what();
      continue;
    }
    // A faulty one is tried again, as what it lacked may have come; but a hang costs too much.
    if (const auto known = earlier_at(candidate.path);
        known && (known->fault().empty() || known->report_.hung)) {
      const std::lock_guard lock(known->mutex_);
      if (known->probed_hash_ == library->probed_hash_ &&
          (!known->code_ || known->code_->hash == known->probed_hash_)) {
        library = known;
        continue;
      }
    }
    const fs::path file = real_path(candidate.path);
    if (auto report = SoundReports::find(file, *library->probed_hash_);
        report && copies == Copies::shared) {
      library->report_ = std::move(*report);
      continue;
    }
    unknown.push_back(libraries.size() - 1);
    files.push_back(file);
  }

  std::vector<ProbeReport> reports = probe(files);
  for (std::size_t i = 0; i < unknown.size(); ++i) {
    Library& library = *libraries[unknown[i]];
    library.report_ = std::move(reports[i]);
    if (stamp_of(library.path_) != candidates[unknown[i]].stamp) library.probed_hash_.reset();
    if (library.probed_hash_ && library.fault().empty()) {
      SoundReports::add(files[i], *library.probed_hash_, library.report_);
    }
  }
  for (const auto& library : libraries) {
    const auto known = earlier_at(library->path_);
    if (known && known != library && !library->fault().empty()) {
      library->report_.components = known->components();
    }
  }
  return libraries;
}

std::shared_ptr<const Library::Code> Library::open() const {
  const std::string bytes = read_library(path_);
  const fs::path original = real_path(path_);
  const std::uint64_t hash = hash_bytes(bytes);
  // A forked child loads its own, since any threads that the library started are gone.
  const std::string key = concat(to_hex(hash), " ", fork_generation(), " ", to_utf8(original));
  if (const auto loaded = WeakPool<Code>::find(key); !loaded.empty() && copies_ == Copies::shared) {
    return loaded.front();
  }
  auto code = std::make_shared<Code>(original, bytes);
  code->hash = hash;
  if (code->hash != probed_hash_) {
    const std::string fault = probe({code->copy.file()})[0].fault;
    if (!fault.empty()) throw InputError(fault);
  }
  code->components = read_plugin(code->native.emplace(code->copy.file(), original).plugin());
  return copies_ == Copies::shared ? WeakPool<Code>::share(key, code) : code;
}

std::shared_ptr<const LoadedComponent> Library::load(const ComponentInfo& wanted) {
  const std::string where = concat(kind_name(wanted.kind), " '", wanted.name,
                                   "' cannot be loaded from ", to_utf8(path_), ": ");
  if (!fault().empty()) throw InputError(where + fault());
  const std::lock_guard lock(mutex_);
  try {
    if (!code_) code_ = open();
  } catch (const InputError& error) {
    throw InputError(where + error.what());
  } catch (const Failure& error) {
    throw Failure(where + error.what());
  }
  for (const LoadedComponent& component : code_->components) {
    if (component.info.kind != wanted.kind || component.info.name != wanted.name) continue;
    auto loaded = std::make_shared<LoadedComponent>(component);
    loaded->info.path = path_;
    loaded->info.hides = wanted.hides;
    loaded->library_hash = to_hex(code_->hash);
    loaded->owner = code_;
    return loaded;
  }
  throw InputError(where + "the file has changed, and no longer holds it");
}

}  // namespace envrack::host
