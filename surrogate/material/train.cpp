// From a problem to a trained network, with its errors.
#include <fmt/format.h>

#include <cmath>

#include "fieldgrad/fenn/check.hpp"
#include "kernels/text.hpp"
#include "model/phases.hpp"
#include "physics/settings.hpp"
#include "surrogate/material/growth.hpp"

namespace fieldgrad {
namespace {

using namespace material;

// One in this many samples is for validation.
constexpr int validation_part = 8;
constexpr int fewest_samples = validation_part, most_samples = 4000, deepest = 10;
constexpr double widest_contrast = 1e6;
// A test error above this gets a note.
constexpr double usual_error = 0.01;
// A solid with voids whose Spectrum is wider than this has a strain that it does not resist.
constexpr double mechanism_spread = 1e6;
// The test's pairs stay the same however many are trained on.
constexpr std::uint64_t test_stream = std::uint64_t{1} << 31U;
// Phases with a narrower Spectrum than this lock little, so that little must be taken off. It
// allows nu up to 0.38.
constexpr double unlocked_spread = 6;

void check_options(const MaterialNetworkOptions& options, const Sources& sources) {
  const auto within = [&](const std::string& key, double value, double low, double high) {
    if (value >= low && value <= high) return;
    throw InputError(sources(key), fmt::format("{} is {}, but must be from {} to {}",
                                               key.substr(key.find('.') + 1), value, low, high));
  };
  within("training.samples", options.samples, fewest_samples, most_samples);
  within("training.test_samples", options.test_samples, 1, most_samples);
  within("training.contrast", options.contrast[0], 1 / widest_contrast, widest_contrast);
  within("training.contrast", options.contrast[1], options.contrast[0], widest_contrast);
  within("training.iterations", options.iterations, 1, 1e6);
  within("training.tolerance", options.tolerance, 0, 1);
  within("network.depth", options.depth, 1, deepest);
}

// Everything that is checked or found before the first sample.
struct Plan {
  Plan(const Problem& problem, const Device& device, const MaterialNetworkOptions& options) {
    const Sources& sources = problem.sources;
    check_options(options, sources);
    if (problem.physics != Physics::elasticity) {
      throw InputError(sources("physics"),
                       "a material network is trained with physics = \"elasticity\"");
    }
    const std::vector<Material>& materials = problem.materials;
    if (materials.size() != phase_count || std::ranges::all_of(materials, &Material::is_void)) {
      throw InputError(sources("material"),
                       fmt::format("a material network has two phases, of which one may be void, "
                                   "but there are {}; a material may list several labels",
                                   materials.size() == phase_count
                                       ? "two voids"
                                       : counted(materials.size(), "[[material]] table")));
    }
    const Geometry geometry(problem);
    check_settings(problem, geometry.dimension(), options.solver);
    scope = {.dimension = geometry.dimension(), .contrast = options.contrast};
    if (scope.dimension == 2) scope.plane = problem.plane;
    for (const Phase& phase : map_phases(problem, geometry, device.host()).phases)
      fractions.at(phase.material) += static_cast<double>(phase.cells);
    for (int p = 0; p < phase_count; ++p) {
      fractions.at(p) /= static_cast<double>(geometry.cells().count());
      if (fractions.at(p) == 0) {
        throw InputError(sources(fmt::format("material[{}]", p)),
                         "this material fills no cell, and a material network needs two phases");
      }
      if (materials[p].is_void) scope = {scope.dimension, scope.plane, p};
    }
    read_stated(problem);
    check_homogenize(with_phases(problem, random_pair(scope, 0, 0)), device,
                     {.solver = options.solver});
  }

  void read_stated(const Problem& problem) {
    if (std::ranges::none_of(problem.materials, [](const Material& own) {
          return own.E || own.nu || own.orthotropic || !own.stiffness.empty();
        }))
      return;
    PhasePair phases{.extrapolate = true, .sources = problem.sources};
    for (int p = 0; p < phase_count; ++p) {
      Material& own = phases.materials.at(p) = problem.materials[p];
      own.label.clear();
      own.where.clear();
    }
    stated = pair_of(scope, phases);
  }

