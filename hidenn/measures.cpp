#include "hidenn/measures.hpp"

#include <Eigen/LU>
#include <map>
#include <numeric>

#include "kernels/cpu/parallel.hpp"

namespace fieldgrad {
namespace {

// A hexahedron's Jacobian is quadratic along each axis, and lies within its Bernstein coefficients.
bool is_proven(const Piece& cell, const Positions& positions) {
  std::array<double, 27> values{};
  static const Rule lattice = [] {
    Rule points;
    for (int n = 0; n < 27; ++n)
      points.emplace_back(Element::hexahedron,
                          Eigen::Vector3i(n % 3, n / 3 % 3, n / 9).cast<double>() / 2);
    return points;
  }();
  for (int n = 0; n < 27; ++n) values[n] = jacobian_of(cell, positions, lattice[n]).determinant();
  for (const int stride : {1, 3, 9}) {
    for (int n = 0; n < 27; ++n) {
      if (n / stride % 3 == 1)
        values[n] = 2 * values[n] - (values[n - stride] + values[n + stride]) / 2;
    }
  }
  return std::ranges::min(values) > 0;
}

// The Jacobian of a regular element.
Matrix3d regular(Element type) {
  Matrix3d edges = Matrix3d::Identity();
  if (type == Element::triangle || type == Element::tetrahedron)
    edges.col(1) << 0.5, std::sqrt(0.75), 0;
  if (type == Element::tetrahedron) edges.col(2) << 0.5, std::sqrt(1.0 / 12), std::sqrt(2.0 / 3);
  return edges;
}

// Sums over the cells of the squared energy norms of a gradient less `other`, and of either.
// `other` is called once for each block of cells, to make a function of a cell and a point.
template <class MakeOther>
void integrate(const MeshState& state, int points, bool norm_of_other, const MakeOther& make_other,
               ErrorNorms& norms) {
  const MeshBody& body = *state.body;
  const Topology& topology = *body.topology;
  const Positions positions = to_host_vectors(state.energy.positions.value());
  const Positions u = to_host_vectors(state.u.value());
  const std::vector<double> constants = state.energy.constants.value().to_vector();
  std::vector<double> fields(topology.cells());
  norms.of_cells.resize(topology.cells());
  cpu::in_blocks(
      cpu::backend_of(body.device.host()), topology.cells(), 2048, [&](Index first, Index last) {
        auto other = make_other();
        visit_cell_type(topology.dimension(), true, [&]<class Cell>(Cell) {
          visit_energy<Cell::dimension>(state.energy.law, false, [&]<class Energy>(Energy) {
            const auto square = [&](Index cell, const Matrix3d& gradient) {
              double own[Energy::constants], entries[Energy::components][Cell::dimension],
                  stress[Energy::components][Cell::dimension];
              for (int k = 0; k < Energy::constants; ++k)
                own[k] = constants[k * topology.cells() + cell];
              for (int n = 0; n < Energy::components * Cell::dimension; ++n)
                entries[n / Cell::dimension][n % Cell::dimension] =
                    gradient(n / Cell::dimension, n % Cell::dimension);
              return 2 * body.problem.thickness * Energy::at(own, entries, stress);
            };
            for (Index index = first; index < last; ++index) {
              if (!body.model.composition.is_solid(index)) continue;
              const Piece cell = topology.cell(index);
              for (const ReferencePoint& point : gauss_rule(cell.type, points)) {
                const CellPoint here(cell, positions, point);
                const Matrix3d own = here.gradient_of(cell, u);
                const Matrix3d theirs = other(cell, point, here);
                norms.of_cells[index] += here.volume * square(index, own - theirs);
                fields[index] += here.volume * square(index, norm_of_other ? theirs : own);
              }
            }
          });
        });
      });
  norms.error = std::reduce(norms.of_cells.begin(), norms.of_cells.end());
  norms.field = std::reduce(fields.begin(), fields.end());
}

// In 1D a cell misses exactly the varying part of its load's integral, which averaging cannot see
// if the load changes its sign within the cell.
void add_bubbles(const MeshState& state, const Positions& positions, ErrorNorms& norms) {
  constexpr int samples = 32;
  const MeshBody& body = *state.body;
  std::vector<Expression> loads;
  bool complete = !state.rise;  // Nothing else varies within a cell.
  for (const auto& [slot, value, region] : body.loads.terms()) {
    if (region->pieces().front().type != Element::segment) continue;
    if (value.expression() != nullptr)
      loads.emplace_back(*value.expression(), body.problem.sources(slot.key), 1, false);
    complete = complete && value.expression() != nullptr;
  }
  if (loads.empty()) return;
  for (int m = 0; m < std::ssize(body.problem.materials); ++m) {
    for (const Slot& slot : slots_of(body.problem, Slot::Part::material, m))
      complete = complete && value_at(body.problem, slot).number() != nullptr;
  }
  const Positions u = to_host_vectors(state.u.value());
  ErrorNorms unit;  // Of a unit gradient.
  integrate(
      state, 1, false,
      [&] {
        return [&](const Piece& cell, const ReferencePoint& /*point*/,
                   const CellPoint& here) -> Matrix3d {
          return here.gradient_of(cell, u) + Matrix3d::Identity();
        };
      },
      unit);
  for (Index index = 0; index < body.topology->cells(); ++index) {
    if (!body.model.composition.is_solid(index)) continue;
    const Piece cell = body.topology->cell(index);
    const double start = positions[cell.nodes[0]][0], length = positions[cell.nodes[1]][0] - start;
    Eigen::Array<double, samples, 1> integral;
    for (int n = 0; n < samples; ++n) {
      integral[n] = n > 0 ? integral[n - 1] : 0;
      for (Expression& load : loads)
        integral[n] += load({start + length * (n + 0.5) / samples, 0, 0}) * length / samples;
    }
    const double missed = std::pow(body.problem.thickness * length, 2) *
                          (integral - integral.mean()).square().mean() / unit.of_cells[index];
    norms.of_cells[index] = std::fmax(complete ? 0 : norms.of_cells[index], missed);
  }
  norms.error = std::reduce(norms.of_cells.begin(), norms.of_cells.end());
}

}  // namespace

Index find_inverted(const MeshBody& body, const Positions& positions) {
  const Topology& topology = *body.topology;
  for (Index index = 0; index < topology.cells(); ++index) {
    const Piece cell = topology.cell(index);
    for (const ReferencePoint& corner : corner_rule(cell.type)) {
      if (!(jacobian_of(cell, positions, corner).determinant() > 0)) return index;
    }
    if (cell.type == Element::hexahedron && !is_proven(cell, positions) &&
        is_proven(cell, topology.positions))
      return index;
  }
  return -1;
}

double distortion(const Matrix3d& map, int dimension) {
  return map.topLeftCorner(dimension, dimension).squaredNorm() /
         (dimension * std::pow(map.determinant(), 2.0 / dimension));
}

double worst_quality(const MeshBody& body, const Positions& positions) {
  double worst = 1;
  for (Index index = 0; index < body.topology->cells(); ++index) {
    const Piece cell = body.topology->cell(index);
    for (const ReferencePoint& corner : corner_rule(cell.type))
      worst = std::min(worst, 1 / distortion(CellPoint(cell, positions, corner).jacobian *
                                                 regular(cell.type).inverse(),
                                             dimension_of(cell.type)));
  }
  return worst;
}

ErrorNorms::ErrorNorms(const MeshState& state) {
  const Topology& topology = *state.body->topology;
  const Composition& composition = state.body->model.composition;
  const Positions positions = to_host_vectors(state.energy.positions.value());
  const Positions u = to_host_vectors(state.u.value());
  // A node has a place of its own for the first material that meets it, and further ones after all.
  std::vector<int> first_material(topology.nodes(), -1);
  std::map<std::pair<Index, int>, Index> further;
  std::vector<std::pair<Matrix3d, double>> sums(topology.nodes(), {Matrix3d::Zero(), 0});
  for (Index index = 0; index < topology.cells(); ++index) {
    if (!composition.is_solid(index)) continue;
    const Piece cell = topology.cell(index);
    const CellPoint centre(cell, positions, gauss_rule(cell.type, 1).front());
    const Matrix3d gradient = centre.gradient_of(cell, u);
    const int material = composition.phase_of(index).material;
    for (Index place : cell.corners()) {
      const double weight = 1 / (positions[place] - centre.position).norm();
      if (first_material[place] < 0) first_material[place] = material;
      if (first_material[place] != material)
        place = further.try_emplace({place, material}, std::ssize(sums)).first->second;
      if (place == std::ssize(sums)) sums.emplace_back(Matrix3d::Zero(), 0);
      sums[place].first += weight * gradient;
      sums[place].second += weight;
    }
  }
  const auto recovered = [&](const Piece& cell, const ReferencePoint& point,
                             const CellPoint& /*here*/) {
    const int material = composition.phase_of(cell.cell).material;
    Matrix3d sum = Matrix3d::Zero();
    for (int a = 0; a < corners_of(cell.type); ++a) {
      const auto& [weighted, weight] =
          sums[first_material[cell.nodes[a]] == material ? cell.nodes[a]
                                                         : further.at({cell.nodes[a], material})];
      sum += point.shape[a] / weight * weighted;
    }
    return sum;
  };
  integrate(state, 2, false, [&] { return recovered; }, *this);
  if (topology.dimension() == 1) add_bubbles(state, positions, *this);
}

ErrorNorms::ErrorNorms(const MeshState& state, const std::vector<Value>& exact) {
  const int dimension = state.energy.law.dimension;
  const auto make = [&] {
    std::vector<Expression> own;
    own.reserve(exact.size());
    for (const Value& value : exact)
      own.emplace_back(value.expression() != nullptr ? *value.expression() : "0",
                       state.body->problem.sources("exact"), dimension, false);
    return [own, dimension](const Piece& /*cell*/, const ReferencePoint& /*point*/,
                            const CellPoint& here) mutable {
      const double step = 1e-4 / here.inverse.topLeftCorner(dimension, dimension).norm();
      Matrix3d gradient = Matrix3d::Zero();
      for (int n = 0; n < std::ssize(own) * dimension; ++n) {
        for (const double side : {-step, step}) {
          const Vector3d at = here.position + side * Vector3d::Unit(n % dimension);
          gradient(n / dimension, n % dimension) +=
              own[n / dimension]({at[0], at[1], at[2]}) / (2 * side);
        }
      }
      return gradient;
    };
  };
  integrate(state, dimension == 3 ? 3 : 8, true, make, *this);
}

}  // namespace fieldgrad
