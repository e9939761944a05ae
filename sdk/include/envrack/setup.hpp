// What a component's constructor and `ready` receive. host.h has each service's contract.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "host.h"
#include "signal.hpp"
#include "table.hpp"
#include "value.hpp"

namespace envrack {

/// The first time at which every component has its history, and which one is the last to.
struct WarmUp {
  std::int64_t time;
  std::string place;
};

class Setup {
 public:
  explicit Setup(const envrack_host& host) : host_(&host) {}

  const envrack_host& host() const { return *host_; }

  Value parameter(const std::string& path) const {
    return {*host_, host_->parameter(host_, path.c_str()), path};
  }

  template <class T>
  Output<T> declare(Signal signal) {
    if constexpr (type_of<T> == ENVRACK_BYTES) {
      static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 64,
                    "state is copied as bytes: keep it flat, with no pointers");
      signal.shape.push_back(sizeof(T));
    }
    return {declare(type_of<T>, signal)};
  }

  /// Private state: `count` values a lane.
  template <class T>
  Output<T> state(const std::string& name, std::size_t count = 1) {
    Signal signal{.name = name, .flags = flags::private_};
    if (count != 1) signal.shape = {count};
    return declare<T>(signal);
  }

  /// A feature's output, which its `observe` fills.
  template <class T = float>
  Output<T> observation(Signal signal) {
    signal.flags |= flags::observed | flags::derived;
    return declare<T>(signal);
  }

  /// Declares ACTION_mask, which `observe` fills. `mask_of` in signal.h has the contract. The
  /// action must have been declared already; for a later one, call `declare` with `mask_of`.
  Output<Flag> action_mask(const std::string& action);

  /// A reward's value, which its `step` writes.
  Output<double> reward() { return declare<double>({}); }

  template <class T>
  Input<T> input(const std::string& name, std::size_t count = 1) {
    return {use<T>(name, count, ENVRACK_READ)};
  }
  template <class T>
  Input<T> previous(const std::string& name, std::size_t count = 1) {
    return {use<T>(name, count, ENVRACK_READ_PREVIOUS)};
  }
  template <class T>
  Input<T> initial(const std::string& name, std::size_t count = 1) {
    return {use<T>(name, count, ENVRACK_READ_INITIAL)};
  }
  template <class T>
  Output<T> edit(const std::string& name, std::size_t count = 1) {
    return {use<T>(name, count, ENVRACK_EDIT)};
  }

  /// A scalar of whatever numeric type it was declared with, if it has been declared so far.
  NumberInput number(const std::string& name, envrack_access access = ENVRACK_READ) {
    const envrack_signal* signal = find_signal(name);
    const bool numeric = signal != nullptr && is_numeric(signal->type);
    const envrack_type type = numeric ? signal->type : envrack_type{ENVRACK_F64};
    return {checked(host_->use(host_, name.c_str(), type, 1, access)), type};
  }

  const envrack_signal* find_signal(const std::string& name) const {
    return host_->find_signal(host_, name.c_str());
  }

  std::vector<const envrack_signal*> signals() const {
    std::vector<const envrack_signal*> all;
    while (const auto* next = host_->signal_at(host_, narrow(all.size()))) all.push_back(next);
    return all;
  }

  std::optional<Table> find_table(const std::string& name) const {
    const envrack_table* found = host_->find_table(host_, name.c_str());
    return found != nullptr ? std::optional(Table(*found, name)) : std::nullopt;
  }

  /// Refuses an unknown name, blaming `parameter`.
  Table table(const std::string& name, const std::string& parameter = "") const {
    if (auto found = find_table(name)) return *found;
    std::vector<std::string> known;
    while (const char* next = host_->table_name_at(host_, narrow(known.size()))) {
      known.emplace_back(next);
    }
    throw Refusal(parameter, kit::unknown_name("table", name, known) +
                                 ". Tables are the keys of the manifest's \"data\"");
  }

  /// An empty name stands for the component's key, which is what a source wants. The result's
  /// name() is the one under which others find the table.
  Table publish(const NewTable& table, const std::string& name = "");

  Value constant(const std::string& name) const {
    return {*host_, host_->find_constant(host_, name.c_str()), ""};
  }
  void publish_constant(const std::string& name, double number) {
    publish_value(name, value_of(ENVRACK_VALUE_NUMBER, number, nullptr));
  }
  void publish_constant(const std::string& name, const std::string& text) {
    publish_value(name, value_of(ENVRACK_VALUE_TEXT, 0, text.c_str()));
  }
  void publish_constant(const std::string& name, const std::vector<std::string>& texts);

  void warm_at(std::int64_t time) { host_->warm_at(host_, time); }
  WarmUp warm_up() const {
    const char* place = "";
    const std::int64_t time = host_->warm_time(host_, &place);
    return {time, place};
  }
  void allow_passes(std::size_t passes) { host_->allow_passes(host_, narrow(passes)); }
  void notice(const std::string& text) { host_->notice(host_, text.c_str()); }
  bool cancelled() const { return host_->cancelled(host_) != 0; }

