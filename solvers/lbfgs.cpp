#include "fieldgrad/autodiff/arithmetic.hpp"
#include "kernels/dot.hpp"
#include "kernels/tensor/extremes.hpp"
#include "solvers/descent.hpp"

namespace fieldgrad {
namespace {

constexpr double sufficient_decrease = 1e-4;
constexpr double sufficient_curvature = 0.9;
constexpr int most_trials = 30;
// Trials whose promised gain is below this share of the loss see only its rounding.
constexpr double least_gain = 1e-15;
constexpr std::size_t window = 10;

double product(const Tensor& a, const Tensor& b) {
  return dot(a.device(), as_array(a), as_array(b));
}

// y += factor x.
void add_to(const Tensor& y, double factor, const Tensor& x) {
  for_each(y.device(), y.size(),
           Combine{1, y.data<double>(), factor, x.data<double>(), 0, y.data<double>()});
}

// A new tensor. `free` is empty if there are no bounds.
Tensor masked(const Tensor& values, const Tensor& free) {
  return free ? (values * free).value() : values.clone();
}

}  // namespace

Lbfgs::Lbfgs(const Tensor& start, LbfgsOptions options)
    : options_(std::move(options)), x_(bounded(start, options_.bounds)) {
  if (options_.memory < 1 || !(options_.longest_step > 0))
    throw UsageError("L-BFGS: memory and longest_step must be positive");
}

// Against the direction of descent, by the two-loop recursion.
Tensor Lbfgs::direction(const Tensor& free) const {
  const auto guess = [&](const Tensor& v) {
    return options_.preconditioner ? options_.preconditioner(x_, v) : v;
  };
  const Tensor q = masked(gradient_, free);
  std::vector<double> shares(pairs_.size());
  for (std::size_t n = pairs_.size(); n-- > 0;) {
    shares[n] = product(pairs_[n].step, q) / pairs_[n].product;
    add_to(q, -shares[n], pairs_[n].change);
  }
  if (pairs_.empty()) return masked(guess(q), free);
  const Pair& last = pairs_.back();
  const Tensor z = (last.product / product(last.change, guess(last.change)) * guess(q)).value();
  for (std::size_t n = 0; n < pairs_.size(); ++n)
    add_to(z, shares[n] - product(pairs_[n].change, z) / pairs_[n].product, pairs_[n].step);
  return free ? masked(z, free) : z;
}

bool Lbfgs::search(const Objective& loss, const Tensor& free, const Tensor& along) {
  const double size = extremes_of(along).size();
  if (!(size > 0) || !std::isfinite(size)) return false;
  const double longest = std::min(options_.longest_step / size,
                                  options_.step_limit ? options_.step_limit(x_, along) : INFINITY);
  double length = std::min(pairs_.empty() && !options_.preconditioner ? 1 / size : 1, longest);

  struct Found {
    Tensor x, step, gradient;
    double loss;
  };
  std::optional<Found> found;
  bool shortened = false;
  std::string refusal;
  for (int trial = 0; trial < most_trials; ++trial) {
    Tape tape;
    const Var x = tape.variable(bounded_step(x_, -length, along, options_.bounds));
    const Tensor step = (Var(x.value()) - x_).value();
    const double slope = product(gradient_, step);
    if (slope <= 0 && -slope <= least_gain * std::abs(loss_)) break;
    const Var value = slope < 0 ? try_point(loss, x, refusal) : Var();
    const double reached = value ? value.item() : NAN;
    if (!(reached <= loss_ + sufficient_decrease * slope) || (found && reached >= found->loss)) {
      if (found) break;
      // To the lowest point of the parabola.
      const double share = -slope / (2 * (reached - loss_ - slope));
      length *= std::isnan(share) ? 0.25 : std::clamp(share, 0.1, 0.5);
      shortened = true;
      continue;
    }
    found = {x.value(), step, tape.gradient(value, x), reached};
    if (shortened || length >= longest ||
        product(found->gradient, step) >= sufficient_curvature * slope)
      break;
    length = std::min(4 * length, longest);
  }
  if (!found) return false;

  const Tensor change = masked((Var(found->gradient) - gradient_).value(), free);
  if (const double curvature = product(found->step, change); curvature > 0) {
    if (std::ssize(pairs_) == options_.memory) pairs_.pop_front();
    pairs_.push_back({found->step, change, curvature});
  }
  x_ = found->x;
  gradient_ = found->gradient;
  loss_ = found->loss;
  return true;
}

bool Lbfgs::step(const Objective& loss) {
  if (!gradient_) {
    Tape tape;
    const Var x = tape.variable(x_);
    const Var value = loss(x);
    loss_ = value.item();
    if (!std::isfinite(loss_))
      throw ConvergenceError(fmt::format("L-BFGS: the loss is {} at the start", loss_));
    gradient_ = tape.gradient(value, x);
  }
  Tensor free;
  if (const auto& [low, high] = options_.bounds; low) {
    free = empty_like(x_);
    for_each(x_.device(), x_.size(),
             MarkFree{x_.data<double>(), gradient_.data<double>(), low.data<double>(),
                      high.data<double>(), free.data<double>()});
  }
  if (search(loss, free, direction(free))) return true;
  if (pairs_.empty()) return false;
  pairs_.clear();
  return search(loss, free, direction(free));
}

int Lbfgs::minimise(const Objective& loss, int most_steps, double tolerance) {
  std::vector<double> losses;
  while (std::ssize(losses) < most_steps && step(loss)) {
    losses.push_back(loss_);
    if (losses.size() > window &&
        losses[losses.size() - 1 - window] - loss_ <= tolerance * std::abs(loss_))
      break;
  }
  return static_cast<int>(losses.size());
}

OptimiserState Lbfgs::state() const {
  OptimiserState state{{"x", x_}, {"loss", Tensor::scalar(x_.device(), loss_)}};
  if (gradient_) state["gradient"] = gradient_;
  for (std::size_t n = 0; n < pairs_.size(); ++n) {
    state[fmt::format("step{}", n)] = pairs_[n].step;
    state[fmt::format("change{}", n)] = pairs_[n].change;
  }
  return state;
}

void Lbfgs::restore(const OptimiserState& state) {
  loss_ = saved_number(state, "loss", x_.device());
  x_ = saved(state, "x", x_);
  gradient_ = state.contains("gradient") ? saved(state, "gradient", x_) : Tensor();
  pairs_.clear();
  for (int n = 0; n < options_.memory && state.contains(fmt::format("step{}", n)); ++n) {
    const Tensor step = saved(state, fmt::format("step{}", n), x_);
    const Tensor change = saved(state, fmt::format("change{}", n), x_);
    pairs_.push_back({step, change, product(step, change)});
  }
}

}  // namespace fieldgrad
