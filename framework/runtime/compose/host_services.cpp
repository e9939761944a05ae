#include "runtime/compose/host_services.hpp"

#include <algorithm>
#include <array>
#include <exception>

#include <envrack/ext/live.h>
#include <envrack/ext/outline.h>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/interrupt.hpp"
#include "loader/helper.hpp"
#include "manifest/json_text.hpp"
#include "manifest/times.hpp"
#include "runtime/columns/lent_signal.hpp"
#include "runtime/columns/longer_table.hpp"
#include "runtime/compose/precomputed.hpp"
#include "runtime/compose/requests.hpp"
#include "runtime/describe/outline.hpp"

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

/// Serves one call of `create` or `ready`. Each public member is the service of the same name.
/// The model keeps each request, with its answer.
class HostServices {
 public:
  HostServices(const Seat& seat, Model& model, bool creating)
      : seat_(seat),
        composition_(seat.composition),
        instance_(seat.instance),
        model_(model),
        precomputer_(seat, model),
        creating_(creating) {
    if (!instance_.values) {
      instance_.values = std::make_shared<ValueTree>(instance_.parameters.complete);
    }
    lend(instance_.values);
  }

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

  const envrack_value* parameter(const char* path) { return instance_.values->find(text_of(path)); }

  const char* resolve_path(const char* path) {
    const auto resolved = folder_of_path(path, instance_.entry.stated, composition_.manifest.folder,
                                         instance_.values.get()) /
                          from_utf8(text_of(path));
    ask(requests::resolve_path(seat_, text_of(path), resolved));
    std::error_code no_file;
    if (!instance_.file_hashes.contains(text_of(path)) ||
        !std::filesystem::is_regular_file(resolved, no_file)) {
      model_.reads_unseen = true;
    }
    return lend_text(to_utf8(resolved));
  }

  envrack_handle declare(const envrack_signal* signal) {
    require(creating_ && !is_source() && signal != nullptr,
            "signals are declared in `create`, and never by a source");
    return add_port(requests::declare(SignalInfo::from(*signal)));
  }

  envrack_handle use(const char* name, envrack_type type, std::uint32_t count,
                     envrack_access access) {
    require(!is_source(), "a source cannot read signals");
    require(access >= ENVRACK_READ && access <= ENVRACK_EDIT, "`use` was given an unknown access");
    require(
        access != ENVRACK_EDIT || instance_.entry.kind == ENVRACK_KIND_EXCHANGE ||
            instance_.is_policy(),
        "only a component of the exchange kind may edit another's signal, and a policy the action");
    require(size_of(type) != 0, "`use` was given a type that this host does not know");
    return add_port(
        requests::use({.asked = text_of(name), .type = type, .count = count, .access = access}));
  }

  const envrack_signal* find_signal(const char* name) {
    ask(requests::find_signal(text_of(name)));
    return lend_signal(visible_signal(seat_, text_of(name)));
  }

  const envrack_signal* signal_at(std::uint32_t index) {
    ask(requests::signal_at(index));
    return lend_signal(visible_signal(seat_, index));
  }

  const envrack_table* find_table(const char* name) {
    const TablePtr table = ask(requests::find_table(text_of(name))).table;
    return table ? &table->view() : nullptr;
  }

  const char* table_name_at(std::uint32_t index) {
    ask(requests::table_name_at(index));
    const auto name = visible_table_name(seat_, index);
    return name ? lend_text(*name) : nullptr;
  }

  const envrack_table* publish_table(const char* name, const envrack_table* table) {
    require(creating_ && table != nullptr && (name == nullptr || *name != '\0'),
            "tables are published in `create`, each under a name of its own");
    std::vector<TablePtr> lenders;
    for (const auto& [other, lender] : visible_tables(seat_)) lenders.push_back(lender);
    TablePtr copy = std::make_shared<SharedTable>(*table, lenders);
    if (const auto before = precomputer_.earlier_table(requests::publication_of(text_of(name)))) {
      copy = with_rows_added(before, copy);
    }
    copy = SharedTable::shared(copy, name != nullptr ? name : instance_.entry.key);
    return &ask(requests::publish_table(text_of(name), copy)).table->view();
  }

  const envrack_value* find_constant(const char* name) {
    ask(requests::find_constant(text_of(name)));
    const auto value = visible_constant(seat_, text_of(name));
    return value ? &lend(value).root() : nullptr;
  }

  void publish_constant(const char* name, const envrack_value* value) {
    require(creating_ && name != nullptr && value != nullptr,
            "constants are published in `create`");
    require(is_well_formed(*value),
            "each value of a constant needs a struct_size and a kind that this host knows, and "
            "they nest at most 64 deep");
    ask(requests::publish_constant(name, std::make_shared<ValueTree>(ValueTree::json_of(*value))));
  }

