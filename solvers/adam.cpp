#include "solvers/descent.hpp"

namespace fieldgrad {

Adam::Adam(const Tensor& start, AdamOptions settings)
    : options(std::move(settings)),
      x_(bounded(start, options.bounds)),
      mean_(zeros_like(start)),
      mean_square_(mean_) {}

double Adam::step(const Objective& loss) {
  Tape tape;
  const Var x = tape.variable(x_);
  const Var value = loss(x);
  const Tensor gradient = tape.gradient(value, x);
  const double before = value.item();
  if (!std::isfinite(before))
    throw ConvergenceError(
        fmt::format("Adam: the loss is {} after {} steps; lower the rate", before, steps_));

  ++steps_;
  const Tensor mean = empty_like(x_);
  const Tensor mean_square = empty_like(x_);
  const Tensor quotient = empty_like(x_);
  visit_real(x_.type(), [&]<class T>() {
    for_each(
        x_.device(), x_.size(),
        AdamMoments<T>{gradient.data<T>(), mean_.data<T>(), mean_square_.data<T>(),
                       static_cast<T>(options.momentum), static_cast<T>(options.square_momentum),
                       static_cast<T>(1 / (1 - std::pow(options.square_momentum, steps_))),
                       static_cast<T>(options.epsilon), mean.data<T>(), mean_square.data<T>(),
                       quotient.data<T>()});
  });
  mean_ = mean;
  mean_square_ = mean_square;
  x_ = bounded_step(x_, -options.rate / (1 - std::pow(options.momentum, steps_)), quotient,
                    options.bounds);
  return before;
}

OptimiserState Adam::state() const {
  return {{"x", x_},
          {"mean", mean_},
          {"mean_square", mean_square_},
          {"steps", Tensor::scalar(x_.device(), steps_)}};
}

void Adam::restore(const OptimiserState& state) {
  steps_ = saved_number(state, "steps", x_.device());
  x_ = saved(state, "x", x_);
  mean_ = saved(state, "mean", x_);
  mean_square_ = saved(state, "mean_square", x_);
}

}  // namespace fieldgrad
