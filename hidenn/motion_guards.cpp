#include "hidenn/motion_guards.hpp"

#include <Eigen/IterativeLinearSolvers>
#include <Eigen/LU>
#include <numeric>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "hidenn/matrices.hpp"
#include "hidenn/measures.hpp"

namespace fieldgrad {
namespace {

// Of the mean: the least stiffness of a cell, and the least density of nodes.
constexpr double least_error = 0.1;
constexpr double least_density = 0.01;
constexpr double free_taper = 1.0 / 3;
// Past this many unknowns in 3D, an inexact inverse is the quicker.
constexpr Index most_factorised = 2000;

// Calls visit(cell, corner, share of the cell).
template <class Visit>
void for_each_corner(const Topology& topology, const Visit& visit) {
  for (Index index = 0; index < topology.cells(); ++index) {
    const Piece cell = topology.cell(index);
    const Rule& corners = corner_rule(cell.type);
    for (const ReferencePoint& corner : corners)
      visit(cell, corner, 1.0 / static_cast<double>(corners.size()));
  }
}

// The mean of a box's Jacobians at its corners, times that of their reciprocals, less one.
struct Taper {
  Taper(const Piece& cell, const Positions& positions) {
    for (const ReferencePoint& corner : corner_rule(cell.type)) {
      const double determinant = corners.emplace_back(cell, positions, corner).determinant;
      mean += determinant / corners_of(cell.type);
      reciprocal += 1 / (determinant * corners_of(cell.type));
    }
  }
  double value() const { return mean * reciprocal - 1; }

