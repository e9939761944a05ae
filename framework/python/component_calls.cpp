#include "python/component_calls.hpp"

#include <cstring>

#include <envrack/random.h>
#include <nanobind/stl/string.h>

#include "manifest/value_tree.hpp"
#include "python/arrays.hpp"
#include "python/tables.hpp"
#include "runtime/columns/signal_info.hpp"

namespace envrack::host::python {
namespace {

const envrack_host* open(const HostCall& call) {
  if (call.host != nullptr) return call.host;
  throw InputError("`setup` works only during the call of create or ready that received it");
}

const envrack_lanes* open(const LanesCall& call) {
  if (call.lanes != nullptr) return call.lanes;
  throw InputError("`lanes` works only during the call that received it");
}

/// Calls the service that is the member `service` of the call's table.
template <auto service, class Call, class... Arguments>
auto ask(const Call& call, Arguments... arguments) {
  const auto* table = open(call);
  return (table->*service)(table, arguments...);
}

nb::object json_of(const envrack_value* value) {
  return value != nullptr ? nb::object(to_str(ValueTree::json_of(*value))) : nb::none();
}

Column column_of(envrack_type type, const nb::tuple& shape, bool writable) {
  Column column{.type = type, .writable = writable};
  for (const nb::handle length : shape) {
    column.count *= column.shape.emplace_back(nb::cast<std::uint32_t>(length));
    if (column.count > UINT32_MAX) throw InputError("a signal of that shape is too large");
  }
  if (column.shape.size() > ENVRACK_MAX_RANK) throw InputError("a signal has at most four axes");
  return column;
}

envrack_handle keep_column(const HostCall& call, envrack_handle handle, const Column& column) {
  // The host keeps the first reason that it hears, which is its own.
  if (handle == ENVRACK_NO_HANDLE) throw InputError("the host refused a signal");
  const auto index = static_cast<std::size_t>(handle);
  if (index >= call.columns->size()) call.columns->resize(index + 1);
  (*call.columns)[index] = column;
  return handle;
}

envrack_handle declare(const HostCall& call, const std::string& name,
                       const std::string& description, envrack_type type, const nb::tuple& shape,
                       std::uint32_t flags, double low, double high, const nb::tuple& categories,
                       const nb::tuple& labels, const std::string& edited_with,
                       const std::string& mask_of) {
  const Column column = column_of(type, shape, true);
  std::array<std::vector<std::string>, ENVRACK_MAX_RANK + 1> texts;
  std::array<kit::NameList, ENVRACK_MAX_RANK + 1> lists;
  const auto keep = [&](std::size_t at, nb::handle names) {
    texts[at] = to_names(names);
    return (lists[at] = kit::NameList(texts[at])).get();
  };
  envrack_signal signal{};
  signal.struct_size = sizeof signal;
  signal.type = type;
  signal.name = name.c_str();
  signal.description = description.c_str();
  signal.flags = flags;
  signal.rank = static_cast<std::uint32_t>(column.shape.size());
  signal.low = low;
  signal.high = high;
  if (!edited_with.empty()) signal.edited_with = edited_with.c_str();
  if (!mask_of.empty()) signal.mask_of = mask_of.c_str();
  signal.categories = keep(ENVRACK_MAX_RANK, categories);
  for (std::size_t axis = 0; axis < signal.rank; ++axis) {
    signal.shape[axis] = static_cast<std::uint32_t>(column.shape[axis]);
    if (axis < labels.size()) signal.labels[axis] = keep(axis, labels[axis]);
  }
  return keep_column(call, ask<&envrack_host::declare>(call, &signal), column);
}

envrack_handle use(const HostCall& call, const std::string& name, envrack_type type,
                   const nb::tuple& shape, envrack_access access) {
  const Column column = column_of(type, shape, access == ENVRACK_EDIT);
  const auto count = static_cast<std::uint32_t>(column.count);
  return keep_column(call, ask<&envrack_host::use>(call, name.c_str(), type, count, access),
                     column);
}

/// (name, type, shape, flags, low, high, categories, labels, mask_of), or None.
nb::object describe(const envrack_signal* signal) {
  if (signal == nullptr) return nb::none();
  nb::list shape;
  nb::list labels;
  for (std::uint32_t axis = 0; axis < signal->rank; ++axis) {
    shape.append(signal->shape[axis]);
    labels.append(from_names(signal->labels[axis]));
  }
  return nb::make_tuple(to_str(signal->name), signal->type, nb::tuple(shape), signal->flags,
                        signal->low, signal->high, from_names(signal->categories), labels,
                        to_str(signal->mask_of != nullptr ? signal->mask_of : ""));
}

void bind_host(nb::module_& module) {
  using Call = const HostCall&;
  using Text = const std::string&;
  nb::class_<HostCall>(module, "HostCall")
      .def("resolve_path",
           [](Call call, Text path) {
             return to_str(ask<&envrack_host::resolve_path>(call, path.c_str()));
           })
      .def("declare", declare)
      .def("use", use)
      .def("find_signal",
           [](Call call, Text name) {
             return describe(ask<&envrack_host::find_signal>(call, name.c_str()));
           })
      .def("signal_at",
           [](Call call, std::uint32_t index) {
             return describe(ask<&envrack_host::signal_at>(call, index));
           })
      .def("find_table",
           [](Call call, Text name) {
             const envrack_table* table = ask<&envrack_host::find_table>(call, name.c_str());
             return table != nullptr ? from_table(*table) : nb::none();
           })
      .def("table_names",
           [](Call call) {
             nb::list names;
             for (std::uint32_t index = 0;; ++index) {
               const char* name = ask<&envrack_host::table_name_at>(call, index);
               if (name == nullptr) return names;
               names.append(to_str(name));
             }
           })
      .def("publish_table",
           [](Call call, Text name, const nb::tuple& table) {
             const TablePtr copy = to_table(table);
             ask<&envrack_host::publish_table>(call, name.empty() ? nullptr : name.c_str(),
                                               &copy->view());
           })
      .def("find_constant",
           [](Call call, Text name) {
             return json_of(ask<&envrack_host::find_constant>(call, name.c_str()));
           })
      .def("publish_constant",
           [](Call call, Text name, Text json) {
             ask<&envrack_host::publish_constant>(call, name.c_str(), &ValueTree(json).root());
           })
      .def("warm_at", ask<&envrack_host::warm_at, HostCall, std::int64_t>)
      .def("warm_time", [](Call call) { return ask<&envrack_host::warm_time>(call, nullptr); })
      .def("allow_passes", ask<&envrack_host::allow_passes, HostCall, std::uint32_t>)
      .def("notice", [](Call call, Text text) { ask<&envrack_host::notice>(call, text.c_str()); });
}

std::size_t width_of(const LanesCall& call) { return open(call)->end - call.lanes->begin; }

const Column& column_at(const LanesCall& call, std::size_t handle) {
  open(call);
  if (handle < call.columns->size()) return (*call.columns)[handle];
  throw InputError("that signal belongs to another component");
}

std::byte* values_at(const LanesCall& call, std::size_t handle) {
  const Column& column = column_at(call, handle);
  return static_cast<std::byte*>(call.lanes->columns[handle]) +
         call.lanes->begin * column.count * size_of(column.type);
}

nb::object read(const LanesCall& call, std::size_t handle) {
  const Column& column = column_at(call, handle);
  std::vector<std::size_t> shape = column.shape;
  shape.insert(shape.begin(), width_of(call));
  return copied_array(column.type, shape, values_at(call, handle));
}

void write(const LanesCall& call, std::size_t handle, nb::handle array) {
  const Column& column = column_at(call, handle);
  if (!column.writable) throw InputError("that signal is an input");
  const std::size_t count = width_of(call) * column.count;
  std::memcpy(values_at(call, handle), elements_of(array, column.type, count),
              count * size_of(column.type));
}

template <auto counter>
nb::object read_counter(const LanesCall& call) {
  const std::size_t width = width_of(call);
  return copied_array(ENVRACK_I64, {&width, 1}, call.lanes->*counter + call.lanes->begin);
}

nb::object uniform(const LanesCall& call, std::uint64_t draw) {
  const std::size_t width = width_of(call);
  const Array array = new_array(ENVRACK_F64, {&width, 1});
  for (std::uint32_t i = 0; i < width; ++i) {
    reinterpret_cast<double*>(array.data)[i] =
        envrack_uniform(envrack_mix(envrack_random_key(call.lanes, call.lanes->begin + i), draw));
  }
  return array.object;
}

nb::list objects(const LanesCall& call) {
  nb::list all;
  for (std::size_t i = 0; i < width_of(call) && call.lanes->objects != nullptr; ++i) {
    void* object = call.lanes->objects[call.lanes->begin + i];
    if (object != nullptr) all.append(nb::handle(static_cast<PyObject*>(object)));
  }
  return all;
}

void bind_lanes(nb::module_& module) {
  using Call = const LanesCall&;
  using Text = const std::string&;
  nb::class_<LanesCall>(module, "LanesCall")
      .def("facts",
           [](Call call) {
             const envrack_lanes* lanes = open(call);
             return nb::make_tuple(lanes->begin, lanes->end, lanes->pass, lanes->recording != 0);
           })
      .def("read", read)
      .def("write", write)
      .def("steps", read_counter<&envrack_lanes::step>)
      .def("episodes", read_counter<&envrack_lanes::episode>)
      .def("uniform", uniform)
      .def("objects", objects)
      .def("emit",
           [](Call call, std::uint32_t lane, Text event, Text json) {
             ask<&envrack_lanes::emit>(call, lane, event.c_str(), json.c_str());
           })
      .def("notice", [](Call call, Text text) { ask<&envrack_lanes::notice>(call, text.c_str()); });
}

}  // namespace

void bind_component_calls(nb::module_& module) {
  bind_host(module);
  bind_lanes(module);
}

}  // namespace envrack::host::python
