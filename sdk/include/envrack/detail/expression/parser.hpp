// muParser reads the text, and its bytecode becomes a list of tokens in postfix order.
#pragma once

#include <muParser.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "../../error.hpp"
#include "../../kit/text.hpp"
#include "operations.hpp"

namespace envrack::detail::expression {

/// A number, a variable's name, or what takes the values before it.
using Token = std::variant<double, std::string, const Operation*>;

/// What to write in place of a function that there is not, or "". The name is in lower case.
using Advise = std::string (*)(const std::string& function);

inline const Operation& operation_named(std::string_view name) {
  return *std::ranges::find(operations(), name, &Operation::name);
}

[[noreturn]] inline void refuse_form() {
  throw Refusal("its parts do not make one value; check its commas, and that each ? has a :");
}

// The parser needs a callback for each function. It serves only as a mark in the bytecode.
template <class... Arguments>
double mark(void* /*operation*/, Arguments... /*arguments*/) {
  return 0;
}
inline double minus(double x) { return -x; }
inline double plus(double x) { return x; }

inline void define_function(mu::Parser& parser, const Operation& operation) {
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

/// muParser's own set varies with its version, and may include random numbers.
inline void define_language(mu::Parser& parser, std::span<const Operation> further) {
  // The optimiser regroups arithmetic, which changes how it rounds.
  parser.EnableOptimizer(false);
  parser.DefineNameChars((std::string(parser.ValidNameChars()) + ".[]").c_str());
  parser.ClearFun();
  parser.ClearConst();
  parser.DefineInfixOprt("-", minus);
  parser.DefineInfixOprt("+", plus);
  for (const Operation& operation : operations()) {
    const char first = operation.name.front();
    if (first >= 'a' && first <= 'z') define_function(parser, operation);
  }
  for (const Operation& operation : further) define_function(parser, operation);
}

inline void refuse_assignment(std::string_view text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view pair = text.substr(at, 2);
    if (pair == "==" || pair == "!=" || pair == "<=" || pair == ">=") {
      ++at;
    } else if (text[at] == '=') {
      throw Refusal("a formula cannot assign; to compare, write ==, !=, <= or >=");
    }
  }
}

/// muParser would only complain of an unexpected parenthesis.
inline void refuse_unknown_functions(const mu::Parser& parser, std::string_view text,
                                     Advise advise) {
  std::vector<std::string> known;
  for (const auto& function : parser.GetFunDef()) known.push_back(function.first);
  for (auto open = text.find('('); open != text.npos; open = text.find('(', open + 1)) {
    const std::string_view before = text.substr(0, open);
    const std::string name(before.substr(before.find_last_not_of(parser.ValidNameChars()) + 1));
    const bool number = name.find_first_not_of("0123456789.") == std::string::npos;
    if (number || parser.GetFunDef().contains(name)) continue;
    if (name == "and" || name == "or" || name == "not") continue;
    const std::string advice = advise != nullptr ? advise(kit::lower_case(name)) : "";
    if (!advice.empty()) throw Refusal(kit::concat("unknown function '", name, "'; ", advice));
    throw Refusal(kit::unknown_name("function", name, known));
  }
}

/// For text that cannot be read, what to write in place of another language's operators.
inline std::string operator_advice(const std::string& text) {
  const auto holds = [&](const char* part) { return text.find(part) != std::string::npos; };
  std::string words = " " + kit::lower_case(text) + " ";
  std::ranges::replace_if(
      words, [](char letter) { return letter == '(' || letter == ')' || letter == '\n'; }, ' ');
  const auto says = [&](const char* word) { return words.find(word) != std::string::npos; };
  if (holds("**")) return ". Write a power as a^b";
  if (says(" and ") || says(" or ") || (holds("&") && !holds("&&")) ||
      (holds("|") && !holds("||"))) {
    return ". Join conditions with && or ||";
  }
  return says(" not ") ? ". For the opposite of a condition, write (a) == 0" : "";
}

inline void add_operation(const mu::SToken& token, std::vector<Token>& tokens) {
  // `test ? a : b` is test, IF, a, ELSE, b, ENDIF.
  static const std::map<mu::ECmdCode, std::string_view> operators{
      {mu::cmADD, "+"},   {mu::cmSUB, "-"},   {mu::cmMUL, "*"},  {mu::cmDIV, "/"},
      {mu::cmPOW, "pow"}, {mu::cmLT, "<"},    {mu::cmGT, ">"},   {mu::cmLE, "<="},
      {mu::cmGE, ">="},   {mu::cmEQ, "=="},   {mu::cmNEQ, "!="}, {mu::cmLAND, "&&"},
      {mu::cmLOR, "||"},  {mu::cmENDIF, "?:"}};
  if (operators.contains(token.Cmd)) {
    tokens.emplace_back(&operation_named(operators.at(token.Cmd)));
  } else if (token.Cmd != mu::cmFUNC) {
    if (token.Cmd != mu::cmIF && token.Cmd != mu::cmELSE) refuse_form();
  } else if (const auto* operation = static_cast<const Operation*>(token.Fun.cb._pUserData)) {
    const int times = operation->folds ? std::abs(token.Fun.argc) - 1 : 1;
    for (int time = 0; time < times; ++time) tokens.emplace_back(operation);
  } else if (token.Fun.cb._pRawFun == reinterpret_cast<mu::erased_fun_type>(&minus)) {
    tokens.emplace_back(&operation_named("-x"));
  }
}

/// `further` are functions beside the language's own. Refuses bad text.
inline std::vector<Token> parse(const std::string& text, std::span<const Operation> further,
                                Advise advise) try {
  refuse_assignment(text);
  mu::Parser parser;
  define_language(parser, further);
  parser.SetExpr(text);
  refuse_unknown_functions(parser, text, advise);
  std::vector<std::string> names;
  for (const auto& used : parser.GetUsedVar()) names.push_back(used.first);
  std::vector<double> variables(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) parser.DefineVar(names[i], &variables[i]);
  parser.Eval();  // Compiles it.
  if (parser.GetNumResults() != 1) {
    throw Refusal(
        "a comma splits it into several values; give one, and write decimals with a point");
  }
  std::vector<Token> tokens;
  for (const mu::SToken* token = parser.GetByteCode().GetBase(); token->Cmd != mu::cmEND; ++token) {
    if (token->Cmd == mu::cmVAL) {
      tokens.emplace_back(token->Val.data2);
    } else if (token->Cmd == mu::cmVAR) {
      tokens.emplace_back(names[static_cast<std::size_t>(token->Val.ptr - variables.data())]);
    } else {
      add_operation(*token, tokens);
    }
  }
  return tokens;
} catch (const mu::ParserError& error) {
  throw Refusal("cannot read \"" + text + "\": " + error.GetMsg() + operator_advice(text));
}

}  // namespace envrack::detail::expression
