// Feature `formula`: an observation written as expressions over signals.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <envrack/kit/formula.hpp>
#include <envrack/kit/parameters.hpp>
#include <envrack/plugin.hpp>
#include <limits>
#include <span>
#include <string>
#include <vector>

namespace envrack::features {
namespace {

using kit::concat;

constexpr std::size_t most_outputs = 1000;
constexpr double infinity = std::numeric_limits<double>::infinity();

constexpr const char* schema = R"json({"properties": {
  "expression": {"type": "string", "minLength": 1, "maxLength": 4000,
    "description": "What to show, in terms of signals, such as position * price / equity."},
  "outputs": {"type": "object",
    "additionalProperties": {"type": "string", "minLength": 1, "maxLength": 4000},
    "description": "In place of `expression`: several of them, each under its name."},
  "low": {"type": "number", "minimum": -1e38, "maximum": 1e38,
    "description": "Lower values are shown as this, and the space says so."},
  "high": {"type": "number", "minimum": -1e38, "maximum": 1e38,
    "description": "Higher values are shown as this, and the space says so."},
  "undefined": {"type": ["number", "string"], "minimum": -1e38, "maximum": 1e38,
    "description": "The number to show for a value such as 0/0, or \"error\" to stop the run. Default: 0, with a notice."}}})json";

class FormulaFeature {
 public:
  static constexpr About about{.kind = Kind::feature,
                               .name = "formula",
                               .summary = "Expressions over any signals, other features included.",
                               .schema = schema};

  explicit FormulaFeature(Setup& setup)
      : low_(kit::number_or(setup.parameter("low"), -infinity)),
        high_(kit::number_or(setup.parameter("high"), infinity)) {
    if (low_ >= high_) throw Refusal("high", "it must be above `low`");
    read_undefined(setup.parameter("undefined"));
    read_outputs(setup);
    layout_ = common_layout();
    declare(setup);
  }

  void ready(Setup& setup) {
    for (kit::Formula& formula : formulas_) formula.connect(setup);
    if (common_layout().shape == layout_.shape) return;
    throw Refusal(
        "it reads an array that a later entry writes, so its own shape cannot be told; list this "
        "feature after that one, or choose one number in square brackets");
  }

  kit::Formula::Scratch open_scratch() const {
    kit::Formula::Scratch scratch;
    for (const kit::Formula& formula : formulas_)
      scratch = formula.make_scratch(std::move(scratch));
    return scratch;
  }

  void reset(const Lanes& lanes) const { step(lanes); }
  void step(const Lanes& lanes) const {
    if (remembers_) show(lanes);
  }
  void observe(const Lanes& lanes) const {
    if (!remembers_) show(lanes);
  }

 private:
  void read_undefined(const Value& given) {
    stops_ = given.is_text();
    if (stops_ && given.text() != "error") given.refuse(R"(give a number, or "error")");
    const double stand_in = given.is_number() ? given.number() : std::clamp(0.0, low_, high_);
    if (stand_in < low_ || stand_in > high_) given.refuse("it must lie from `low` to `high`");
    stand_in_ = static_cast<float>(stand_in);
    owes_notice_ = !given.exists();
  }

  void read_outputs(Setup& setup) {
    const Value one = setup.parameter("expression");
    const Value several = setup.parameter("outputs");
    if (one.exists() == several.exists()) {
      one.refuse(one.exists() ? "give `expression` or `outputs`, and not both"
                              : "missing; give it, or several under `outputs`");
    }
    if (one.exists()) {
      formulas_.emplace_back(setup, one.text(), "expression");
      return;
    }
    const std::vector<Value> items = several.items();
    if (items.empty() || items.size() > most_outputs) {
      several.refuse(concat("it has ", items.size(), " outputs; give from 1 to ", most_outputs));
    }
    for (const Value& item : items) {
      if (item.key().empty()) several.refuse("an output needs a name");
      names_.push_back(item.key());
      formulas_.emplace_back(setup, item.text(), "outputs." + item.key());
    }
  }

