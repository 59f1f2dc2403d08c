#include "model/restraint.hpp"

#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>

namespace fieldgrad {
namespace {

// Of a Gram matrix with a unit diagonal: well above its rounding, and below the square of the
// ratio of any support's size to its distance from the origin.
constexpr double no_restraint = 1e-12;

// Combines the columns so that each has a 1 in its own row of rotation, and the others a 0.
void align_rotations(Motions& motions) {
  for (Index column = 0; column < motions.cols(); ++column) {
    Index row = 0;
    Index pivot = 0;
    motions.bottomRightCorner(3, motions.cols() - column).cwiseAbs().maxCoeff(&row, &pivot);
    motions.col(column).swap(motions.col(column + pivot));
    motions.col(column) /= motions(3 + row, column);
    for (Index other = 0; other < motions.cols(); ++other) {
      if (other != column) motions.col(other) -= motions(3 + row, other) * motions.col(column);
    }
  }
}

}  // namespace

Eigen::Vector3d lever(const Lattice& lattice, const Site& origin, const Site& node) {
  Eigen::Vector3d arm;
  for (int d = 0; d < 3; ++d)
    arm[d] = (node[d] - origin[d]) * (lattice.spacing[d] / lattice.spacing[0]);
  return arm;
}

Motion probe(const Eigen::Vector3d& lever, int component) {
  const Eigen::Vector3d direction = Eigen::Vector3d::Unit(component);
  return (Motion() << direction, lever.cross(direction)).finished();
}

Motion about(const Motion& motion, const Eigen::Vector3d& lever) {
  return (Motion() << motion.head<3>() + motion.tail<3>().cross(lever), motion.tail<3>())
      .finished();
}

Gram run_gram(const double (&start)[3], int component, double weight, double first, double second) {
  const Motion base = probe(Eigen::Vector3d(start), component);
  const Motion slope = probe(Eigen::Vector3d::UnitX(), component) - Motion::Unit(component);
  return base * (weight * base + first * slope).transpose() +
         slope * (first * base + second * slope).transpose();
}

bool is_possible(int entry, int components) {
  return entry < components || components == 3 || (components == 2 && entry == 5);
}

Motions Restraint::free_motions(int components) const {
  // A translation along an axis is free exactly if nothing holds that component.
  Gram gram = gram_;
  Motions translations(6, 0);
  Motion scale;
  for (int entry = 0; entry < 6; ++entry) {
    const bool slides = entry < components && gram(entry, entry) == 0;
    if (slides) {
      translations.conservativeResize(6, translations.cols() + 1);
      translations.rightCols(1) = Motion::Unit(entry);
    }
    if (slides || !is_possible(entry, components)) {
      gram.row(entry) = Motion::Unit(entry);
      gram.col(entry) = Motion::Unit(entry);
    }
    scale[entry] = gram(entry, entry) > 0 ? 1 / std::sqrt(gram(entry, entry)) : 1;
  }
  const Eigen::SelfAdjointEigenSolver<Gram> modes(scale.asDiagonal() * gram * scale.asDiagonal());
  const Index count = (modes.eigenvalues().array() < no_restraint).count();
  Motions rotations = scale.asDiagonal() * modes.eigenvectors().leftCols(count);
  align_rotations(rotations);
  return (Motions(6, translations.cols() + count) << translations, rotations).finished();
}

std::string describe_motion(const Motion& motion, int components) {
  if (components == 1) return "a uniform change of temperature";
  Index axis = 0;
  if (motion.tail<3>().isZero(0)) {
    motion.head<3>().cwiseAbs().maxCoeff(&axis);
    return fmt::format("translation along {}", "xyz"[axis]);
  }
  const Eigen::Vector3d direction = motion.tail<3>().normalized();
  if (direction.cwiseAbs().maxCoeff(&axis) > 1 - 1e-9)
    return fmt::format("rotation about {}", "xyz"[axis]);
  return fmt::format("rotation about the direction ({:.3g}, {:.3g}, {:.3g})", direction[0],
                     direction[1], direction[2]);
}

}  // namespace fieldgrad
