#pragma once

#include <functional>
#include <string>

#include "kernels/array.hpp"

namespace fieldgrad {

/// An approximate inverse M of a matrix, symmetric and in float, up to a constant factor. It
/// returns zero for the unknowns that are prescribed.
class Preconditioner {
 public:
  virtual ~Preconditioner() = default;

  virtual float* input() = 0;
  virtual const float* output() = 0;
  /// Sets the output to M times the input, and returns their dot product.
  virtual double apply() = 0;
  /// May change into a stronger one that costs about what those iterations have. Says if it did.
  virtual bool strengthen(int iterations) = 0;
};

/// K u = f with K symmetric and positive semidefinite, where some unknowns may be prescribed.
class LinearSystem {
 public:
  struct Balance {
    double energy;    ///< Twice the energy of the solution: what errors are measured against.
    double residual;  ///< The norm of the residual, over the free unknowns.
    double drift;     ///< Its distance from the expected one.
  };

  virtual ~LinearSystem() = default;

  /// Sets q = K p and returns p . q.
  virtual double multiply(const float* p, double* q) = 0;
  /// Sets r = f - K u. `expected` may be r itself, and then the drift means nothing.
  virtual Balance residual(const double* u, double* r, const double* expected) = 0;
  /// True if every step lowers `energy`, as when nothing but prescribed values loads the body.
  virtual bool energy_falls() const = 0;
};

struct CgOptions {
  /// The relative error to reach in the energy norm.
  double tolerance = 1e-6;
  /// Whether to reach it in the Euclidean norm too, which sees soft regions as well as stiff ones.
  bool euclidean = true;
  int iterations = 5000;
  /// See ErrorEstimate.
  double hidden_eigenvalue = 1;
  /// An energy below this share of the starting one counts as zero.
  double negligible_energy = 1e-12;
  /// Given the true residual, the relative error of something that is derived from the solution.
  /// The iteration goes on while that is above the tolerance, though for three more digits at most.
  std::function<double(const Array<double>&)> derived_error{};
  /// Called with the iteration and the estimated error. It may throw.
  std::function<void(int, double)> progress{};
};

struct CgResult {
  bool converged = false;
  std::string failure;  ///< Why not.
  int iterations = 0;
  double error = 0;   ///< Estimated, relative.
  double energy = 0;  ///< The last Balance::energy.
  Array<double>
      residual;  ///< f - K u, recomputed. At prescribed unknowns it is minus the reaction.
};

/// Improves `u` in place. The solution and the residual are held in double. Search directions are
/// in float, which costs no accuracy, since the step along each is taken in double.
CgResult conjugate_gradient(const Device& device, LinearSystem& system,
                            Preconditioner& preconditioner, const Array<double>& u,
                            const CgOptions& options);

}  // namespace fieldgrad
