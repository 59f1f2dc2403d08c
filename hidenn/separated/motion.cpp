#include "hidenn/separated/motion.hpp"

#include <cmath>

namespace fieldgrad::separated {
namespace {

// Of the mean density, so that no cell grows without bound where the solution is plain.
constexpr double least_density = 0.05;

// For each pair of terms, the integral of their product over all other axes.
MatrixXd overlaps(const System& system, const Sum& u, int axis) {
  MatrixXd all = MatrixXd::NullaryExpr(u.terms(), u.terms(), [&](Index i, Index j) {
    return u.component[i] == u.component[j] ? 1.0 : 0.0;
  });
  for (int d = 0; d < system.axes(); ++d) {
    if (d == axis) continue;
    const Band mass = system.lines[d].matrix(system.softest[d]);
    all.array() *= (u.factors[d].transpose() * mass.times(u.factors[d])).array();
  }
  return all;
}

// At degree p a cell's squared error is h^(2p + 1) times that of derivative p + 1, so the best
// density of nodes is that derivative's size to the power 2 / (2p + 1).
VectorXd densities(const VectorXd& x, MatrixXd differences, const MatrixXd& overlap, Index degree) {
  for (Index k = 1; k <= degree + 1; ++k) {
    const Index count = x.size() - k;
    const VectorXd spans = x.tail(count) - x.head(count);
    differences = (spans.cwiseInverse().asDiagonal() *
                   (differences.bottomRows(count) - differences.topRows(count)))
                      .eval();
  }
  const VectorXd sizes = (differences * overlap)
                             .cwiseProduct(differences)
                             .rowwise()
                             .sum()
                             .array()
                             .abs()
                             .pow(1.0 / static_cast<double>(2 * degree + 1));
  // Each cell takes the mean of the differences that span it.
  const VectorXd of_cells = VectorXd::NullaryExpr(x.size() - 1, [&](Index cell) {
    const Index first = std::max<Index>(0, cell - degree);
    return sizes.segment(first, std::min(cell + 1, sizes.size()) - first).mean();
  });
  return of_cells.array() + least_density * of_cells.mean();
}

VectorXd equidistributed(const VectorXd& x, const VectorXd& density) {
  const Index cells = density.size();
  const VectorXd shares = density.cwiseProduct(x.tail(cells) - x.head(cells));
  const double each = shares.mean();
  VectorXd moved = x;
  Index cell = 0;
  double below = 0;
  for (Index n = 1; n < cells && each > 0; ++n) {
    const double wanted = each * static_cast<double>(n);
    while (below + shares[cell] < wanted) below += shares[cell++];
    moved[n] = x[cell] + (wanted - below) / density[cell];
  }
  return moved;
}

}  // namespace

std::vector<VectorXd> balanced_nodes(const System& system, const Sum& u) {
  const Index degree = std::max(system.options.basis.order, 1);
  std::vector<VectorXd> all;
  for (int d = 0; d < system.dimension(); ++d) {
    VectorXd& x = all.emplace_back(system.lines[d].nodes());
    if (u.terms() == 0) continue;
    const MatrixXd overlap = overlaps(system, u, d);
    Index first = 0;
    for (const Index last : system.pinned[d]) {
      const Index count = last - first + 1;
      if (count > degree + 2) {
        const VectorXd part = x.segment(first, count);
        x.segment(first, count) = equidistributed(
            part, densities(part, u.factors[d].middleRows(first, count), overlap, degree));
      }
      first = last;
    }
  }
  return all;
}

}  // namespace fieldgrad::separated