  kit::Layout common_layout() const {
    kit::Layout all = formulas_[0].layout();
    for (std::size_t k = 1; k < formulas_.size(); ++k) {
      all = kit::common_layout(all, formulas_[k].layout(), names_[k], "outputs." + names_[k]);
    }
    return all;
  }

  void declare(Setup& setup) {
    Signal signal{.description = names_.empty() ? formulas_[0].text() : kit::join(names_),
                  .flags = flags::level_free,
                  .shape = layout_.shape,
                  .low = low_,
                  .high = high_,
                  .labels = layout_.labels};
    std::ranges::replace_if(
        signal.description, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
    if (!names_.empty() || signal.shape.empty()) {
      signal.shape.push_back(formulas_.size());
      signal.labels.push_back(names_);
    }
    if (signal.shape.size() > ENVRACK_MAX_RANK) {
      throw Refusal("outputs", concat("with them it would pass the limit of ", ENVRACK_MAX_RANK,
                                      " axes; give one `expression`"));
    }
    for (const kit::Formula& formula : formulas_) {
      for (const kit::SignalSelection& read : formula.signals()) {
        signal.flags = kit::inherit_flags(signal.flags, read.flags());
        remembers_ = remembers_ || read.is_late();
      }
    }
    signal.flags |= flags::observed | flags::finite | (remembers_ ? 0 : flags::derived);
    out_ = setup.declare<float>(signal);
  }

  void show(const Lanes& lanes) const {
    const std::size_t elements = layout_.size();
    const std::size_t stride = elements * formulas_.size();
    for (std::size_t k = 0; k < formulas_.size(); ++k) {
      // One number among arrays stands in each of their places.
      const std::size_t copies = elements / formulas_[k].layout().size();
      const auto take = [&](std::size_t first, std::size_t element,
                            std::span<const double> values) {
        for (std::size_t place = element; place < element + copies; ++place) {
          float* out = lanes[out_] + first * stride + place * formulas_.size() + k;
          if (!store(lanes, values, out, stride)) report(lanes, k, first, element, values);
        }
      };
      formulas_[k].evaluate(lanes, take);
    }
  }

  static float bounded(double value, double low, double high) {
    return static_cast<float>(value < low ? low : value > high ? high : value);
  }

  /// Returns whether every value was defined.
  bool store(const Lanes& lanes, std::span<const double> values, float* out,
             std::size_t stride) const {
    std::size_t undefined = 0;
    lanes.vectorised([=, low = low_, high = high_, stand_in = stand_in_, &undefined] {
      std::size_t found = 0;
      for (std::size_t i = 0; i < values.size(); ++i) {
        const float value = bounded(values[i], low, high);
        found += std::isfinite(value) ? 0 : 1;
        out[i * stride] = std::isfinite(value) ? value : stand_in;
      }
      undefined = found;
    });
    return undefined == 0;
  }

  void report(const Lanes& lanes, std::size_t output, std::size_t first, std::size_t element,
              std::span<const double> values) const {
    if (!stops_ && !(owes_notice_ && owes_notice_.exchange(false))) return;
    std::size_t i = 0;
    while (std::isfinite(bounded(values[i], low_, high_))) ++i;
    const kit::Formula& formula = formulas_[output];
    const std::string why =
        std::isfinite(values[i])
            ? concat("\"", formula.text(), "\" is ", values[i], ", too large for float32; scale it")
            : formula.explain(lanes, first + i, element);
    if (stops_) throw Refusal(first + i, why);
    lanes.notice(concat(why, ". Such values are shown as ", stand_in_,
                        "; state `undefined` to choose another, and not be told"));
  }

  double low_;
  double high_;
  float stand_in_ = 0;
  bool stops_ = false;
  mutable std::atomic<bool> owes_notice_ = false;  // It changes no result.
  std::vector<std::string> names_;                 // Empty for one `expression`.
  std::vector<kit::Formula> formulas_;
  kit::Layout layout_;  // Of each output.
  /// It reads its own past, or that of a later entry. A reset fills those views after this
  /// feature has run, so the output is state, which is computed once a step.
  bool remembers_ = false;
  Output<float> out_;
};

}  // namespace
}  // namespace envrack::features

ENVRACK_PLUGIN(envrack::features::FormulaFeature)
