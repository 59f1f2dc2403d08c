// FEA-Net's tasks: learning from pairs of load and response images. See docs/gradients.md.
#pragma once

#include "fieldgrad/kernels/tensor.hpp"
#include "fieldgrad/model/problem.hpp"

namespace fieldgrad {

/// Forces or heat on the nodes, and the displacement or temperature that they cause. Both are
/// float64 of shape (component, [z,] y, x).
struct LoadPair {
  Tensor load, response;
};

/// The filter, of shape (component, component, [3,] 3, 3), that turns responses into loads at the
/// inner nodes of a uniform body of any linear physics. Throws InputError if the pairs leave it
/// open.
Tensor learn_filter(const std::vector<LoadPair>& pairs);

/// The response that a filter gives for a load of any size, with zero on the outermost nodes.
/// `tolerance` is for the relative residual. Throws ConvergenceError.
Tensor respond(const Tensor& filter, const Tensor& load, double tolerance = 1e-10);

/// For a problem with two isotropic materials that each select everything: the share of the second
/// in each cell, between zero and one, that best balances the loads.
Tensor learn_phases(const Problem& problem, const std::vector<LoadPair>& pairs,
                    int iterations = 3000);

}  // namespace fieldgrad
