#include "fieldgrad/surrogate/iteration.hpp"

#include <fmt/format.h>

#include <deque>

#include "fenn/models.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "surrogate/iteration/scales.hpp"
#include "surrogate/iteration/stationary.hpp"

namespace fieldgrad {
namespace {

using residual::channels_of, residual::dimension_of, residual::Scales;

constexpr ModelKind model_kind{"learned-iteration", 1};
constexpr int filter_count = 2;
constexpr double weakening = 0.85;

// For each unknown, beside a solve's: the iterate, its residual, and the network's fields. On a
// tape, a block keeps a few fields for each time that it is applied.
constexpr double solve_bytes = 2 * sizeof(double) + 8 * sizeof(float);
constexpr double bytes_per_taped_iteration = 12 * sizeof(float);
constexpr int iterations_of_tuning = 12;

Tensor untrained(Physics physics, int dimension, const Device& device) {
  if ((physics != Physics::heat && physics != Physics::elasticity) || dimension < 2 ||
      dimension > 3)
    throw UsageError("LearnedIteration: it is for heat or elasticity, in 2D or 3D");
  return residual::plain_filters(device, filter_count, physics == Physics::heat ? 1 : dimension,
                                 dimension, 1);
}

// V V^T for each V of two taps along each axis. Filters that are free to be indefinite become so,
// where other blocks make up for it on the training grids, and then diverge on others.
Var squares_of(const Var& roots) {
  std::vector<Var> filters;
  for (Index n = 0; n < roots.shape()[0]; ++n) {
    const Var root = row(roots, n);
    Var padded = root;
    for (int axis = 2; axis < std::ssize(root.shape()); ++axis) padded = pad(padded, axis, 1, 1);
    filters.push_back(convolve(padded, root, {}, Padding::valid));
  }
  return stack(filters);
}

// The logarithm of the factor by which an iteration shrinks that error, in energy.
Var log_rate(const Scales& scales, const Var& filters, const Tensor& start, int rollout) {
  const std::vector<Var> tuned = scales.tuned(filters);
  Var error = start, total;
  for (int n = 0; n < rollout; ++n) {
    const Var next = error + scales.network(tuned, scales.remainder({}, error));
    const Var size = sqrt(scales.energy(next));
    accumulate(total, log(size));
    error = next / size;  // Or a long rollout would underflow.
  }
  return cast(total - log(scales.energy(start)) / 2, Type::float64) / rollout;
}

}  // namespace

LearnedIteration::LearnedIteration(Physics physics, int dimension, const Device& device)
    : filters_(untrained(physics, dimension, device)) {}

void LearnedIteration::expect_own_kind(const Problem& problem) const {
  const bool heat = channels_of(filters_) == 1;
  if (problem.physics == (heat ? Physics::heat : Physics::elasticity) &&
      Geometry(problem).dimension() == dimension_of(filters_))
    return;
  throw InputError(problem.sources("physics"),
                   fmt::format("this learned iteration is for {} in {}D, and the problem is not",
                               heat ? "heat" : "elasticity", dimension_of(filters_)));
}

double LearnedIteration::train(const std::vector<Problem>& problems,
                               const IterationTraining& options) {
  if (problems.empty() || options.steps < 0 || options.rollout < 1) {
    throw UsageError(
        "LearnedIteration::train: it needs a problem, a rollout of at least 1, and steps of at "
        "least 0");
  }
  const Device device = filters_.device();
  std::deque<Scales> bodies;
  std::vector<Tensor> errors;
  for (const Problem& problem : problems) {
    expect_own_kind(problem);
    const Models models(problem, device, {},
                        bytes_per_taped_iteration * (1.0 * options.rollout + iterations_of_tuning));
    const Scales& scales = bodies.emplace_back(SupportedBody(device, models.main()));
    if (sum(scales.scaling(0)).item() == 0)
      throw InputError(problem.sources("fix"),
                       "every value is fixed, so there is nothing to learn");
    errors.push_back(scales.random_error(options.seed * problems.size() + errors.size()));
  }
  // The logarithm of the iterations that a digit takes, so that each problem counts alike.
  const auto loss = [&](const Var& filters) {
    Var total;
    for (std::size_t n = 0; n < bodies.size(); ++n)
      accumulate(total, -log(-log_rate(bodies[n], filters, errors[n], options.rollout)));
    return total / static_cast<double>(bodies.size());
  };
  const auto channels = static_cast<int>(channels_of(filters_));
  Var roots = residual::plain_filters(device, filter_count, channels, dimension_of(filters_), 1);
  for (int axis = 3; axis < std::ssize(roots.shape()); ++axis) roots = slice(roots, axis, 0, 2);
  const LinearMap symmetrise = residual::symmetriser(
      filters_, channels == 1 ? ChannelSymmetry::scalars : ChannelSymmetry::vectors);
  const double least = residual::fit(
      filters_, roots.value(), [&](const Var& x) { return symmetrise(squares_of(x)); }, loss,
      options.steps, options.progress);
  return std::exp(-std::exp(-least));
}

IteratedSolution LearnedIteration::solve(const Problem& problem,
                                         const SolverOptions& options) const {
  expect_own_kind(problem);
  const Device& device = filters_.device();
  const Models models(problem, device, options, solve_bytes);
  SupportedBody body(device, models.main());
  const Scales scales(body);
  std::vector<Var> tuned = scales.tuned(filters_);
  const Array<double> u = body.prescribed();
  const auto network = [&](const Tensor& r) {
    return scales.network(tuned, scales.on_free(r.reshaped(scales.shape()))).value();
  };
  // Tuning may overlook a mode that lives in a few cells.
  const auto weaken = [&] {
    for (Var& filter : tuned) filter = weakening * filter;
  };
  IteratedSolution result = residual::iterate(body, u, network, weaken, options);
  const std::shared_ptr<const SolvedState> state = body.state(u);
  static_cast<Fields&>(result) =
      Fields(models.geometry.grid(), models.solid ? state : nullptr, models.heat ? state : nullptr);
  result.work += scales.work();
  result.notes = models.notes();
  return result;
}

void LearnedIteration::save(const std::filesystem::path& path) const {
  residual::save_filters(path, model_kind, filters_);
}

LearnedIteration LearnedIteration::load(const std::filesystem::path& path, const Device& device) {
  return LearnedIteration(residual::load_filters(path, model_kind, device, [](const Tensor& found) {
    return found.shape()[0] == filter_count && dimension_of(found) > 1 &&
           (channels_of(found) == 1 || channels_of(found) == dimension_of(found));
  }));
}

}  // namespace fieldgrad
