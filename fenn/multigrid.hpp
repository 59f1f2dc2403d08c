#pragma once

#include <optional>
#include <vector>

#include "fenn/coarse_solver.hpp"
#include "fenn/particle_correction.hpp"
#include "solvers/conjugate_gradient.hpp"

namespace fieldgrad {

/// What ties a body to the ground, as a preconditioner needs it. All arrays are on the device.
struct Grounding {
  /// The prescribed unknowns of each component.
  std::vector<Array<Index>> held;
  /// A diagonal matrix that adds to the stiffness, such as lumped convection.
  Array<Index> spring_unknowns;
  Array<double> springs;
};

/// One cycle of geometric multigrid in float, with Chebyshev smoothing. Every level runs the same
/// matrix-free kernel, on the mean of its children's constants.
class Multigrid final : public Preconditioner {
 public:
  /// `modulus` is the size of the largest constant, by which all are divided on entering float.
  Multigrid(const Device& device, const Medium<double>& medium, double modulus,
            const Grounding& grounding, const std::vector<Particles>& particles);
  Multigrid(const Multigrid&) = delete;
  Multigrid& operator=(const Multigrid&) = delete;

  /// What one would hold, for a medium of that lattice and law.
  static double bytes(const Device& device, const Medium<float>& outline, bool by_phase);

  /// Takes other constants, of the same layout and no greater than the modulus, into the levels
  /// that it has. It drops any corrections for particles.
  void refresh(const Array<double>& constants, const Grounding& grounding);

  /// Makes the law of an isotropic solid Corotated, with these constants in the units of `finest`.
  /// Turning changes no cell's eigenvalues, so the smoothers stay as they are.
  void turn(const Array<float>& constants);

  float* input() override { return levels_.front().b.data(); }
  const float* output() override { return levels_.front().x.data(); }
  double apply() override;
  /// A small grid that multigrid cannot handle is factorised whole.
  bool strengthen(int iterations) override;

  /// It also says which unknowns are free.
  const Array<Diagonal>& diagonal() const { return levels_.front().diagonal; }

  /// The medium in float, in units of the modulus and of the spacing along x.
  const Medium<float>& finest() const { return levels_.front().medium; }
  /// The true stiffness matrix is this times that of `finest`.
  double unit() const { return unit_; }

 private:
  struct Level {
    Medium<float> medium;
    Array<Diagonal> diagonal;
    Array<float> springs;  ///< Empty if there are none.
    Array<float> b, x, other;
    int degree = 0;
  };

  void add_level(Medium<float> medium);
  /// Gives every level its constants, diagonal and springs, and adds those that are missing.
  void fill_levels(const Array<double>& constants, const Grounding& grounding);
  /// Leaves each cell's bound in the level's `other`.
  float* bound_cells(const Level& level) const;
  /// Factorises the coarsest level, and records the cycle.
  void complete();
  void ground_finest(const Grounding& grounding);
  /// Leaves the level's approximate solution in its x.
  void cycle(std::size_t depth, double* sum);
  /// Each step reads `x` and writes `other`, then swaps the two.
  void smooth(const Level& level, float*& x, float*& other, bool from_zero, double* sum);

  Device device_;
  double modulus_, unit_;
  std::vector<Level> levels_;
  std::optional<CoarseSolver> coarsest_;
  std::vector<ParticleCorrection> corrections_;
  Array<double> sums_;
  std::function<void()> run_cycle_;
};

}  // namespace fieldgrad
