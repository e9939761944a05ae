// What an action's values mean, so that a policy can trade through an action that it does not know.
//
//   publish(setup, {.form = ActionMeaning::Form::weights});  // In the action's constructor.
//   const auto meaning = action_meaning(setup);              // In the policy's.
//
// This constant extends the trading contract:
//
//   trading.action  From the action: an object with the members of ActionMeaning. `form` is text,
//                   and `choices` a list of objects. All but `form` may be left out.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "../kit/parameters.hpp"
#include "../setup.hpp"
#include "contract.h"
#include "keep_mark.hpp"

#define ENVRACK_TRADING_ACTION "trading.action"

namespace envrack::detail {

inline constexpr std::array<const char*, 3> form_names{"choices", "weights", "order"};

}  // namespace envrack::detail

namespace envrack::trading {

struct ActionMeaning {
  enum class Form {
    /// The I64 scalar `action` picks a market order in the only asset.
    choices,
    /// The F64 `action` [A] holds each symbol's target, as a share of buying power.
    weights,
    /// One order, from the I64 parts `side` (hold, buy, sell), `type` (market or market_on_close),
    /// `symbol` with several assets, perhaps `reduce_only` (no, yes), and the F64 part `size`. Each
    /// may have further categories, in any order. Any other part can be left at 0.
    order,
  };

  /// A trade of size 0 is no order. A target of size 0 closes the position.
  struct Choice {
    std::int64_t choice = 0;
    double size = 0;
    std::int64_t unit = ENVRACK_UNIT_QUANTITY;
  };

  Form form = Form::choices;
  std::vector<Choice> choices{};  // It may leave out those that a policy has no use for.
  std::int64_t unit = ENVRACK_UNIT_FRACTION;  // Of an order's size.
  std::int64_t repeat = 1;                    // The bars at which a step sends its order.
  double dead_zone = 0;                       // A weight nearer to 0 than this means flat.
  bool rebalances = false;                    // Choosing the target that is held trades back to it.
  bool brackets = false;  // Every entry has a stop or a target, which may close it.
  bool keeps = false;     // It sends no order for a weight that has the mark of keep_mark.hpp.
};

/// Call it in the action's constructor.
inline void publish(Setup& setup, const ActionMeaning& meaning) {
  using Items = std::vector<const envrack_value*>;
  std::deque<envrack_value> values;
  const auto add = [&](const char* key, std::int32_t kind, double number) {
    return &values.emplace_back(
        envrack_value{sizeof(envrack_value), kind, number, nullptr, key, nullptr});
  };
  std::deque<Items> lists;
  const auto group = [&](const char* key, std::int32_t kind, Items items) {
    items.push_back(nullptr);
    envrack_value* value = add(key, kind, 0);
    value->items = lists.emplace_back(std::move(items)).data();
    return value;
  };
  const auto number = [&](const char* key, auto value) {
    return add(key, ENVRACK_VALUE_NUMBER, static_cast<double>(value));
  };
  const auto flag = [&](const char* key, bool value) {
    return add(key, ENVRACK_VALUE_BOOLEAN, value ? 1 : 0);
  };
  Items choices;
  for (const auto& [choice, size, unit] : meaning.choices) {
    choices.push_back(
        group(nullptr, ENVRACK_VALUE_OBJECT,
              {number("choice", choice), number("size", size), number("unit", unit)}));
  }
  envrack_value* form = add("form", ENVRACK_VALUE_TEXT, 0);
  form->text = detail::form_names[static_cast<std::size_t>(meaning.form)];
  const envrack_value* whole =
      group(nullptr, ENVRACK_VALUE_OBJECT,
            {form, group("choices", ENVRACK_VALUE_LIST, choices), number("unit", meaning.unit),
             number("repeat", meaning.repeat), number("dead_zone", meaning.dead_zone),
             flag("rebalances", meaning.rebalances), flag("brackets", meaning.brackets),
             flag("keeps", meaning.keeps)});
  setup.host().publish_constant(&setup.host(), ENVRACK_TRADING_ACTION, whole);
}

/// Empty if the action has not said, or names a form of a later version.
inline std::optional<ActionMeaning> action_meaning(const Setup& setup) {
  const Value said = setup.constant(ENVRACK_TRADING_ACTION);
  if (!said["form"].is_text()) return std::nullopt;
  const auto& names = detail::form_names;
  const auto form = std::find(names.begin(), names.end(), said["form"].text()) - names.begin();
  if (form == std::ssize(names)) return std::nullopt;
  const auto whole = [](const Value& value, std::int64_t otherwise) {
    return value.exists() ? value.integer() : otherwise;
  };
  ActionMeaning meaning{.form = static_cast<ActionMeaning::Form>(form),
                        .unit = whole(said["unit"], ENVRACK_UNIT_FRACTION),
                        .repeat = whole(said["repeat"], 1),
                        .dead_zone = kit::number_or(said["dead_zone"], 0),
                        .rebalances = kit::boolean_or(said["rebalances"], false),
                        .brackets = kit::boolean_or(said["brackets"], false),
                        .keeps = kit::boolean_or(said["keeps"], false)};
  for (const Value& item : said["choices"].items()) {
    meaning.choices.push_back({item["choice"].integer(), kit::number_or(item["size"], 0),
                               whole(item["unit"], ENVRACK_UNIT_QUANTITY)});
  }
  return meaning;
}

}  // namespace envrack::trading
