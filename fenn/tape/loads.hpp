#pragma once

#include "fieldgrad/autodiff/sparse.hpp"
#include "model/voxel_model.hpp"
#include "physics/materials.hpp"

namespace fieldgrad {

/// A body's convection.
struct Cooling {
  struct Surface {
    SparseMap matrix;
    Var coefficient;  ///< A factor on the matrix.
  };

  std::vector<Surface> on_tape;
  /// With the coefficients applied.
  std::vector<Convected> for_solver;
};

/// Turns the values of a body's loads into nodal loads, for one choice of which are inputs.
class LoadLayer {
 public:
  /// `inputs` are those of this body's loads. It keeps references to the model and the materials.
  LoadLayer(const Problem& problem, const VoxelModel& model, const MaterialLayer& materials,
            const Device& device, const std::vector<Given>& inputs);

  /// Whether these have the same keys and shapes.
  bool takes(const std::vector<Given>& inputs) const;
  /// Returns the nodal loads, which are empty if there are none, and sets the cooling.
  Var operator()(const std::vector<Given>& inputs, Cooling& cooling) const;

 private:
  struct Term {
    std::string key;
    bool scalar;
    /// From the input to nodal loads. Empty for convection.
    LinearMap load;
  };

  LinearMap load_of(const Problem& problem, const Given& input) const;
  Var on_nodes(const SparseVector& load, const Var& factor) const;

  const VoxelModel& model_;
  const MaterialLayer& materials_;
  Device device_;
  Shape shape_;
  std::vector<Term> terms_;
  Tensor stated_;                      // The loads that are no inputs. May be empty.
  std::vector<Convected> convection_;  // With ones for the inputs.
  std::vector<SparseMap> matrices_;
};

}  // namespace fieldgrad
