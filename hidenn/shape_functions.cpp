#include "autodiff/operands.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "fieldgrad/autodiff/sparse.hpp"
#include "fieldgrad/hidenn/network.hpp"
#include "hidenn/cell_finder.hpp"

namespace fieldgrad {

ShapeFunctions::ShapeFunctions(const Mesh& mesh)
    : topology_(std::make_shared<Topology>(mesh, Device::cpu())) {}

// With the point's place in its cell held, u = N values and x = N positions. Moving the point back
// to where it belongs then adds -grad u (x - point).
Var ShapeFunctions::operator()(const Var& values, const Var& positions, const Var& points) const {
  const int axes = topology_->dimension();
  const Index count = points.size() / axes;
  expect_shape("shape functions", positions, {axes, topology_->nodes()});
  expect_shape("shape functions", points, {axes, count});
  expect_shape("shape functions", values,
               {std::max<Index>(values.size() / topology_->nodes(), 1), topology_->nodes()});
  const Positions nodes = to_host_vectors(positions.value());
  const Positions targets = to_host_vectors(points.value());
  const CellFinder finder(*topology_, nodes, [](Index) { return true; });

  // The shape functions, and then their derivative along each axis.
  const bool moves = !positions.is_constant() || !points.is_constant();
  std::vector<std::vector<SparseMap::Entry>> entries(moves ? 1 + axes : 1);
  for (Index n = 0; n < count; ++n) {
    const std::optional<CellFinder::Found> found = finder.find(targets[n]);
    if (!found)
      throw InputError(
          fmt::format("point {} at {} is outside the mesh", n, topology_->describe(targets[n])));
    const CellPoint here(found->cell, nodes, found->point);
    for (std::size_t k = 0; k < entries.size(); ++k) {
      for (int a = 0; a < corners_of(found->cell.type); ++a)
        entries[k].push_back(
            {n, found->cell.nodes[a],
             k == 0 ? found->point.shape[a] : here.gradients[a][static_cast<Index>(k) - 1]});
    }
  }
  const SparseMap shapes(values.device(), count, topology_->nodes(), entries[0]);
  Var result = shapes(values);
  if (!moves) return result;
  const Var offset = shapes(positions) - points;
  for (int d = 0; d < axes; ++d)
    result = result -
             SparseMap(values.device(), count, topology_->nodes(), entries[1 + d])(values.value()) *
                 row(offset, d);
  return result;
}

}  // namespace fieldgrad
