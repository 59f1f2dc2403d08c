// The parameters of a family, and the shape that they give it.
#pragma once

#include "fieldgrad/surrogate/family.hpp"
#include "model/expression.hpp"

namespace fieldgrad::surrogate {

using Per = FamilyParameter::Per;
using Row = std::span<const double>;

/// Of a table of two axes in float64.
inline std::span<double> row_of(const NdArray& table, Index row) {
  return table.values<double>().subspan(row * table.shape()[1], table.shape()[1]);
}

struct Domain {
  std::vector<FamilyParameter> parameters;
  /// Either the mesh or the grid's cells are empty. A grid's nodes are at whole numbers.
  Mesh mesh;
  Grid lattice;
  /// For each axis, where a node goes.
  std::vector<std::string> map;

  int dimension() const { return mesh ? mesh.dimension() : lattice.dimension(); }
  Shape shape(Per per) const;
  Index count(Per per) const;
  /// On a grid, the nth cell's lowest node. Otherwise n itself.
  Index place_of(Per per, Index n) const;
  /// Before the map.
  Point reference(Index node) const;

  std::vector<std::string> names() const;
  /// The columns of a table before that parameter's.
  Index first_column(std::size_t parameter) const;
  Index columns() const { return first_column(parameters.size()); }
  /// Each parameter's first value.
  std::vector<double> scalars(Row row) const;
  /// Such as "E = 2, load = 0.5".
  std::string describe(Row row) const;

  /// An expression in the position and the parameters.
  Expression formula(const std::string& text, const std::string& source = "") const;
};

/// Evaluates a domain's map. Each thread needs its own.
class Mover {
 public:
  explicit Mover(const Domain& domain);

  Point operator()(Index node, Row scalars);
  /// (node, axis)
  NdArray nodes(Row scalars);
  Mesh mesh(Row scalars);
  Grid grid(Row scalars);

 private:
  Point moved(const Point& reference, Row scalars);

  const Domain& domain_;
  std::vector<Expression> axes_;
};

}  // namespace fieldgrad::surrogate
