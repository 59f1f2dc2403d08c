#include "fieldgrad/inverse/fields.hpp"

#include "autodiff/operands.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/loops.hpp"
#include "kernels/tensor/view.hpp"
#include "kernels/voxel/variation.hpp"
#include "model/location.hpp"

namespace fieldgrad {
namespace {

// The terms, and the gradient or else the diagonal.
std::pair<Tensor, Tensor> evaluate(const TotalVariation& variation, const Tensor& field,
                                   bool diagonal) {
  const Geometry geometry(Problem{.grid = variation.grid});
  expect_shape("total variation", field, geometry.grid().cell_shape());
  if (variation.mask) expect_shape("total variation", variation.mask, field.shape());
  if (variation.mask) expect_alike("total variation", variation.mask, field);
  if (!(variation.rounding > 0)) throw UsageError("total variation: rounding must be positive");
  CellGraph graph{geometry.cells(), {}, variation.mask ? variation.mask.data<double>() : nullptr};
  const std::vector<double>& spacing = geometry.grid().spacing;
  for (int d = 0; d < geometry.dimension(); ++d)
    graph.weight[d] = std::pow(std::ranges::min(spacing) / spacing[d], 2);

  const Tensor terms = empty_like(field);
  const Tensor slopes = empty_like(field);
  const Tensor out = empty_like(field);
  for_each(field.device(), graph.cells,
           VariationTerms{graph, variation.rounding, variation.knee, field.data<double>(),
                          terms.data<double>(), slopes.data<double>()});
  for_each(field.device(), graph.cells,
           VariationGradient{graph, diagonal ? nullptr : field.data<double>(),
                             slopes.data<double>(), out.data<double>()});
  return {terms, out};
}

}  // namespace

PointSampler::PointSampler(const Device& device, const Grid& grid, const NdArray& points) {
  const Geometry geometry(Problem{.grid = grid});
  nodes_ = geometry.grid().node_shape();
  if (points.shape().size() != 2 || points.shape()[1] != geometry.dimension()) {
    throw UsageError(fmt::format("sampler: the points have shape {}, but need (n, {})",
                                 describe_shape(points.shape()), geometry.dimension()));
  }
  std::vector<SparseMap::Entry> entries;
  std::vector<NodeShare> shares;
  for (Index n = 0; n < points.shape()[0]; ++n) {
    if (!locate(geometry, point_at(points, n), [](const Site&) { return true; }, shares)) {
      throw InputError(fmt::format("point {} at {} is outside the grid, which spans {}", n,
                                   geometry.describe(point_at(points, n)),
                                   geometry.describe_extent()));
    }
    for (const auto& [node, share] : shares) entries.push_back({n, node, share});
  }
  map_ = {device, points.shape()[0], geometry.nodes().count(), entries};
}

Var PointSampler::operator()(const Var& field) const {
  Shape leading = field.shape();
  leading.resize(leading.size() - std::min(leading.size(), nodes_.size()));
  Shape expected = leading;
  expected.insert(expected.end(), nodes_.begin(), nodes_.end());
  expect_shape("sampler", field, expected);
  leading.push_back(nodes_[0] * nodes_[1] * (nodes_.size() == 3 ? nodes_[2] : 1));
  return map_(reshape(field, leading));
}

Var TotalVariation::operator()(const Var& field) const {
  const auto [terms, gradient] = evaluate(*this, field.value(), false);
  const Var slope = gradient;
  return record("total variation", sum(terms).value(),
                {{field, [slope](const Var& weight) { return slope * weight; },
                  [slope](const Var& change) { return dot(slope, change); }}});
}

Tensor TotalVariation::curvature(const Tensor& field) const {
  return evaluate(*this, field, true).second;
}

}  // namespace fieldgrad
