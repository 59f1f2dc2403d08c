#include "fenn/particle_correction.hpp"

#include <Eigen/Cholesky>

#include "kernels/loops.hpp"
#include "kernels/voxel/operators.hpp"
#include "model/restraint.hpp"

namespace fieldgrad {
namespace {

constexpr Index runs_per_batch = 128;
// The cells' bounds hold for their stiffest mode. The layer around a particle is mostly sheared.
constexpr double layer_share = 0.4;
// A motion that nothing resists, as of a particle that touches only void, must not be amplified.
constexpr double least_resistance = 1e-6;

std::vector<double> invert(const Particles& particles, const std::vector<double>& ties,
                           int components) {
  std::vector<Gram> grams(particles.turns.size(), Gram::Zero());
  const double* sums = ties.data();
  for (const NodeRun& run : particles.runs) {
    for (int c = 0; c < components; ++c, sums += 3) {
      if (sums[0] > 0) grams[run.part] += run_gram(run.start, c, sums[0], sums[1], sums[2]);
    }
  }
  std::vector<double> inverses;
  for (std::size_t p = 0; p < grams.size(); ++p) {
    Gram gram = layer_share * grams[p];
    gram.diagonal().array() +=
        least_resistance * gram.diagonal().array() + least_resistance * gram(0, 0);
    for (int entry = 0; entry < 6; ++entry) {
      if (is_possible(entry, components) && (entry < 3 || particles.turns[p])) continue;
      gram.row(entry).setZero();
      gram.col(entry).setZero();
    }
    const Gram inverse = gram.ldlt().solve(Gram::Identity());  // Zero along zero pivots.
    inverses.insert(inverses.end(), inverse.data(), inverse.data() + inverse.size());
  }
  return inverses;
}

}  // namespace

ParticleCorrection::ParticleCorrection(const Device& device, const Particles& particles,
                                       const Lattice& lattice, int components, float* bounds,
                                       const Array<Diagonal>& diagonal, const Array<float>& springs)
    : device_(device),
      runs_(device, particles.runs),
      field_{runs_.data(), springs.data(), lattice.nodes.count(), components, diagonal.data()} {
  const Array<PhaseIndex> phase = particles.phase.on(device);
  const Array<char> marked(device, particles.marked);
  for_each(device, phase.size(), ClearMarked{phase.data(), marked.data(), bounds});
  const Array<Diagonal> surroundings(device, diagonal.size());
  sum_around_nodes(device, lattice, bounds, surroundings.data());
  const Array<double> ties(device, 3 * runs_.size() * components);
  for_each(device, ties.size() / 3, RunTies{field_, surroundings.data(), ties.data()});
  inverses_ = Array<double>(device, invert(particles, ties.to_vector(), components));

  std::vector<Index> batch_starts;
  std::vector<Index> particle_starts;
  for (Index n = 0; n < runs_.size(); ++n) {
    const bool opens = n == 0 || particles.runs[n].part != particles.runs[n - 1].part;
    if (opens) particle_starts.push_back(std::ssize(batch_starts));
    if (opens || n - batch_starts.back() == runs_per_batch) batch_starts.push_back(n);
  }
  of_runs_ = Array<double>(device, 6 * runs_.size());
  of_batches_ = Array<double>(device, 6 * std::ssize(batch_starts));
  of_particles_ = Array<double>(device, 6 * std::ssize(particle_starts));
  motions_ = Array<double>(device, of_particles_.size());
  particle_starts.push_back(std::ssize(batch_starts));
  batch_starts.push_back(runs_.size());
  batch_starts_ = Array<Index>(device, batch_starts);
  particle_starts_ = Array<Index>(device, particle_starts);
}

void ParticleCorrection::apply(float* b, float* z, double* sum) const {
  RunField<float> field = field_;
  field.field = b;
  for_each(device_, runs_.size(), RunMoments<float>{field, of_runs_.data()});
  for_each(device_, of_batches_.size(),
           SumMoments{batch_starts_.data(), of_runs_.data(), of_batches_.data()});
  for_each(device_, of_particles_.size(),
           SumMoments{particle_starts_.data(), of_batches_.data(), of_particles_.data()});
  reduce(device_, motions_.size(),
         MoveParts{inverses_.data(), of_particles_.data(), motions_.data()}, sum);
  field.field = z;
  for_each(device_, runs_.size(), AddMotion<float>{field, motions_.data()});
}

}  // namespace fieldgrad
