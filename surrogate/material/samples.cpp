#include "surrogate/material/samples.hpp"

#include <fmt/format.h>

#include <numbers>

#include "fieldgrad/fenn/homogenize.hpp"
#include "kernels/sharing.hpp"
#include "kernels/text.hpp"
#include "surrogate/material/draws.hpp"
#include "surrogate/material/unlocked.hpp"

namespace fieldgrad::material {
namespace {

Material isotropic(Draws& draws, int /*dimension*/) {
  return {.E = 1, .nu = draws.between(0, 0.49)};
}

Material orthotropic(Draws& draws, int dimension) {
  const double e1 = draws.factor(1, 30), e2 = draws.factor(1, 30), e3 = draws.factor(1, 30);
  const auto nu = [&](double a, double b) { return draws.between(0, 0.45) * std::sqrt(a / b); };
  const auto shear = [&](double a, double b) { return draws.between(0.1, 0.5) * std::sqrt(a * b); };
  Material material{.orthotropic = Orthotropic{e1, e2, e3, nu(e1, e2), nu(e1, e3), nu(e2, e3),
                                               shear(e1, e2), shear(e1, e3), shear(e2, e3)}};
  material.orientation.axes.assign(dimension - 1, std::vector<double>(dimension));
  for (auto& axis : material.orientation.axes) draws.direction(axis.data(), dimension);
  return material;
}

// The tangent of a metal that flows: isotropic, but soft along one deviator. Gajek, Schneider and
// Boehlke (2020) sample such phases, so that the tree learns what plasticity will ask of it.
Material yielding(Draws& draws, int dimension) {
  const double bulk = draws.factor(0.5, 10), loss = 1 - draws.factor(0.02, 1);
  std::array<double, 5> mix{};
  draws.direction(mix.data(), dimension == 2 ? 3 : 5);
  const double a = mix[0] / std::numbers::sqrt2, b = mix[1] / std::sqrt(6.0);
  const double half = 1 / std::numbers::sqrt2;
  const std::array flow{b + a, b - a, -2 * b, mix[3] * half, mix[4] * half, mix[2] * half};
  Material material{.stiffness = Matrix(6, std::vector<double>(6))};
  for (int i = 0; i < 6; ++i) {
    for (int j = 0; j < 6; ++j)
      material.stiffness[i][j] =
          (i < 3 && j < 3 ? bulk - 1.0 / 3 : 0) - loss * flow.at(i) * flow.at(j);
    material.stiffness[i][i] += i < 3 ? 1 : 0.5;
  }
  return material;
}

// Its mean stiffness is one.
Stiffness random_phase(const Scope& scope, double spread, Draws& draws) {
  const std::array kinds{isotropic, orthotropic, yielding};
  const auto kind = kinds.at(static_cast<std::size_t>(draws.between(0, 3)) % kinds.size());
  while (true) {
    const Stiffness phase =
        Stiffness::of(problem_of(scope, {kind(draws, scope.dimension)}), 0, scope.dimension);
    if (const Spectrum spectrum(phase); spectrum.spread <= spread)
      return phase.times(1 / spectrum.mean);
  }
}

}  // namespace

Pair random_pair(const Scope& scope, std::uint64_t seed, std::uint64_t index, double spread) {
  Draws draws(seed, index);
  Pair pair{random_phase(scope, spread, draws), random_phase(scope, spread, draws)};
  if (const auto empty = scope.void_phase) {
    pair.at(*empty) = pair.at(1 - *empty).times(void_share);
  } else {
    pair[1] = pair[1].times(draws.factor(scope.contrast[0], scope.contrast[1]));
  }
  return pair;
}

Problem with_phases(Problem problem, const Pair& phases) {
  for (int p = 0; p < phase_count; ++p) {
    Material& own = problem.materials[p];
    if (!own.is_void)
      own = {.label = own.label, .where = own.where, .stiffness = phases.at(p).rows()};
  }
  return problem;
}

void homogenize_samples(const Problem& problem, const Scope& scope, const Device& device,
                        const MaterialNetworkOptions& options, std::span<Sample> samples,
                        Index first_unlocked, std::vector<std::string>& notes) {
  share_out(device, std::ssize(samples), [&](Index n) {
    if (options.sampled) options.sampled(static_cast<int>(n));
    const Pair& phases = samples[n].phases;
    try {
      if (n >= first_unlocked) {
        samples[n].effective =
            unlocked_stiffness(with_phases(problem, phases), device, options.solver);
        return;
      }
      const Homogenized result =
          homogenize(with_phases(problem, phases), device, {.solver = options.solver});
      samples[n].effective = Stiffness::of(result.effective);
      add_new(notes, result.notes);
    } catch (const ConvergenceError& error) {
      throw ConvergenceError(fmt::format("sample {}, whose contrast is {:.3g}: {}", n,
                                         contrast_of(scope, phases), error.what()));
    }
  });
  gather_shares(device.host(), std::ssize(samples), samples.data(), samples.size_bytes());
  dismiss_others(device);
}

}  // namespace fieldgrad::material
