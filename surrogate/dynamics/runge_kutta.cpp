#include "surrogate/dynamics/runge_kutta.hpp"

#include "autodiff/operands.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "kernels/dynamics/stages.hpp"
#include "kernels/tensor/extremes.hpp"

namespace fieldgrad::ode {
namespace {

// A stage after the first: its share of the step in time, and of each earlier slope.
struct Stage {
  double time;
  std::vector<double> shares;
};

// The last row gives the step's end.
const std::vector<Stage>& tableau_of(OdeMethod method) {
  static const std::vector<Stage> euler{{1, {1}}};
  static const std::vector<Stage> rk4{
      {0.5, {0.5}}, {0.5, {0, 0.5}}, {1, {0, 0, 1}}, {1, {1. / 6, 1. / 3, 1. / 3, 1. / 6}}};
  static const std::vector<Stage> dopri5{
      {0.2, {0.2}},
      {0.3, {3. / 40, 9. / 40}},
      {0.8, {44. / 45, -56. / 15, 32. / 9}},
      {8. / 9, {19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729}},
      {1, {9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656}},
      {1, {35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84}}};
  return method == OdeMethod::euler ? euler : method == OdeMethod::rk4 ? rk4 : dopri5;
}

template <int N, class T>
void combine_into(const Tensor& out, const std::vector<Var>& terms,
                  const std::vector<double>& factors) {
  if constexpr (N < most_combined) {
    if (terms.size() > N) return combine_into<N + 1, T>(out, terms, factors);
  }
  CombineStages<N, T> op{{}, {}, out.data<T>()};
  for (int n = 0; n < N; ++n) {
    op.in[n] = terms[n].value().data<T>();
    op.factor[n] = static_cast<T>(factors[n]);
  }
  for_each(out.device(), out.size(), op);
}

// One pass over memory and one entry of the tape, however many terms there are.
Var combine(const std::vector<Var>& terms, const std::vector<double>& factors) {
  const Tensor out = empty_like(terms[0].value());
  visit_real(out.type(), [&]<class T>() { combine_into<1, T>(out, terms, factors); });
  if (std::ranges::all_of(terms, &Var::is_constant)) return out;
  const auto backward = [factors](const Var& gradient, const std::vector<bool>& /*needed*/) {
    std::vector<Var> shares;
    shares.reserve(factors.size());
    for (const double factor : factors)
      shares.push_back(factor == 1 ? gradient : combine({gradient.value()}, {factor}));
    return shares;
  };
  const auto tangent = [factors](const std::vector<Var>& changes) {
    Var sum;
    for (std::size_t n = 0; n < factors.size(); ++n) {
      if (changes[n]) accumulate(sum, factors[n] * changes[n]);
    }
    return sum;
  };
  return record("stage", out, terms, backward, tangent);
}

}  // namespace

Var Equation::operator()(double t, const Var& y) const {
  Var slope = f(t, y, weights);
  if (!slope || slope.shape() != y.shape()) {
    throw UsageError(fmt::format("integrate: the right-hand side has shape {}, but the state {}",
                                 slope ? describe_shape(slope.shape()) : "none",
                                 describe_shape(y.shape())));
  }
  expect_alike("integrate: the right-hand side and the state", slope, y);
  if (!slope.is_constant() && y.is_constant() && weights.is_constant()) {
    throw UsageError(
        "integrate: the right-hand side uses a variable that is not among its arguments; pass it "
        "in the weights");
  }
  return slope;
}

Step::Step(OdeMethod method, const Equation& equation, double from, double to, Var start, Var slope)
    : method_(method), from_(from), to_(to), start_(std::move(start)) {
  const std::vector<Stage>& stages = tableau_of(method);
  slopes_.reserve(stages.size() + 1);
  slopes_.push_back(slope ? std::move(slope) : equation(from, start_));
  for (const Stage& stage : stages) {
    end_ = advanced(stage.shares, start_);
    if (&stage != &stages.back() || method == OdeMethod::dopri5)
      slopes_.push_back(equation(std::lerp(from, to, stage.time), end_));
  }
}

// The base comes last, so that the small terms are rounded to its size only once.
Var Step::advanced(const std::vector<double>& shares, const Var& base) const {
  std::vector<Var> terms;
  std::vector<double> factors;
  terms.reserve(most_combined);
  factors.reserve(most_combined);
  for (std::size_t n = 0; n < shares.size(); ++n) {
    if (shares[n] == 0) continue;
    terms.push_back(slopes_[n]);
    factors.push_back(length() * shares[n]);
  }
  if (base) {
    terms.push_back(base);
    factors.push_back(1);
  }
  return combine(terms, factors);
}

Var Step::slope_at_end() const { return method_ == OdeMethod::dopri5 ? slopes_.back() : Var(); }

// Hermite's cubic through both ends, plus Dormand and Prince's quartic term.
Var Step::at(double time) const {
  if (time == to_) return end_;
  const double s = (time - from_) / length(), r = 1 - s;
  std::vector<double> shares{-12715105075. / 11282082432,  0,
                             87487479700. / 32700410799,   -10690763975. / 1880347072,
                             701980252875. / 199316789632, -1453857185. / 822651844,
                             69997945. / 29380423};
  for (double& share : shares) share *= s * s * r * r;
  const std::vector<double>& whole = tableau_of(method_).back().shares;
  for (std::size_t n = 0; n < whole.size(); ++n) shares[n] += s * s * (3 - 2 * s) * whole[n];
  shares.front() += s * r * r;
  shares.back() -= s * s * r;
  return advanced(shares, start_);
}

double Step::error(double relative, double absolute) const {
  const Tensor error =
      advanced({71. / 57600, 0, -71. / 16695, 71. / 1920, -17253. / 339200, 22. / 525, -1. / 40},
               {})
          .value();
  const Tensor ratios(error.device(), {error.size()});
  visit_real(error.type(), [&]<class T>() {
    for_each(error.device(), error.size(),
             ErrorRatio<T>{error.data<T>(), start_.value().data<T>(), end_.value().data<T>(),
                           relative, absolute, ratios.data<double>()});
  });
  const Extremes extremes = extremes_of(ratios);
  return extremes.size() + extremes.check;
}

// The last two stages share their time, so their slopes differ by the Jacobian times their states.
double Step::stiffness() const {
  const Var apart = end_ - advanced(tableau_of(method_).rbegin()[1].shares, start_);
  return length() * extremes_of((slopes_.back() - slopes_.rbegin()[1]).value()).size() /
         extremes_of(apart.value()).size();
}

}  // namespace fieldgrad::ode
