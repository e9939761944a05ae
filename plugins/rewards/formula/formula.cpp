// A reward written as an expression over signals.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <envrack/kit/expression.hpp>
#include <envrack/plugin.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace formula {
namespace {

using envrack::kit::concat;
using envrack::kit::Expression;
using envrack::kit::for_each_index;

[[noreturn]] void refuse(const std::string& message) {
  throw envrack::Refusal("expression", message);
}

/// One element of a signal.
struct Operand {
  envrack::NumberInput signal{};
  std::size_t count = 1;
  std::size_t index = 0;

  double read(const envrack::Lanes& lanes, std::size_t lane) const {
    return lanes.number(signal, lane * count + index);
  }

  /// Reads `size` lanes from `first`, in a loop that is compiled for the signal's type.
  template <envrack_type type = ENVRACK_F64>
  void read(const envrack::Lanes& lanes, std::size_t first, std::size_t size, double* out) const {
    if constexpr (type < ENVRACK_TIME) {
      if (signal.type != type) return read<type + 1>(lanes, first, size, out);
    }
    const void* column = lanes.raw().columns[signal.handle];
    for_each_index(lanes.raw().vectors, 0, size,
                   [=, start = first * count + index, stride = count](std::size_t i) {
                     out[i] = envrack::number_at(column, type, start + i * stride);
                   });
  }
};

[[noreturn]] void refuse_unknown(const envrack::Setup& setup, const std::string& name) {
  std::vector<std::string> plain;
  std::vector<std::string> with_views;
  for (const envrack_signal* signal : setup.signals()) {
    if (signal->type == ENVRACK_BYTES) continue;
    plain.emplace_back(signal->name);
    for (const char* view : {"", "prev_", "initial_"}) with_views.push_back(view + plain.back());
  }
  const std::string match = envrack::kit::nearest(name, with_views);
  refuse(concat("unknown signal '", name, "'",
                match.empty() ? "." : concat("; did you mean '", match, "'?"),
                " Allowed, with or without prev_ or initial_: ", envrack::kit::join(plain)));
}

/// `variable` is "name" or "name[index]".
Operand find_operand(envrack::Setup& setup, const std::string& variable) {
  const std::string name = variable.substr(0, variable.find('['));
  const envrack_signal* signal = setup.find_signal(name);
  if (signal == nullptr || signal->type == ENVRACK_BYTES) refuse_unknown(setup, name);

  Operand operand{.count = envrack::count_of(*signal)};
  bool fits = operand.count == 1;
  if (name != variable) {
    const char* last = variable.data() + variable.size();
    const auto read = std::from_chars(variable.data() + name.size() + 1, last, operand.index);
    fits = read.ec == std::errc() && std::string_view(read.ptr, last) == "]" &&
           operand.index < operand.count;
  }
  if (!fits) {
    refuse(concat("'", variable, "' is not one number; choose from ", name, "[0] to ", name, "[",
                  operand.count - 1, "]"));
  }
  const envrack_host& host = setup.host();
  const auto count = static_cast<std::uint32_t>(operand.count);
  operand.signal = {host.use(&host, name.c_str(), signal->type, count, ENVRACK_READ), signal->type};
  return operand;
}

class Formula {
 public:
  static constexpr envrack::About about{
      .kind = envrack::Kind::reward,
      .name = "formula",
      .version = "1.1.0",
      .summary = "An expression over any signals.",
      .schema = R"json({"required": ["expression"], "properties": {
    "expression": {"type": "string", "minLength": 1, "maxLength": 4000,
      "description": "The reward, in terms of signals, such as log(equity/prev_equity) - 0.1*abs(position)."}}})json"};

  explicit Formula(envrack::Setup& setup)
      : text_(setup.parameter("expression").text()),
        expression_(text_, "expression"),
        reward_(setup.reward()) {}

  /// Names wait until now, when later rewards, which can be read as previous, exist too.
  void ready(envrack::Setup& setup) {
    for (const Expression::Input& input : expression_.inputs()) {
      operands_.push_back(find_operand(setup, input.name));
    }
  }

  Expression::Stack open_scratch() const { return expression_.new_stack(); }

  void step(const envrack::Lanes& lanes) const {
    const std::size_t end = lanes.first() + lanes.size();
    for (std::size_t first = lanes.first(); first < end; first += Expression::block_size) {
      const std::size_t size = std::min(Expression::block_size, end - first);
      const double* values = expression_.evaluate(
          lanes.raw().vectors, size, lanes.scratch<Expression::Stack>(),
          [&](std::size_t name, double* out) { operands_[name].read(lanes, first, size, out); });
      std::copy_n(values, size, lanes[reward_] + first);
    }
    require_finite(lanes);
  }

 private:
  void require_finite(const envrack::Lanes& lanes) const {
    const double* reward = lanes[reward_];
    std::size_t broken = 0;
    lanes.vectorised([&] {
      std::size_t found = 0;
      for (const std::size_t i : lanes) found += std::isfinite(reward[i]) ? 0 : 1;
      broken = found;
    });
    if (broken == 0) return;
    for (const std::size_t i : lanes) {
      if (!std::isfinite(reward[i])) throw envrack::Refusal(i, explain(lanes, i));
    }
  }

  std::string explain(const envrack::Lanes& lanes, std::size_t lane) const {
    std::string message = concat("\"", text_, "\" is not a finite number");
    for (std::size_t k = 0; k < operands_.size(); ++k) {
      message += concat(k == 0 ? " with " : ", ", expression_.inputs()[k].name, " = ",
                        operands_[k].read(lanes, lane));
    }
    return message + "; guard it, as in log(max(x, 1e-8)) or (y != 0 ? x/y : 0)";
  }

  std::string text_;
  Expression expression_;
  envrack::Output<double> reward_;
  std::vector<Operand> operands_;
};

}  // namespace
}  // namespace formula

ENVRACK_PLUGIN(formula::Formula)
