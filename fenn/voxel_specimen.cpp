#include "fenn/voxel_specimen.hpp"

#include "fenn/tape/body.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "fieldgrad/inverse/fields.hpp"
#include "model/rows.hpp"
#include "model/selection.hpp"

namespace fieldgrad {

const Body& VoxelSpecimen::body() const { return network.body().model.body; }

const Device& VoxelSpecimen::device() const { return network.body().device; }

const std::vector<std::string>& VoxelSpecimen::notes() const { return network.body().model.notes; }

Point VoxelSpecimen::position(Index node) const {
  return body().geometry().position(site_of(body().geometry().nodes(), node));
}

bool VoxelSpecimen::touches_material(Index node) const {
  return !body().has_voids() || body().touches_material(site_of(body().geometry().nodes(), node));
}

bool VoxelSpecimen::locate(const Point& point, std::vector<NodeShare>& shares) const {
  return fieldgrad::locate(
      body().geometry(), point, [this](const Site& cell) { return body().is_solid(cell); }, shares);
}

std::vector<Index> VoxelSpecimen::nodes_on(const Selection& selection,
                                           const std::string& key) const {
  return Selected(selection, key, network.body().problem.sources, body()).nodes();
}

std::vector<Index> VoxelSpecimen::held_nodes(int component) const {
  return network.body().held.nodes_of(component);
}

std::vector<Index> VoxelSpecimen::nodes_of(const Slot& slot) const {
  return network.body().held.nodes_of(slot);
}

Specimen::Freedom VoxelSpecimen::freedom() const {
  const Geometry& geometry = body().geometry();
  Freedom freedom{Motions(6, 0), geometry.position({}), geometry.lattice().spacing[0]};
  for (const FreeMotions::Part& part : network.body().model.free_motions.parts()) {
    if (2 * part.cells > body().solid_cells())
      freedom = {part.motions, geometry.position(part.origin), freedom.length};
  }
  return freedom;
}

std::pair<Tensor, Tensor> VoxelSpecimen::field_of(const Slot& slot) const {
  const Problem& problem = network.body().problem;
  const Geometry& geometry = body().geometry();
  const Body whole(problem, geometry, body().storage().law.solid, body().host());
  const auto belongs = [&](Index cell) {
    return slot.part != Slot::Part::material || whole.phase_of(cell).material == slot.index;
  };
  const Sampler shared(value_at(problem, slot), slot.key, problem.sources, geometry,
                       {.image = problem.image});
  const NdArray mask(geometry.grid().cell_shape(), Type::float64);
  const NdArray start(mask.shape(), Type::float64);
  const std::span values = start.values<double>();
  in_row_blocks(body().host(), geometry.cells(), [&](const Rows& rows) {
    Sampler sampler = shared;
    rows.each([&](const Site& site, Index cell) {
      mask.values<double>()[cell] = belongs(cell) && body().is_solid(cell) ? 1 : 0;
      values[cell] = belongs(cell) ? sampler(site, cell_centre) : NAN;
    });
  });
  fill_gaps(values);
  return {Tensor::from(device(), mask), Tensor::from(device(), start)};
}

Roughness VoxelSpecimen::roughness(const Tensor& mask) const {
  const auto with = [grid = network.grid(), mask](double knee) {
    return TotalVariation{.grid = grid, .mask = mask, .knee = knee};
  };
  return {[with](const Var& field, double knee) { return with(knee)(field); },
          [with](const Tensor& field, double knee) { return with(knee).curvature(field); }};
}

Specimen::Outcome VoxelSpecimen::solve(const Inputs& inputs, Accuracy accuracy) {
  const Response response = network.solve(inputs, accuracy);
  const Shape shape{components(), body().geometry().nodes().count()};
  return {reshape(response.nodal_values(), shape),
          [=] { return reshape(response.imbalance(), shape); }};
}

}  // namespace fieldgrad
