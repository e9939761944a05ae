// Reads the expressions and settles what each name means, before anything is computed.
#pragma once

#include <cstddef>
#include <envrack/kit/expression.hpp>
#include <envrack/trading/indicators.hpp>
#include <envrack/trading/side_table.hpp>
#include <string>
#include <variant>
#include <vector>

#include "functions.hpp"

namespace envrack::derived {

struct BoundExpression;

struct FunctionCall {
  const SeriesFunction* function;
  std::vector<BoundExpression> series;
  std::size_t n;
};

struct IndicatorUse {
  trading::Indicator indicator;
  std::vector<const envrack_column*> columns;
  std::vector<Series trading::PriceHistory::*> roles;  // Of each column.
};

/// One of DerivedPlan::columns().
struct Sibling {
  std::size_t index;
};

using Operand = std::variant<const envrack_column*, Sibling, IndicatorUse, FunctionCall>;

/// An expression, with an operand for each of its inputs.
struct BoundExpression {
  const kit::Expression* expression = nullptr;
  std::vector<Operand> operands;
};

class DerivedPlan {
 public:
  struct NamedExpression {
    std::string name;
    std::string parameter;
    kit::Expression expression;
    BoundExpression bound{};
    std::vector<std::size_t> needs{};  // The siblings that it reads.
    bool needed = false;
  };

  /// Refuses whatever is wrong with `columns`.
  DerivedPlan(const Value& columns, const trading::SideTable& side);
  DerivedPlan(const DerivedPlan&) = delete;  // Bound expressions point into the columns.
  DerivedPlan& operator=(const DerivedPlan&) = delete;

  const std::vector<NamedExpression>& columns() const { return columns_; }
  /// Each column comes after those that it needs.
  const std::vector<std::size_t>& order() const { return order_; }
  bool compares_symbols() const { return compares_symbols_; }

 private:
  BoundExpression resolve(const kit::Expression& expression, NamedExpression& column);
  Operand resolve_name(const std::string& name, NamedExpression& column);
  FunctionCall resolve_call(const kit::Expression::Input& call, NamedExpression& column);
  void put_in_order(std::size_t index, std::vector<std::size_t>& path);

  const trading::SideTable& side_;
  std::vector<NamedExpression> columns_;
  std::vector<std::size_t> order_;
  bool compares_symbols_ = false;
};

}  // namespace envrack::derived
