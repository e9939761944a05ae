#include "loader/registry.hpp"

#include <map>
#include <utility>

#include <envrack/kit/text.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/kind.hpp"
#include "loader/absent.hpp"
#include "loader/descriptor.hpp"
#include "loader/library.hpp"
#include "loader/search.hpp"

namespace envrack::host {

using kit::concat;

struct Registry::State {
  struct Winner {
    ComponentInfo info;
    std::shared_ptr<Library> library;
  };

  State(SearchPaths search, Copies kind, const std::vector<std::shared_ptr<Library>>& earlier)
      : paths(std::move(search)), copies(kind) {
    roots = search_roots(paths, problems);
    Listing listing = list_plugins(roots);
    candidates = std::move(listing.libraries);
    problems.insert(problems.end(), listing.problems.begin(), listing.problems.end());
    for (const std::filesystem::path& path : listing.absence_notes) {
      try {
        notes.push_back(AbsenceNote::read(path));
      } catch (const InputError& error) {
        problems.push_back({path, error.what()});
      }
    }
    libraries = Library::examine(candidates, earlier, copies);
    for (const auto& library : libraries) enrol(library);
    for (const auto& [key, winner] : winners) {
      if (winner.library->fault().empty()) components.push_back(winner.info);
    }
  }

  void enrol(const std::shared_ptr<Library>& library) {
    const std::filesystem::path& path = library->path();
    if (!library->fault().empty()) problems.push_back({path, explain_fault(*library)});
    for (const ComponentInfo& info : library->components()) {
      const auto [place, is_first] = winners.insert({{info.kind, info.name}, {info, library}});
      ComponentInfo& winner = place->second.info;
      if (is_first) {
        winner.path = path;
        continue;
      }
      winner.hides.push_back(path);
      // Between folders the user chose an order. Within one, only the alphabet did.
      if (winner.path.parent_path() == path.parent_path()) {
        problems.push_back({path, concat("its ", kind_name(info.kind), " '", info.name,
                                         "' is hidden by the one in ", to_utf8(winner.path),
                                         "; remove or rename one of them")});
      }
    }
  }

  std::string explain_fault(const Library& library) const {
    for (const AbsenceNote& note : notes) {
      if (note.is_about(library.path())) return concat(library.fault(), ". ", note.advice);
    }
    return library.fault();
  }

  std::string explain_unknown(envrack_kind kind, const std::string& name) const {
    for (const AbsenceNote& note : notes) {
      if (!note.names(kind, name)) continue;
      const std::string opening = concat(kind_name(kind), " '", name, "' is not available");
      for (const auto& library : libraries) {
        if (!note.is_about(library->path()) || library->fault().empty()) continue;
        return concat(opening, ": ", to_utf8(library->path()), ": ", explain_fault(*library));
      }
      return concat(opening, " in this installation. ", note.advice);
    }
    std::vector<std::string> allowed;
    std::string remarks;
    for (const ComponentInfo& info : components) {
      if (info.kind == kind) {
        allowed.push_back(info.name);
      } else if (info.name == name) {
        remarks += concat("\n  '", name, "' exists, but its kind is ", kind_name(info.kind));
      }
    }
    if (kind == ENVRACK_KIND_POLICY) {
      remarks +=
          "\n  --policy also takes random, constant:ACTION, an entry in JSON, or a folder that "
          "`envrack train` wrote";
    }
    for (const PluginProblem& problem : problems) {
      remarks += concat("\n  skipped ", to_utf8(problem.path), ": ", problem.reason);
    }
    return kit::unknown_name(kind_name(kind), name, allowed) + remarks;
  }

  SearchPaths paths;
  Copies copies;
  std::vector<std::filesystem::path> roots;
  std::vector<Candidate> candidates;
  std::vector<AbsenceNote> notes;
  std::vector<std::shared_ptr<Library>> libraries;
  std::map<std::pair<envrack_kind, std::string>, Winner> winners;
  std::vector<ComponentInfo> components;
  std::vector<PluginProblem> problems;
};

std::shared_ptr<const LoadedComponent> adopt_component(const envrack_component& descriptor,
                                                       std::shared_ptr<const void> owner) {
  auto component = std::make_shared<LoadedComponent>(read_component(descriptor));
  component->owner = std::move(owner);
  return component;
}

Registry::Registry(std::unique_ptr<State> state) : state_(std::move(state)) {}
Registry::~Registry() = default;

std::shared_ptr<const Registry> Registry::discover(const SearchPaths& paths, Copies copies) {
  const std::vector<std::shared_ptr<Library>> none;
  return std::make_shared<Registry>(std::make_unique<State>(paths, copies, none));
}

std::shared_ptr<const Registry> Registry::rediscover(const SearchPaths& paths) const {
  return std::make_shared<Registry>(
      std::make_unique<State>(paths, state_->copies, state_->libraries));
}

bool Registry::outdated() const {
  return list_plugins(state_->roots).libraries != state_->candidates;
}

const SearchPaths& Registry::paths() const { return state_->paths; }
const std::vector<ComponentInfo>& Registry::components() const { return state_->components; }
const std::vector<PluginProblem>& Registry::problems() const { return state_->problems; }

std::shared_ptr<const LoadedComponent> Registry::load(envrack_kind kind,
                                                      const std::string& name) const {
  const auto found = state_->winners.find({kind, name});
  if (found == state_->winners.end()) throw InputError(state_->explain_unknown(kind, name));
  return found->second.library->load(found->second.info);
}

}  // namespace envrack::host
