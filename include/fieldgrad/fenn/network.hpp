// A problem on a voxel grid as operations of the tape. See docs/gradients.md.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "fieldgrad/fenn/homogenize.hpp"
#include "fieldgrad/physics/response.hpp"

namespace fieldgrad {

class TapedBody;

/// The problem decides which cells are solid and which nodes are held. Any of its values can then
/// come from the tape. A solve's backward pass is one adjoint solve, on the same multigrid.
class VoxelNetwork {
 public:
  /// Throws as `solve` does.
  VoxelNetwork(const Problem& problem, const Device& device, const SolverOptions& options = {});

  const Grid& grid() const;
  /// That of `Response::nodal_values`.
  Shape nodal_shape() const;
  /// Of that shape: one for each value that a solve finds, and zero for the others.
  Tensor free_values() const;

  /// Each solve and adjoint solve starts from the last. Throws InputError for a value that the
  /// problem itself could not have, and ConvergenceError.
  Response solve(const Inputs& inputs = {}, Accuracy accuracy = {});
  /// At nodal values that need not be in equilibrium. Only a coupled temperature is solved for.
  Response at(const Var& nodal_values, const Inputs& inputs = {});

  /// One of its own responses off the tape, for output.
  Fields fields(const Response& response) const;

  /// Where the next solves start. With none they start from zero.
  std::map<std::string, Tensor> starts() const;
  void set_starts(const std::map<std::string, Tensor>& starts);

  /// For the library's own use.
  TapedBody& body() const { return solid_ ? *solid_ : *heat_; }

 private:
  Response respond(const Inputs& inputs, Accuracy accuracy, const Var& nodal_values);

  std::shared_ptr<TapedBody> solid_, heat_;
};

/// As in Homogenized. What the physics lacks is empty.
struct TapedProperties {
  /// With a choice of load cases, it has their rows and columns alone.
  Var effective;
  Var expansion, conductivity;
};

/// Homogenises with material values from the tape. Its backward pass needs no solve.
TapedProperties homogenize(const Problem& problem, const Inputs& inputs, const Device& device,
                           const HomogenizeOptions& options = {});

}  // namespace fieldgrad
