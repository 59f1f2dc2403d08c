// Prints the tables of docs/performance.md for the learned iteration and the corrector, and fails
// if either misses its target. Its argument, "iteration" or "corrector", chooses one.
#include <fmt/format.h>

#include "bench/measure.hpp"
#include "fenn/models.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/fenn/solve.hpp"
#include "fieldgrad/surrogate/iteration.hpp"
#include "kernels/dot.hpp"
#include "kernels/tensor/view.hpp"
#include "kernels/text.hpp"
#include "kernels/voxel/operators.hpp"
#include "surrogate/iteration/scales.hpp"
#include "tests/surrogate/iteration/samples.hpp"

namespace fieldgrad::bench {
namespace {

using namespace residual;

constexpr double tolerance = 1e-6;
constexpr int sweeps_per_residual = 100;

struct Sweeps {
  double count, seconds;
};

// Damped Jacobi with every advantage. A sweep is one fused pass in float. Its set-up and its best
// damping cost nothing, and an oracle stops it, on the Euclidean error alone. On cubic cells of
// isotropic material all components of a node have the same diagonal.
Sweeps damped_jacobi(const Device& device, const Problem& problem) {
  const Models models(problem, device, {});
  SupportedBody body(device, models.main());
  VoxelSystem& system = body.system();
  const Multigrid& multigrid = system.multigrid();
  const Scales scales(body);
  const Var scaling = scales.scaling(0);
  Var mode = scales.random_error(0);
  double largest = 0;
  for (int n = 0; n < 1000; ++n) {
    mode = scaling * scaling * scales.remainder({}, mode);
    largest = std::sqrt(scales.energy(mode).item());
    mode = mode / largest;
  }
  std::vector<Diagonal> entries = multigrid.diagonal().to_vector();
  const std::vector<double> roots = scaling.value().to_vector();
  for (std::size_t n = 0; n < entries.size(); ++n) {
    if (roots[n] == 0) continue;
    entries[n].bits = Diagonal::from(static_cast<float>(std::pow(roots[n], -2))).bits |
                      (entries[n].bits & Diagonal::all_held);
  }
  const Array<Diagonal> diagonal(device, entries);

  const Array<double> u = body.prescribed(), exact = body.prescribed(), r(device, u.size());
  system.solve(exact, {.tolerance = tolerance / 1000}, "oracle");
  const Array<float> b(device, u.size());
  Array<float> x(device, u.size()), next(device, u.size());
  Sweeps sweeps{};
  for (double error = 1; error > tolerance; sweeps.count += sweeps_per_residual) {
    Stopwatch watch;
    const double size = system.residual(u.data(), r.data(), r.data()).residual;
    for_each(device, u.size(), Narrow{r.data(), 1 / size, b.data()});
    x.zero();
    for (int n = 0; n < sweeps_per_residual; ++n, std::swap(x, next)) {
      // It diverges above 2 / largest, and the best damping lies between this and that.
      relax(device, multigrid.finest(),
            {.u = x.data(),
             .previous = x.data(),
             .b = b.data(),
             .diagonal = diagonal.data(),
             .springs = nullptr,
             .out = next.data(),
             .keep = 1,
             .weight = static_cast<float>(1.98 / largest)},
            nullptr);
    }
    reduce(device, u.size(), TakeStep{x.data(), size / multigrid.unit(), u.data()});
    sweeps.seconds += watch.lap();
    for_each(device, u.size(), Combine{1, u.data(), -1, exact.data(), 0, r.data()});
    error = std::sqrt(dot(device, r, r) / dot(device, exact, exact));
    if (!std::isfinite(error)) throw ConvergenceError("damped Jacobi has diverged");
  }
  return sweeps;
}

bool compare_iterations(const Device& device) {
  fmt::print(
      "| Problem | Training, s | Iterations (untrained) | Work | Jacobi's | Time, ms | Jacobi's | "
      "Multigrid's (iterations) |\n| --- | --- | --- | --- | --- | --- | --- | --- |\n");
  bool met = true;
  for (const int dimension : {2, 3}) {
    for (const Physics physics : {Physics::heat, Physics::elasticity}) {
      const Index width = dimension == 2 ? 16 : 8;
      const LearnedIteration untrained(physics, dimension, device);
      LearnedIteration trained = untrained;
      Stopwatch watch;
      trained.train(training_problems(physics, dimension, width));
      const double training = watch.lap();
      for (const auto& [name, contrast] : {std::pair{"stiff balls", 10.0}, {"pores", 0.0}}) {
        const Problem problem = unseen_problem(physics, dimension, 4 * width, contrast);
        IteratedSolution learned;
        Solution multigrid;
        const double seconds = least_seconds(device, [&] { learned = trained.solve(problem); });
        const double best = least_seconds(device, [&] { multigrid = solve(problem, device); });
        const Sweeps jacobi = damped_jacobi(device, problem);
        fmt::print(
            "| {}, {}^{}, {} | {:.2f} | {} ({}) | {:.0f} | {:.0f} | {:.1f} | {:.0f} | {:.1f} ({}) "
            "|\n",
            physics == Physics::heat ? "Heat" : "Elasticity", 4 * width, dimension, name, training,
            learned.iterations, untrained.solve(problem).iterations, learned.work, jacobi.count,
            1e3 * seconds, 1e3 * jacobi.seconds, 1e3 * best, multigrid.iterations);
        std::fflush(stdout);
        met = met && learned.work <= jacobi.count / 2 && seconds <= jacobi.seconds / 2;
      }
    }
  }
  return met;
}

// Waves on a membrane, from unseen states. The reference is the scheme on a grid 8 times as fine.
bool compare_correctors(const Device& device) {
  constexpr Index trained_cells = 16, cells = 64;
  constexpr int steps = 64;
  fmt::print(
      "\n| Scheme | Time of {} steps, ms | Error | After {} steps |\n| --- | --- | --- | --- |\n",
      steps, 4 * steps);
  const Membrane finest(device, cells, 8);
  const FineScheme truth = finest.reference();
  const Var early = advanced(truth.step, finest.state(3), steps);
  const Var late = advanced(truth.step, early, 3 * steps);
  const auto measure = [&](const std::string& name, const Membrane& grid, const StateMap& step) {
    const Tensor start = grid.state(3);
    Var state;
    const double seconds = least_seconds(device, [&] { state = advanced(step, start, steps); });
    const StateMap coarsen = grid.reference().coarsen;
    const double error = relative_error(coarsen(state), truth.coarsen(early));
    fmt::print("| {} | {:.1f} | {:.2g} | {:.2g} |\n", name, 1e3 * seconds, error,
               relative_error(coarsen(advanced(step, state, 3 * steps)), truth.coarsen(late)));
    return std::pair{seconds, error};
  };
  std::vector<std::pair<double, double>> plain;
  for (const int refinement : {1, 2, 3, 4}) {
    const Membrane grid(device, cells, refinement);
    plain.push_back(
        measure(fmt::format("Plain, {}^2", refinement * cells), grid, grid.reference().step));
  }
  const Membrane coarse(device, trained_cells, 1), fine(device, trained_cells, 8),
      wide(device, cells, 1);
  bool met = true;
  for (const int blocks : {1, 2}) {
    StepCorrector corrector(2, 2, blocks, device);
    Stopwatch watch;
    corrector.train(coarse.scheme(), fine.reference(), {fine.state(1), fine.state(2)},
                    {.symmetry = ChannelSymmetry::scalars});
    const std::string name = fmt::format("{}^2 with {}, trained in {:.1f} s", cells,
                                         counted(blocks, "block"), watch.lap());
    const auto [seconds, error] = measure(name, wide, corrector.corrected(wide.scheme()));
    // It must beat the first plain scheme that takes at least as long.
    const auto rival = std::ranges::find_if(plain, [&](auto run) { return run.first >= seconds; });
    met = met && rival != plain.end() && error < rival->second;
  }
  return met;
}

}  // namespace
}  // namespace fieldgrad::bench

int main(int count, char** arguments) try {
  const std::string only = count > 1 ? arguments[1] : "";
  const fieldgrad::Device device = fieldgrad::Device::automatic();
  fmt::print("{}\n\n", device.name());
  const bool iteration = only == "corrector" || fieldgrad::bench::compare_iterations(device);
  const bool corrector = only == "iteration" || fieldgrad::bench::compare_correctors(device);
  return iteration && corrector ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