  std::vector<CellPoint> corners;
  double mean = 0, reciprocal = 0;
};

Var with_slope(const char* name, const Var& positions, double value, const Positions& forces) {
  const Var slope = to_tensor(positions.device(), forces, static_cast<int>(positions.shape()[0]));
  return record(name, Tensor::scalar(positions.device(), value),
                {{positions, [slope](const Var& weight) { return slope * weight; }}});
}

}  // namespace

Var taper_penalty(const Topology& topology, const Var& positions) {
  const Positions moved = to_host_vectors(positions.value());
  Positions forces(moved.size(), Vector3d::Zero());
  double total = 0;
  for (Index index = 0; index < topology.cells(); ++index) {
    const Piece cell = topology.cell(index);
    if (is_simplex(cell.type)) continue;
    const Taper taper(cell, moved);
    if (taper.value() <= free_taper) continue;
    const double excess = std::max(
        taper.value() - std::max(free_taper, Taper(cell, topology.positions).value()), 0.0);
    total += excess * excess;
    for (const CellPoint& here : taper.corners) {
      const double slope = 2 * excess / corners_of(cell.type) *
                           (taper.reciprocal * here.determinant - taper.mean / here.determinant);
      for (int a = 0; a < corners_of(cell.type); ++a)
        forces[cell.nodes[a]] += slope * here.gradients[a];
    }
  }
  return with_slope("taper", positions, total, forces);
}

Var distortion_barrier(const Topology& topology, const Var& positions) {
  const int dimension = topology.dimension();
  const Positions moved = to_host_vectors(positions.value());
  Positions forces(moved.size(), Vector3d::Zero());
  double total = 0;
  for_each_corner(topology, [&](const Piece& cell, const ReferencePoint& corner, double share) {
    const CellPoint start(cell, topology.positions, corner);
    Matrix3d map = start.gradient_of(cell, moved);
    const double square = map.squaredNorm();
    for (int d = dimension; d < 3; ++d) map(d, d) = 1;
    const double value = distortion(map, dimension);
    const Matrix3d stress =
        2 * share * value * (map / square - map.inverse().transpose() / dimension);
    total += share * (value - 1);
    for (int a = 0; a < corners_of(cell.type); ++a)
      forces[cell.nodes[a]] += stress * start.gradients[a];
  });
  return with_slope("distortion", positions, total, forces);
}

double safe_length(const Topology& topology, const Positions& positions,
                   const Positions& displacement) {
  double steepest = 0;
  for_each_corner(topology, [&](const Piece& cell, const ReferencePoint& corner, double /*share*/) {
    steepest = std::max(
        steepest, CellPoint(cell, positions, corner).gradient_of(cell, displacement).squaredNorm());
  });
  return 0.5 / std::sqrt(steepest);
}

std::function<Tensor(const Tensor&)> error_laplacian(const Topology& topology,
                                                     const Mobility& mobility,
                                                     const Positions& positions,
                                                     const std::vector<double>& errors) {
  const double floor =
      least_error * std::reduce(errors.begin(), errors.end()) / static_cast<double>(errors.size());
  std::vector<Eigen::Triplet<double>> lower;
  for (Index index = 0; index < topology.cells(); ++index) {
    const Piece cell = topology.cell(index);
    const int corners = corners_of(cell.type);
    const Rule& rule = corner_rule(cell.type);
    Eigen::Matrix<double, 8, 8> matrix = Eigen::Matrix<double, 8, 8>::Zero();
    for (const ReferencePoint& corner : rule) {
      const CellPoint here(cell, positions, corner);
      for (int n = 0; n < corners * corners; ++n)
        matrix(n / corners, n % corners) +=
            here.gradients[n / corners].dot(here.gradients[n % corners]);
    }
    for (int n = 0; n < corners * corners; ++n) {
      const Index a = cell.nodes[n / corners], b = cell.nodes[n % corners];
      for (Index i = mobility.first[a]; i < mobility.first[a + 1]; ++i) {
        for (Index j = mobility.first[b]; j < mobility.first[b + 1] && j <= i; ++j) {
          const double entry =
              matrix(n / corners, n % corners) * mobility.directions[i].dot(mobility.directions[j]);
          if (entry != 0)
            lower.emplace_back(i, j,
                               entry * (errors[index] + floor) / static_cast<double>(rule.size()));
        }
      }
    }
  }
  const Index size = std::ssize(mobility.directions);
  if (topology.dimension() < 3 || size <= most_factorised) {
    return [factor = std::make_shared<const Cholesky>(size, lower)](const Tensor& b) {
      return from_eigen(b.device(), factor->solve(to_eigen(b)));
    };
  }
  const auto matrix = std::make_shared<Eigen::SparseMatrix<double>>(size, size);
  matrix->setFromTriplets(lower.begin(), lower.end());
  return [matrix](const Tensor& b) {
    Eigen::ConjugateGradient<Eigen::SparseMatrix<double>> solver(*matrix);
    return from_eigen(b.device(), solver.setTolerance(1e-2).solve(to_eigen(b)));
  };
}

// A cell's error goes as the cube of its length, so the cube roots are what is shared out.
Positions equidistributed(const Topology& topology, const Mobility& mobility,
                          const Positions& positions, const std::vector<double>& errors) {
  double mean_density = 0;
  for (const double error : errors)
    mean_density += std::cbrt(error) / (topology.highest - topology.lowest)[0];
  Positions placed = positions;
  for (Index first = 0; first < topology.cells(); ++first) {
    if (mobility.count_at(topology.cell(first).nodes[0]) > 0) continue;
    std::vector<Index> nodes{topology.cell(first).nodes[0]};
    std::vector<double> sums{0};
    for (Index cell = first; nodes.size() == 1 || mobility.count_at(nodes.back()) > 0;
         cell = topology.neighbour(cell, 1)) {
      const double length = positions[topology.cell(cell).nodes[1]][0] - positions[nodes.back()][0];
      nodes.push_back(topology.cell(cell).nodes[1]);
      sums.push_back(sums.back() + std::cbrt(errors[cell]) + least_density * mean_density * length);
    }
    for (std::size_t n = 1; n + 1 < nodes.size(); ++n) {
      const double wanted =
          sums.back() * static_cast<double>(n) / static_cast<double>(nodes.size() - 1);
      const std::size_t above = std::ranges::upper_bound(sums, wanted) - sums.begin();
      const double share = (wanted - sums[above - 1]) / (sums[above] - sums[above - 1]);
      placed[nodes[n]] =
          (1 - share) * positions[nodes[above - 1]] + share * positions[nodes[above]];
    }
  }
  return placed;
}

}  // namespace fieldgrad
