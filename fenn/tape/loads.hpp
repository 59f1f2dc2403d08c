#pragma once

#include "fenn/tape/materials.hpp"
#include "fieldgrad/autodiff/sparse.hpp"
#include "model/voxel_model.hpp"

namespace fieldgrad {

/// A body's loads and convection on the tape.
struct TapedLoads {
  struct Cooling {
    SparseMap matrix;
    Var coefficient;  ///< A factor on the matrix.
  };

  /// On nodes, with what the ambient temperatures bring. Empty if there are none.
  Var nodal;
  std::vector<Cooling> cooling;
  /// The same for the solver, with the coefficients applied.
  std::vector<Convected> convection;
};

/// Turns the values of a body's loads into nodal loads, for one choice of which are inputs.
class LoadLayer {
 public:
  /// `inputs` are those of this body's loads. It keeps references to the model and the materials.
  LoadLayer(const Problem& problem, const VoxelModel& model, const MaterialLayer& materials,
            const Device& device, const std::vector<Given>& inputs);

  /// Whether these have the same keys and shapes.
  bool takes(const std::vector<Given>& inputs) const;
  TapedLoads operator()(const std::vector<Given>& inputs) const;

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
