#include "runtime/state/old_state.hpp"

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "runtime/state/new_store.hpp"

namespace envrack::host {
namespace {

class OldColumns {
 public:
  using Columns = std::map<std::string, Snapshot::Column>;

  OldColumns(const Columns& columns, std::string id, std::size_t lanes)
      : columns_(columns), id_(std::move(id)), lanes_(lanes) {}

  envrack_old_state state(std::uint32_t revision) {
    return {sizeof(envrack_old_state), revision, this,
            [](const envrack_old_state* old, const char* name, envrack_type type,
               std::uint32_t count) noexcept -> const void* {
              try {
                return static_cast<OldColumns*>(old->context)->find(name, type, count);
              } catch (const std::bad_alloc&) {
                return nullptr;
              }
            }};
  }

 private:
  /// A snapshot's own bytes may lie anywhere, and a signal may need this much alignment.
  struct alignas(64) Line {
    char bytes[64];
  };

  /// A last * stands for any ending, if just one signal fits.
  Columns::const_iterator named(std::string name) const {
    if (!name.ends_with('*')) return columns_.find(name);
    name.pop_back();
    const auto fits = [&](const auto& column) { return column.first.starts_with(name); };
    return std::ranges::count_if(columns_, fits) == 1 ? std::ranges::find_if(columns_, fits)
                                                      : columns_.end();
  }

  const void* find(const char* name, envrack_type type, std::uint32_t count) {
    const auto found = named(kit::concat(id_, "/", name != nullptr ? name : ""));
    if (found == columns_.end()) return nullptr;
    const auto& [saved_type, bytes] = found->second;
    if (!saved_type.starts_with(stored_type_name(type)) ||
        bytes.size() != lanes_ * count * size_of(type)) {
      return nullptr;
    }
    std::vector<Line>& copy = copies_[found->first];
    if (copy.empty()) {
      copy.resize(bytes.size() / sizeof(Line) + 1);
      std::memcpy(copy.data(), bytes.data(), bytes.size());
    }
    return copy.data();
  }

  const Columns& columns_;
  std::string id_;
  std::size_t lanes_;
  std::map<std::string, std::vector<Line>> copies_;
};

}  // namespace

const envrack_ext_migrate* migration_from(std::uint32_t revision, const Instance& instance) {
  if (revision >= instance.calls().state_revision) return nullptr;
  return instance.extension<envrack_ext_migrate>(ENVRACK_EXT_MIGRATE);
}

void migrate_state(const LaneStore& store, Worker& worker, InstanceId id, std::uint32_t revision,
                   const std::map<std::string, Snapshot::Column>& columns) {
  const Instance& instance = *store.composition().instances[id];
  const envrack_ext_migrate* migration = migration_from(revision, instance);
  OldColumns old_columns(columns, instance.entry.id, store.lanes());
  const envrack_old_state old = old_columns.state(revision);
  const auto migrate = [&](const void* model, const envrack_lanes* lanes) {
    return migration->migrate(model, lanes, &old);
  };
  for_started_lanes(store, [&](Range run) {
    worker.call(store, id, store.addresses(), run, migrate, Stage::migrate);
  });
}

}  // namespace envrack::host
