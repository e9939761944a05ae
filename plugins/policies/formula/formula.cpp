// Policy `formula`: the action, written as expressions over signals.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <envrack/kit/formula.hpp>
#include <envrack/kit/policy.hpp>
#include <envrack/plugin.hpp>
#include <span>
#include <string>
#include <vector>

namespace envrack::policies {
namespace {

using kit::concat;

constexpr const char* schema = R"json({"required": ["expression"], "properties": {
  "expression": {"type": ["string", "number", "array", "object"], "minLength": 1, "maxLength": 4000,
    "maxItems": 1000, "items": {"type": ["string", "number"], "minLength": 1, "maxLength": 4000},
    "additionalProperties": {"type": ["string", "number", "array"], "minLength": 1, "maxLength": 4000,
      "maxItems": 1000, "items": {"type": ["string", "number"], "minLength": 1, "maxLength": 4000}},
    "description": "The action, in terms of signals, such as hint[0] > 0 ? 2 : 0. A list has one for each element, and an object one for each named part."}}})json";

class FormulaPolicy {
 public:
  static constexpr About about{.kind = Kind::policy,
                               .name = "formula",
                               .summary = "The action as an expression over any signals.",
                               .schema = schema};

  explicit FormulaPolicy(Setup& setup) {
    const Value given = setup.parameter("expression");
    const std::vector<std::string> names = kit::action_names(setup);
    if (names.empty()) return;  // The host says what is missing.
    if (!given.is_object()) {
      if (names.size() > 1) {
        given.refuse(concat("the action has the parts ", kit::join(names),
                            "; give an object with an expression for each"));
      }
      add_part(setup, names[0], given, "expression");
      return;
    }
    for (const Value& part : given.items()) {
      add_part(setup, part.key(), part, "expression." + part.key());
    }
    for (const std::string& name : names) {
      if (!given[name].exists()) given[name].refuse("missing; each part of the action needs one");
    }
  }

  kit::Formula::Scratch open_scratch() const {
    kit::Formula::Scratch scratch;
    for (const PartFormula& rule : rules_) scratch = rule.formula.make_scratch(std::move(scratch));
    return scratch;
  }

  void act(const Lanes& lanes) const {
    for (const PartFormula& rule : rules_) {
      const auto take = [&](std::size_t first, std::size_t element,
                            std::span<const double> values) {
        const auto bad = std::ranges::find_if(values, [](double x) { return !std::isfinite(x); });
        if (bad != values.end()) {
          const std::size_t lane = first + static_cast<std::size_t>(bad - values.begin());
          throw Refusal(lane, rule.formula.explain(lanes, lane, element));
        }
        for (std::size_t copy = 0; copy < rule.copies; ++copy) {
          rule.part.write(lanes, first, rule.from + element + copy, values);
        }
      };
      rule.formula.evaluate(lanes, take);
    }
  }

 private:
  struct PartFormula {
    kit::ActionPart part;
    kit::Formula formula;
    std::size_t from;    // The first element that it writes.
    std::size_t copies;  // One number may stand for a whole array.
  };

  /// Every signal has been declared before a policy is created, so it need not wait for `ready`.
  static kit::Formula read(Setup& setup, const Value& given, const std::string& parameter) {
    kit::Formula formula(setup, given.is_number() ? concat(given.number()) : given.text(),
                         parameter);
    formula.connect(setup);
    return formula;
  }

  static kit::Layout layout_of(const envrack_signal& signal) {
    kit::Layout layout;
    for (std::uint32_t axis = 0; axis < signal.rank; ++axis) {
      if (signal.shape[axis] == 1) continue;
      layout.shape.push_back(signal.shape[axis]);
      layout.labels.push_back(kit::names_of(signal.labels[axis]));
    }
    return layout;
  }

  void add_part(Setup& setup, const std::string& name, const Value& given,
                const std::string& parameter) {
    const kit::ActionPart part(setup, name, parameter);
    if (!given.is_list()) {
      kit::Formula formula = read(setup, given, parameter);
      if (part.size() == 1) formula.require_one_number();
      kit::common_layout(formula.layout(), layout_of(part.signal()), name, parameter);
      const std::size_t copies = part.size() / formula.layout().size();
      rules_.push_back({part, std::move(formula), 0, copies});
      return;
    }
    const std::vector<Value> items = given.items();
    if (items.size() != part.size()) {
      given.refuse(concat("'", name, "' has ", part.size(), " elements, and this list ",
                          items.size(), "; give one expression for all, or one each"));
    }
    for (std::size_t element = 0; element < items.size(); ++element) {
      rules_.push_back(
          {part, read(setup, items[element], concat(parameter, ".", element)), element, 1});
      rules_.back().formula.require_one_number();
    }
  }

  std::vector<PartFormula> rules_;
};

}  // namespace
}  // namespace envrack::policies

ENVRACK_PLUGIN(envrack::policies::FormulaPolicy)
