#include "cli/workload.hpp"

#include "fdrnn/layout.hpp"
#include "fdrnn/medium.hpp"
#include "job/learning/learner.hpp"
#include "model/geometry.hpp"

namespace fieldgrad::cli {
namespace {

// Seconds of one core, rounded from the benchmarks: to solve for one unknown on a
// grid and on a mesh, and to set up one point of a survey and to step it.
constexpr double per_voxel_unknown = 3e-7, per_mesh_unknown = 1e-5;
constexpr double per_point = 3e-8, per_point_step = 3e-10;
// Beyond this a survey is worth a GPU whatever its substeps, which cost a set-up to find.
constexpr double long_survey = 10;
// What a solve costs that starts from the last, and the steps for which a classifier is heard.
constexpr double warm_share = 0.3, ringing_steps = 2e4;

double dimension_of(const Job& job) {
  return job.mesh ? job.mesh.dimension() : Geometry(job.problem).dimension();
}

Index load_cases_of(const Job& job) {
  if (job.task == Task::optimize) return std::ssize(job.design.cases);
  if (job.task != Task::homogenize) return 1;
  if (!job.options.cases.empty()) return std::ssize(job.options.cases);
  const int dimension = Geometry(job.problem).dimension();
  if (job.problem.physics == Physics::heat) return dimension;
  return triangle(dimension) + (job.problem.physics == Physics::thermoelasticity ? 1 : 0);
}

bool has_fields(const Job& job) {
  return std::ranges::any_of(
      job.unknowns, [](const Unknown& unknown) { return unknown.kind != Unknown::Kind::constant; });
}

// In linear solves, or forward passes.
double repeats_of(const Job& job) {
  const auto cases =
      static_cast<double>(std::max({load_cases_of(job), std::ssize(job.experiments), Index{1}}));
  switch (job.task) {
    case Task::gradient:
      return cases * (job.waves ? 6 : 2);
    case Task::identify:
      return cases * (job.waves ? 6 : 1) * std::min(job.fit.iterations, has_fields(job) ? 300 : 30);
    case Task::optimize:
      return cases * warm_share * std::min(job.design.iterations, 100);
    case Task::adapt:
      return warm_share * std::min(job.adapt.iterations, 100);
    default:
      return cases;
  }
}

double survey_seconds(const Job& job) {
  const Survey& survey = job.waves->survey;
  const WaveLattice lattice = lattice_of(survey, resolved_grid(survey));
  const auto points = static_cast<double>(lattice.field);
  const double stepping = per_point_step * points * (lattice.components() + lattice.fluxes()) *
                          static_cast<double>(survey.samples) *
                          static_cast<double>(survey.shots.size()) * repeats_of(job);
  if (per_point * points + stepping > long_survey) return per_point * points + stepping;
  return stepping * WaveNetwork(survey, Device::cpu(), job.waves->options.waves).outline().substeps;
}

double body_seconds(const Job& job) {
  const Physics physics = job.problem.physics;
  const double unknowns = static_cast<double>(job.mesh ? job.mesh.nodes.shape()[0]
                                                       : Geometry(job.problem).nodes().count()) *
                          (physics == Physics::heat ? 1 : dimension_of(job));
  // Newton takes a few solves for each load step, and a basis has wider stencils.
  const double effort = (physics == Physics::neo_hookean ? 5.0 * job.options.solver.steps : 1) *
                        (job.basis.order > 0 ? 30 : 1);
  return (job.mesh ? per_mesh_unknown : per_voxel_unknown) * unknowns * effort * repeats_of(job);
}

}  // namespace

Index pieces_of(const Job& job) {
  if (job.learner) return job.learner->shared_samples();
  if (job.waves) return std::ssize(job.waves->survey.shots);
  try {
    return load_cases_of(job);
  } catch (const InputError&) {
    return 1;
  }
}

double core_seconds_of(const Job& job) {
  if (job.learner) return job.learner->suits_gpu(job) ? INFINITY : 0;
  if (job.training) return INFINITY;
  if (job.separated) return 0;
  try {
    return job.waves ? survey_seconds(job) : body_seconds(job);
  } catch (const InputError&) {
    return 0;
  }
}

double core_seconds_of(const Design& design) {
  return per_point_step * static_cast<double>(design.material.size()) * ringing_steps;
}

}  // namespace fieldgrad::cli
