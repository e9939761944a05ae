#include "embed/embedded_rack.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <tuple>

#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "manifest/json_text.hpp"
#include "runtime/compose/plugin_vetting.hpp"
#include "runtime/describe/description.hpp"

namespace envrack::host::embed {
namespace {

using kit::concat;

Listeners listeners_of(const envrack_options& given) {
  return {[context = given.context, notice = given.notice](const std::string& text) {
            if (notice != nullptr) return notice(context, text.c_str());
            std::fprintf(stderr, "envrack: %s\n", printable(text).c_str());
          },
          [context = given.context, cancelled = given.cancelled] {
            return cancelled != nullptr && cancelled(context) != 0;
          }};
}

Manifest manifest_of(const envrack_options& given) {
  const bool has_file = given.manifest_file != nullptr;
  if (has_file == (given.manifest_text != nullptr)) {
    throw InputError("options: give one of manifest_file and manifest_text");
  }
  if (has_file && given.folder != nullptr) {
    throw InputError("options: a file's paths start from its own folder; leave `folder` out");
  }
  Manifest manifest = has_file ? Manifest::load(from_utf8(given.manifest_file))
                               : Manifest::from_text(given.manifest_text,
                                                     from_utf8(given.folder ? given.folder : ""));
  for (const std::string& assignment : kit::names_of(given.set)) {
    manifest.overrides.push_back(Edit::parse(assignment));
  }
  return manifest;
}

CompositionPtr composition_of(const envrack_options& given) {
  ComposeOptions options{.cancelled = listeners_of(given).cancelled};
  for (const std::string& path : kit::names_of(given.plugin_paths)) {
    options.plugin_paths.push_back(std::filesystem::absolute(from_utf8(path)));
  }
  for (const std::string& name : kit::names_of(given.allow)) {
    options.allow(name);
  }
  return compose(manifest_of(given), options);
}

RackOptions rack_options_of(const envrack_options& given) {
  const bool resets = given.autoreset == ENVRACK_AUTORESET_NEXT_STEP;
  if (!resets && given.autoreset != ENVRACK_AUTORESET_DISABLED) {
    throw InputError(concat("options: autoreset is ", given.autoreset,
                            "; give an ENVRACK_AUTORESET_* that this library knows"));
  }
  return {.lanes = std::max<std::size_t>(given.lanes, 1),
          .threads = given.threads,
          .seed = given.seed,
          .autoreset = resets ? Autoreset::next_step : Autoreset::disabled,
          .listeners = listeners_of(given)};
}

}  // namespace

EmbeddedRack::EmbeddedRack(const envrack_options& options)
    : rack_(composition_of(options), rack_options_of(options)) {
  take_up_composition();
}

void EmbeddedRack::follow_rack() {
  if (followed_.lock() == rack_.shared_composition()) return;
  followed_ = rack_.shared_composition();
  rack_.take_reverts();  // The caller has had a notice of each.
  if (!has_same_signals()) list_signals();
  take_up_lanes();
}

bool EmbeddedRack::has_same_signals() const {
  const std::vector<SignalInfo>& now = rack_.composition().signals;
  return std::ranges::count_if(now, &SignalInfo::is_public) == std::ssize(signals_) &&
         std::ranges::all_of(signals_, [&](const Place& place) {
           const auto facts = [](const SignalInfo& signal) {
             return std::tie(signal.name, signal.type, signal.flags, signal.shape, signal.low,
                             signal.high, signal.mask_of);
           };
           return place.id < now.size() && facts(now[place.id]) == facts(place.lent->info);
         });
}

void EmbeddedRack::list_signals() {
  const Composition& composition = rack_.composition();
  signals_.clear();
  by_name_.clear();
  derived_.clear();
  for (SignalId id = 0; id < composition.signals.size(); ++id) {
    const SignalInfo& signal = composition.signals[id];
    if (!signal.is_public()) continue;
    signals_.push_back({id, &lent_.emplace_back(signal)});
    by_name_[signal.name] = signals_.back();
    if (signal.has(ENVRACK_SIGNAL_DERIVED)) derived_.push_back({id});
  }
}

void EmbeddedRack::take_up_composition() {
  const Composition& composition = rack_.composition();
  followed_ = rack_.shared_composition();
  lent_.clear();
  list_signals();
  take_up_lanes();
  std::vector<std::string> notices = composition.notices();
  for (const std::string& notice : skipping_notices(*composition.registry)) {
    notices.push_back(notice);
  }
  for (const std::string& notice : notices) {
    if (!told_.contains(notice)) rack_.options().listeners.notice(notice);
  }
  told_ = {notices.begin(), notices.end()};
}

void EmbeddedRack::take_up_lanes() {
  observed_ = false;
  unwritten_ = rack_.composition().actions;
}

const envrack_signal* EmbeddedRack::signal_at(std::size_t index) const {
  return index < signals_.size() ? &signals_[index].lent->plain : nullptr;
}

const envrack_signal* EmbeddedRack::find_signal(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? &found->second.lent->plain : nullptr;
}

std::string EmbeddedRack::describe() const {
  return to_text(describe_composition(rack_.composition()));
}

SignalId EmbeddedRack::fitting(const char* name, envrack_type type, const void* values,
                               std::uint64_t count) const {
  const auto found = by_name_.find(std::string_view(name));
  const SignalId id =
      found != by_name_.end() ? found->second.id : rack_.composition().signal(name, "name");
  const SignalInfo& signal = rack_.composition().signals[id];
  const bool same_type = type == signal.type ||
                         (type == ENVRACK_I64 && signal.type == ENVRACK_TIME) ||
                         (type == ENVRACK_FLAG && signal.type == ENVRACK_U8);
  if (!same_type || count != rack_.lanes() * signal.count || values == nullptr) {
    throw InputError(concat("'", name, "' is ", signal.type_text(), " in each of ", rack_.lanes(),
                            " lanes; give ", rack_.lanes() * signal.count, " values of ",
                            type_name(signal.type), ", not ", values != nullptr ? count : 0, " of ",
                            type_name(type)));
  }
  return id;
}

void EmbeddedRack::read(const char* name, envrack_type type, void* values, std::uint64_t count) {
  // Observing also refuses lanes that need a reset.
  while (!observed_ || rack_.status(0) == LaneStatus::idle) {
    rack_.observe(derived_);
    observed_ = true;
    follow_rack();
  }
  const SignalId id = fitting(name, type, values, count);
  std::memcpy(values, rack_.column(id), count * size_of(type));
}

void EmbeddedRack::write(const char* name, envrack_type type, const void* values,
                         std::uint64_t count) {
  const SignalId id = fitting(name, type, values, count);
  const SignalInfo& signal = rack_.composition().signals[id];
  if (signal.has(ENVRACK_SIGNAL_SETTING)) return rack_.set_setting(id, values);
  if (!signal.has(ENVRACK_SIGNAL_ACTION)) {
    throw InputError(concat("'", name, "' is neither an action nor a setting, so only read it"));
  }
  std::memcpy(rack_.action_buffer(id), values, count * size_of(type));
  std::erase(unwritten_, id);
}

void EmbeddedRack::reset(const std::uint8_t* lanes, const std::uint64_t* seeds) {
  const std::vector<std::optional<std::uint64_t>> by_lane(seeds,
                                                          seeds ? seeds + rack_.lanes() : seeds);
  rack_.reset(mask_of(lanes), by_lane, derived_);
  observed_ = true;
}

void EmbeddedRack::ask_policy() {
  unwritten_ = rack_.composition().actions;  // A policy that fails leaves them half written.
  rack_.ask_policy();
  follow_rack();
  unwritten_.clear();
}

void EmbeddedRack::step(const std::uint8_t* lanes) {
  if (!unwritten_.empty()) {
    throw ActionError(concat("the action '", rack_.composition().signals[unwritten_[0]].name,
                             "' has not been written for this step; write every action first"));
  }
  rack_.step(mask_of(lanes), {.current = derived_});
  observed_ = true;
  unwritten_ = rack_.composition().actions;
}

std::string EmbeddedRack::after_swap(const SwapReport& report) {
  take_up_composition();
  return to_text(describe_swap(report));
}

std::string EmbeddedRack::swap(const Edit& edit, const SwapOptions& options) {
  return after_swap(rack_.swap(edit, options));
}

std::string EmbeddedRack::reload(const SwapOptions& options) {
  return after_swap(rack_.reload(options));
}

void EmbeddedRack::restore(std::string_view bytes) {
  rack_.restore(bytes);
  take_up_lanes();
}

}  // namespace envrack::host::embed
