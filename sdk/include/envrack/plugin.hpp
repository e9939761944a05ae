// Turns C++ classes into components. A component is a class with
//
//   static constexpr envrack::About about{...};
//   explicit Name(envrack::Setup&);
//
// and whichever of these public members it needs, its own or inherited. component.h says when each
// runs.
//
//   void ready(envrack::Setup&);
//   void reset(const envrack::Lanes&) const;      likewise validate, act, advance, step, observe
//   Object open_lane(const envrack::Lanes&) const;                      ext/lane_object.h
//       where Object may have `std::string save() const` and `void load(std::string_view)`
//   Scratch open_scratch() const;                                       ext/scratch.h
//   void observe_strided(const envrack::Lanes&, std::size_t stride) const;   ext/strided.h
//   static constexpr std::array views{"json"};                          ext/view.h
//   std::string view(const envrack::Lanes&, std::string_view format) const;
//   double parse_action(const envrack::Lanes&, envrack_handle, std::string_view) const;
//   void grow(envrack::Setup&, std::int64_t time, std::int64_t timeout);   ext/live.h
//   void idle(const envrack::Lanes&) const;
//   void migrate(const envrack::Lanes&, const envrack::OldState&) const;   ext/migrate.h
//
// ENVRACK_PLUGIN(First, Second) then defines the library's entry.
#pragma once

#include <array>
#include <cstdint>

#include "detail/boundary.hpp"
#include "detail/extensions.hpp"
#include "envrack.h"
#include "lanes.hpp"
#include "old_state.hpp"
#include "setup.hpp"

namespace envrack {

enum class Kind : envrack_kind {
  source = ENVRACK_KIND_SOURCE,
  env = ENVRACK_KIND_ENV,
  action = ENVRACK_KIND_ACTION,
  exchange = ENVRACK_KIND_EXCHANGE,
  feature = ENVRACK_KIND_FEATURE,
  reward = ENVRACK_KIND_REWARD,
  policy = ENVRACK_KIND_POLICY,
};

/// component.h explains the fields.
struct About {
  Kind kind{};
  const char* name = nullptr;
  const char* version = "1.0.0";
  const char* summary = "";
  const char* schema = nullptr;
  std::uint32_t flags = 0;
  std::uint32_t state_revision = 0;
};

namespace detail {

// It calls by name, since GCC takes a pointer to an inherited member for an aliasing fault.
#define ENVRACK_DETAIL_STAGE(name)                                                       \
  if constexpr (requires(const T& shared, const Lanes& range) { shared.name(range); }) { \
    component.name = [](const void* model, const envrack_lanes* lanes) {                 \
      return guarded(lanes, [&] { model_of<T>(model).name(Lanes(*lanes)); });            \
    };                                                                                   \
  } else {                                                                               \
    static_assert(                                                                       \
        !requires { &T::name; },                                                         \
        "a stage must be const, since threads share the model: keep state in signals");  \
  }

template <class T>
constexpr envrack_component describe() {
  envrack_component component{};
  component.struct_size = sizeof component;
  component.kind = static_cast<envrack_kind>(T::about.kind);
  component.name = T::about.name;
  component.version = T::about.version;
  component.summary = T::about.summary;
  component.schema = T::about.schema;
  component.flags = T::about.flags;
  component.state_revision = T::about.state_revision;
  component.create = [](const envrack_component*, const envrack_host* host, void** model) {
    Setup setup(*host);
    return guarded(host, [&] { *model = new T(setup); });
  };
  component.destroy = [](void* model) { delete static_cast<T*>(model); };
  if constexpr (requires { &T::ready; }) {
    component.ready = [](void* model, const envrack_host* host) {
      Setup setup(*host);
      return guarded(host, [&] { static_cast<T*>(model)->ready(setup); });
    };
  }
  ENVRACK_DETAIL_STAGE(reset)
  ENVRACK_DETAIL_STAGE(validate)
  ENVRACK_DETAIL_STAGE(act)
  ENVRACK_DETAIL_STAGE(advance)
  ENVRACK_DETAIL_STAGE(step)
  ENVRACK_DETAIL_STAGE(observe)
  component.extension = find_extension<T>;
  return component;
}

#undef ENVRACK_DETAIL_STAGE

}  // namespace detail

/// The C descriptor of a class, for registering it from within a process.
template <class T>
inline constexpr envrack_component component_of = detail::describe<T>();

namespace detail {

template <class... Components>
const envrack_plugin* plugin_of() {
  static constexpr std::array<const envrack_component*, sizeof...(Components) + 1> components{
      &component_of<Components>..., nullptr};
  static constexpr envrack_plugin plugin{sizeof(envrack_plugin), ENVRACK_ABI_MAJOR,
                                         ENVRACK_ABI_MINOR, components.data()};
  return &plugin;
}

}  // namespace detail
}  // namespace envrack

#define ENVRACK_PLUGIN(...)                                         \
  extern "C" ENVRACK_EXPORT const envrack_plugin* envrack_entry() { \
    return ::envrack::detail::plugin_of<__VA_ARGS__>();             \
  }
