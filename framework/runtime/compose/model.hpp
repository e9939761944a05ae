// What a component's `create` made, with all that it asked of the host. Another composition can use
// the same model if it gives the same answers.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "loader/registry.hpp"
#include "runtime/columns/shared_table.hpp"
#include "runtime/columns/signal_info.hpp"

namespace envrack::host {

struct Composition;
struct Instance;

/// An instance, in the composition that is being built around it.
struct Seat {
  Composition& composition;
  InstanceId id;
  Instance& instance;
};

/// All that a request told the component. It is empty for one that only declares something.
struct HostAnswer {
  std::string text{};  // It names the question too.
  TablePtr table{};

  bool operator==(const HostAnswer&) const = default;
};

struct HostRequest {
  /// Does for any seat what the component asked for.
  std::function<HostAnswer(const Seat&)> serve;
  HostAnswer answer;
  bool is_question;  // Otherwise it adds to the composition.
};

struct Model {
  explicit Model(std::shared_ptr<const LoadedComponent> made_by) : code(std::move(made_by)) {}
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model() {
    if (made && code->calls.destroy != nullptr) code->calls.destroy(pointer);
  }

  std::span<const HostRequest> of_create() const { return std::span(requests).first(ready_from); }
  std::span<const HostRequest> of_ready() const { return std::span(requests).subspan(ready_from); }

  std::shared_ptr<const LoadedComponent> code;
  void* pointer = nullptr;
  bool made = false;
  std::vector<HostRequest> requests;
  std::size_t ready_from = 0;
  /// It may have read what the host cannot ask for again: a folder, say, or a helper's answer.
  bool reads_unseen = false;
  std::vector<std::shared_ptr<const void>> lent;  // What it may point into.
};

}  // namespace envrack::host
