// muParser reads the text, and its bytecode becomes steps over blocks of values.
#include "expression.hpp"

#include <muParser.h>

#include <algorithm>
#include <cstdlib>
#include <envrack/kit/text.hpp>
#include <map>
#include <string_view>

namespace formula {
namespace {

// The parser needs a callback for each function. It serves only as a mark in the bytecode.
template <class... Arguments>
double mark(void* /*operation*/, Arguments... /*arguments*/) {
  return 0;
}
double minus(double x) { return -x; }
double plus(double x) { return x; }

const Operation& operation_named(std::string_view name) {
  return *std::ranges::find(operations(), name, &Operation::name);
}

/// muParser's own set varies with its version, and may include random numbers.
void define_functions(mu::Parser& parser) {
  parser.ClearFun();
  parser.ClearConst();
  parser.DefineInfixOprt("-", minus);
  parser.DefineInfixOprt("+", plus);
  for (const Operation& operation : operations()) {
    if (operation.name.front() < 'a' || operation.name.front() > 'z') continue;
    const auto define = [&](auto* callback) {
      parser.DefineFunUserData(std::string(operation.name), callback,
                               const_cast<Operation*>(&operation));
    };
    if (operation.folds) {
      define(&mark<const double*, int>);
    } else if (operation.arity == 1) {
      define(&mark<double>);
    } else if (operation.arity == 2) {
      define(&mark<double, double>);
    } else {
      define(&mark<double, double, double>);
    }
  }
}

void refuse_assignment(std::string_view text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view pair = text.substr(at, 2);
    if (pair == "==" || pair == "!=" || pair == "<=" || pair == ">=") {
      ++at;
    } else if (text[at] == '=') {
      refuse("a formula cannot assign; to compare, write ==, !=, <= or >=");
    }
  }
}

/// muParser would only complain of an unexpected parenthesis.
void refuse_unknown_functions(const mu::Parser& parser, std::string_view text) {
  std::vector<std::string> known;
  for (const auto& function : parser.GetFunDef()) known.push_back(function.first);
  for (auto open = text.find('('); open != text.npos; open = text.find('(', open + 1)) {
    const std::string_view before = text.substr(0, open);
    const std::string name(before.substr(before.find_last_not_of(parser.ValidNameChars()) + 1));
    const bool number = name.find_first_not_of("0123456789.") == std::string::npos;
    if (number || parser.GetFunDef().contains(name)) continue;
    refuse(envrack::kit::unknown_name("function", name, known));
  }
}

}  // namespace

class Expression::Reader {
 public:
  explicit Reader(Expression& expression) : expression_(expression) {}

  void read(const std::string& text) {
    mu::Parser parser;
    // The optimiser regroups arithmetic, which changes how it rounds.
    parser.EnableOptimizer(false);
    parser.DefineNameChars((std::string(parser.ValidNameChars()) + ".[]").c_str());
    define_functions(parser);
    parser.SetExpr(text);
    refuse_unknown_functions(parser, text);
    std::vector<std::string>& names = expression_.names_;
    for (const auto& used : parser.GetUsedVar()) names.push_back(used.first);
    variables_.resize(names.size());
    for (std::size_t i = 0; i < names.size(); ++i) parser.DefineVar(names[i], &variables_[i]);
    parser.Eval();  // Compiles it.
    if (parser.GetNumResults() != 1) {
      refuse("a comma splits it into several values; give one, and write decimals with a point");
    }
    for (const mu::SToken* token = parser.GetByteCode().GetBase(); token->Cmd != mu::cmEND;) {
      add(*token++);
    }
    if (height_ != 1) refuse_form();
  }

 private:
  void add(const mu::SToken& token) {
    // `test ? a : b` is test, IF, a, ELSE, b, ENDIF.
    static const std::map<mu::ECmdCode, std::string_view> operators{
        {mu::cmADD, "+"},   {mu::cmSUB, "-"},   {mu::cmMUL, "*"},  {mu::cmDIV, "/"},
        {mu::cmPOW, "pow"}, {mu::cmLT, "<"},    {mu::cmGT, ">"},   {mu::cmLE, "<="},
        {mu::cmGE, ">="},   {mu::cmEQ, "=="},   {mu::cmNEQ, "!="}, {mu::cmLAND, "&&"},
        {mu::cmLOR, "||"},  {mu::cmENDIF, "?:"}};
    if (token.Cmd == mu::cmVAL) {
      push(token.Val.data2);
    } else if (token.Cmd == mu::cmVAR) {
      push(Variable{static_cast<std::size_t>(token.Val.ptr - variables_.data())});
    } else if (token.Cmd == mu::cmFUNC) {
      add_call(token);
    } else if (operators.contains(token.Cmd)) {
      apply(operation_named(operators.at(token.Cmd)));
    } else if (token.Cmd != mu::cmIF && token.Cmd != mu::cmELSE) {
      refuse_form();
    }
  }

  void add_call(const mu::SToken& token) {
    if (const auto* operation = static_cast<const Operation*>(token.Fun.cb._pUserData)) {
      const int times = operation->folds ? std::abs(token.Fun.argc) - 1 : 1;
      for (int time = 0; time < times; ++time) apply(*operation);
    } else if (token.Fun.cb._pRawFun == reinterpret_cast<mu::erased_fun_type>(&minus)) {
      apply(operation_named("-x"));
    }
  }

  void push(Step step) {
    expression_.steps_.push_back(step);
    expression_.depth_ = std::max(expression_.depth_, ++height_);
  }

  void apply(const Operation& operation) {
    if (height_ < operation.arity) refuse_form();
    height_ -= operation.arity;
    const double* last = std::get_if<double>(&expression_.steps_.back());
    const bool squares = operation.name == "pow" && last != nullptr && *last == 2;
    if (squares) expression_.steps_.pop_back();
    push(squares ? &operation_named("^2") : &operation);
  }

  [[noreturn]] static void refuse_form() {
    refuse("its parts do not make one value; check its commas, and that each ? has a :");
  }

  Expression& expression_;
  std::vector<double> variables_;
  std::size_t height_ = 0;
};

Expression::Expression(const std::string& text) {
  refuse_assignment(text);
  try {
    Reader(*this).read(text);
  } catch (const mu::ParserError& error) {
    refuse("cannot read \"" + text + "\": " + error.GetMsg() +
           (text.find("**") != std::string::npos ? ". Write a power as a^b" : ""));
  }
}

}  // namespace formula
