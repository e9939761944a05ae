#include "runtime/compose/composer.hpp"

#include <algorithm>
#include <utility>

#include <envrack/ext/audit.h>
#include <envrack/ext/persist.h>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/memory.hpp"
#include "core/weak_pool.hpp"
#include "manifest/json_text.hpp"
#include "runtime/compose/host_services.hpp"
#include "runtime/compose/plugin_vetting.hpp"
#include "runtime/compose/policy_wiring.hpp"
#include "runtime/compose/requests.hpp"
#include "runtime/compose/wiring.hpp"
#include "runtime/guard/fallbacks.hpp"
#include "runtime/guard/isolation.hpp"
#include "runtime/guard/trial.hpp"
#include "runtime/live/feed.hpp"

namespace envrack::host {
namespace {

using kit::concat;

/// "1" and "1.2" both accept 1.2.3.
void check_pin(const Entry& entry, const std::string& version) {
  if (entry.version.empty() || version == entry.version ||
      version.starts_with(entry.version + ".")) {
    return;
  }
  throw InputError(concat(entry.place, ".version: the manifest pins '", entry.type, "' to ",
                          entry.version, ", but the version found is ", version,
                          "; install the pinned one, or change the pin"));
}

/// An extension's table never grows under one id. So a short one is malformed, and not just old.
template <class Table, class... Field>
void check_extension(const Instance& instance, const char* id, Field Table::*... required) {
  const auto* table = instance.extension<Table>(id);
  if (table == nullptr) return;
  if (table->struct_size >= sizeof(Table) && (... && (table->*required != nullptr))) return;
  throw Failure(concat(instance.label(), ": its table for '", id,
                       "' lacks a function, or its struct_size is too small"));
}

void check_extensions(const Instance& instance) {
  check_extension(instance, ENVRACK_EXT_ACTION_TEXT, &envrack_ext_action_text::parse);
  check_extension(instance, ENVRACK_EXT_LANE_OBJECT, &envrack_ext_lane_object::open,
                  &envrack_ext_lane_object::close);
  check_extension<envrack_ext_live>(instance, ENVRACK_EXT_LIVE);
  check_extension(instance, ENVRACK_EXT_MIGRATE, &envrack_ext_migrate::migrate);
  check_extension(instance, ENVRACK_EXT_SCRATCH, &envrack_ext_scratch::open,
                  &envrack_ext_scratch::close);
  check_extension(instance, ENVRACK_EXT_STRIDED, &envrack_ext_strided::observe);
  check_extension(instance, ENVRACK_EXT_VIEW, &envrack_ext_view::write);
}

/// Only a table's source knows the file and the line at fault, and its notices are not shown when
/// composing fails. So these are those that speak of a column that the refusal names.
std::string notices_of_columns(const Seat& seat, std::string_view refusal) {
  std::string text;
  for (const auto& [name, table] : seat.instance.tables_read) {
    for (const envrack_column& column : table->columns()) {
      const std::string named = concat("column '", column.name, "'");
      if (refusal.find(concat(named, " of table '", name, "'")) == refusal.npos) continue;
      for (const auto& source : seat.composition.instances) {
        if (!source->tables.contains(name)) continue;
        for (const std::string& notice : source->notices) {
          if (notice.find(named) != notice.npos)
            text += concat(". From ", source->entry.place, ": ", notice);
        }
      }
    }
  }
  return text;
}

void check_and_create(const Seat& seat, Model& model) {
  {
    const InCall marker(seat.instance, Stage::extension);
    check_extensions(seat.instance);
  }
  try {
    call_create(seat, model);
  } catch (const InputError& error) {
    const std::string notices = notices_of_columns(seat, error.what());
    if (notices.empty()) throw;
    throw InputError(error.what() + notices);
  }
}

void check_declarations(const Composition& composition, const Instance& instance) {
  const auto declares = [&](const auto& test) {
    return std::any_of(instance.ports.begin(), instance.ports.end(), [&](const Port& port) {
      return port.declared && test(composition.signals[port.signal]);
    });
  };
  const auto is_derived = [](const SignalInfo& signal) {
    return signal.has(ENVRACK_SIGNAL_DERIVED);
  };
  if (declares(is_derived) && instance.calls().observe == nullptr) {
    throw Failure(instance.label() + ": it declares a derived signal, but has no `observe`");
  }
  const auto is_term = [&](const SignalInfo& signal) {
    return signal.declared_name.empty() && signal.type == ENVRACK_F64 && signal.shape.empty() &&
           !is_derived(signal);
  };
  if (instance.entry.kind == ENVRACK_KIND_REWARD &&
      (!declares(is_term) || instance.calls().step == nullptr)) {
    throw Failure(instance.label() +
                  ": a reward must declare an unnamed F64 scalar, and write it in `step`");
  }
}

/// Four sorts of component are always created again. A source reads the world, which the host
/// cannot watch, and an external component acts on it. One that keeps to the caller's thread, as
/// those in Python do, may change its model. And ABI 1.0 promised a `create` for each swap.
bool may_share_model(const Instance& instance) {
  return !instance.is_source() && !instance.is_external() && instance.code->abi_minor > 0 &&
         (instance.calls().flags & ENVRACK_COMPONENT_CALLER_THREAD) == 0;
}

std::string model_key(const Instance& instance) {
  return concat(instance.code->identity(), " ", instance.entry.id, " ",
                instance.parameters.complete);
}

}  // namespace

Composer::Composer(const Manifest& manifest, const ManifestContents& contents,
                   const ComposeOptions& options, std::shared_ptr<const Registry> registry,
                   const Composition* earlier)
    : built_(std::make_shared<Composition>()), earlier_(earlier) {
  built_->manifest = manifest;
  built_->contents = contents;
  built_->options = options;
  built_->registry = std::move(registry);
}

CompositionPtr Composer::compose() {
  update_held_back(built_->options.held_back, earlier_, *built_->registry);
  require_plugins(built_->contents.requirements, *built_->registry, built_->options.components);
  // A typo anywhere is reported before a large file is read.
  std::vector<Instance> prepared;
  prepared.reserve(built_->contents.entries.size());
  for (const Entry& entry : built_->contents.entries) prepared.push_back(prepare(entry));
  while (!add_all(prepared)) continue;
  for (InstanceId id = 0; id < editable_.size(); ++id) {
    const auto model = own_model(id);
    if (!model) continue;
    if (model->code->calls.ready != nullptr) try_call_first(seat(id), *model, earlier_, call_ready);
    call_ready(seat(id), *model);
  }
  for (InstanceId id = 0; id < editable_.size(); ++id) {
    if (editable_[id] != nullptr) connect_ports(*built_, id, *editable_[id]);
  }
  finish_signals(*built_);
  connect_policy(*built_);
  check_isolation(*built_, earlier_);
  built_->plan = Plan::of(*built_);
  for (InstanceId id = 0; id < editable_.size() && !built_->options.afresh; ++id) {
    const Instance& instance = *built_->instances[id];
    if (own_model(id) && may_share_model(instance) && !instance.model_owner->reads_unseen) {
      WeakPool<Model>::add(model_key(instance), instance.model_owner);
    }
  }
  // Reading a file takes more memory than its table, which may have been there already.
  const auto is_large = [](const auto& named) { return named.second->is_large(); };
  if (earlier_ == nullptr && std::ranges::any_of(built_->tables, is_large)) release_freed_memory();
  return built_;
}

CompositionPtr Composer::compose_reloaded() {
  reloading_ = true;
  return compose();
}

CompositionPtr Composer::compose_grown(const Composition& earlier,
                                       const std::map<std::string, TablePtr>& tables) {
  Composer composer(earlier.manifest, earlier.contents, earlier.options, earlier.registry,
                    &earlier);
  composer.grown_ = tables;
  return composer.compose();
}

CompositionPtr Composer::compose_source(const Entry& source) {
  begin();
  add(prepare(source));
  call_ready(seat(0), *own_model(0));
  return built_;
}

Instance Composer::prepare(const Entry& entry) const {
  Instance instance;
  instance.entry = entry;
  instance.code = load(entry);
  instance.parameters = check_parameters(entry, instance.code->info.schema);
  instance.stream = hash_bytes(entry.id);
  return instance;
}

void Composer::begin() {
  auto blank = std::make_shared<Composition>();
  blank->manifest = built_->manifest;
  blank->contents = built_->contents;
  blank->options = built_->options;
  blank->registry = built_->registry;
  built_ = std::move(blank);
  editable_.clear();
  for (const auto& [name, json] : built_->options.constants) {
    built_->constants[name] = std::make_shared<ValueTree>(json);
  }
  if (const Json leaks = built_->contents.intended_leaks; !leaks.empty()) {
    built_->constants[ENVRACK_INTENDED_LEAKS] = std::make_shared<ValueTree>(to_text(leaks));
  }
  if (!built_->contents.persist.empty()) {
    built_->constants[ENVRACK_PERSIST_ON] = std::make_shared<ValueTree>(std::string("1"));
  }
  add_own_signals(*built_);
}

bool Composer::add_all(const std::vector<Instance>& prepared) {
  begin();
  for (const Instance& instance : prepared) {
    if (!instance.is_policy()) add(instance);
  }
  if (built_->instances.back()->entry.kind != ENVRACK_KIND_REWARD) add_default_reward();
  if (prepared.back().is_policy()) add(prepared.back());
  // No `ready` changes what another is told, so these need not wait for their turn.
  const std::size_t known = outdated_.size();
  for (InstanceId id = 0; id < editable_.size(); ++id) {
    if (editable_[id] == nullptr || own_model(id)) continue;
    if (serve_again(editable_[id]->model_owner->of_ready(), seat(id))) continue;
    outdated_.insert(editable_[id]->entry.id);
  }
  return outdated_.size() == known;
}

void Composer::add(const Instance& prepared) {
  // How a policy wants its lanes must not slow the steps, in which it has no part.
  const std::uint32_t flags = prepared.calls().flags;
  built_->flags |= prepared.is_policy() ? flags & ENVRACK_COMPONENT_EXTERNAL : flags;
  const auto made = created_.find(prepared.entry.id);
  if (const auto source = reusable_source(prepared)) {
    built_->instances.push_back(source);
    editable_.push_back(nullptr);
  } else if (prepared.is_source() && made != created_.end()) {
    built_->instances.push_back(made->second.first);
    editable_.push_back(made->second.first.get());
  } else {
    const auto instance = std::make_shared<Instance>(prepared);
    built_->instances.push_back(instance);
    editable_.push_back(instance.get());
    if (const Instance* playing = policy_to_keep(prepared)) {
      instance->paths = playing->paths;
      instance->file_hashes = playing->file_hashes;
    }
    const auto serves = [this](const ModelPtr& model) { return take_up(model); };
    if (std::ranges::none_of(candidates(prepared), serves)) create();
  }
  take_publications(*built_->instances.back());
}

const Instance* Composer::policy_to_keep(const Instance& wanted) const {
  return wanted.is_policy() && !grown_.empty() ? earlier_->policy() : nullptr;
}

std::vector<Composer::ModelPtr> Composer::candidates(const Instance& wanted) const {
  const std::string& id = wanted.entry.id;
  if (created_.contains(id)) return {created_.at(id).second};
  if (const Instance* playing = policy_to_keep(wanted); playing && !outdated_.contains(id)) {
    return {playing->model_owner};
  }
  if (!may_share_model(wanted) || built_->options.afresh || outdated_.contains(id)) return {};
  std::vector<ModelPtr> models = WeakPool<Model>::find(model_key(wanted));
  std::ranges::reverse(models);
  const auto before =
      earlier_ != nullptr && !reloading_ ? earlier_->find_instance(id) : std::nullopt;
  const ModelPtr last = before ? earlier_->instances[*before]->model_owner : nullptr;
  const auto others = std::stable_partition(models.begin(), models.end(),
                                            [&](const ModelPtr& model) { return model == last; });
  // Another's plugin may have read a file or a variable by itself, and a new environment or a
  // reload is how users have that read again.
  if (!is_shipped(wanted.code->info.path)) models.erase(others, models.end());
  return models;
}

bool Composer::take_up(const ModelPtr& model) {
  Instance& instance = *editable_.back();
  const Instance untouched = instance;
  const std::size_t signals = built_->signals.size();
  const std::uint32_t passes = built_->passes;
  if (!serve_again(model->of_create(), seat(editable_.size() - 1))) {
    instance = untouched;
    built_->signals.resize(signals);
    built_->passes = passes;
    return false;
  }
  instance.model_owner = model;
  instance.model = model->pointer;
  return true;
}

void Composer::create() {
  Instance& instance = *editable_.back();
  const auto model = std::make_shared<Model>(instance.code);
  instance.model_owner = model;
  try_call_first(seat(editable_.size() - 1), *model, earlier_, check_and_create);
  check_and_create(seat(editable_.size() - 1), *model);
  instance.model = model->pointer;
  check_declarations(*built_, instance);
  instance.feed = Feed::of(instance);
  created_[instance.entry.id] = {std::const_pointer_cast<Instance>(built_->instances.back()),
                                 model};
}

std::shared_ptr<Model> Composer::own_model(InstanceId id) const {
  const auto made = created_.find(built_->instances[id]->entry.id);
  return made != created_.end() ? made->second.second : nullptr;
}

void Composer::add_default_reward() {
  const auto named = built_->constants.find(ENVRACK_DEFAULT_REWARD);
  if (named == built_->constants.end() || named->second->root().text == nullptr) {
    throw InputError(
        R"(reward: missing, and this env has no default; add "reward": {"type": ...})");
  }
  const std::string type = named->second->root().text;
  add(prepare({.kind = ENVRACK_KIND_REWARD,
               .place = "reward",
               .key = type,
               .id = "reward." + type,
               .type = type}));
}

std::shared_ptr<const LoadedComponent> Composer::load(const Entry& entry) const {
  std::shared_ptr<const LoadedComponent> code;
  const auto held = built_->options.held_back.find(entry.id);
  if (held != built_->options.held_back.end() && held->second.code->info.name == entry.type) {
    code = held->second.code;
  }
  for (const auto& candidate : built_->options.components) {
    if (candidate->info.kind == entry.kind && candidate->info.name == entry.type) code = candidate;
  }
  try {
    if (!code) code = built_->registry->load(entry.kind, entry.type);
  } catch (const InputError& error) {
    throw InputError(concat(entry.place, ".type: ", error.what()));
  }
  check_pin(entry, code->info.version);
  return code;
}

std::shared_ptr<const Instance> Composer::reusable_source(const Instance& wanted) const {
  if (!wanted.is_source() || earlier_ == nullptr ||
      earlier_->manifest.folder != built_->manifest.folder) {
    return nullptr;
  }
  const auto unchanged = [&](const auto& read) {
    const auto& frames = built_->options.frames;
    const auto& from = frames.contains(read.first) ? frames : built_->tables;
    return from.contains(read.first) && from.at(read.first) == read.second;
  };
  for (const auto& source : earlier_->instances) {
    if (source->entry.id == wanted.entry.id && source->feed && !grown_.empty()) return source;
    if (source->entry.id == wanted.entry.id && source->code->original == wanted.code->original &&
        source->parameters.complete == wanted.parameters.complete &&
        source->entry.stated == wanted.entry.stated &&
        std::all_of(source->tables_read.begin(), source->tables_read.end(), unchanged)) {
      return source;
    }
  }
  return nullptr;
}

TablePtr Composer::present_table(const Instance& instance, const std::string& name) const {
  const auto& replaced = built_->options.replaced_tables;
  if (instance.is_source() && replaced.contains(name)) {
    return replaced.at(name);
  }
  if (!instance.feed || editable_.back() != nullptr) return instance.tables.at(name);
  // Not the feed's newest: another rack may have grown it, and a swap must not change the data.
  return (grown_.contains(name) ? grown_ : earlier_->tables).at(name);
}

void Composer::take_publications(const Instance& instance) {
  for (const auto& [name, published] : instance.tables) {
    const TablePtr table = present_table(instance, name);
    built_->live = built_->live || (instance.feed && is_open(*table));
    if (!built_->tables.emplace(name, table).second) {
      throw InputError(concat(instance.label(), ": it publishes the table '", name,
                              "', a name that is taken; rename that entry of \"data\""));
    }
  }
  for (const auto& [name, value] : instance.constants) {
    const auto [at, fresh] = built_->constants.emplace(name, value);
    if (!fresh && at->second->json() != value->json()) {
      throw InputError(concat(instance.label(), ": it sets the constant '", name,
                              "', which already has another value; check that it belongs here"));
    }
  }
}

}  // namespace envrack::host
