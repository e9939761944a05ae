// The host's side of host.h.
#include <algorithm>
#include <array>
#include <exception>

#include <envrack/ext/live.h>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/interrupt.hpp"
#include "manifest/times.hpp"
#include "runtime/composer.hpp"
#include "runtime/provenance.hpp"

namespace envrack::host {
namespace {

using kit::concat;

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

bool is_well_formed(const envrack_value& value, int depth = 0) {
  constexpr int deepest = 64;
  if (value.struct_size < offsetof(envrack_value, items) + sizeof(void*) || depth > deepest ||
      value.kind < ENVRACK_VALUE_NULL || value.kind > ENVRACK_VALUE_OBJECT) {
    return false;
  }
  if (value.kind != ENVRACK_VALUE_LIST && value.kind != ENVRACK_VALUE_OBJECT) return true;
  for (const auto* const* item = value.items; item != nullptr && *item != nullptr; ++item) {
    if (!is_well_formed(**item, depth + 1)) return false;
  }
  return true;
}

/// A signal's declaration in the form that C reads.
struct LentSignal {
  explicit LentSignal(SignalInfo original)
      : info(std::move(original)), categories(info.categories) {
    plain = {.struct_size = sizeof plain,
             .type = info.type,
             .name = info.name.c_str(),
             .description = info.description.c_str(),
             .flags = info.flags,
             .rank = static_cast<std::uint32_t>(info.shape.size()),
             .shape = {},
             .low = info.low,
             .high = info.high,
             .categories = categories.get(),
             .labels = {},
             .edited_with = info.edited_with.empty() ? nullptr : info.edited_with.c_str(),
             .mask_of = info.mask_of.empty() ? nullptr : info.mask_of.c_str()};
    for (std::size_t axis = 0; axis < info.shape.size(); ++axis) {
      plain.shape[axis] = static_cast<std::uint32_t>(info.shape[axis]);
      labels[axis] = kit::NameList(info.labels[axis]);
      plain.labels[axis] = labels[axis].get();
    }
  }

  SignalInfo info;
  kit::NameList categories;
  std::array<kit::NameList, ENVRACK_MAX_RANK> labels;
  envrack_signal plain{};
};

/// Serves one call of `create` or `ready`. Each public member is the service of the same name.
class Services {
 public:
  Services(Composition& composition, InstanceId id, Instance& instance, bool creating)
      : composition_(composition), id_(id), instance_(instance), creating_(creating) {}

  /// Throws the first fault that a service met or the component reported.
  template <class Call>
  void run(const Call& call) {
    throw_if_interrupted();
    const envrack_host host = table();
    envrack_status status = ENVRACK_FAILED;
    try {
      status = call(&host);
    } catch (...) {
      fail(ENVRACK_FAILED, nullptr, "it let an exception cross the C boundary");
    }
    if (status != ENVRACK_OK) fail(status, nullptr, "it failed, and gave no reason");
    if (status_ != ENVRACK_OK) throw_status(status_, message_);
  }

  const envrack_value* parameter(const char* path) {
    return instance_.lent_values.front()->find(text_of(path));
  }

  const char* resolve_path(const char* path) {
    const auto resolved = folder_of_path(path, instance_.entry.stated, composition_.manifest.folder,
                                         instance_.lent_values.front().get()) /
                          from_utf8(text_of(path));
    const bool is_new = std::ranges::count(instance_.paths, resolved) == 0;
    instance_.paths.push_back(resolved);
    std::error_code no_file;
    if (!is_source() && !instance_.is_external() &&
        (is_new || !instance_.file_hashes.contains(text_of(path))) &&
        std::filesystem::is_regular_file(resolved, no_file)) {
      // With bases in other folders, one text may name several files.
      instance_.file_hashes[text_of(path)] += hash_of_file(resolved);
    }
    return instance_.lent_texts.emplace_back(to_utf8(resolved)).c_str();
  }

  envrack_handle declare(const envrack_signal* signal) {
    require(creating_ && !is_source() && signal != nullptr,
            "signals are declared in `create`, and never by a source");
    const SignalId id = add_signal(composition_, id_, SignalInfo::from(*signal));
    return add_port({.declared = true, .signal = id});
  }

