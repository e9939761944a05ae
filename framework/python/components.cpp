// The C side of a Python component; envrack/_bridge.py is the other. All that is held here are weak
// proxies, so a component that refers to its own environment makes no cycle through C++.
#include "python/components.hpp"

#include <algorithm>
#include <cstring>

#include <nanobind/stl/string.h>

#include "python/component_calls.hpp"
#include "python/tables.hpp"

namespace envrack::host::python {
namespace {

/// A reference that may be dropped without the GIL.
class Reference {
 public:
  Reference() = default;
  Reference(const Reference&) = delete;
  Reference& operator=(const Reference&) = delete;
  ~Reference() {
    const Gil gil;
    object.reset();
  }

  nb::object object;
};

struct Bridge {
  std::string name;
  std::vector<std::string> abilities, formats;
  kit::NameList format_list;
  envrack_ext_view views{};
  envrack_ext_live live{};
  envrack_component descriptor{};
  Reference definition;

  bool has(const char* ability) const {
    return std::find(abilities.begin(), abilities.end(), ability) != abilities.end();
  }
};

struct PythonModel {
  Reference object;
  std::vector<Column> columns;
};

const Bridge& bridge_of(const envrack_component* self) {
  return *static_cast<const Bridge*>(self->user);
}

/// Runs `work` with the GIL, and gives what it raises to `fail(status, message)`.
template <class Work, class Fail>
envrack_status guarded(const Work& work, const Fail& fail) {
  const Gil gil;
  try {
    work();
    return ENVRACK_OK;
  } catch (const nb::python_error& error) {
    envrack_status status = ENVRACK_FAILED;
    std::string message = "it raised an exception";
    try {
      const nb::object verdict =
          call(nb::module_::import_("envrack._bridge"), "status_of", error.value());
      status = nb::cast<envrack_status>(verdict[0]);
      message = nb::cast<std::string>(verdict[1]);
    } catch (const std::exception&) {
      message += ", which cannot be described";
    }
    keep_cause(error);
    return fail(status, message.c_str());
  } catch (const std::exception& error) {
    return fail(ENVRACK_FAILED, error.what());
  }
}

template <class Work>
envrack_status with_host(PythonModel& model, const envrack_host* host, const Work& work) {
  return guarded(
      [&] {
        work(Loan(HostCall{host, &model.columns}).object());
      },
      [&](envrack_status status, const char* message) {
        return host->fail(host, status, nullptr, message);
      });
}

/// Calls a method of the model with the lanes and `arguments`, and gives the result to `take`.
template <class Take, class... Arguments>
envrack_status with_lanes(const void* erased, const envrack_lanes* lanes, const char* method,
                          const Take& take, const Arguments&... arguments) {
  const auto& model = *static_cast<const PythonModel*>(erased);
  const auto to_object = []<class T>(const T& argument) -> nb::object {
    if constexpr (std::is_same_v<T, std::string_view>) {
      return nb::bytes(argument.data(), argument.size());
    } else {
      return nb::cast(argument);
    }
  };
  return guarded(
      [&] {
        const Loan loan(LanesCall{lanes, &model.columns});
        take(call(model.object.object, method, loan.object(), to_object(arguments)...));
      },
      [&](envrack_status status, const char* message) {
        return lanes->fail(lanes, status, ENVRACK_NO_LANE, message);
      });
}

void ignore(const nb::object& /*result*/) {}

auto writer_to(const envrack_sink* sink) {
  return [sink](const nb::object& result) {
    const auto bytes = nb::cast<nb::bytes>(result);
    sink->write(sink, bytes.data(), bytes.size());
  };
}

envrack_status create(const envrack_component* self, const envrack_host* host, void** made) {
  auto model = std::make_unique<PythonModel>();
  const envrack_status status = with_host(*model, host, [&](const nb::object& setup) {
    model->object.object = call(bridge_of(self).definition.object, "create", setup);
  });
  if (status == ENVRACK_OK) *made = model.release();
  return status;
}

envrack_status ready(void* erased, const envrack_host* host) {
  auto& model = *static_cast<PythonModel*>(erased);
  return with_host(model, host,
                   [&](const nb::object& setup) { call(model.object.object, "ready", setup); });
}

envrack_status grow(void* erased, const envrack_host* host, std::int64_t /*time*/,
                    std::int64_t timeout) {
  auto& model = *static_cast<PythonModel*>(erased);
  return with_host(model, host, [&](const nb::object& setup) {
    call(model.object.object, "grow", setup, nb::cast(timeout));
  });
}

constexpr std::array stage_names{"reset", "validate", "act", "advance", "step", "observe", "idle"};

template <std::size_t stage>
envrack_status run_stage(const void* model, const envrack_lanes* lanes) {
  return with_lanes(model, lanes, "run", ignore, stage_names[stage]);
}

/// Tells a model or a lane object that the host is done with it.
void release(nb::handle proxy) {
  const nb::error_scope pending;
  try {
    call(proxy, "release");
  } catch (nb::python_error& error) {
    // The collector may have taken the object first.
    if (!error.matches(PyExc_ReferenceError)) error.discard_as_unraisable("closing a component");
  }
}

void destroy(void* erased) {
  const Gil gil;
  const std::unique_ptr<PythonModel> model(static_cast<PythonModel*>(erased));
  release(model->object.object);
}

void close_object(const void* /*model*/, void* object) {
  const Gil gil;
  release(nb::steal(static_cast<PyObject*>(object)));
}

constexpr envrack_ext_lane_object lane_objects{
    sizeof(envrack_ext_lane_object),
    [](const void* model, const envrack_lanes* lanes) {
      return with_lanes(model, lanes, "open", [&](nb::object slot) {
        lanes->objects[lanes->begin] = slot.release().ptr();
      });
    },
    close_object,
    [](const void* model, const envrack_lanes* lanes, const envrack_sink* sink) {
      return with_lanes(model, lanes, "save", writer_to(sink));
    },
    [](const void* model, const envrack_lanes* lanes, const void* bytes, std::uint64_t size) {
      return with_lanes(model, lanes, "load", ignore,
                        std::string_view(static_cast<const char*>(bytes), size));
    }};

constexpr envrack_ext_action_text action_text{
    sizeof(envrack_ext_action_text), [](const void* model, const envrack_lanes* lanes,
                                        envrack_handle action, const char* text, double* value) {
      return with_lanes(
          model, lanes, "parse", [&](const nb::object& read) { *value = nb::cast<double>(read); },
          action, text);
    }};

envrack_status write_view(const void* model, const envrack_lanes* lanes, const char* format,
                          const envrack_sink* sink) {
  return with_lanes(model, lanes, "view", writer_to(sink), format);
}

const void* extension(const envrack_component* self, const char* id) {
  const Bridge& bridge = bridge_of(self);
  if (std::strcmp(id, ENVRACK_EXT_LANE_OBJECT) == 0 && bridge.has("open")) return &lane_objects;
  if (std::strcmp(id, ENVRACK_EXT_ACTION_TEXT) == 0 && bridge.has("parse")) return &action_text;
  if (std::strcmp(id, ENVRACK_EXT_VIEW) == 0 && bridge.has("view")) return &bridge.views;
  if (std::strcmp(id, ENVRACK_EXT_LIVE) == 0) return &bridge.live;
  return nullptr;
}

Code python_code(nb::handle definition, envrack_kind kind, const std::string& name, bool external,
                 const nb::tuple& abilities, const nb::tuple& formats) {
  const auto bridge = std::make_shared<Bridge>();
  bridge->name = name;
  bridge->abilities = to_names(abilities);
  bridge->formats = to_names(formats);
  bridge->format_list = kit::NameList(bridge->formats);
  bridge->views = {sizeof(envrack_ext_view), bridge->format_list.get(), write_view};
  bridge->definition.object = nb::borrow(definition);
  const auto stage = [&](std::size_t index, envrack_stage function) {
    return bridge->has(stage_names[index]) ? function : nullptr;
  };
  bridge->live = {sizeof(envrack_ext_live), bridge->has("grow") ? grow : nullptr,
                  stage(6, run_stage<6>)};
  bridge->descriptor = {.struct_size = sizeof(envrack_component),
                        .kind = kind,
                        .name = bridge->name.c_str(),
                        .version = "1",
                        .summary = "A component written in Python.",
                        .schema = nullptr,
                        .flags = ENVRACK_COMPONENT_CALLER_THREAD |
                                 (external ? std::uint32_t{ENVRACK_COMPONENT_EXTERNAL} : 0U),
                        .state_revision = 0,
                        .user = bridge.get(),
                        .create = create,
                        .ready = bridge->has("ready") ? ready : nullptr,
                        .destroy = destroy,
                        .reset = stage(0, run_stage<0>),
                        .validate = stage(1, run_stage<1>),
                        .act = stage(2, run_stage<2>),
                        .advance = stage(3, run_stage<3>),
                        .step = stage(4, run_stage<4>),
                        .observe = stage(5, run_stage<5>),
                        .extension = extension};
  return {adopt_component(bridge->descriptor, bridge)};
}

}  // namespace

void bind_components(nb::module_& module) {
  bind_component_calls(module);
  nb::class_<Code>(module, "Code").def("is_held", [](const Code& self) {
    return self.loaded.use_count() > 1;
  });
  module.def("python_code", python_code);
  module.def("time_limit", time_limit);
}

}  // namespace envrack::host::python
