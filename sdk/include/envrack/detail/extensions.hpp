// Builds the tables of ext/ from the members that a C++ component has.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "../envrack.h"
#include "../lanes.hpp"
#include "../old_state.hpp"
#include "../setup.hpp"
#include "boundary.hpp"

namespace envrack::detail {

template <class T>
const T& model_of(const void* model) {
  return *static_cast<const T*>(model);
}

inline void write(const envrack_sink* sink, const std::string& bytes) {
  sink->write(sink, bytes.data(), bytes.size());
}

template <class T>
constexpr envrack_ext_lane_object lane_object_table() {
  using Object = decltype(std::declval<const T&>().open_lane(std::declval<const Lanes&>()));
  envrack_ext_lane_object table{};
  table.struct_size = sizeof table;
  table.open = [](const void* model, const envrack_lanes* lanes) {
    return guarded(lanes, [&] {
      lanes->objects[lanes->begin] = new Object(model_of<T>(model).open_lane(Lanes(*lanes)));
    });
  };
  table.close = [](const void*, void* object) { delete static_cast<Object*>(object); };
  if constexpr (requires { &Object::save; }) {
    table.save = [](const void*, const envrack_lanes* lanes, const envrack_sink* sink) {
      return guarded(lanes,
                     [&] { write(sink, Lanes(*lanes).object<Object>(lanes->begin).save()); });
    };
    table.load = [](const void*, const envrack_lanes* lanes, const void* bytes, uint64_t size) {
      const std::string_view saved(static_cast<const char*>(bytes), size);
      return guarded(lanes, [&] { Lanes(*lanes).object<Object>(lanes->begin).load(saved); });
    };
  }
  return table;
}

template <class T>
constexpr envrack_ext_scratch scratch_table() {
  using Scratch = decltype(std::declval<const T&>().open_scratch());
  return {sizeof(envrack_ext_scratch),
          [](const void* model) -> void* {
            try {
              return new Scratch(model_of<T>(model).open_scratch());
            } catch (...) {
              return nullptr;
            }
          },
          [](const void*, void* scratch) { delete static_cast<Scratch*>(scratch); }};
}

template <class T>
constexpr envrack_ext_strided strided_table() {
  return {sizeof(envrack_ext_strided),
          [](const void* model, const envrack_lanes* lanes, uint64_t stride) {
            return guarded(lanes,
                           [&] { model_of<T>(model).observe_strided(Lanes(*lanes), stride); });
          }};
}

template <class T>
inline constexpr auto view_formats = [] {
  std::array<const char*, T::views.size() + 1> list{};
  for (std::size_t i = 0; i < T::views.size(); ++i) list[i] = T::views[i];
  return list;
}();

template <class T>
constexpr envrack_ext_view view_table() {
  return {sizeof(envrack_ext_view), view_formats<T>.data(),
          [](const void* model, const envrack_lanes* lanes, const char* format,
             const envrack_sink* sink) {
            return guarded(lanes,
                           [&] { write(sink, model_of<T>(model).view(Lanes(*lanes), format)); });
          }};
}

template <class T>
constexpr envrack_ext_action_text action_text_table() {
  return {
      sizeof(envrack_ext_action_text), [](const void* model, const envrack_lanes* lanes,
                                          envrack_handle action, const char* text, double* value) {
        return guarded(
            lanes, [&] { *value = model_of<T>(model).parse_action(Lanes(*lanes), action, text); });
      }};
}

template <class T>
constexpr envrack_ext_live live_table() {
  envrack_ext_live table{};
  table.struct_size = sizeof table;
  if constexpr (requires { &T::grow; }) {
    table.grow = [](void* model, const envrack_host* host, int64_t time, int64_t timeout) {
      Setup setup(*host);
      return guarded(host, [&] { static_cast<T*>(model)->grow(setup, time, timeout); });
    };
  }
  if constexpr (requires { &T::idle; }) {
    table.idle = [](const void* model, const envrack_lanes* lanes) {
      return guarded(lanes, [&] { model_of<T>(model).idle(Lanes(*lanes)); });
    };
  }
  return table;
}

template <class T>
constexpr envrack_ext_migrate migrate_table() {
  return {sizeof(envrack_ext_migrate),
          [](const void* model, const envrack_lanes* lanes, const envrack_old_state* old) {
            return guarded(lanes,
                           [&] { model_of<T>(model).migrate(Lanes(*lanes), OldState(*old)); });
          }};
}

template <class T>
const void* find_extension(const envrack_component* /*self*/, const char* id) {
  [[maybe_unused]] const std::string_view wanted = id;
  if constexpr (requires { &T::open_lane; }) {
    static constexpr auto table = lane_object_table<T>();
    if (wanted == ENVRACK_EXT_LANE_OBJECT) return &table;
  }
  if constexpr (requires { &T::open_scratch; }) {
    static constexpr auto table = scratch_table<T>();
    if (wanted == ENVRACK_EXT_SCRATCH) return &table;
  }
  if constexpr (requires { &T::observe_strided; }) {
    static constexpr auto table = strided_table<T>();
    if (wanted == ENVRACK_EXT_STRIDED) return &table;
  }
  if constexpr (requires { &T::view; }) {
    static constexpr auto table = view_table<T>();
    if (wanted == ENVRACK_EXT_VIEW) return &table;
  }
  if constexpr (requires { &T::parse_action; }) {
    static constexpr auto table = action_text_table<T>();
    if (wanted == ENVRACK_EXT_ACTION_TEXT) return &table;
  }
  if constexpr (
      requires { &T::grow; } || requires { &T::idle; }) {
    static constexpr auto table = live_table<T>();
    if (wanted == ENVRACK_EXT_LIVE) return &table;
  }
  if constexpr (requires { &T::migrate; }) {
    static constexpr auto table = migrate_table<T>();
    if (wanted == ENVRACK_EXT_MIGRATE) return &table;
  }
  return nullptr;
}

}  // namespace envrack::detail