  envrack_handle use(const char* name, envrack_type type, std::uint32_t count,
                     envrack_access access) {
    require(!is_source(), "a source cannot read signals");
    require(access >= ENVRACK_READ && access <= ENVRACK_EDIT, "`use` was given an unknown access");
    require(access != ENVRACK_EDIT || instance_.entry.kind == ENVRACK_KIND_EXCHANGE,
            "only a component of the exchange kind may edit another's signal");
    require(size_of(type) != 0, "`use` was given a type that this host does not know");
    return add_port({.asked = text_of(name), .type = type, .count = count, .access = access});
  }

  const envrack_signal* find_signal(const char* name) {
    const auto id = composition_.find_signal(
        follow_name(composition_, instance_, text_of(name), ENVRACK_READ).name);
    return id && is_visible(*id) ? lend(*id) : nullptr;
  }

  const envrack_signal* signal_at(std::uint32_t index) {
    for (SignalId id = 0; id < composition_.signals.size(); ++id) {
      if (is_visible(id) && index-- == 0) return lend(id);
    }
    return nullptr;
  }

  const envrack_table* find_table(const char* name) {
    const auto tables = visible_tables();
    const auto found = tables.find(text_of(name));
    if (found == tables.end()) return nullptr;
    if (!instance_.tables.contains(found->first)) instance_.tables_read.insert(*found);
    return &found->second->view();
  }

  const char* table_name_at(std::uint32_t index) {
    for (const auto& [name, table] : visible_tables()) {
      if (index-- == 0) return instance_.lent_texts.emplace_back(name).c_str();
    }
    return nullptr;
  }

  const envrack_table* publish_table(const char* name, const envrack_table* table) {
    const std::string key = name != nullptr ? name : instance_.entry.key;
    require(creating_ && table != nullptr && !key.empty() && !instance_.tables.contains(key),
            "tables are published in `create`, each under a name of its own");
    std::vector<TablePtr> lenders;
    for (const auto& [other, lender] : visible_tables()) lenders.push_back(lender);
    const auto copy = std::make_shared<SharedTable>(*table, lenders);
    instance_.tables[key] = copy;
    return &copy->view();
  }

  const envrack_value* find_constant(const char* name) {
    for (const auto* constants : {&instance_.constants, &composition_.constants}) {
      const auto found = constants->find(text_of(name));
      if (found != constants->end())
        return &instance_.lent_values.emplace_back(found->second)->root();
    }
    return nullptr;
  }

  void publish_constant(const char* name, const envrack_value* value) {
    require(creating_ && name != nullptr && value != nullptr,
            "constants are published in `create`");
    require(is_well_formed(*value),
            "each value of a constant needs a struct_size and a kind that this host knows, and "
            "they nest at most 64 deep");
    instance_.constants[name] = std::make_shared<ValueTree>(ValueTree::json_of(*value));
  }

  void warm_at(std::int64_t time) {
    require(creating_, "the warm-up is stated in `create`");
    instance_.warm_time = std::max(instance_.warm_time, time);
  }

  std::int64_t warm_time(const char** place) {
    const Instance& latest = **std::max_element(
        composition_.instances.begin(), composition_.instances.end(),
        [](const auto& a, const auto& b) { return a->warm_time < b->warm_time; });
    if (place != nullptr) *place = instance_.lent_texts.emplace_back(latest.entry.place).c_str();
    return latest.warm_time;
  }

  void allow_passes(std::uint32_t passes) {
    composition_.passes = std::max(composition_.passes, passes);
  }

  void notice(const char* text) { instance_.notices.push_back(text_of(text)); }

  envrack_status fail(envrack_status status, const char* parameter, const char* message) {
    if (status == ENVRACK_OK) status = ENVRACK_FAILED;
    if (status_ != ENVRACK_OK) return status;
    status_ = status;
    const std::string path = text_of(parameter);
    message_ = concat(path.empty() ? instance_.label() : concat(instance_.entry.place, ".", path),
                      ": ", text_of(message));
    return status;
  }

  std::int32_t cancelled() {
    return composition_.options.cancelled && composition_.options.cancelled() ? 1 : 0;
  }

