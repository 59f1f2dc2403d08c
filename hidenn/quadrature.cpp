#include "hidenn/quadrature.hpp"

#include <Eigen/Geometry>

#include "model/expression.hpp"

namespace fieldgrad {
namespace {

// By the elements' dimension. With three points in 1D, nodes find an energy below the exact one.
constexpr std::array<int, 4> usual{1, 8, 5, 3}, most{1, 128, 40, 12};
// Points in all: for the usual rule, and for a finer one.
constexpr double affordable = 2e6, affordable_finer = 4e5;
constexpr double resolved = 1e-5;

double count_of(const std::vector<Piece>& pieces, int points) {
  return static_cast<double>(pieces.size()) * std::pow(points, dimension_of(pieces.front().type));
}

int finer(int points) { return points + points / 2; }

double measure_at(const Piece& piece, const Positions& positions, const ReferencePoint& point) {
  const Matrix3d tangents = jacobian_of(piece, positions, point);
  const int dimension = dimension_of(piece.type);
  return point.weight * (dimension == 1 ? tangents.col(0).norm()
                         : dimension == 2
                             ? tangents.col(0).cross(tangents.col(1)).norm()
                             : tangents.col(0).cross(tangents.col(1)).dot(tangents.col(2)));
}

}  // namespace

double quadrature_error(const std::vector<Piece>& pieces, const Positions& positions,
                        const Value& value, int points) {
  if (value.expression() == nullptr || pieces.front().type == Element::point ||
      count_of(pieces, points) > affordable)
    return 0;
  Expression expression(*value.expression(), "", 3, false);
  if (expression.is_constant()) return 0;
  double moved = 0;
  double size = 0;
  for (const Piece& piece : pieces) {
    double difference = 0;
    for (const int count : {points, finer(points)}) {
      difference = -difference;
      for (const ReferencePoint& point : gauss_rule(piece.type, count)) {
        const Vector3d at = interpolate(piece, positions, point);
        const double term = expression({at[0], at[1], at[2]}) * measure_at(piece, positions, point);
        difference += term;
        size += std::abs(term) / 2;
      }
    }
    moved += std::abs(difference);
  }
  return size > 0 ? moved / size : 0;
}

int points_for(const std::vector<Piece>& pieces, const Topology& topology,
               const std::vector<std::pair<Value, std::string>>& values_and_sources) {
  const int dimension = dimension_of(pieces.front().type);
  int points = usual.at(dimension);
  while (points > 2 && count_of(pieces, points) > affordable) --points;
  for (const auto& [value, source] : values_and_sources) {
    if (value.expression() == nullptr ||
        Expression(*value.expression(), source, topology.dimension(), false).is_constant())
      continue;
    while (points < most.at(dimension) && count_of(pieces, finer(points)) <= affordable_finer &&
           quadrature_error(pieces, topology.positions, value, points) > resolved)
      points = finer(points);
  }
  return points;
}

}  // namespace fieldgrad
