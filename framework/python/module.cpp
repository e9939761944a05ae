// envrack._native. Its Python types are in envrack/_native.pyi.
#include <algorithm>

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nlohmann/json.hpp>

#include "check/checker/checker.hpp"
#include "check/report.hpp"
#include "loader/helper.hpp"
#include "loader/private_copy.hpp"
#include "manifest/json_text.hpp"
#include "manifest/times.hpp"
#include "python/components.hpp"
#include "python/rows.hpp"
#include "python/stepper.hpp"
#include "python/tables.hpp"
#include "runtime/compose/plugin_vetting.hpp"
#include "runtime/describe/description.hpp"
#include "runtime/describe/outline.hpp"
#include "runtime/describe/provenance.hpp"

namespace envrack::host::python {
namespace {

namespace fs = std::filesystem;
using Text = const std::string&;
using Use = Stepper::Use;

struct Frame {
  TablePtr table;
};

struct Composed {
  CompositionPtr composition;
};

nb::list from_edits(const std::vector<Edit>& edits) {
  nb::list all;
  for (const Edit& edit : edits) all.append(nb::make_tuple(edit.path, edit.json));
  return all;
}

std::vector<Edit> to_edits(const nb::list& edits) {
  std::vector<Edit> all;
  for (const nb::handle edit : edits) {
    all.push_back({nb::cast<std::string>(edit[0]), nb::cast<std::string>(edit[1])});
  }
  return all;
}

void bind_manifest(nb::module_& module) {
  nb::class_<Manifest>(module, "Manifest")
      .def("__init__",
           [](Manifest* self, nb::handle file, const fs::path& folder, Text written,
              const nb::list& overrides, const nb::list& swaps) {
             new (self) Manifest{nb::cast<fs::path>(file), folder, written, to_edits(overrides),
                                 to_edits(swaps)};
           })
      .def_prop_rw(
          "lineage", [](const Manifest& self) { return to_text(self.lineage.to_json()); },
          [](Manifest& self, Text json) { self.lineage = Lineage::from_json(Json::parse(json)); })
      .def("parts",
           [](const Manifest& self) {
             return nb::make_tuple(self.file.empty() ? nb::cast("") : nb::cast(self.file),
                                   self.folder, self.written, from_edits(self.overrides),
                                   from_edits(self.swaps));
           })
      .def_static("load", Manifest::load)
      .def_static("from_text", [](Text json) { return Manifest::from_text(json); })
      .def("text", &Manifest::text)
      .def("steps",
           [](const Manifest& self, Text path) {
             const KeyPath steps = Edit{path, ""}.steps_in(Json::parse(self.text()));
             return from_names(kit::NameList(steps).get());
           })
      .def("reread", &Manifest::reread)
      .def("with_override",
           [](Manifest self, Text path, Text json) {
             self.unset = self.with_swap({path, json}).unset;  // It faces the tests of a swap.
             self.overrides.push_back({path, json});
             return self;
           })
      .def("with_swap", [](const Manifest& self, Text path, Text json) {
        return self.with_swap({path, json});
      });
  module.def("parse_assignment", [](Text assignment) {
    const Edit edit = Edit::parse(assignment);
    return nb::make_tuple(edit.path, edit.json);
  });
  module.def("parse_time", [](Text text) { return parse_time(text); });
  module.def("parse_duration", [](Text text) { return parse_duration(text); });
}

std::vector<fs::path> to_paths(const nb::list& paths) {
  std::vector<fs::path> all;
  for (const nb::handle path : paths) all.push_back(nb::cast<fs::path>(path));
  return all;
}

ComposeOptions to_options(const nb::list& plugin_paths, const nb::list& package_paths,
                          const nb::list& components, const nb::dict& frames,
                          const nb::list& allowed) {
  ComposeOptions options{to_paths(plugin_paths), to_paths(package_paths)};
  for (const nb::handle code : components) {
    options.components.push_back(nb::cast<const Code&>(code).loaded);
  }
  for (const auto [name, frame] : frames) {
    options.frames[nb::cast<std::string>(name)] = nb::cast<const Frame&>(frame).table;
  }
  for (Text name : to_names(allowed)) options.allow(name);
  return options;
}

Composed compose_from(const Manifest& manifest, const nb::list& plugin_paths,
                      const nb::list& package_paths, const nb::list& components,
                      const nb::dict& frames, const nb::list& allowed, const Composed* earlier,
                      bool look_again) {
  ComposeOptions options = to_options(plugin_paths, package_paths, components, frames, allowed);
  options.cancelled = signal_arrived;
  Composed made;
  without_gil([&] {
    made.composition = earlier == nullptr
                           ? compose(manifest, options)
                           : recompose(*earlier->composition, manifest, options,
                                       look_again ? Libraries::look_again : Libraries::keep);
  });
  return made;
}

/// Creates no component. A source that asks a server has no flag that says so. It is known by its
/// library, which also holds the external component that acts on that server.
bool may_reach_outside(const Manifest& manifest, const nb::list& plugin_paths,
                       const nb::list& package_paths) {
  const SearchPaths paths{.caller = to_paths(plugin_paths), .packages = to_paths(package_paths)};
  bool may = false;
  without_gil([&] {
    const auto registry = Registry::discover(paths, Copies::shared);
    for (const Entry& entry : manifest.entries()) {
      for (const ComponentInfo& used : registry->components()) {
        if (used.kind != entry.kind || used.name != entry.type) continue;
        may =
            may || std::ranges::any_of(registry->components(), [&](const ComponentInfo& other) {
              return (other.flags & ENVRACK_COMPONENT_EXTERNAL) != 0 &&
                     (used.kind == ENVRACK_KIND_SOURCE ? other.path == used.path : &other == &used);
            });
      }
    }
  });
  return may;
}

void bind_composition(nb::module_& module) {
  nb::class_<Frame>(module, "Frame")
      .def("__init__",
           [](Frame* self, const nb::tuple& table) { new (self) Frame{to_table(table)}; })
      .def("parts", [](const Frame& self) { return from_table(self.table->view()); });
  nb::class_<Composed>(module, "Composition")
      .def("describe",
           [](const Composed& self) {
             Json description = describe_composition(*self.composition);
             for (const std::string& notice : skipping_notices(*self.composition->registry)) {
               description["notices"].push_back(notice);
             }
             return to_text(description);
           })
      .def("is_external",
           [](const Composed& self) { return self.composition->has(ENVRACK_COMPONENT_EXTERNAL); })
      .def("builds",
           [](const Composed& self) {
             nb::dict hashes;
             for (const auto& one : self.composition->instances) {
               hashes[to_str(one->entry.place)] = to_str(one->code->library_hash);
             }
             return hashes;
           })
      .def("outline", [](const Composed& self) { return to_text(outline_of(*self.composition)); })
      .def("fingerprints",
           [](const Composed& self) { return to_text(fingerprints(*self.composition)); })
      .def("uses",
           [](const Composed& self, const Code& code) {
             return std::ranges::any_of(self.composition->instances,
                                        [&](const auto& one) { return one->code == code.loaded; });
           })
      .def("is_read",
           [](const Composed& self, Text table) { return self.composition->is_read(table); })
      .def("table", [](const Composed& self, Text name) {
        const auto found = self.composition->tables.find(name);
        return found != self.composition->tables.end() ? from_table(found->second->view())
                                                       : nb::none();
      });
  module.def("set_helper_command", [](const nb::list& words) {
    std::vector<std::string> command;
    for (const nb::handle word : words) {
      const auto bytes = nb::cast<nb::bytes>(word);
      command.emplace_back(bytes.c_str(), bytes.size());
    }
    set_helper_command(std::move(command));
  });
  module.def("may_reach_outside", may_reach_outside);
  module.def("compose", compose_from, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg(), nb::arg().none(), nb::arg());
}

nb::tuple check_from(const Manifest& manifest, Text subject, const nb::list& command,
                     const nb::list& plugin_paths, const nb::list& package_paths,
                     std::int64_t milliseconds) {
  const CheckOptions options{.plugin_paths = to_paths(plugin_paths),
                             .timeout = std::chrono::milliseconds(milliseconds),
                             .package_paths = to_paths(package_paths),
                             .cancelled = signal_arrived};
  const std::vector<std::string> words = to_names(command);
  std::vector<CheckLine> lines;
  without_gil([&] {
    lines = check_manifest(manifest, subject, words, options);
    PrivateCopy::sweep_abandoned();  // Those of a checker that crashed.
  });
  return nb::make_tuple(to_str(checks_as_json(lines)), to_str(checks_as_text(lines)));
}

void bind_checks(nb::module_& module) {
  module.def("check", check_from);
  module.def("begin_checks", begin_checks);
  module.def("make_checks", [](const Manifest& manifest, const nb::list& plugin_paths,
                               const nb::list& package_paths, const nb::list& components,
                               const nb::dict& frames, const nb::list& allowed, std::size_t first) {
    CheckSubject subject{manifest,
                         to_options(plugin_paths, package_paths, components, frames, allowed)};
    without_gil([&] { make_checks(first, [&] { return subject; }); });
  });
}

void make_stepper(Stepper* self, const Composed& composed, std::size_t lanes, std::size_t threads,
                  std::uint64_t seed, Text autoreset, bool single, bool flatten, bool copy,
                  nb::handle info) {
  const Autoreset mode = autoreset == "next_step"   ? Autoreset::next_step
                         : autoreset == "same_step" ? Autoreset::same_step
                                                    : Autoreset::disabled;
  ResultForm form{single, flatten, copy};
  if (!info.is_none()) form.info = to_names(info);
  new (self) Stepper(composed.composition, {lanes, threads, seed, mode}, form);
}

double parse_action(Stepper& self, std::size_t lane, Text name, Text text) {
  const Use rack(self);
  const SignalId id = rack->composition().signal(name, "action");
  if (lane >= rack->lanes() || !rack->composition().signals[id].has(ENVRACK_SIGNAL_ACTION)) {
    throw ActionError(kit::concat("there is no action '", name, "' in lane ", lane));
  }
  double value = 0;
  without_gil([&] { value = rack->parse_action(lane, id, text); });
  return value;
}

template <class Work>
nb::bytes bytes_from(Stepper& self, const Work& work) {
  const Use rack(self);
  std::string bytes;
  without_gil([&] { bytes = work(rack); });
  return nb::bytes(bytes.data(), bytes.size());
}

nb::list take_events(Stepper& self) {
  nb::list events;
  for (const Event& event : Use(self)->take_events()) {
    events.append(nb::make_tuple(event.lane, event.episode, event.step, to_str(event.name),
                                 to_str(event.json)));
  }
  return events;
}

nb::list take_reverts(Stepper& self) {
  nb::list all;
  for (const Revert& revert : self.take_reverts()) {
    all.append(nb::make_tuple(to_str(revert.id), to_str(revert.error),
                              from_names(kit::NameList(revert.gave_way).get()),
                              from_edits(revert.edits), Composed{revert.after}));
  }
  return all;
}

void bind_rack(nb::module_& module) {
  const auto any = nb::arg().none();
  nb::class_<Stepper>(module, "Rack")
      .def("__init__", make_stepper, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg(), nb::arg(), any)
      .def("reset", &Stepper::reset, any, any)
      .def(
          "step", [](Stepper& self, nb::handle actions) { return self.step(actions, nb::none()); },
          any)
      .def("step_some", &Stepper::step, any, any)
      .def("observe", &Stepper::observe)
      .def("policy_actions", &Stepper::policy_actions)
      .def("read", &Stepper::read)
      .def("set_setting", &Stepper::set_setting, nb::arg(), nb::arg(), any)
      .def("parse_action", parse_action)
      .def("started", [](Stepper& self) { return Use(self)->status(0) != LaneStatus::idle; })
      .def("swap",
           [](Stepper& self, const Composed& next, bool allow_space_change, bool allow_cold) {
             self.swap(next.composition, {allow_space_change, allow_cold});
           })
      .def("swaps", &Stepper::swaps)
      .def("last_swap",
           [](const Stepper& self) { return to_text(describe_swap(self.last_swap())); })
      .def("take_reverts", take_reverts)
      .def("composition", [](Stepper& self) { return Composed{Use(self)->shared_composition()}; })
      .def("snapshot",
           [](Stepper& self) {
             return bytes_from(self, [](const Use& rack) { return rack->snapshot(); });
           })
      .def("restore",
           [](Stepper& self, const nb::bytes& snapshot) {
             const Use rack(self);
             const std::string_view bytes(snapshot.c_str(), snapshot.size());
             without_gil([&] { rack->restore(bytes); });
           })
      .def("view_formats",
           [](Stepper& self) {
             const std::vector<std::string> formats = Use(self)->view_formats();
             return from_names(kit::NameList(formats).get());
           })
      .def("view",
           [](Stepper& self, std::size_t lane, Text format) {
             return bytes_from(self, [&](const Use& rack) { return rack->view(lane, format); });
           })
      .def("record_events", [](Stepper& self, bool on) { Use(self)->record_events(on); })
      .def("take_events", take_events)
      .def("close", &Stepper::close);
}

}  // namespace
}  // namespace envrack::host::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  namespace python = envrack::host::python;
  // A program may well exit with environments still open.
  nanobind::set_leak_warnings(false);
  python::import_numpy();
  python::translate_errors();
  python::bind_manifest(module);
  python::bind_components(module);
  python::bind_composition(module);
  python::bind_checks(module);
  python::bind_rack(module);
  module.def("fill_rows", python::fill_rows);
  module.attr("__version__") = ENVRACK_RELEASE;
}
