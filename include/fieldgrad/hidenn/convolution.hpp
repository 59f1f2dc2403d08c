// C-HiDeNN: a higher order from the nodes of a grid. See docs/basis.md.
#pragma once

#include "fieldgrad/fenn/network.hpp"
#include "fieldgrad/fenn/solve.hpp"
#include "fieldgrad/hidenn/basis.hpp"

namespace fieldgrad {

class BasisSpace;

/// As `solve` and `check_solve` on linear elements, for heat or elasticity on a full box of 1 to 3
/// axes.
Solution solve(const Problem& problem, const Basis& basis,
               const Device& device = Device::automatic(), const SolverOptions& options = {});
Outline check_solve(const Problem& problem, const Basis& basis, const Device& device,
                    const SolverOptions& options = {});

/// As VoxelNetwork, in 2D and 3D. The inputs "positions.x", "positions.y" and "positions.z" move
/// whole planes of nodes. A load's input must be one number.
class BasisNetwork {
 public:
  /// Throws as `solve` does.
  BasisNetwork(const Problem& problem, const Basis& basis, const Device& device,
               const SolverOptions& options = {});

  const Grid& grid() const { return linear_.grid(); }
  Shape nodal_shape() const { return linear_.nodal_shape(); }
  Tensor free_values() const { return linear_.free_values(); }
  /// The grid's own along an axis.
  Tensor positions(int axis) const;
  /// Of that shape: zero for the planes that bound the body, a material or a support, and else one.
  Tensor movable(int axis) const;

  /// Throws InputError for positions that fold an axis, and ConvergenceError.
  Response solve(const Inputs& inputs = {}, Accuracy accuracy = {});
  Response at(const Var& nodal_values, const Inputs& inputs = {});
  /// The internal energy less the work of the loads, of one of its responses.
  static Var potential_energy(const Response& response);

  std::map<std::string, Tensor> starts() const { return linear_.starts(); }
  void set_starts(const std::map<std::string, Tensor>& starts) { linear_.set_starts(starts); }

  /// For the library's own use.
  TapedBody& body() const { return linear_.body(); }
  /// With `is_strip`, the problem stands for a line, and its one row of cells needs no order.
  BasisNetwork(const Problem& problem, const Basis& basis, const Device& device,
               const SolverOptions& options, bool is_strip);

 private:
  VoxelNetwork linear_;
  std::shared_ptr<const BasisSpace> space_;
};

}  // namespace fieldgrad
