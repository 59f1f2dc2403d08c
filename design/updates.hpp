// The ways in which a design takes a step. Each step meets the limit on volume.
#pragma once

#include "design/density_map.hpp"
#include "fieldgrad/solvers/optimisers.hpp"

namespace fieldgrad {

class Update {
 public:
  /// For the variables: the fall in compliance, relative to it, and the rise in summed density.
  struct Slopes {
    Var gain, cost;
  };

  virtual ~Update() = default;

  /// The variables after a step, as a family whose volume rises with its argument.
  virtual std::function<Tensor(double)> step(const Draft& draft, const Slopes& slopes) = 0;

  virtual OptimiserState state() const = 0;
  virtual void restore(const OptimiserState& state) = 0;
};

/// The optimality criteria, on each cell's variable.
std::unique_ptr<Update> make_cell_update();

/// Adam, on the weights of a network that gives the variables.
std::unique_ptr<Update> make_network_update(const Device& device, const Shape& cells);

}  // namespace fieldgrad
