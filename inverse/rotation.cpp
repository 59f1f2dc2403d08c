#include "inverse/rotation.hpp"

#include <fmt/format.h>

#include <Eigen/Geometry>
#include <numbers>

namespace fieldgrad {
namespace {

// Below this multiple of the deformation, a rotation errs no more than small strains do anyway.
constexpr double dominant = 3;
constexpr double visible = 1e-3;

}  // namespace

void take_out_rotation(Points& points) {
  const Index count = points.positions.shape()[0], dimension = points.positions.shape()[1];
  if (count < 4 || dimension < 2) return;
  const Eigen::Map<const Eigen::MatrixXd> before(points.positions.values<double>().data(),
                                                 dimension, count);
  Eigen::Map<Eigen::MatrixXd> given(points.values.values<double>().data(), dimension, count);

  // A component that no point has counts as zero, as across a surface that one camera sees.
  const Eigen::ArrayXXd missing = given.array().isNaN().cast<double>();
  const double always_missing = missing.rowwise().minCoeff().sum();
  std::vector<Index> whole;
  for (Index n = 0; n < count; ++n) {
    if (missing.col(n).sum() == always_missing) whole.push_back(n);
  }
  if (whole.size() < 4) return;
  Eigen::MatrixXd after = before + given.array().isNaN().select(0, given).matrix();
  const Eigen::MatrixXd from = before(Eigen::all, whole), to = after(Eigen::all, whole);
  const Eigen::MatrixXd motion = Eigen::umeyama(from, to, false);
  const Eigen::MatrixXd turn = motion.topLeftCorner(dimension, dimension);
  const Eigen::MatrixXd rigid = (turn * before).colwise() + motion.col(dimension).head(dimension);

  const Eigen::MatrixXd arms = from.colwise() - from.rowwise().mean();
  const double rotation = (turn * arms - arms).norm();
  const double deformation = (to - rigid(Eigen::all, whole)).norm();
  const double angle =
      std::acos(std::min((turn.trace() + 2 - static_cast<double>(dimension)) / 2, 1.0));
  if (!(rotation > dominant * deformation && rotation * angle / 2 > visible * deformation)) return;

  const Eigen::MatrixXd rest = turn.transpose() * (missing > 0).select(0, after - rigid).matrix();
  given = (missing > 0).select(given, rest.colwise() + (to - from).rowwise().mean());
  points.notes.push_back(
      fmt::format("Took a rigid rotation of {:.3g} degrees out of the measured displacements. If "
                  "they come from a linear model, give finite_rotation = false.",
                  angle * 180 / std::numbers::pi));
}

}  // namespace fieldgrad
