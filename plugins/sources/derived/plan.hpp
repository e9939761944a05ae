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

struct Term;

struct Call {
  const Function* function;
  std::vector<Term> series;
  std::size_t n;
};

struct IndicatorUse {
  trading::Indicator indicator;
  std::vector<const envrack_column*> columns;
  std::vector<Series trading::History::*> roles;  // Of each column.
};

/// One of Plan::columns().
struct Sibling {
  std::size_t index;
};

using Operand = std::variant<const envrack_column*, Sibling, IndicatorUse, Call>;

/// An expression, with an operand for each of its inputs.
struct Term {
  const kit::Expression* expression = nullptr;
  std::vector<Operand> operands;
};

class Plan {
 public:
  struct Column {
    std::string name;
    std::string parameter;
    kit::Expression expression;
    Term term{};
    std::vector<std::size_t> needs{};  // The siblings that it reads.
    bool needed = false;
  };

  /// Refuses whatever is wrong with `columns`.
  Plan(const Value& columns, const trading::SideTable& side);
  Plan(const Plan&) = delete;  // Terms point into the columns.
  Plan& operator=(const Plan&) = delete;

  const std::vector<Column>& columns() const { return columns_; }
  /// Each column comes after those that it needs.
  const std::vector<std::size_t>& order() const { return order_; }
  bool compares_symbols() const { return compares_symbols_; }

 private:
  Term resolve(const kit::Expression& expression, Column& column);
  Operand resolve_name(const std::string& name, Column& column);
  Call resolve_call(const kit::Expression::Input& call, Column& column);
  void put_in_order(std::size_t index, std::vector<std::size_t>& path);

  const trading::SideTable& side_;
  std::vector<Column> columns_;
  std::vector<std::size_t> order_;
  bool compares_symbols_ = false;
};

}  // namespace envrack::derived
