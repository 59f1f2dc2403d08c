#include "hidenn/reference.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>
#include <bit>
#include <map>
#include <mutex>
#include <numeric>

#include "kernels/mesh/element.hpp"

namespace fieldgrad {
namespace {

constexpr int types = 6;
constexpr int ready_points = 4;

// Points and weights on [0, 1] for the weight (1 - t)^power, from the eigenvalues of the matrix of
// Jacobi's recurrence.
std::pair<Eigen::VectorXd, Eigen::VectorXd> gauss_jacobi(int count, int power) {
  Eigen::MatrixXd recurrence = Eigen::MatrixXd::Zero(count, count);
  for (int n = 0; n < count; ++n) {
    const double s = 2 * n + power;
    recurrence(n, n) = power == 0 ? 0 : -power * power / (s * (s + 2));
    if (n > 0) recurrence(n, n - 1) = 2 * n * (n + power) / (s * std::sqrt(s * s - 1));
  }
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> modes(recurrence);
  return {(modes.eigenvalues().array() + 1) / 2,
          modes.eigenvectors().row(0).array().square() / (power + 1)};
}

// A simplex is a box whose sides shrink with each later axis.
Rule make_rule(Element type, int count) {
  std::vector<std::pair<Vector3d, double>> points{{Vector3d::Zero(), 1}};
  for (int d = 0; d < dimension_of(type); ++d) {
    const auto [places, weights] = gauss_jacobi(count, is_simplex(type) ? d : 0);
    std::vector<std::pair<Vector3d, double>> more;
    for (int n = 0; n < count; ++n) {
      for (auto [at, weight] : points) {
        if (is_simplex(type)) at *= 1 - places[n];
        at[d] = places[n];
        more.emplace_back(at, weight * weights[n]);
      }
    }
    points = std::move(more);
  }
  Rule rule;
  for (const auto& [at, weight] : points) rule.emplace_back(type, at, weight);
  return rule;
}

struct Item {
  Eigen::Vector3f position;
  std::int32_t index;
};

void bisect(std::span<Item> items, Index run) {
  if (std::ssize(items) <= run) return;
  Eigen::AlignedBox3f box;
  for (std::size_t n = 0; n < items.size(); n += items.size() / 64 + 1)
    box.extend(items[n].position);
  Index axis = 0;
  box.sizes().maxCoeff(&axis);
  const auto half = static_cast<Index>(run * std::bit_floor((items.size() - 1) / run));
  std::ranges::nth_element(items, items.begin() + half, {},
                           [axis](const Item& item) { return item.position[axis]; });
  bisect(items.first(half), run);
  bisect(items.subspan(half), run);
}

}  // namespace

ReferencePoint::ReferencePoint(Element type, const Vector3d& where, double its_weight)
    : at(where), weight(its_weight) {
  const int dimension = dimension_of(type);
  slope.fill(Vector3d::Zero());
  for (int a = 0; a < corners_of(type); ++a) {
    shape.at(a) = reference_shape(dimension, is_simplex(type), a, -1, where.data());
    for (int k = 0; k < dimension; ++k)
      slope.at(a)[k] = reference_shape(dimension, is_simplex(type), a, k, where.data());
  }
}

const Rule& gauss_rule(Element type, int points) {
  static const std::vector<Rule> rules = [] {
    std::vector<Rule> all;
    all.reserve(types * ready_points);
    for (int n = 0; n < types * ready_points; ++n)
      all.push_back(make_rule(static_cast<Element>(n % types), 1 + n / types));
    return all;
  }();
  if (points <= ready_points) return rules.at((points - 1) * types + static_cast<int>(type));
  static std::mutex mutex;
  static std::map<std::pair<Element, int>, Rule> finer;
  const std::scoped_lock lock(mutex);
  Rule& rule = finer[{type, points}];
  if (rule.empty()) rule = make_rule(type, points);
  return rule;
}

const Rule& corner_rule(Element type) {
  const auto corners = [](Element box) {
    Rule rule;
    for (int a = 0; a < corners_of(box); ++a)
      rule.emplace_back(box, Vector3d(box_corner(a, 0), box_corner(a, 1), box_corner(a, 2)),
                        1.0 / corners_of(box));
    return rule;
  };
  static const std::array<Rule, 2> boxes{corners(Element::quadrilateral),
                                         corners(Element::hexahedron)};
  return is_simplex(type) ? gauss_rule(type, 1) : boxes.at(dimension_of(type) - 2);
}

Matrix3d jacobian_of(const Piece& cell, const Positions& positions, const ReferencePoint& point) {
  Matrix3d jacobian = Matrix3d::Zero();
  for (int a = 1; a < corners_of(cell.type); ++a)
    jacobian.noalias() +=
        (positions[cell.nodes[a]] - positions[cell.nodes[0]]) * point.slope[a].transpose();
  for (int d = dimension_of(cell.type); d < 3; ++d) jacobian(d, d) = 1;
  return jacobian;
}

CellPoint::CellPoint(const Piece& cell, const Positions& positions, const ReferencePoint& point)
    : position(interpolate(cell, positions, point)), jacobian(jacobian_of(cell, positions, point)) {
  const int corners = corners_of(cell.type);
  determinant = jacobian.determinant();
  volume = determinant * point.weight;
  inverse = jacobian.inverse();
  for (int a = 0; a < corners; ++a) gradients[a] = inverse.transpose() * point.slope[a];
}

Matrix3d CellPoint::gradient_of(const Piece& cell, const Positions& field) const {
  Matrix3d sum = Matrix3d::Zero();
  for (int a = 1; a < corners_of(cell.type); ++a)
    sum.noalias() += (field[cell.nodes[a]] - field[cell.nodes[0]]) * gradients[a].transpose();
  return sum;
}

Vector3d interpolate(const Piece& piece, const Positions& field, const ReferencePoint& point) {
  Vector3d sum = Vector3d::Zero();
  for (int a = 0; a < corners_of(piece.type); ++a) sum += point.shape[a] * field[piece.nodes[a]];
  return sum;
}

Vector3d centre_of(const Piece& piece, const Positions& positions) {
  return interpolate(piece, positions, gauss_rule(piece.type, 1).front());
}

std::vector<std::int32_t> compact_order(const Positions& points, Index run) {
  std::vector<Item> items(points.size());
  for (std::size_t n = 0; n < points.size(); ++n)
    items[n] = {(points[n] - points[0]).cast<float>(), static_cast<std::int32_t>(n)};
  bisect(items, run);
  std::vector<std::int32_t> order(items.size());
  std::ranges::transform(items, order.begin(), &Item::index);
  return order;
}

}  // namespace fieldgrad
