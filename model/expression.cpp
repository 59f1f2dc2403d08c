#include "model/expression.hpp"

#include <fmt/format.h>
#include <muParser.h>

#include <cmath>
#include <map>
#include <mutex>
#include <numbers>
#include <set>
#include <vector>

#include "fieldgrad/error.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

constexpr std::size_t longest = 19'999;  // That of muparser.
constexpr std::size_t longest_quote = 200;

// What is wrong with text that the parser would accept but read otherwise than it was meant.
std::string misreading(const std::string& text) {
  if (text.size() > longest)
    return fmt::format("has {}, and the limit is {}; give the values as an array",
                       counted(text.size(), "character"), with_commas(longest));
  if (text.find('\0') != std::string::npos) return "has a NUL character; take it out";
  if (text.find(" and ") != std::string::npos) return "has the word and; write &&";
  if (text.find(" or ") != std::string::npos) return "has the word or; write ||";
  std::vector<int> comparisons{0};  // Since the last logical operator, at each depth of brackets.
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool equals_follows = i + 1 < text.size() && text[i + 1] == '=';
    if (c == '(') comparisons.push_back(0);
    if (c == ')' && comparisons.size() > 1) comparisons.pop_back();
    if (std::string_view("&|?:,").find(c) != std::string_view::npos) comparisons.back() = 0;
    if (c == '=' && !equals_follows) return "has a single =; compare with ==";
    if (c == '*' && i > 0 && text[i - 1] == '*') return "has **; write powers with ^";
    if (c == '<' || c == '>' || c == '=' || (c == '!' && equals_follows)) {
      if (++comparisons.back() > 1) return "chains comparisons; write a < x && x < b";
      i += equals_follows ? 1 : 0;
    }
  }
  return "";
}

std::mutex parsing;  // muparser shares a locale among its instances.

using Arguments = const double*;

Expression::Step operator_step(mu::ECmdCode code) {
  // In the order of muparser's codes.
  static const std::array<std::pair<const char*, double (*)(Arguments)>, 13> operators{
      {{"<=", [](Arguments a) -> double { return a[0] <= a[1]; }},
       {">=", [](Arguments a) -> double { return a[0] >= a[1]; }},
       {"!=", [](Arguments a) -> double { return a[0] != a[1]; }},
       {"==", [](Arguments a) -> double { return a[0] == a[1]; }},
       {"<", [](Arguments a) -> double { return a[0] < a[1]; }},
       {">", [](Arguments a) -> double { return a[0] > a[1]; }},
       {"+", [](Arguments a) { return a[0] + a[1]; }},
       {"-", [](Arguments a) { return a[0] - a[1]; }},
       {"*", [](Arguments a) { return a[0] * a[1]; }},
       {"/", [](Arguments a) { return a[0] / a[1]; }},
       {"^", [](Arguments a) { return std::pow(a[0], a[1]); }},
       {"&&", [](Arguments a) -> double { return a[0] != 0 && a[1] != 0; }},
       {"||", [](Arguments a) -> double { return a[0] != 0 || a[1] != 0; }}}};
  return {operators.at(code).first, 2, operators.at(code).second};
}

Expression::Step function_step(const mu::Parser& formula, const mu::SToken& token) {
  const mu::generic_callable_type call = token.Fun.cb;
  const int count = token.Fun.argc;  // Negative if the function takes any number.
  Expression::Step step{"", std::abs(count), [call, count](Arguments a) {
                          return count < 0    ? call.call_multfun(a, -count)
                                 : count == 1 ? call.call_fun<1>(a[0])
                                              : call.call_fun<2>(a[0], a[1]);
                        }};
  for (const auto& [name, function] : formula.GetFunDef()) {
    if (function.GetAddr() == reinterpret_cast<void*>(call._pRawFun)) step.name = name;
  }
  return step;
}

}  // namespace

struct Expression::Parser {
  mu::Parser formula;
  Point position{};
  double grey = 0;
  std::vector<std::string> parameters;
  std::vector<double> values;
  std::set<std::string> used;
};

