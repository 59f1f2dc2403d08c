#pragma once

#include <deque>

#include "fenn/models.hpp"
#include "fieldgrad/design/optimize.hpp"

namespace fieldgrad {

/// A design problem on the host, after every check. Whatever is prescribed is zero, once
/// temperatures are counted from the one that the fixes and convection share.
struct DesignModel {
  struct Case {
    Problem problem;  ///< With the shared fixes and loads, and then its own.
    Models models;
    double weight;
    /// The first case with the same stiffness matrix, which may be itself.
    std::size_t same_as;
  };

  /// Throws InputError and ResourceError.
  DesignModel(const Problem& problem, const Device& device, const OptimizeOptions& options);

  const Geometry& geometry() const { return cases.front().models.geometry; }

  std::deque<Case> cases;
  /// Flat masks of ones and zeros: the cells that are designed, and those that stay solid.
  std::vector<double> free, solid;
  DesignOutline outline;
  Basis basis;
};

}  // namespace fieldgrad
