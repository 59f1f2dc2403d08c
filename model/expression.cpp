#include "model/expression.hpp"

#include <fmt/format.h>
#include <muParser.h>

#include <mutex>
#include <numbers>
#include <set>
#include <vector>

#include "fieldgrad/error.hpp"

namespace fieldgrad {
namespace {

// What is wrong with text that the parser would accept but read otherwise than it was meant.
std::string misreading(const std::string& text) {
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

}  // namespace

struct Expression::Parser {
  mu::Parser formula;
  Point position{};
  double grey = 0;
  std::set<std::string> used;
};

Expression::Expression(std::string text, std::string source, int dimension, bool has_grey)
    : text_(std::move(text)),
      source_(std::move(source)),
      dimension_(dimension),
      has_grey_(has_grey) {
  const auto refuse = [&](const std::string& why) {
    throw InputError(source_, fmt::format("the expression \"{}\" {}", text_, why));
  };
  if (const std::string why = misreading(text_); !why.empty()) refuse(why);

  static std::mutex parsing;  // muparser shares a locale among its instances.
  const std::scoped_lock lock(parsing);
  parser_ = std::make_unique<Parser>();
  mu::Parser& formula = parser_->formula;
  try {
    formula.DefineConst("pi", std::numbers::pi);
    for (int d = 0; d < dimension; ++d)
      formula.DefineVar(std::string(1, "xyz"[d]), &parser_->position.at(d));
    if (has_grey) formula.DefineVar("grey", &parser_->grey);
    formula.SetExpr(text_);
    for (const auto& [name, place] : formula.GetUsedVar()) parser_->used.insert(name);
    formula.Eval();
  } catch (const mu::ParserError& error) {
    refuse(fmt::format(
        "cannot be read ({}); it may use {}{}, pi, + - * / ^, comparisons, && and ||, "
        "and functions such as sin and sqrt",
        error.GetMsg(), std::string_view("x, y, z", 3 * dimension - 2), has_grey ? ", grey" : ""));
  }
  if (formula.GetNumResults() != 1)
    refuse("has a comma outside a function; write decimals with a point");
}

Expression::Expression(const Expression& other)
    : Expression(other.text_, other.source_, other.dimension_, other.has_grey_) {}

Expression::~Expression() = default;

double Expression::operator()(const Point& position, double grey) {
  parser_->position = position;
  parser_->grey = grey;
  return parser_->formula.Eval();
}

bool Expression::uses(const std::string& variable) const {
  return parser_->used.contains(variable);
}

bool Expression::is_constant() const { return parser_->used.empty(); }

}  // namespace fieldgrad
