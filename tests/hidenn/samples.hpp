// Small meshes, and problems on them.
#pragma once

#include "tests/autodiff/derivatives.hpp"
#include "tests/fenn/samples.hpp"

namespace fieldgrad {

inline constexpr std::array cell_types{Element::segment, Element::triangle, Element::quadrilateral,
                                       Element::tetrahedron, Element::hexahedron};

/// The unit box, with each node moved by up to that share of a cell along each axis whose sides it
/// is not on.
inline Mesh jittered_box(Element type, Index cells, double share = 0.2, std::uint32_t seed = 1) {
  const int dimension = dimension_of(type);
  Mesh mesh = box_mesh(std::vector(dimension, cells), std::vector(dimension, 1.0), type);
  std::mt19937 random(seed);
  for (double& x : mesh.nodes.values<double>()) {
    if (x > 1e-9 && x < 1 - 1e-9)
      x += share * (static_cast<double>(random()) * 0x1p-31 - 1) / static_cast<double>(cells);
  }
  return mesh;
}

inline Problem empty_problem(Physics physics, int dimension) {
  Problem problem{.physics = physics,
                  .materials = {{.E = 100, .nu = 0.3, .conductivity = 2, .expansion = 1e-3}}};
  if (dimension == 2 && physics != Physics::heat) problem.plane = Plane::strain;
  return problem;
}

/// Held on one side, and loaded on the opposite one and throughout by values that vary.
inline Problem loaded(Physics physics, int dimension) {
  Problem problem = empty_problem(physics, dimension);
  if (physics == Physics::heat || physics == Physics::thermoelasticity) {
    problem.fixes = {{.on = "xmin", .temperature = "1 + x"}};
    problem.loads = {{.on = "xmax", .flux = "3 * x"},
                     {.source = "1 + 5 * x^2"},
                     {.on = "xmax", .convection = Convection{2, 7}}};
  }
  if (physics == Physics::heat) return problem;
  problem.fixes.push_back({.on = "xmin",
                           .ux = "0.01 * x",
                           .uy = dimension > 1 ? 0 : Value(),
                           .uz = dimension > 2 ? 0 : Value()});
  std::vector<Value> traction{"4 * x", 1, -1};
  std::vector<Value> body{"3 * x^2", -2, 1};
  traction.resize(dimension);
  body.resize(dimension);
  problem.loads.insert(
      problem.loads.end(),
      {{.on = "xmax", .traction = traction}, {.body = body}, {.on = "xmax", .pressure = 1}});
  return problem;
}

inline Field unknown_of(Physics physics) {
  return physics == Physics::heat ? Field::temperature : Field::displacement;
}

/// The L2 error of a field on nodes, relative to the formula's norm.
inline double error_of(const MeshFields& fields, Field which, const Formula& exact) {
  const NdArray& nodes = fields.mesh().nodes;
  const Index dimension = nodes.shape()[1];
  const NdArray found = fields.field(which);
  const Index entries = found.size() / nodes.shape()[0];
  std::vector<double> expected;
  for (Index n = 0; n < nodes.shape()[0]; ++n) {
    const auto at = [&](Index d) { return d < dimension ? nodes[n * dimension + d] : 0; };
    std::ranges::copy_n(exact(at(0), at(1), at(2)).begin(), entries, std::back_inserter(expected));
  }
  return distance(found, {found.shape(), expected});
}

}  // namespace fieldgrad
