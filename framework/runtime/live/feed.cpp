#include "runtime/live/feed.hpp"

#include <algorithm>
#include <chrono>

#include "core/error.hpp"
#include "runtime/compose/host_services.hpp"
#include "runtime/machine.hpp"

namespace envrack::host {

using kit::concat;

std::shared_ptr<Feed> Feed::of(const Instance& instance) {
  const auto* calls = instance.extension<envrack_ext_live>(ENVRACK_EXT_LIVE);
  if (!instance.is_source() || calls == nullptr || calls->grow == nullptr ||
      std::none_of(instance.tables.begin(), instance.tables.end(),
                   [](const auto& named) { return is_open(*named.second); })) {
    return nullptr;
  }
  auto feed = std::make_shared<Feed>();
  feed->generation_ = fork_generation();
  feed->newest_ = instance.tables;
  feed->told_ = instance.notices;
  return feed;
}

Feed::Tables Feed::grow(const Instance& source, const Composition& composition, std::int64_t time,
                        std::int64_t timeout, const Listeners& listeners) {
  if (generation_ != fork_generation()) {
    throw InputError(source.label() +
                     ": a forked child cannot share its parent's live source; make the "
                     "environment in the child");
  }
  std::unique_lock lock(mutex_, std::defer_lock);
  // GCC 12's ThreadSanitizer does not see a lock that is taken by the steady clock.
  while (!lock.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(50))) {
    if (listeners.cancelled && listeners.cancelled()) throw Interrupted("interrupted");
  }
  const bool open = std::any_of(newest_.begin(), newest_.end(),
                                [](const auto& named) { return is_open(*named.second); });
  if (Tables newer = newer_than(composition); !open || (timeout > 0 && !newer.empty()))
    return newer;

  // The source's own instance is shared and must not change, so a stand-in takes what it publishes.
  Composition stage;
  stage.manifest.folder = composition.manifest.folder;
  stage.tables = source.tables_read;
  const auto stand_in = std::make_shared<Instance>();
  stand_in->entry = source.entry;
  stand_in->code = source.code;
  stand_in->values = source.values;
  stage.instances = {stand_in};
  std::size_t passed_on = 0;
  const auto pass_on_notices = [&] {
    for (; passed_on < stand_in->notices.size(); ++passed_on) {
      const std::string& text = stand_in->notices[passed_on];
      if (!listeners.notice || std::ranges::find(told_, text) != told_.end()) continue;
      listeners.notice(concat(source.entry.place, ": ", text));
    }
  };
  // A source that is held up polls this, and then what it has to say should not wait.
  stage.options.cancelled = [&] {
    pass_on_notices();
    return listeners.cancelled && listeners.cancelled();
  };
  call_grow(stage, *stand_in, source, time, timeout);
  for (const auto& [name, table] : stand_in->tables) {
    try {
      take(name, table, stand_in->notices);
    } catch (const Error& error) {
      throw Failure(concat(source.label(), ": table '", name, "': ", error.what()));
    }
  }
  pass_on_notices();
  if (!stand_in->tables.empty()) told_ = stand_in->notices;
  return newer_than(composition);
}

Feed::Tables Feed::newer_than(const Composition& composition) const {
  Tables newer = newest_;
  std::erase_if(newer, [&](const auto& named) {
    return composition.tables.at(named.first) == named.second ||
           composition.options.replaced_tables.contains(named.first);
  });
  return newer;
}

void Feed::take(const std::string& name, const TablePtr& offered,
                std::vector<std::string>& notices) {
  const auto found = newest_.find(name);
  if (found == newest_.end() || !is_open(*found->second)) {
    throw Failure("only a table that was published as open can be published again");
  }
  const LongerTable longer = lengthen(found->second, offered);
  found->second = longer.table;
  if (!longer.revision.empty()) {
    notices.push_back(longer.revision +
                      "; the run keeps what it first saw, and takes new rows only");
  }
}

}  // namespace envrack::host
