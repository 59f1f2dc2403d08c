#include "surrogate/iteration/stationary.hpp"

#include "fieldgrad/error.hpp"
#include "kernels/dot.hpp"
#include "kernels/tensor/view.hpp"
#include "kernels/text.hpp"

namespace fieldgrad::residual {
namespace {

constexpr int most_setbacks = 5;
constexpr double slowest_rate = 0.9999;
constexpr double check_share = 0.25;
constexpr double negligible_energy = 1e-12;
// In products with K, and on the high side: a residual with its passes over vectors, and an
// iteration of conjugate gradients with multigrid.
constexpr double residual_work = 2, multigrid_work = 12;

// Steps may dwindle long before a soft mode has moved, as around a stiff particle. So the error is
// measured, against a copy that conjugate gradients takes further. The copy is then dropped.
double measure_error(SupportedBody& body, const Array<double>& u, double tolerance,
                     double least_energy, double& work) {
  VoxelSystem& system = body.system();
  const Device& device = system.device();
  body.model().free_motions.remove_from(device, u);
  const Array<double> better(device, u.size());
  better.copy_from(u);
  const CgResult check = system.solve(better, {.tolerance = check_share * tolerance}, "check");
  work += multigrid_work * (check.iterations + 2);
  body.model().free_motions.remove_from(device, better);
  const double length = std::sqrt(dot(device, better, better));
  for_each(device, u.size(), Combine{1, better.data(), -1, u.data(), 0, better.data()});
  const double distance = std::sqrt(dot(device, better, better));
  if (distance == 0) return check.error;

  const Array<float> direction(device, u.size());
  for_each(device, u.size(), Narrow{better.data(), 1 / distance, direction.data()});
  const double stiffness = std::abs(system.multiply(direction.data(), better.data()));
  return check.error +
         distance *
             std::max(1 / length, std::sqrt(stiffness / std::max(check.energy, least_energy)));
}

}  // namespace

IteratedSolution iterate(SupportedBody& body, const Array<double>& u,
                         const std::function<Tensor(const Tensor&)>& network,
                         const std::function<void()>& weaken, const SolverOptions& options) {
  VoxelSystem& system = body.system();
  const Device& device = system.device();
  const Array<double> r(device, u.size());
  const Tensor narrowed(device, {u.size()}, Type::float32);
  const LinearSystem::Balance first = system.residual(u.data(), r.data(), r.data());
  if (!std::isfinite(first.residual))
    throw ConvergenceError(
        "no convergence (learned iteration): the loads overflow double precision");

  IteratedSolution result;
  int setbacks = 0;
  double residual = first.residual, last_step = 0, target = options.tolerance / 2;
  for (double estimate = INFINITY;;) {
    const bool grows = setbacks > most_setbacks || !std::isfinite(residual);
    const bool ends = grows || result.iterations == options.iterations || residual == 0;
    if (estimate <= target || ends) {
      result.error = std::isfinite(residual)
                         ? measure_error(body, u, options.tolerance,
                                         negligible_energy * first.energy, result.work)
                         : INFINITY;
      if (result.error <= options.tolerance) return result;
      target = estimate * options.tolerance / (2 * result.error);
    }
    if (ends) {
      throw ConvergenceError(fmt::format(
          "no convergence (learned iteration): after {} the error is {:.2g}, above the tolerance "
          "of {:g}{}, or use solve",
          counted(result.iterations, "iteration"), result.error, options.tolerance,
          grows ? ", and it diverges; train it on problems like this one"
                : "; raise the iterations"));
    }

    // The residual enters float at unit size, whatever the units of the problem.
    for_each(device, u.size(), Narrow{r.data(), 1 / residual, narrowed.data<float>()});
    const Array<float> change = as_array<float>(network(narrowed));
    const double factor = residual / system.multigrid().unit();
    const double length =
        reduce(device, u.size(), TakeStep{change.data(), factor, u.data()}).value[0];
    const double slope = dot(device, change, r);
    residual = system.residual(u.data(), r.data(), r.data()).residual;
    // The error's energy falls by the step's work against the mean of the two residuals.
    if (slope + dot(device, change, r) < 0 && ++setbacks <= most_setbacks) weaken();
    ++result.iterations;
    result.work += residual_work;

    // What is left is the sum of the steps to come, if they shrink as the last did.
    const double step = factor * std::sqrt(dot(device, change, change) / length);
    const double rate = step < slowest_rate * last_step ? step / last_step : slowest_rate;
    estimate = step * rate / (1 - rate);
    last_step = step;
    if (options.progress) options.progress({"learned iteration", result.iterations, estimate});
  }
}

}  // namespace fieldgrad::residual