 private:
  /// Makes a member callable from C: no exception leaves it, and a failure is recorded.
  template <auto member, class Result, class... Arguments>
  static Result serve(const envrack_host* host, Arguments... arguments) noexcept {
    auto& self = *static_cast<Services*>(host->context);
    try {
      return (self.*member)(arguments...);
    } catch (const InputError& error) {
      self.fail(ENVRACK_REFUSED, nullptr, error.what());
    } catch (const std::bad_alloc&) {
      self.fail(ENVRACK_REFUSED, nullptr, "out of memory; choose smaller sizes or less data");
    } catch (const std::exception& error) {
      self.fail(ENVRACK_FAILED, nullptr, error.what());
    }
    if constexpr (std::is_integral_v<Result>) {
      return ENVRACK_NO_HANDLE;
    } else {
      return Result();
    }
  }

  template <auto parse>
  static std::int32_t serve_parser(const envrack_host* /*host*/, const char* text,
                                   std::int64_t* result) noexcept {
    const auto parsed = parse(text != nullptr ? text : "");
    if (parsed) *result = *parsed;
    return parsed ? 1 : 0;
  }

  envrack_host table() {
    return {sizeof(envrack_host),
            this,
            serve<&Services::parameter>,
            serve_parser<parse_time>,
            serve_parser<parse_duration>,
            serve<&Services::resolve_path>,
            serve<&Services::declare>,
            serve<&Services::use>,
            serve<&Services::find_signal>,
            serve<&Services::signal_at>,
            serve<&Services::find_table>,
            serve<&Services::table_name_at>,
            serve<&Services::publish_table>,
            serve<&Services::find_constant>,
            serve<&Services::publish_constant>,
            serve<&Services::warm_at>,
            serve<&Services::warm_time>,
            serve<&Services::allow_passes>,
            serve<&Services::notice>,
            serve<&Services::fail>,
            serve<&Services::cancelled>,
            [](const envrack_host*, const char*) -> const void* { return nullptr; }};
  }

  static void require(bool holds, const char* rule) {
    if (!holds) throw Failure(rule);
  }

  bool is_source() const { return instance_.is_source(); }

  bool is_visible(SignalId id) const {
    return !is_source() && !composition_.signals[id].has(ENVRACK_SIGNAL_PRIVATE);
  }

  std::map<std::string, TablePtr> visible_tables() const {
    std::map<std::string, TablePtr> tables = instance_.tables;
    const auto& frames = composition_.options.frames;
    if (is_source()) tables.insert(frames.begin(), frames.end());
    tables.insert(composition_.tables.begin(), composition_.tables.end());
    return tables;
  }

  envrack_handle add_port(const Port& port) {
    instance_.ports.push_back(port);
    return static_cast<envrack_handle>(instance_.ports.size() - 1);
  }

  const envrack_signal* lend(SignalId id) {
    const auto copy = std::make_shared<LentSignal>(composition_.signals[id]);
    composition_.lent.push_back(copy);
    return &copy->plain;
  }

  Composition& composition_;
  InstanceId id_;
  Instance& instance_;
  bool creating_;
  envrack_status status_ = ENVRACK_OK;
  std::string message_;
};

}  // namespace

void call_create(Composition& composition, InstanceId id, Instance& instance) {
  instance.lent_values.push_back(std::make_shared<ValueTree>(instance.parameters.complete));
  Services(composition, id, instance, true).run([&](const envrack_host* host) {
    const auto status = instance.calls().create(instance.code->original, host, &instance.model);
    instance.created = status == ENVRACK_OK;
    return status;
  });
}

void call_ready(Composition& composition, InstanceId id, Instance& instance) {
  if (instance.calls().ready == nullptr) return;
  Services(composition, id, instance, false).run([&](const envrack_host* host) {
    return instance.calls().ready(instance.model, host);
  });
}

void call_grow(Composition& composition, Instance& instance, const Instance& source,
               std::int64_t time, std::int64_t timeout) {
  instance.lent_values.push_back(source.lent_values.front());
  Services(composition, 0, instance, true).run([&](const envrack_host* host) {
    return source.extension<envrack_ext_live>(ENVRACK_EXT_LIVE)
        ->grow(source.model, host, time, timeout);
  });
}

}  // namespace envrack::host