  Scope scope;
  std::array<double, phase_count> fractions{};
  std::optional<Pair> stated;
};

void require_rigidity(const Problem& problem, const Scope& scope, const Device& device,
                      const SolverOptions& solver) {
  const Stiffness solid =
      Stiffness::of(problem_of(scope, {{.E = 1, .nu = 0.3}}), 0, scope.dimension);
  const Matrix effective =
      homogenize(with_phases(problem, {solid, solid}), device, {.solver = solver}).effective;
  if (Spectrum(Stiffness::of(effective)).spread <= mechanism_spread) return;
  throw InputError(problem.sources(fmt::format("material[{}].void", *scope.void_phase)),
                   "with this void, the solid does not resist every strain, as it is not joined "
                   "across the period in every direction; make the void a soft material");
}

// Those for the test come last.
std::vector<Sample> drawn_samples(const Scope& scope, const MaterialNetworkOptions& options,
                                  double spread) {
  std::vector<Sample> samples(options.samples + options.test_samples);
  for (int n = 0; n < std::ssize(samples); ++n) {
    const std::uint64_t index = n < options.samples ? n : test_stream + (n - options.samples);
    samples[n].phases = random_pair(scope, options.seed, index, spread);
  }
  return samples;
}

// Without locking there is less to learn, but plasticity magnifies what error is left.
MaterialNetworkOptions plastic_options(MaterialNetworkOptions options) {
  options.samples = std::max(fewest_samples, options.samples / 3);
  options.test_samples = std::max(1, options.test_samples / 3);
  options.depth = std::max(1, options.depth - 1);
  options.tolerance /= 2;
  return options;
}

}  // namespace

std::array<double, 2> check_material_network(const Problem& problem, const Device& device,
                                             const MaterialNetworkOptions& options) {
  return Plan(problem, device, options).fractions;
}

TrainedMaterialNetwork train_material_network(const Problem& problem, const Device& device,
                                              const MaterialNetworkOptions& options) {
  Stopwatch watch;
  const Plan plan(problem, device, options);
  const Scope& scope = plan.scope;
  if (scope.void_phase) require_rigidity(problem, scope, device, options.solver);

  std::vector<Sample> samples = drawn_samples(scope, options, widest_spread);
  if (plan.stated) samples.push_back({*plan.stated});
  std::vector<std::string> notes;
  const Index locked = std::ssize(samples);
  const MaterialNetworkOptions plastic = plastic_options(options);
  std::ranges::copy(drawn_samples(scope, plastic, unlocked_spread), std::back_inserter(samples));
  homogenize_samples(problem, scope, device, options, samples, locked, notes);
  const double sampling_seconds = watch.lap();

  const auto all = std::span<const Sample>(samples).first(locked);
  const auto validation = all.first(options.samples / validation_part);
  const auto training = all.first(options.samples).subspan(validation.size());
  const auto unseen = all.subspan(options.samples, options.test_samples);
  const auto grow = [&](bool parallel, std::span<const Sample> own,
                        const MaterialNetworkOptions& settings) {
    const std::size_t aside = own.size() / validation_part;
    return grow_tree(device.host(), scope, plan.fractions[0], parallel, own.subspan(aside),
                     own.first(aside), settings);
  };
  Growth growth = grow(true, all.first(options.samples), options);
  Model model{scope, std::move(growth.tree)};
  const MaterialErrors test = errors_of(model, unseen);
  MaterialErrors plastic_test = test;
  if (model.tree.size() > 1) {
    const auto unlocked = std::span<const Sample>(samples).subspan(locked);
    Growth second = grow(false, unlocked.first(plastic.samples), plastic);
    plastic_test = errors_of({scope, second.tree}, unlocked.subspan(plastic.samples));
    model.plastic_tree = std::move(second.tree);
    if (growth.failure.empty()) growth.failure = second.failure;
  }
  if (const double error = test.mean_norm; !(error <= usual_error)) {
    notes.push_back(fmt::format(
        "The mean error on the test pairs is {:.2g}%. More samples, a greater depth or a narrower "
        "contrast may lower it, as may finer cells where the phases are only a few cells thick.",
        100 * error));
  }
  return {.network = MaterialNetwork(model),
          .training = errors_of(model, training),
          .validation = errors_of(model, validation),
          .test = test,
          .plastic_test = std::move(plastic_test),
          .stated = errors_of(model, all.subspan(options.samples + options.test_samples)),
          .history = std::move(growth.history),
          .sampling_seconds = sampling_seconds,
          .training_seconds = watch.lap(),
          .notes = std::move(notes),
          .failure = std::move(growth.failure)};
}

}  // namespace fieldgrad
