#include "plan.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace envrack::derived {
namespace {

using kit::concat;
using trading::PriceHistory;

constexpr int deepest_nesting = 32;
constexpr double longest_window = 1e6;

std::string advise(const std::string& function) {
  static const std::map<std::string, std::string> usual{
      {"shift", "lag(x, n)"},
      {"delay", "lag(x, n)"},
      {"diff", "x - lag(x, n)"},
      {"delta", "x - lag(x, n)"},
      {"pct_change", "x / lag(x, n) - 1"},
      {"mean", "sma(x, n) through time, or x - demean(x) across symbols"},
      {"avg", "sma(x, n)"},
      {"ma", "sma(x, n)"},
      {"ewm", "ema(x, n)"},
      {"fillna", "fill(x, y)"},
      {"if", "test ? a : b"},
      {"where", "test ? a : b"}};
  if (usual.contains(function)) return "write " + usual.at(function);
  for (const std::string& name : {function + "_14", function}) {
    if (trading::Indicator::exists(name)) {
      return concat("an indicator is a name with no brackets, such as ", name);
    }
  }
  return "";
}

kit::Expression read_expression(const std::string& text, const std::string& parameter) {
  int depth = 0;
  for (const char letter : text) {
    if (letter == ')' && depth > 0) --depth;
    if (letter != '(' || ++depth <= deepest_nesting) continue;
    throw Refusal(parameter, concat("its brackets nest deeper than the limit of ", deepest_nesting,
                                    "; make a part of it a column of its own"));
  }
  kit::Dialect dialect{.gaps = true, .advise = advise};
  for (const SeriesFunction& function : functions()) {
    dialect.functions.push_back({function.name, function.series + (function.least_n ? 1 : 0)});
  }
  return {text, parameter, dialect};
}

std::size_t read_rows(const kit::Expression& given, std::string_view function, std::size_t least,
                      const std::string& parameter) {
  const std::string wanted =
      concat("the last argument of ", function, " must be a whole number of rows from ", least,
             " to ", longest_window);
  if (!given.inputs().empty()) {
    throw Refusal(parameter,
                  concat(wanted, ", and cannot depend on '", given.inputs()[0].name, "'"));
  }
  kit::Expression::Stack stack = given.new_stack();
  const double n = *given.evaluate(ENVRACK_VECTORS_BASELINE, 1, stack, [](std::size_t, double*) {});
  if (n >= static_cast<double>(least) && n <= longest_window && n == std::floor(n)) {
    return static_cast<std::size_t>(n);
  }
  throw Refusal(parameter,
                concat(wanted, ", not ", n, n < 0 ? ", which would read the future" : ""));
}

IndicatorUse use_indicator(const std::string& name, const trading::SideTable& side,
                           const std::string& parameter) {
  IndicatorUse use{trading::Indicator(name, parameter), {}, {}};
  for (const auto& [column, role] : {std::pair{"high", &PriceHistory::high},
                                     {"low", &PriceHistory::low},
                                     {"close", &PriceHistory::close},
                                     {"volume", &PriceHistory::volume}}) {
    if (!use.indicator.reads(column)) continue;
    if (kit::find_any_column(side.table(), {column}) == nullptr) {
      throw Refusal(parameter, concat("the indicator '", name, "' reads a column '", column,
                                      "', and table '", side.table().name(),
                                      "' has none; derive a table that has, and use that one"));
    }
    use.columns.push_back(&side.numbers(column, parameter));
    use.roles.push_back(role);
  }
  return use;
}

}  // namespace

DerivedPlan::DerivedPlan(const Value& columns, const trading::SideTable& side) : side_(side) {
  for (const Value& item : columns.items()) {
    const std::string name = kit::lower_case(item.key());
    if (name.empty()) item.refuse("a column needs a name");
    if (std::ranges::count(trading::symbol_column_names, name) > 0 || name == "traded") {
      item.refuse("a column of this name says which rows are a symbol's; choose another name");
    }
    const std::string parameter = "columns." + item.key();
    columns_.push_back({item.key(), parameter, read_expression(item.text(), parameter)});
  }
  for (NamedExpression& column : columns_) column.bound = resolve(column.expression, column);
  std::vector<std::size_t> path;
  for (std::size_t index = 0; index < columns_.size(); ++index) put_in_order(index, path);
}

BoundExpression DerivedPlan::resolve(const kit::Expression& expression, NamedExpression& column) {
  BoundExpression bound{&expression, {}};
  for (const kit::Expression::Input& input : expression.inputs()) {
    bound.operands.push_back(input.arguments.empty() ? resolve_name(input.name, column)
                                                     : resolve_call(input, column));
  }
  return bound;
}

Operand DerivedPlan::resolve_name(const std::string& name, NamedExpression& column) {
  const Table& table = side_.table();
  const auto sibling = std::ranges::find(columns_, name, &NamedExpression::name);
  const bool is_other = sibling != columns_.end() && &*sibling != &column;
  if (const envrack_column* given = kit::find_any_column(table, {name})) {
    if (is_other &&
        !(sibling->expression.is_input() &&
          kit::find_any_column(table, {sibling->expression.inputs()[0].name}) == given &&
          sibling->expression.inputs()[0].arguments.empty())) {
      throw Refusal(column.parameter,
                    concat("'", name, "' is both a column of table '", table.name(),
                           "' and a new one; give the new one another name"));
    }
    return &side_.numbers(name, column.parameter);
  }
  if (!is_other && trading::Indicator::exists(name)) {
    return use_indicator(name, side_, column.parameter);
  }
  if (sibling != columns_.end()) {
    sibling->needed = true;
    return Sibling{column.needs.emplace_back(sibling - columns_.begin())};
  }
  std::vector<std::string> known = table.column_names();
  for (const NamedExpression& other : columns_) {
    if (&other != &column) known.push_back(other.name);
  }
  for (const std::string& indicator : trading::Indicator::names()) known.push_back(indicator);
  throw Refusal(column.parameter, kit::unknown_name("column or indicator", name, known));
}

FunctionCall DerivedPlan::resolve_call(const kit::Expression::Input& call,
                                       NamedExpression& column) {
  const SeriesFunction& function =
      *std::ranges::find(functions(), call.name, &SeriesFunction::name);
  compares_symbols_ = compares_symbols_ || function.compares_symbols;
  FunctionCall result{&function, {}, 0};
  for (std::size_t k = 0; k < function.series; ++k) {
    result.series.push_back(resolve(call.arguments[k], column));
  }
  if (function.least_n) {
    result.n = read_rows(call.arguments.back(), function.name, *function.least_n, column.parameter);
  }
  return result;
}

void DerivedPlan::put_in_order(std::size_t index, std::vector<std::size_t>& path) {
  if (std::ranges::find(order_, index) != order_.end()) return;
  if (auto at = std::ranges::find(path, index); at != path.end()) {
    std::string cycle;
    for (; at != path.end(); ++at) cycle += columns_[*at].name + " -> ";
    throw Refusal(columns_[index].parameter,
                  concat("it is defined in a cycle, ", cycle, columns_[index].name,
                         "; a column cannot read itself, even through lag"));
  }
  path.push_back(index);
  for (const std::size_t need : columns_[index].needs) put_in_order(need, path);
  path.pop_back();
  order_.push_back(index);
}

}  // namespace envrack::derived
