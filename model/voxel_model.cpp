#include "model/voxel_model.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kernels/cpu/loops.hpp"
#include "kernels/text.hpp"
#include "model/linkage.hpp"
#include "model/notes.hpp"

namespace fieldgrad {
namespace {

struct LoadSums {
  std::vector<double> net;
  double gross = 0;
};

LoadSums add_up(const NodalLoads& loads, const Body& body) {
  const Index volume = body.geometry().nodes().count();
  LoadSums sums{std::vector<double>(body.components())};
  for (int c = 0; c < body.components() && !loads.dense.empty(); ++c) {
    const double* values = &loads.dense[c * volume];
    double totals[2];
    cpu::reduce(
        cpu::backend_of(body.host()), volume,
        [values](Index i) { return Sums<2>{{values[i], std::abs(values[i])}}; }, totals);
    sums.net[c] = totals[0];
    sums.gross += totals[1];
  }
  for (std::size_t n = 0; n < loads.sparse.values.size(); ++n) {
    sums.net[loads.sparse.unknowns[n] / volume] += loads.sparse.values[n];
    sums.gross += std::abs(loads.sparse.values[n]);
  }
  return sums;
}

}  // namespace

std::vector<bool> supported_parts(const Body& body, const Connectivity& connectivity,
                                  const Supports& supports) {
  std::vector<bool> supported(connectivity.parts());
  for (const std::vector<Prescribed>& entries : supports) {
    for (const Prescribed& entry : entries)
      supported[connectivity.part_at(site_of(body.geometry().nodes(), entry.node))] = true;
  }
  return supported;
}

void leave_out_parts(Body& body, const Connectivity& connectivity, const std::vector<bool>& kept) {
  if (std::ranges::count(kept, false) == 0) return;
  connectivity.for_each_run([&](int run, const Site& first, int length) {
    const Index cell = offset_of(body.geometry().cells(), first);
    if (!kept[connectivity.part_of(run)]) body.leave_out(cell, cell + length);
  });
}

VoxelModel::VoxelModel(const Problem& problem, const Geometry& geometry, bool solid,
                       const Device& host, const Body* within)
    : body(problem, geometry, solid, host), fixes(problem.fixes.size()), notes(body.notes()) {
  check_load_keys(problem, geometry.dimension());
  supports = resolve_supports(problem, body);
  convection = resolve_convection(problem, body);

  std::optional<Connectivity> connectivity;
  if (body.has_voids()) connectivity.emplace(body);
  std::vector<bool> kept =
      connectivity ? supported_parts(body, *connectivity, supports) : std::vector{true};
  std::vector<bool> cooled(kept.size());
  for (const Convected& surface : convection) {
    for (const Index node : surface.matrix.rows) {
      const int part = connectivity ? connectivity->part_at(site_of(geometry.nodes(), node)) : 0;
      kept[part] = true;
      cooled[part] = true;
    }
  }
  if (connectivity) {
    const std::vector<Index>& sizes = connectivity->cells_of_parts();
    if (std::ranges::count(kept, true) == 0)
      kept[std::ranges::max_element(sizes) - sizes.begin()] = true;
    if (within != nullptr) {
      connectivity->for_each_run([&](int run, const Site& first, int /*length*/) {
        if (!within->is_solid(first)) kept[connectivity->part_of(run)] = false;
      });
      if (std::ranges::count(kept, true) == 0) {
        throw InputError(
            problem.sources("fix"),
            "no part of the body has both a support and a temperature; fix both on it");
      }
    }
    leave_out_parts(body, *connectivity, kept);
  }
  if (body.cells_left_out() > 0) {
    notes.push_back(left_out_note(body.cells_left_out(), solid, within != nullptr));
  }

  if (connectivity && convection.empty()) {
    const std::optional note = apart_note(supports, solid, connectivity->parts(), [&](Index node) {
      return connectivity->part_at(site_of(geometry.nodes(), node));
    });
    apart = note.has_value();
    if (note) notes.push_back(*note);
  }

  for (std::size_t part = 0; part < kept.size(); ++part) kept[part] = kept[part] && !cooled[part];
  free_motions = FreeMotions(body, connectivity ? &*connectivity : nullptr, kept, supports);
  if (!free_motions.parts().empty())
    notes.push_back(free_motions_note(free_motions.describe(), free_motions.parts().size()));

  loads = resolve_loads(problem, body);
  const LoadSums sums = add_up(loads, body);
  gross_load = sums.gross;
  int relieved = free_motions.settle(loads, sums.gross, body, problem.sources);
  if (relieved > 0) {
    notes.push_back(fmt::format("The loads on {} that they would push away were left out.",
                                counted(relieved, "small part")));
  }
  if (solid && connectivity && !loads.empty()) {
    const int moved = settle_hanging_pieces(loads, sums.gross, body, *connectivity, supports,
                                            free_motions, problem.sources);
    if (moved > 0) {
      notes.push_back(fmt::format(
          "The loads on {} that can swing about an edge or a corner were moved to those hinges.",
          counted(moved, "fragment")));
    }
    relieved += moved;
  }
  applied_load = (relieved > 0 ? add_up(loads, body) : sums).net;
}

}  // namespace fieldgrad
