// All that the optimiser knows of a discretisation.
#pragma once

#include "design/design_model.hpp"
#include "fieldgrad/kernels/tensor.hpp"

namespace fieldgrad {

/// A body whose stiffness is a sum over cells, each with a factor. Fields on cells are flat.
class Structure {
 public:
  struct Effort {
    /// Its tolerance is the relative error of the compliance.
    SolverOptions solver;
    /// Whether that error must be bounded. If not, an estimate will do.
    bool certain = true;
  };

  struct Compliance {
    double value = 0;
    /// For each cell's factor.
    Tensor derivative{};
    /// A later solve of the same case may start from it.
    Tensor solution{};
    int iterations = 0;
  };

  virtual ~Structure() = default;

  /// They lie between the outline's floor and one.
  virtual void set_factors(const Tensor& factors) = 0;

  /// `start` may be empty, and is not changed. For a resumed run to repeat an unbroken one, the
  /// answer must depend on nothing but the factors and the arguments. Throws ConvergenceError.
  virtual Compliance compliance(std::size_t load_case, const Tensor& start,
                                const Effort& effort) = 0;
};

/// On linear elements or the model's basis, by multigrid. The model must outlive it.
std::unique_ptr<Structure> make_voxel_structure(const DesignModel& model, const Device& device);

}  // namespace fieldgrad
