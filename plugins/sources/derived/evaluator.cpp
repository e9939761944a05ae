#include "evaluator.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

namespace envrack::derived {
namespace {

class Evaluator {
 public:
  Evaluator(const Setup& setup, const Panel& panel, Pasts& pasts)
      : setup_(setup), panel_(panel), pasts_(pasts) {}

  std::vector<Series> run(const DerivedPlan& plan) {
    std::vector<Series> cells(plan.columns().size());
    for (const std::size_t index : plan.order()) {
      const Values values = values_of(plan.columns()[index].bound);
      if (plan.columns()[index].needed) siblings_[index] = values;
      cells[index] = panel_.to_cells(*values);
    }
    return cells;
  }

 private:
  using Values = std::shared_ptr<const Series>;

  static Values share(Series values) { return std::make_shared<Series>(std::move(values)); }

  Values values_of(const BoundExpression& bound) {
    std::vector<Values> inputs;
    for (const Operand& operand : bound.operands) {
      if (setup_.cancelled()) throw Cancelled();
      inputs.push_back(std::visit([this](const auto& one) { return values_of(one); }, operand));
    }
    const kit::Expression& expression = *bound.expression;
    if (expression.is_input()) return inputs.front();
    kit::Expression::Stack stack = expression.new_stack();
    Series result;
    result.reserve(panel_.size());
    while (result.size() < panel_.size()) {
      const std::size_t first = result.size();
      const std::size_t count = std::min(kit::Expression::block_size, panel_.size() - first);
      // A source is not told how wide the CPU's vectors are.
      const double* block = expression.evaluate(
          ENVRACK_VECTORS_BASELINE, count, stack,
          [&](std::size_t input, double* to) { std::copy_n(&(*inputs[input])[first], count, to); });
      result.insert(result.end(), block, block + count);
    }
    return share(std::move(result));
  }

  Values values_of(const envrack_column* column) {
    Values& values = columns_[column];
    if (!values) values = share(panel_.read(*column));
    return values;
  }

  Values values_of(Sibling sibling) const { return siblings_.at(sibling.index); }

  Values values_of(const IndicatorUse& use) {
    std::vector<const Series*> inputs;
    inputs.reserve(use.columns.size());
    for (const envrack_column* column : use.columns) inputs.push_back(values_of(column).get());
    return share(indicator_of(use.indicator, panel_, inputs, use.roles, next_pasts()));
  }

  Values values_of(const FunctionCall& call) {
    const Values x = values_of(call.series.front());
    const Values y = call.series.size() > 1 ? values_of(call.series.back()) : x;
    return share(call.function->compute({panel_, *x, *y, call.n, next_pasts()}));
  }

  std::vector<SymbolPast>& next_pasts() {
    if (uses_ == pasts_.size()) pasts_.emplace_back(panel_.symbols().size());
    return pasts_[uses_++];
  }

  const Setup& setup_;
  const Panel& panel_;
  Pasts& pasts_;
  std::size_t uses_ = 0;
  std::map<const envrack_column*, Values> columns_;
  std::map<std::size_t, Values> siblings_;
};

}  // namespace

std::vector<Series> compute_columns(const Setup& setup, const DerivedPlan& plan, const Panel& panel,
                                    Pasts& pasts) {
  return Evaluator(setup, panel, pasts).run(plan);
}

}  // namespace envrack::derived
