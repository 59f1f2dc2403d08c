#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace fieldgrad {

using Point = std::array<double, 3>;

/// A formula in x, y, z, pi and perhaps grey. Each thread needs its own copy.
class Expression {
 public:
  /// Throws InputError, at `source`, if the text is not a formula in those names.
  Expression(std::string text, std::string source, int dimension, bool has_grey);
  /// It may use the names in `parameters` too.
  Expression(std::string text, std::string source, int dimension, bool has_grey,
             std::vector<std::string> parameters);
  Expression(const Expression& other);
  Expression& operator=(const Expression&) = delete;
  ~Expression();

  double operator()(const Point& position, double grey = 0);
  double operator()(const Point& position, std::span<const double> parameters);

  bool uses(const std::string& variable) const;
  bool is_constant() const;

  /// One step of the formula on a stack: a number, a variable, or an operation.
  struct Step {
    /// Such as "x", "<=", "?" or "sin". It is empty for a number, and for a leading - or +.
    std::string name{};
    int arguments = 0;
    /// Of the arguments. It is empty for a variable.
    std::function<double(const double*)> value{};
  };
  std::vector<Step> steps() const;

 private:
  struct Parser;

  std::string text_, source_;
  int dimension_;
  bool has_grey_;
  std::unique_ptr<Parser> parser_;
};

}  // namespace fieldgrad
