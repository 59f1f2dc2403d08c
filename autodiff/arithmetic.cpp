#include "fieldgrad/autodiff/arithmetic.hpp"

#include "autodiff/operands.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/loops.hpp"
#include "kernels/tensor/pointwise.hpp"
#include "kernels/tensor/view.hpp"
#include "kernels/vector_ops.hpp"

namespace fieldgrad {
namespace {

// A tensor like `like`, written by the operation that make<T>(out) returns.
template <class Make>
Tensor pointwise(const Tensor& like, const Make& make) {
  Tensor out = empty_like(like);
  visit_real(out.type(),
             [&]<class T>() { for_each(out.device(), out.size(), make(out.data<T>())); });
  return out;
}

template <Unary Kind>
Tensor evaluate(const Tensor& x, double exponent = 0) {
  return pointwise(x, [&]<class T>(T* out) {
    return ApplyUnary<Kind, T>{x.data<T>(), static_cast<T>(exponent), out};
  });
}

template <Binary Kind>
Tensor evaluate(const Tensor& a, const Tensor& b) {
  return pointwise(
      a, [&]<class T>(T* out) { return ApplyBinary<Kind, T>{a.data<T>(), b.data<T>(), out}; });
}

// A pointwise derivative is its own transpose.
Partial diagonal(const Var& input, const LinearMap& map) { return {input, map, map}; }

Var unchanged(const Var& x) { return x; }

Shape common_shape(std::string_view operation, const Shape& a, const Shape& b) {
  Shape shape = a.size() < b.size() ? b : a;
  const Shape& shorter = a.size() < b.size() ? a : b;
  for (std::size_t back = 1; back <= shorter.size(); ++back) {
    Index& extent = shape[shape.size() - back];
    const Index other = shorter[shorter.size() - back];
    if (extent == 1) extent = other;
    if (other == 1 || other == extent) continue;
    throw UsageError(fmt::format("{}: shapes {} and {} do not broadcast", operation,
                                 describe_shape(a), describe_shape(b)));
  }
  return shape;
}

std::pair<Var, Var> matched(std::string_view operation, const Var& a, const Var& b) {
  expect_alike(operation, a, b);
  const Shape shape = common_shape(operation, a.shape(), b.shape());
  return {broadcast(a, shape), broadcast(b, shape)};
}

// The product with a scalar, which need not be spread over an array first.
Var scaled(const Var& x, const Var& factor) {
  expect_alike("multiply", x, factor);
  const Tensor value = pointwise(x.value(), [&]<class T>(T* out) {
    return Scale<T>{x.value().data<T>(), factor.value().data<T>(), out};
  });
  return record("multiply", value,
                {diagonal(x, [factor](const Var& v) { return scaled(v, factor); }),
                 {factor, [x](const Var& gradient) { return dot(gradient, x); },
                  [x](const Var& change) { return scaled(x, change); }}});
}

// `term` is given a null pointer to the type of x's entries, and returns the reduction.
template <class Term>
Tensor total(const Tensor& x, const Term& term) {
  const Tensor out(x.device(), {});
  visit_real(x.type(), [&]<class T>() {
    reduce(x.device(), x.size(), term(static_cast<T*>(nullptr)), out.data<double>());
  });
  return cast(out, x.type()).value();
}

}  // namespace

Var operator+(const Var& a, const Var& b) {
  const auto [x, y] = matched("add", a, b);
  return record("add", evaluate<Binary::add>(x.value(), y.value()),
                {diagonal(x, unchanged), diagonal(y, unchanged)});
}

Var operator-(const Var& a, const Var& b) {
  const auto [x, y] = matched("subtract", a, b);
  return record("subtract", evaluate<Binary::subtract>(x.value(), y.value()),
                {diagonal(x, unchanged), diagonal(y, [](const Var& v) { return -v; })});
}

Var operator*(const Var& a, const Var& b) {
  if (b.shape().empty()) return scaled(a, b);
  if (a.shape().empty()) return scaled(b, a);
  const auto [x, y] = matched("multiply", a, b);
  return record("multiply", evaluate<Binary::multiply>(x.value(), y.value()),
                {diagonal(x, [factor = y](const Var& v) { return v * factor; }),
                 diagonal(y, [factor = x](const Var& v) { return v * factor; })});
}

Var operator/(const Var& a, const Var& b) {
  if (b.shape().empty()) return scaled(a, reciprocal(b));
  const auto [x, y] = matched("divide", a, b);
  const Tensor quotient = evaluate<Binary::divide>(x.value(), y.value());
  return record(
      "divide", quotient,
      {diagonal(x, [below = y](const Var& v) { return v / below; }),
       diagonal(y, [below = y, quotient](const Var& v) { return -v * quotient / below; })});
}

Var affine(const Var& x, double scale, double shift) {
  if (scale == 1 && shift == 0) return x;
  const Tensor value = pointwise(x.value(), [&]<class T>(T* out) {
    return Affine<T>{x.value().data<T>(), static_cast<T>(scale), static_cast<T>(shift), out};
  });
  return record("affine", value, {diagonal(x, [scale](const Var& v) { return scale * v; })});
}

Var reciprocal(const Var& x) {
  const Tensor y = evaluate<Unary::reciprocal>(x.value());
  return record("reciprocal", y, {diagonal(x, [y](const Var& v) { return -v * y * y; })});
}

Var exp(const Var& x) {
  const Tensor y = evaluate<Unary::exp>(x.value());
  return record("exp", y, {diagonal(x, [y](const Var& v) { return v * y; })});
}

Var log(const Var& x) {
  return record("log", evaluate<Unary::log>(x.value()),
                {diagonal(x, [x](const Var& v) { return v / x; })});
}

Var sqrt(const Var& x) {
  const Tensor y = evaluate<Unary::sqrt>(x.value());
  return record("sqrt", y, {diagonal(x, [y](const Var& v) { return 0.5 * v / y; })});
}

Var square(const Var& x) {
  return record("square", evaluate<Binary::multiply>(x.value(), x.value()),
                {diagonal(x, [x](const Var& v) { return 2 * v * x; })});
}

Var pow(const Var& x, double exponent) {
  return record("pow", evaluate<Unary::pow>(x.value(), exponent), {diagonal(x, [=](const Var& v) {
                  return exponent == 0 ? 0 * v : exponent * v * pow(x, exponent - 1);
                })});
}

Var sin(const Var& x) {
  return record("sin", evaluate<Unary::sin>(x.value()),
                {diagonal(x, [x](const Var& v) { return v * cos(x); })});
}

Var cos(const Var& x) {
  return record("cos", evaluate<Unary::cos>(x.value()),
                {diagonal(x, [x](const Var& v) { return -v * sin(x); })});
}

Var tanh(const Var& x) {
  const Var y = evaluate<Unary::tanh>(x.value());
  return record("tanh", y.value(), {diagonal(x, [y](const Var& v) { return v * (1 - y * y); })});
}

Var sigmoid(const Var& x) {
  const Var y = evaluate<Unary::sigmoid>(x.value());
  return record("sigmoid", y.value(), {diagonal(x, [y](const Var& v) { return v * y * (1 - y); })});
}

Var abs(const Var& x) {
  return record("abs", evaluate<Unary::abs>(x.value()),
                {diagonal(x, [x](const Var& v) { return v * evaluate<Unary::sign>(x.value()); })});
}

Var relu(const Var& x) {
  const Tensor y = evaluate<Unary::relu>(x.value());
  return record("relu", y,
                {diagonal(x, [y](const Var& v) { return v * evaluate<Unary::sign>(y); })});
}

Var select(const Tensor& mask, const Var& a, const Var& b) {
  expect_alike("select", a, b);
  const std::pair<Var, Var> first = matched("select", mask, a);
  const std::pair<Var, Var> second = matched("select", first.first, b);
  const Tensor where = second.first.value();
  const Var x = broadcast(first.second, where.shape());
  const Var y = second.second;
  const Tensor value = pointwise(where, [&]<class T>(T* out) {
    return Select<T>{where.data<T>(), x.value().data<T>(), y.value().data<T>(), out};
  });
  return record(
      "select", value,
      {diagonal(x, [where](const Var& v) { return select(where, v, zeros_like(where)); }),
       diagonal(y, [where](const Var& v) { return select(where, zeros_like(where), v); })});
}

Var cast(const Var& x, Type type) {
  if (x.type() == type) return x;
  const Tensor out(x.device(), x.shape(), type);
  visit_real(type, [&]<class To>() {
    using From = std::conditional_t<std::is_same_v<To, float>, double, float>;
    for_each(x.device(), x.size(), Convert<From, To>{x.value().data<From>(), out.data<To>()});
  });
  return record("cast", out,
                {{x, [from = x.type()](const Var& gradient) { return cast(gradient, from); },
                  [type](const Var& change) { return cast(change, type); }}});
}

Var sum(const Var& x) {
  return apply_linear(
      "sum", x,
      [](const Tensor& v) {
        return total(v, [&]<class T>(T*) { return SumEntries<T>{v.data<T>()}; });
      },
      [shape = x.shape()](const Tensor& v) { return broadcast(v, shape).value(); });
}

Var mean(const Var& x) { return sum(x) / static_cast<double>(x.size()); }

Var dot(const Var& a, const Var& b) {
  expect_alike("dot", a, b);
  expect_shape("dot", b, a.shape());
  const auto against = [](const Var& input, const Var& other) {
    return Partial{input, [other](const Var& gradient) { return other * gradient; },
                   [other](const Var& change) { return dot(change, other); }};
  };
  const Tensor value = total(
      a.value(), [&]<class T>(T*) { return Dot<T, T>{a.value().data<T>(), b.value().data<T>()}; });
  return record("dot", value, {against(a, b), against(b, a)});
}

}  // namespace fieldgrad
