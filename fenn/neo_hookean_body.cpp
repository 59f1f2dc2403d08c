#include "fenn/neo_hookean_body.hpp"

#include <fmt/format.h>

#include <utility>

#include "kernels/loops.hpp"
#include "kernels/vector_ops.hpp"
#include "kernels/voxel/derivatives.hpp"
#include "kernels/voxel/operators.hpp"

namespace fieldgrad {
namespace {

int constants_per_cell(int dimension) {
  return LawKind{.dimension = dimension, .corotated = true}.constants();
}

}  // namespace

// The tangent works in float, in the units of the multigrid: lengths in cells, and forces such
// that the stiffness is near 1. A step and its loads are therefore scaled on the way in and out.
class NeoHookeanBody::FloatTangent final : public LinearSystem {
 public:
  explicit FloatTangent(VoxelSystem& system)
      : system_(system),
        device_(system.device()),
        state_(device_, system.medium().unknowns()),
        narrowed_(device_, state_.size()),
        cells_(device_, constants_per_cell(system.medium().lattice.dimension) *
                            system.medium().lattice.cells.count()),
        corotated_(device_, cells_.size()),
        sum_(device_, 1) {}

  void linearise(const Array<double>& u) {
    for_each(device_, u.size(),
             Narrow{u.data(), 1 / system_.medium().lattice.spacing[0], state_.data()});
    linearise_cells(device_, system_.medium(), system_.modulus(), u.data(), cells_.data(),
                    corotated_.data());
    system_.multigrid().turn(corotated_);
  }

  /// The solve that follows must start from zero.
  void set_loads(const Array<double>& loads) {
    loads_ = loads;
    size_ = 0;
  }

  double multiply(const float* p, double* q) override {
    tangent_product(device_, system_.multigrid().finest().lattice, cells_.data(), state_.data(), p,
                    q, sum_.data());
    return sum_.to_vector().front();
  }

  Balance residual(const double* u, double* r, const double* expected) override {
    const auto settle = [&](double factor) {
      return settle_residual(device_, system_.medium().law.components(),
                             system_.multigrid().diagonal(), loads_.data(), factor, u, r, expected);
    };
    double energy = 0;
    if (size_ == 0) {  // The first call, with a step of zero.
      device_.backend().zero(r, loads_.bytes());
      size_ = std::max(settle(1).residual, 1e-300);
      device_.backend().zero(r, loads_.bytes());
    } else {
      for_each(device_, state_.size(), Narrow{u, 1, narrowed_.data()});
      energy = multiply(narrowed_.data(), r);
    }
    Balance balance = settle(1 / size_);
    balance.energy = energy;
    // Float's rounding would count as drift, and Newton's next residual is the true check.
    balance.drift = 0;
    return balance;
  }

  bool energy_falls() const override { return false; }

  /// What the solution must be multiplied by.
  double scale() const { return size_ / system_.multigrid().unit(); }

 private:
  VoxelSystem& system_;
  const Device& device_;
  Array<float> state_, narrowed_, cells_, corotated_;
  Array<double> loads_, sum_;
  double size_ = 0;
};

// A linear problem, on which Newton's method corrects the float tangent's error.
class NeoHookeanBody::Linearised final : public NonlinearSystem {
 public:
  Linearised(NeoHookeanBody& body, const Array<double>& u) : body_(body), u_(u) {}

  double residual(const Array<double>& change, const Array<double>& r) override {
    exact_tangent_product(body_.device_, body_.system_.medium(), u_.data(), change.data(), r.data(),
                          body_.sum_.data());
    body_.system_.settle(change.data(), r.data(), r.data());
    return body_.sum_.to_vector().front();
  }

  CgResult solve_tangent(const Array<double>& /*change*/, const Array<double>& r,
                         const Array<double>& step, double tolerance) override {
    return body_.solve_last_tangent(r, step, tolerance);
  }

 private:
  NeoHookeanBody& body_;
  const Array<double>& u_;
};

NeoHookeanBody::NeoHookeanBody(VoxelSystem& system, const FreeMotions& free_motions,
                               const SolverOptions& options)
    : system_(system),
      free_motions_(free_motions),
      device_(system.device()),
      options_(options),
      tangent_(std::make_unique<FloatTangent>(system)),
      sum_(device_, 1) {}

NeoHookeanBody::~NeoHookeanBody() = default;

double NeoHookeanBody::residual(const Array<double>& u, const Array<double>& r) {
  internal_forces(device_, system_.medium(), u.data(), r.data(), sum_.data());
  system_.settle(u.data(), r.data(), r.data(), load_factor);
  return sum_.to_vector().front();
}

CgResult NeoHookeanBody::solve_tangent(const Array<double>& u, const Array<double>& r,
                                       const Array<double>& step, double tolerance) {
  tangent_->linearise(u);
  linearised_at_ = nullptr;
  return solve_last_tangent(r, step, tolerance);
}

NewtonResult::Outcome NeoHookeanBody::judge(const Array<double>& u) {
  if (!folds_) folds_.emplace(device_.host(), system_.medium());
  return folds_->judge(u);
}

NewtonResult NeoHookeanBody::solve_linearised(const Array<double>& u, const Array<double>& change,
                                              double tolerance) {
  if (std::exchange(linearised_at_, u.data()) != u.data()) tangent_->linearise(u);
  Linearised problem(*this, u);
  return newton(device_, problem, change, Array<double>(device_, u.size()), tolerance);
}

CgResult NeoHookeanBody::solve_last_tangent(const Array<double>& r, const Array<double>& step,
                                            double tolerance) {
  tangent_->set_loads(r);
  step.zero();
  CgOptions settings{.tolerance = tolerance,
                     .euclidean = false,
                     .iterations = options_.iterations,
                     .hidden_eigenvalue = 1 / system_.contrast()};
  if (options_.progress) {
    settings.progress = [&](int iteration, double error) {
      options_.progress({fmt::format("load {:.3g}%", 100 * load_factor), iteration, error});
    };
  }
  CgResult result = conjugate_gradient(device_, *tangent_, system_.multigrid(), step, settings);
  result.residual = {};
  for_each(device_, step.size(),
           Combine{tangent_->scale(), step.data(), 0, step.data(), 0, step.data()});
  free_motions_.remove_from(device_, step);
  return result;
}

}  // namespace fieldgrad
