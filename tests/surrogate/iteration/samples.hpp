// Problems and schemes for the tests and the benchmark of learned iterations.
#pragma once

#include <numbers>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/layers.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "fieldgrad/fenn/network.hpp"
#include "fieldgrad/surrogate/corrector.hpp"

namespace fieldgrad::residual {

inline Material material_of(Physics physics, const Value& modulus, double nu) {
  if (physics == Physics::heat) return {.conductivity = modulus};
  return {.E = modulus, .nu = nu};
}

/// A unit square or cube of one material, held on one side, under a load throughout.
inline Problem held_box(Physics physics, int dimension, Index width, const char* side) {
  Problem problem{.physics = physics,
                  .grid = {std::vector<Index>(dimension, width), {1 / static_cast<double>(width)}},
                  .materials = {material_of(physics, 1, 0.3)}};
  if (physics == Physics::heat) {
    problem.fixes = {{.on = side, .temperature = 0}};
    problem.loads = {{.source = 1}};
    return problem;
  }
  if (dimension == 2) problem.plane = Plane::strain;
  problem.fixes = {{.on = side, .ux = 0, .uy = 0, .uz = dimension == 3 ? Value(0) : Value()}};
  problem.loads = {{.body = std::vector<Value>(dimension, 1)}};
  return problem;
}

/// One material, and the same with a corner three times as stiff.
inline std::vector<Problem> training_problems(Physics physics, int dimension, Index width) {
  std::vector problems(2, held_box(physics, dimension, width, "xmin"));
  problems[1].materials = {material_of(physics, "x > 0.4 && y > 0.6 ? 3 : 1", 0.3)};
  return problems;
}

/// Held on another side, in other units, with another Poisson's ratio, and with a lattice of balls
/// that are `contrast` times as stiff, or for zero are pores.
inline Problem unseen_problem(Physics physics, int dimension, Index width, double contrast) {
  Problem problem = held_box(physics, dimension, width, "ymax");
  Material balls =
      contrast > 0 ? material_of(physics, contrast * 7e10, 0.2) : Material{.is_void = true};
  balls.where = dimension == 2 ? "sin(11 * x) * sin(13 * y) > 0.6"
                               : "sin(11 * x) * sin(13 * y) * sin(9 * z) > 0.4";
  problem.materials = {material_of(physics, 7e10, 0.35), balls};
  return problem;
}

inline double relative_error(const Var& a, const Var& b) {
  return std::sqrt((sum(square(a - b)) / sum(square(b))).item());
}

inline Var advanced(const StateMap& step, Var state, int count) {
  for (int n = 0; n < count; ++n) state = step(state);
  return state;
}

/// Waves of unit speed on a square of `cells` unit cells, which are each cut `refinement` times
/// along each axis. Its sides along y are held, and the others are free. The scheme is the leapfrog
/// with lumped masses and steps of half a cell, on the state (displacement, velocity).
class Membrane {
 public:
  Membrane(const Device& device, Index cells, int refinement)
      : cells_(cells), refinement_(refinement), nodes_(cells * refinement + 1) {
    const Problem problem{.physics = Physics::heat,
                          .grid = {{nodes_ - 1, nodes_ - 1}, {1.0 / refinement}},
                          .materials = {{.conductivity = 1}},
                          .fixes = {{.on = {"xmin", "xmax"}, .temperature = 0}},
                          .loads = {{.source = 1}}};
    const auto network = std::make_shared<VoxelNetwork>(problem, device);
    const Tensor free = network->free_values();
    const Var mass = -network->at(0 * free).imbalance();
    const double dt = 0.5 / refinement;
    const Var kick = dt * free / mass;
    scheme_.step = [=](const Var& state) {
      const Var v = slice(state, 0, 1, 2);
      const Var middle = slice(state, 0, 0, 1) + dt / 2 * v;
      const Var next = v - kick * network->at(middle).internal_forces();
      return concatenate({middle + dt / 2 * next, next});
    };
    scheme_.free = concatenate({free, free}).value();
  }

  const CoarseScheme& scheme() const { return scheme_; }

  /// Over the time step of the unit cells, and at their nodes.
  FineScheme reference() const {
    const auto step = [self = *this](const Var& state) {
      return advanced(self.scheme_.step, state, self.refinement_);
    };
    const auto coarsen = [n = cells_ + 1, r = Index{refinement_}](const Var& state) {
      const Var blocks = reshape(pad(pad(state, 1, 0, r - 1), 2, 0, r - 1), {2, n, r, n, r});
      return reshape(slice(slice(blocks, 2, 0, 1), 4, 0, 1), {2, n, n});
    };
    return {step, coarsen};
  }

  /// At rest, in a random sum of the modes that have at least 6 unit cells to a wavelength along
  /// each axis.
  Tensor state(std::uint64_t seed) const {
    const Device& device = scheme_.free.device();
    const Index modes = cells_ / 3;
    std::vector<double> phases;
    for (Index n = 0; n < nodes_ * modes; ++n) {
      const Index product = n / modes * (n % modes + 1);
      phases.push_back(std::numbers::pi * static_cast<double>(product) /
                       static_cast<double>(nodes_ - 1));
    }
    const Var phase = Tensor::from(device, phases).reshaped({nodes_, modes});
    const Var u =
        dense(matmul(cos(phase), Tensor::random(device, {modes, modes}, seed)), sin(phase));
    return (scheme_.free * stack({u, 0 * u})).value();
  }

 private:
  Index cells_;
  int refinement_;
  Index nodes_;
  CoarseScheme scheme_;
};

}  // namespace fieldgrad::residual
