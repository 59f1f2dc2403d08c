// Rigid motions, and which of them a set of held points leaves free.
#pragma once

#include <Eigen/Core>
#include <string>

#include "model/geometry.hpp"

namespace fieldgrad {

/// A translation and then a rotation, or a force and then a moment, about some origin. For heat
/// only the first entry is used: a uniform temperature, or a total of heat.
using Motion = Eigen::Matrix<double, 6, 1>;
using Motions = Eigen::Matrix<double, 6, Eigen::Dynamic>;
using Gram = Eigen::Matrix<double, 6, 6>;

/// Where a node is from an origin, in units of the spacing along x.
Eigen::Vector3d lever(const Lattice& lattice, const Site& origin, const Site& node);

/// Its dot product with a motion is one component of the displacement at `lever`.
Motion probe(const Eigen::Vector3d& lever, int component);

/// The same motion about an origin that is at `lever` from its own.
Motion about(const Motion& motion, const Eigen::Vector3d& lever);

/// The sum of w probe probe^T along a row of nodes i = 0, 1, ... from `start`, given the sums of w,
/// w i and w i^2.
Gram run_gram(const double (&start)[3], int component, double weight, double first, double second);

/// Which of a Motion's entries a field has.
bool is_possible(int entry, int components);

class Restraint {
 public:
  /// Forbids the motions whose dot product with `row` is not zero.
  void forbid(const Motion& row) { gram_.noalias() += row * row.transpose(); }

  const Gram& gram() const { return gram_; }

  /// Translations along the axes come first, then rotations, about the axes' directions if
  /// possible.
  Motions free_motions(int components) const;

 private:
  Gram gram_ = Gram::Zero();
};

/// Such as "translation along x" or "rotation about z".
std::string describe_motion(const Motion& motion, int components);

}  // namespace fieldgrad
