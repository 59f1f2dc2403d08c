#pragma once

#include <string>
#include <type_traits>
#include <variant>

#include "fieldgrad/kernels/ndarray.hpp"

namespace fieldgrad {

/// A number, an expression in x, y, z and pi such as "0.001 * y", or an array. Material values
/// may also use `grey`, the image's value. A default-constructed Value is absent.
class Value {
 public:
  Value() = default;
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Value(Number number) : content_(static_cast<double>(number)) {}
  Value(std::string expression) : content_(std::move(expression)) {}
  Value(const char* expression) : content_(std::string(expression)) {}
  /// `name` is what messages call it, such as its file.
  Value(NdArray array, std::string name = "the array")
      : content_(std::move(array)), name_(std::move(name)) {}

  explicit operator bool() const { return content_.index() != 0; }

  /// Each is null unless the value is of that kind.
  const double* number() const { return std::get_if<double>(&content_); }
  const std::string* expression() const { return std::get_if<std::string>(&content_); }
  const NdArray* array() const { return std::get_if<NdArray>(&content_); }

  const std::string& name() const { return name_; }

 private:
  std::variant<std::monostate, double, std::string, NdArray> content_;
  std::string name_;
};

}  // namespace fieldgrad