  void warm_at(std::int64_t time) {
    require(creating_, "the warm-up is stated in `create`");
    ask(requests::warm_at(time));
  }

  std::int64_t warm_time(const char** place) {
    ask(requests::warm_time());
    const Instance& last = last_to_warm(seat_);
    if (place != nullptr) *place = lend_text(last.entry.place);
    return last.warm_time;
  }

  void allow_passes(std::uint32_t passes) {
    require(!instance_.is_policy(), "a policy has no part in a step, and so none in its passes");
    ask(requests::allow_passes(passes));
  }

  void notice(const char* text) { ask(requests::notice(text_of(text))); }

  const void* precompute(const envrack_precomputation* wanted) {
    require(wanted != nullptr, "there is nothing to precompute");
    return precomputer_.obtain(*wanted);
  }

  const char* outline() {
    require(!creating_, "the outline is asked for in `ready`");
    model_.reads_unseen = true;
    return lend_text(to_text(outline_of(composition_)));
  }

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
    auto& self = *static_cast<HostServices*>(host->context);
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
            serve<&HostServices::parameter>,
            serve_parser<parse_time>,
            serve_parser<parse_duration>,
            serve<&HostServices::resolve_path>,
            serve<&HostServices::declare>,
            serve<&HostServices::use>,
            serve<&HostServices::find_signal>,
            serve<&HostServices::signal_at>,
            serve<&HostServices::find_table>,
            serve<&HostServices::table_name_at>,
            serve<&HostServices::publish_table>,
            serve<&HostServices::find_constant>,
            serve<&HostServices::publish_constant>,
            serve<&HostServices::warm_at>,
            serve<&HostServices::warm_time>,
            serve<&HostServices::allow_passes>,
            serve<&HostServices::notice>,
            serve<&HostServices::fail>,
            serve<&HostServices::cancelled>,
            extension};
  }

  static const void* extension(const envrack_host* host, const char* id) {
    static constexpr envrack_ext_precompute precomputing{sizeof precomputing,
                                                         serve<&HostServices::precompute>};
    static constexpr envrack_ext_outline outlining{sizeof outlining, serve<&HostServices::outline>};
    if (text_of(id) == ENVRACK_EXT_OUTLINE) return &outlining;
    if (text_of(id) == ENVRACK_EXT_HELPER) {
      static_cast<HostServices*>(host->context)->model_.reads_unseen = true;
      return &helper_service();
    }
    return text_of(id) == ENVRACK_EXT_PRECOMPUTE ? &precomputing : nullptr;
  }

  static void require(bool holds, const char* rule) {
    if (!holds) throw Failure(rule);
  }

  bool is_source() const { return instance_.is_source(); }

  const HostAnswer& ask(HostRequest request) {
    request.answer = request.serve(seat_);
    return model_.requests.emplace_back(std::move(request)).answer;
  }

  envrack_handle add_port(HostRequest request) {
    require(!precomputer_.is_making(), "a precomputation cannot declare or use a signal");
    ask(std::move(request));
    return static_cast<envrack_handle>(instance_.ports.size() - 1);
  }

  template <class T>
  const T& lend(const std::shared_ptr<T>& lent) {
    model_.lent.push_back(lent);
    return *lent;
  }

  const char* lend_text(const std::string& text) {
    return lend(std::make_shared<std::string>(text)).c_str();
  }

  const envrack_signal* lend_signal(const SignalInfo* signal) {
    return signal != nullptr ? &lend(std::make_shared<LentSignal>(*signal)).plain : nullptr;
  }

  Seat seat_;
  Composition& composition_;
  Instance& instance_;
  Model& model_;
  Precomputer precomputer_;
  bool creating_;
  envrack_status status_ = ENVRACK_OK;
  std::string message_;
};

}  // namespace

void call_create(const Seat& seat, Model& model) {
  HostServices(seat, model, true).run([&](const envrack_host* host) {
    const InCall marker(seat.instance, Stage::create);
    const auto status = model.code->calls.create(model.code->original, host, &model.pointer);
    model.made = status == ENVRACK_OK;
    return status;
  });
  model.ready_from = model.requests.size();
}

void call_ready(const Seat& seat, Model& model) {
  if (model.code->calls.ready == nullptr) return;
  HostServices(seat, model, false).run([&](const envrack_host* host) {
    const InCall marker(seat.instance, Stage::ready);
    return model.code->calls.ready(model.pointer, host);
  });
}

void call_grow(Composition& composition, Instance& instance, const Instance& source,
               std::int64_t time, std::int64_t timeout) {
  Model loans(source.code);
  HostServices({composition, 0, instance}, loans, true).run([&](const envrack_host* host) {
    const InCall marker(source, Stage::extension);
    return source.extension<envrack_ext_live>(ENVRACK_EXT_LIVE)
        ->grow(source.model, host, time, timeout);
  });
}

}  // namespace envrack::host