 private:
  /// Saturates, so that the host refuses an oversized count and never sees a wrapped one.
  static std::uint32_t narrow(std::size_t count) {
    return static_cast<std::uint32_t>(std::min<std::size_t>(count, UINT32_MAX));
  }

  /// The host has already recorded the real reason, and keeps the first that it hears.
  static envrack_handle checked(envrack_handle handle) {
    if (handle == ENVRACK_NO_HANDLE) throw Refusal("the host refused a signal");
    return handle;
  }

  static envrack_value value_of(std::int32_t kind, double number, const char* text) {
    return {sizeof(envrack_value), kind, number, text, nullptr, nullptr};
  }

  void publish_value(const std::string& name, const envrack_value& value) {
    host_->publish_constant(host_, name.c_str(), &value);
  }

  template <class T>
  envrack_handle use(const std::string& name, std::size_t count, envrack_access access) {
    if constexpr (type_of<T> == ENVRACK_BYTES) count *= sizeof(T);
    return checked(host_->use(host_, name.c_str(), type_of<T>, narrow(count), access));
  }

  envrack_handle declare(envrack_type type, const Signal& signal);

  const envrack_host* host_;
};

inline envrack_handle Setup::declare(envrack_type type, const Signal& signal) {
  const kit::NameList categories(signal.categories);
  std::array<kit::NameList, ENVRACK_MAX_RANK> labels;
  envrack_signal plain{};
  plain.struct_size = sizeof plain;
  plain.type = type;
  plain.name = signal.name.c_str();
  plain.description = signal.description.c_str();
  plain.flags = signal.flags;
  plain.rank = narrow(signal.shape.size());
  plain.low = signal.low;
  plain.high = signal.high;
  plain.categories = categories.get();
  if (!signal.edited_with.empty()) plain.edited_with = signal.edited_with.c_str();
  if (!signal.mask_of.empty()) plain.mask_of = signal.mask_of.c_str();
  for (std::size_t axis = 0; axis < std::min(signal.shape.size(), labels.size()); ++axis) {
    plain.shape[axis] = narrow(signal.shape[axis]);
    if (axis < signal.labels.size()) labels[axis] = kit::NameList(signal.labels[axis]);
    plain.labels[axis] = labels[axis].get();
  }
  return checked(host_->declare(host_, &plain));
}

inline Output<Flag> Setup::action_mask(const std::string& action) {
  const envrack_signal* masked = find_signal(action);
  if (masked == nullptr || (masked->flags & flags::action) == 0 || masked->type == ENVRACK_F64 ||
      masked->type == ENVRACK_F32) {
    throw Refusal("a mask needs an action of whole numbers, and there is none named '" + action +
                  "' so far");
  }
  // The host has held an integer action's bounds within 2^53.
  const auto choices =
      static_cast<std::size_t>(std::floor(masked->high) - std::ceil(masked->low) + 1);
  Signal mask{.name = action + "_mask",
              .description = "Which values of '" + action + "' the next step may sensibly choose",
              .flags = flags::derived,
              .shape = {choices},
              .labels = {kit::names_of(masked->categories)},
              .mask_of = masked->name};
  if (masked->rank > 0) {
    mask.shape.insert(mask.shape.begin(), count_of(*masked));
    mask.labels.emplace(mask.labels.begin());
  }
  return declare<Flag>(mask);
}

inline Table Setup::publish(const NewTable& table, const std::string& name) {
  const std::size_t count = table.columns.size();
  std::vector<kit::NameList> labels(count);
  std::vector<kit::NameList> categories(count);
  std::vector<envrack_column> columns(count);
  std::vector<const envrack_column*> list(count + 1);
  for (std::size_t i = 0; i < count; ++i) {
    const NewColumn& column = table.columns[i];
    labels[i] = kit::NameList(column.labels);
    categories[i] = kit::NameList(column.categories);
    columns[i] = {sizeof(envrack_column), column.type,   column.name.c_str(), column.flags,
                  narrow(column.width),   column.values, labels[i].get(),     categories[i].get()};
    list[i] = &columns[i];
  }
  const envrack_table plain{sizeof(envrack_table), table.flags,  table.rows, table.stamps,
                            table.known_at,        table.period, list.data()};
  const auto* copy = host_->publish_table(host_, name.empty() ? nullptr : name.c_str(), &plain);
  if (copy == nullptr) throw Refusal("the host refused a table");
  return {*copy, name.empty() ? constant(ENVRACK_OWN_KEY).text() : name};
}

inline void Setup::publish_constant(const std::string& name,
                                    const std::vector<std::string>& texts) {
  std::vector<envrack_value> items(texts.size());
  std::vector<const envrack_value*> pointers(texts.size() + 1);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    items[i] = value_of(ENVRACK_VALUE_TEXT, 0, texts[i].c_str());
    pointers[i] = &items[i];
  }
  envrack_value list = value_of(ENVRACK_VALUE_LIST, 0, nullptr);
  list.items = pointers.data();
  publish_value(name, list);
}

}  // namespace envrack
