// The services of host.h as requests that can be served again, for another composition.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "runtime/composition.hpp"

namespace envrack::host {

// What a seat is shown.
const SignalInfo* visible_signal(const Seat& seat, const std::string& name);
const SignalInfo* visible_signal(const Seat& seat, std::uint32_t index);
std::map<std::string, TablePtr> visible_tables(const Seat& seat);
std::optional<std::string> visible_table_name(const Seat& seat, std::uint32_t index);
std::shared_ptr<const ValueTree> visible_constant(const Seat& seat, const std::string& name);
const Instance& last_to_warm(const Seat& seat);

/// Each has no answer yet.
namespace requests {

/// `resolved` is what `path` means at the seat `first`, and wherever paths start as they do there.
HostRequest resolve_path(const Seat& first, const std::string& path,
                         const std::filesystem::path& resolved);
HostRequest find_signal(const std::string& name);
HostRequest signal_at(std::uint32_t index);
HostRequest find_table(const std::string& name);
HostRequest table_name_at(std::uint32_t index);
HostRequest find_constant(const std::string& name);
HostRequest warm_time();

HostRequest declare(const SignalInfo& signal);
HostRequest use(const Port& port);
/// An empty name stands for the component's key.
HostRequest publish_table(const std::string& name, const TablePtr& table);
/// The text of its answer.
std::string publication_of(const std::string& name);
HostRequest publish_constant(const std::string& name,
                             const std::shared_ptr<const ValueTree>& value);
HostRequest warm_at(std::int64_t time);
HostRequest allow_passes(std::uint32_t passes);
HostRequest notice(const std::string& text);

}  // namespace requests

/// Serves them to a seat, until one gets another answer than it has or is refused. Returns whether
/// none did.
bool serve_again(std::span<const HostRequest> all, const Seat& seat);

}  // namespace envrack::host
