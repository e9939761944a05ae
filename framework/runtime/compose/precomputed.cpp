#include "runtime/compose/precomputed.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "core/error.hpp"
#include "core/weak_pool.hpp"
#include "runtime/composition.hpp"

namespace envrack::host {

/// Tables by their answers' texts. Most are null.
using Answers = std::map<std::string, TablePtr>;

struct Precomputed {
  std::shared_ptr<const LoadedComponent> code;
  Answers before;                   // What its maker had been told when it began.
  std::vector<HostRequest> during;  // What `make` asked for.
  std::shared_ptr<void> result;
};

namespace {

Answers answers_to(std::span<const HostRequest> requests) {
  Answers answers;
  for (const HostRequest& request : requests) {
    if (!request.answer.text.empty()) answers[request.answer.text] = request.answer.table;
  }
  return answers;
}

std::string precomputation_key(const Instance& instance, const envrack_precomputation& wanted) {
  const std::vector<std::string> ignored = kit::names_of(wanted.ignored);
  std::string key = kit::concat(instance.code->identity(), " ", wanted.name, "\n");
  const envrack_value& parameters = instance.values->root();
  for (const auto* const* item = parameters.items; item != nullptr && *item != nullptr; ++item) {
    if (std::ranges::count(ignored, (*item)->key) > 0) continue;
    key += kit::concat((*item)->key, "=", ValueTree::json_of(**item), "\n");
  }
  return key;
}

/// How many tables and rows have come since a result was made: 0 if it is up to date, and nothing
/// if anything else has changed.
std::optional<std::size_t> lag_of(const Precomputed& known, const Answers& told, const Seat& seat) {
  std::size_t lag = 0;
  const auto follows = [&](const HostAnswer& now, const HostAnswer& then) {
    if (now == then) return true;
    if (now.text != then.text || !now.table || !then.table || !now.table->continues(*then.table)) {
      return false;
    }
    lag += 1 + now.table->view().rows - then.table->view().rows;
    return true;
  };
  const auto told_again = [&](const auto& now, const auto& then) {
    return follows({now.first, now.second}, {then.first, then.second});
  };
  const auto asked_again = [&](const HostRequest& request) {
    return !request.is_question || follows(request.serve(seat), request.answer);
  };
  const bool fits = std::ranges::equal(told, known.before, told_again) &&
                    std::ranges::all_of(known.during, asked_again);
  return fits ? std::optional(lag) : std::nullopt;
}

}  // namespace

const void* Precomputer::obtain(const envrack_precomputation& wanted) {
  if (making_ || wanted.struct_size < sizeof wanted || wanted.name == nullptr ||
      wanted.make == nullptr || wanted.destroy == nullptr) {
    throw Failure("a precomputation needs a struct_size, a name and its functions, and none nests");
  }
  if (seat_.composition.options.afresh || model_.reads_unseen) return lend(make(wanted, nullptr));
  const std::string key = precomputation_key(seat_.instance, wanted);
  const Answers told = answers_to(model_.requests);
  Result nearest;
  std::size_t least = SIZE_MAX;
  for (const Result& known : WeakPool<Precomputed>::find(key)) {
    const std::size_t lag = lag_of(*known, told, seat_).value_or(SIZE_MAX);
    if (lag < least) nearest = known;
    least = std::min(least, lag);
  }
  if (least == 0) {
    for (const HostRequest& request : nearest->during) {
      model_.requests.push_back({request.serve, request.serve(seat_), request.is_question});
    }
    return lend(nearest);
  }
  const Result made = make(wanted, nearest);
  if (!made || model_.reads_unseen) return lend(made);
  return lend(WeakPool<Precomputed>::share(
      key, made, [&](const Precomputed& other) { return lag_of(other, told, seat_) == 0U; }));
}

Precomputer::Result Precomputer::make(const envrack_precomputation& wanted, Result earlier) {
  const std::size_t first = model_.requests.size();
  auto made = std::make_shared<Precomputed>();
  made->code = model_.code;
  made->before = answers_to(model_.requests);
  void* result = nullptr;
  const auto call = [&] {
    making_ = true;
    earlier_ = earlier;
    const envrack_status status =
        wanted.make(wanted.context, earlier ? earlier->result.get() : nullptr, &result);
    making_ = false;
    earlier_ = nullptr;
    return status == ENVRACK_OK;
  };
  if (!call()) return nullptr;
  if (result == nullptr && std::exchange(earlier, nullptr) && !call()) return nullptr;
  if (result == nullptr) throw Failure(kit::concat("'", wanted.name, "' was given no result"));
  made->result = {result, wanted.destroy};

  // The rows that were kept still depend on what was asked for them.
  const Answers asked = answers_to(std::span(model_.requests).subspan(first));
  for (const HostRequest& request :
       earlier ? std::span(earlier->during) : std::span<const HostRequest>()) {
    if (!request.is_question || asked.contains(request.answer.text)) continue;
    model_.requests.push_back({request.serve, request.serve(seat_), true});
  }
  made->during.assign(model_.requests.begin() + static_cast<std::ptrdiff_t>(first),
                      model_.requests.end());
  return made;
}

const void* Precomputer::lend(const Result& result) {
  if (!result) return nullptr;
  model_.lent.push_back(result);
  return result->result.get();
}

TablePtr Precomputer::earlier_table(const std::string& answer) const {
  if (!earlier_) return nullptr;
  const auto found = std::ranges::find_if(
      earlier_->during, [&](const HostRequest& request) { return request.answer.text == answer; });
  return found != earlier_->during.end() ? found->answer.table : nullptr;
}

}  // namespace envrack::host
