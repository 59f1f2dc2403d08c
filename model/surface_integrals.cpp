#include "model/surface_integrals.hpp"

#include <numeric>

namespace fieldgrad {
namespace {

struct GaussPoint {
  double position, weight;
};

// On [0, 1], for one, two and three points.
constexpr GaussPoint gauss[3][3] = {
    {{0.5, 1}},
    {{0.21132486540518713, 0.5}, {0.78867513459481287, 0.5}},
    {{0.11270166537925831, 5.0 / 18}, {0.5, 8.0 / 18}, {0.88729833462074169, 5.0 / 18}}};

// A component of the inward normal, or one if there is no axis.
double inward(const Face& face, int axis) {
  return axis < 0 ? 1 : face.axis != axis ? 0 : face.upper ? -1 : 1;
}

}  // namespace

SurfaceIntegrals::SurfaceIntegrals(const Selected& selected, const Body& body)
    : selected_(selected), body_(body), face_nodes_(body.geometry().lattice().corners() / 2) {
  const Lattice& lattice = body.geometry().lattice();
  for (const Face& face : selected.faces()) {
    Patch patch{face, {}, {}, lattice.cell_volume() / lattice.spacing[face.axis]};
    for (int corner = 0, n = 0; corner < lattice.corners(); ++corner) {
      if (!face.has(corner)) continue;
      patch.corners.at(n) = corner;
      patch.places.at(n++) =
          selected.place_of(offset_of(lattice.nodes, corner_of(face.cell, corner)));
    }
    faces_.push_back(patch);
  }
}

template <class Visit>
void SurfaceIntegrals::integrate(const Patch& patch, int points, const Visit& visit) const {
  const int dimension = body_.geometry().dimension();
  for (int q = 0; q < (dimension == 3 ? points * points : points); ++q) {
    Point local{};
    double weight = patch.area;
    std::array<double, 4> shapes{1, 1, 1, 1};
    local[patch.face.axis] = patch.face.upper ? 1 : 0;
    for (int d = 0, digits = q; d < dimension; ++d) {
      if (d == patch.face.axis) continue;
      const GaussPoint point = gauss[points - 1][digits % points];
      digits /= points;
      local[d] = point.position;
      weight *= point.weight;
      for (int n = 0; n < face_nodes_; ++n)
        shapes[n] *= (patch.corners[n] >> d & 1) != 0 ? local[d] : 1 - local[d];
    }
    visit(local, weight, shapes);
  }
}

std::vector<double> SurfaceIntegrals::load(Sampler& value, Sampler* factor, int normal_axis) const {
  std::vector<double> sums(selected_.nodes().size());
  const bool even =
      value.is_constant_in_cells() && (factor == nullptr || factor->is_constant_in_cells());
  for (const Patch& patch : faces_) {
    const Face& face = patch.face;
    const double sign = inward(face, normal_axis);
    if (sign == 0) continue;
    integrate(patch, even ? 1 : 3, [&](const Point& local, double weight, const auto& shapes) {
      const double density =
          value(face.cell, local) * (factor != nullptr ? (*factor)(face.cell, local) : 1);
      for (int n = 0; n < face_nodes_; ++n)
        sums[patch.places[n]] += sign * weight * density * shapes[n];
    });
  }
  return sums;
}

std::vector<CellShare> SurfaceIntegrals::by_cell(int normal_axis) const {
  std::vector<CellShare> shares;
  for (const Patch& patch : faces_) {
    for (int n = 0; n < face_nodes_; ++n) {
      shares.push_back({selected_.nodes()[patch.places[n]],
                        offset_of(body_.geometry().cells(), patch.face.cell),
                        inward(patch.face, normal_axis) * patch.area / face_nodes_});
    }
  }
  return shares;
}

double SurfaceIntegrals::area() const {
  double sum = 0;
  for (const Patch& patch : faces_) sum += patch.area;
  return sum;
}

std::vector<double> SurfaceIntegrals::spread(Sampler& total) const {
  const Lattice& lattice = body_.geometry().lattice();
  const std::vector<Index>& nodes = selected_.nodes();
  std::vector<double> shares(nodes.size());
  double measure = 0;
  if (has_faces()) {
    shares = load(total);
    measure = area();
  } else {
    for (std::size_t n = 0; n < nodes.size(); ++n) {
      const Site site = site_of(lattice.nodes, nodes[n]);
      for (int d = 0; d < lattice.dimension; ++d) {
        if (site.at(d) == lattice.cells[d]) continue;
        const Index next = selected_.place_of(offset_of(lattice.nodes, corner_of(site, 1 << d)));
        if (next < 0) continue;
        shares[n] += lattice.spacing[d];
        shares[next] += lattice.spacing[d];
      }
    }
    if (std::ranges::max(shares) == 0) std::ranges::fill(shares, 1);
    measure = std::reduce(shares.begin(), shares.end());
    for (std::size_t n = 0; n < nodes.size(); ++n) {
      // From within the grid, as an array may be on cells.
      Site cell = site_of(lattice.nodes, nodes[n]);
      Point local{};
      for (int d = 0; d < lattice.dimension; ++d) {
        if (cell.at(d) < lattice.cells[d]) continue;
        --cell.at(d);
        local.at(d) = 1;
      }
      shares[n] *= total(cell, local);
    }
  }
  for (double& share : shares) share /= measure;
  return shares;
}

SparseRows SurfaceIntegrals::mass(Sampler& coefficient) const {
  // Each node's faces, listed node by node, so that rows can be summed one at a time.
  const std::vector<Index>& nodes = selected_.nodes();
  std::vector<Index> ends(nodes.size() + 1);
  for (const Patch& patch : faces_) {
    for (int n = 0; n < face_nodes_; ++n) ++ends[patch.places[n] + 1];
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<std::pair<Index, double>> terms(ends.back() * face_nodes_);
  for (const Patch& patch : faces_) {
    double block[4][4] = {};
    integrate(patch, coefficient.is_constant_in_cells() ? 2 : 3,
              [&](const Point& local, double weight, const auto& shapes) {
                const double value = coefficient(patch.face.cell, local);
                if (value < 0)
                  coefficient.refuse(value, patch.face.cell, local, "must not be negative");
                for (int n = 0; n < 16; ++n)
                  block[n / 4][n % 4] += weight * value * shapes[n / 4] * shapes[n % 4];
              });
    for (int i = 0; i < face_nodes_; ++i) {
      const Index slot = ends[patch.places[i]]++ * face_nodes_;
      for (int j = 0; j < face_nodes_; ++j) terms[slot + j] = {nodes[patch.places[j]], block[i][j]};
    }
  }

  SparseRows matrix;
  for (std::size_t n = 0; n < nodes.size(); ++n) {
    const std::span row(terms.begin() + (n == 0 ? 0 : ends[n - 1]) * face_nodes_,
                        terms.begin() + ends[n] * face_nodes_);
    std::ranges::sort(row);
    for (const auto& [column, entry] : row) {
      if (entry == 0) continue;
      if (std::ssize(matrix.columns) > matrix.starts.back() && matrix.columns.back() == column) {
        matrix.entries.back() += entry;
      } else {
        matrix.columns.push_back(column);
        matrix.entries.push_back(entry);
      }
    }
    if (std::ssize(matrix.columns) == matrix.starts.back()) continue;
    matrix.rows.push_back(nodes[n]);
    matrix.starts.push_back(std::ssize(matrix.columns));
  }
  return matrix;
}

}  // namespace fieldgrad