Expression::Expression(std::string text, std::string source, int dimension, bool has_grey)
    : Expression(std::move(text), std::move(source), dimension, has_grey, {}) {}

Expression::Expression(std::string text, std::string source, int dimension, bool has_grey,
                       std::vector<std::string> parameters)
    : text_(std::move(text)),
      source_(std::move(source)),
      dimension_(dimension),
      has_grey_(has_grey) {
  const auto refuse = [&](const std::string& why) {
    throw InputError(source_,
                     fmt::format("the expression \"{}{}\" {}",
                                 text_.substr(0, std::min(text_.find('\0'), longest_quote)),
                                 text_.size() > longest_quote ? "..." : "", why));
  };
  if (const std::string why = misreading(text_); !why.empty()) refuse(why);

  const std::scoped_lock lock(parsing);
  parser_ = std::make_unique<Parser>();
  mu::Parser& formula = parser_->formula;
  parser_->values.resize(parameters.size());
  parser_->parameters = std::move(parameters);
  std::string others = has_grey_ ? ", grey" : "";
  try {
    for (std::size_t n = 0; n < parser_->values.size(); ++n) {
      formula.DefineVar(parser_->parameters[n], &parser_->values[n]);
      others += ", " + parser_->parameters[n];
    }
    formula.DefineConst("pi", std::numbers::pi);
    for (int d = 0; d < dimension; ++d)
      formula.DefineVar(std::string(1, "xyz"[d]), &parser_->position.at(d));
    if (has_grey) formula.DefineVar("grey", &parser_->grey);
    formula.SetExpr(text_);
    for (const auto& [name, place] : formula.GetUsedVar()) parser_->used.insert(name);
    formula.Eval();
  } catch (const mu::ParserError& error) {
    refuse(
        fmt::format("cannot be read ({}); it may use {}{}, pi, + - * / ^, comparisons, && and ||, "
                    "and functions such as sin and sqrt",
                    error.GetMsg(), std::string_view("x, y, z", 3 * dimension - 2), others));
  }
  if (formula.GetNumResults() != 1)
    refuse("has a comma outside a function; write decimals with a point");
}

Expression::Expression(const Expression& other)
    : Expression(other.text_, other.source_, other.dimension_, other.has_grey_,
                 other.parser_->parameters) {}

Expression::~Expression() = default;

double Expression::operator()(const Point& position, double grey) {
  parser_->position = position;
  parser_->grey = grey;
  return parser_->formula.Eval();
}

double Expression::operator()(const Point& position, std::span<const double> parameters) {
  std::ranges::copy(parameters, parser_->values.begin());
  return (*this)(position);
}

bool Expression::uses(const std::string& variable) const {
  return parser_->used.contains(variable);
}

bool Expression::is_constant() const { return parser_->used.empty(); }

std::vector<Expression::Step> Expression::steps() const {
  const Expression plain(*this);
  mu::Parser& formula = plain.parser_->formula;
  const std::scoped_lock lock(parsing);
  formula.EnableOptimizer(false);
  formula.Eval();
  std::map<const double*, std::string> variables;
  for (const auto& [name, place] : formula.GetVar()) variables[place] = name;
  std::vector<Step> steps;
  for (const mu::SToken* token = formula.GetByteCode().GetBase(); token->Cmd != mu::cmEND;
       ++token) {
    if (token->Cmd == mu::cmVAL) {
      steps.push_back({"", 0, [number = token->Val.data2](Arguments) { return number; }});
    } else if (token->Cmd == mu::cmVAR) {
      steps.push_back({variables.at(token->Val.ptr)});
    } else if (token->Cmd == mu::cmFUNC) {
      steps.push_back(function_step(formula, *token));
    } else if (token->Cmd == mu::cmENDIF) {
      steps.push_back({"?", 3, [](Arguments a) { return a[0] != 0 ? a[1] : a[2]; }});
    } else if (token->Cmd != mu::cmIF && token->Cmd != mu::cmELSE) {
      steps.push_back(operator_step(token->Cmd));
    }
  }
  return steps;
}

}  // namespace fieldgrad
