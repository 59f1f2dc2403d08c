#include "model/body.hpp"

#include <fmt/format.h>

#include <mutex>

#include "model/notes.hpp"
#include "model/rows.hpp"
#include "model/sampler.hpp"

namespace fieldgrad {
namespace {

double sample(Sampler& sampler, const MaterialProperty& property, const Site& cell) {
  const double value = sampler(cell, cell_centre);
  if (value <= property.above || value >= property.below)
    sampler.refuse(value, cell, cell_centre, property.requirement);
  return value;
}

Range resolve(const MaterialProperty& property, const Problem& problem, const Geometry& geometry,
              bool solid, const Device& host, const std::vector<Phase>& phases,
              MaterialArrays& arrays) {
  std::vector<std::optional<Sampler>> samplers(problem.materials.size());
  bool varies = false;
  for (std::size_t m = 0; m < samplers.size(); ++m) {
    if (!has_scalars(problem.materials[m], problem, solid)) continue;
    samplers[m].emplace(problem.materials[m].*property.given,
                        fmt::format("material[{}].{}", m, property.name), problem.sources, geometry,
                        SamplerOptions{.on_nodes = false, .image = problem.image});
    if (samplers[m]->constant()) sample(*samplers[m], property, {});
    varies = varies || !samplers[m]->constant();
  }
  Range range;
  for (std::size_t p = 0; p < phases.size(); ++p) {
    const std::optional<Sampler>& sampler = samplers[phases[p].material];
    if (!sampler || !sampler->constant()) continue;
    arrays.rows[p].values.*property.value = *sampler->constant();
    range.add(*sampler->constant(), *sampler->constant());
  }
  if (!varies) return range;

  const Array<double> values(host, geometry.cells().count());
  std::mutex merging;
  in_row_blocks(host, geometry.cells(), [&](const Rows& rows) {
    std::vector<std::optional<Sampler>> own = samplers;
    Range seen;
    rows.each([&](const Site& site, Index cell) {
      std::optional<Sampler>& sampler =
          own[phases[arrays.phase.empty() ? 0 : arrays.phase[cell]].material];
      values[cell] = sampler ? sample(*sampler, property, site) : 0;
      if (sampler) seen.add(values[cell], values[cell]);
    });
    const std::scoped_lock lock(merging);
    range.add(seen.least, seen.greatest);
  });
  arrays.*property.per_cell = values;
  return range;
}

}  // namespace

Body::Body(const Problem& problem, const Geometry& geometry, bool solid, const Device& host)
    : Composition(
          problem, geometry.dimension(), solid, host,
          [&] { return map_phases(problem, geometry, host); },
          [&](const MaterialProperty& property, const std::vector<Phase>& all,
              MaterialArrays& into) {
            return resolve(property, problem, geometry, solid, host, all, into);
          }),
      geometry_(geometry) {
  if (const std::optional note = stretched_cells_note(geometry.grid()); note && solid)
    notes_.push_back(*note);
}

bool Body::is_solid(const Site& cell) const {
  for (int d = 0; d < 3; ++d) {
    if (cell[d] < 0 || cell[d] >= geometry_.cells()[d]) return false;
  }
  return is_solid(offset_of(geometry_.cells(), cell));
}

bool Body::touches_material(const Site& node) const {
  if (!has_voids()) return true;
  for (int corner = 0; corner < geometry_.lattice().corners(); ++corner) {
    if (is_solid(cell_with_corner(node, corner))) return true;
  }
  return false;
}

}  // namespace fieldgrad
