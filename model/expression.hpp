#pragma once

#include <array>
#include <memory>
#include <string>

namespace fieldgrad {

using Point = std::array<double, 3>;

/// A formula in x, y, z, pi and perhaps grey. Each thread needs its own copy.
class Expression {
 public:
  /// Throws InputError, at `source`, if the text is not a formula in those names.
  Expression(std::string text, std::string source, int dimension, bool has_grey);
  Expression(const Expression& other);
  Expression& operator=(const Expression&) = delete;
  ~Expression();

  double operator()(const Point& position, double grey = 0);

  bool uses(const std::string& variable) const;
  bool is_constant() const;

 private:
  struct Parser;

  std::string text_, source_;
  int dimension_;
  bool has_grey_;
  std::unique_ptr<Parser> parser_;
};

}  // namespace fieldgrad
