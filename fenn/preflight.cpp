#include "fenn/preflight.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "fenn/voxel_system.hpp"
#include "kernels/text.hpp"
#include "model/selection.hpp"

namespace fieldgrad {
namespace {

// Less than this is taken to fit, since asking costs as much as a tiny solve.
constexpr double surely_fits = 16 << 20;
// What SurfaceIntegrals keeps of a face.
constexpr double face_bytes = 80;

void require_room(const Problem& problem, const Geometry& geometry, const Device& device,
                  double bytes, const std::string& detail) {
  if (bytes < surely_fits) return;
  const auto available = static_cast<double>(device.available_bytes());
  if (bytes <= available) return;
  throw ResourceError(
      fmt::format("{}: a grid of {} cells{} needs {}, but the {} has {} free; use fewer cells{}",
                  problem.sources(problem.image ? "grid.image" : "grid.cells"),
                  fmt::join(geometry.grid().cells, " x "), detail, describe_bytes(bytes),
                  device.is_cuda() ? "GPU" : "machine", describe_bytes(available),
                  device.is_cuda() ? ", or --device cpu" : ""));
}

// Once for each load that cools them.
double count_cooled_faces(const Problem& problem, const Geometry& geometry, const Device& host) {
  if (problem.physics != Physics::heat && problem.physics != Physics::thermoelasticity) return 0;
  std::optional<Body> body;
  double faces = 0;
  for (std::size_t n = 0; n < problem.loads.size(); ++n) {
    if (!problem.loads[n].convection) continue;
    if (!body) body.emplace(problem, geometry, false, host);
    const Selected cooled(problem.loads[n].on, fmt::format("load[{}].on", n), problem.sources,
                          *body);
    faces += static_cast<double>(cooled.faces().size());
  }
  return faces;
}

}  // namespace

double require_memory(const Problem& problem, const Geometry& geometry, const Device& device,
                      double extra) {
  const Storage storage =
      plan_storage(problem, geometry.dimension(), problem.physics != Physics::heat);
  const Medium<float> outline{geometry.lattice(), storage.law, {}, {}, storage.proportional};
  const auto cells = static_cast<double>(geometry.cells().count());
  const auto unknowns = static_cast<double>(outline.unknowns());
  // The solution, the residual and a product in double, and a direction in float.
  double bytes = unknowns * (3 * sizeof(double) + sizeof(float) + extra);
  bytes += Multigrid::bytes(device, outline, keeps_table(storage));
  bytes += cells * (sizeof(PhaseIndex) +
                    sizeof(double) * (storage.varying +
                                      (keeps_table(storage) ? 0 : outline.stored_constants())));
  require_room(problem, geometry, device, bytes, "");

  // Counting the faces takes memory for each cell, so it comes second. On the walls of pores their
  // matrices can outweigh all the rest.
  const double faces = count_cooled_faces(problem, geometry, device.host());
  if (faces == 0) return bytes;
  constexpr double entry = sizeof(Index) + sizeof(double);
  const bool flat = geometry.dimension() == 2;
  // A face brings about one row, and that row's place, sum and load.
  const double matrices = faces * entry * ((flat ? 3 : 9) + 3);
  // The model keeps its own copy on the host, and builds it from a list of each face's terms.
  const double building = faces * (entry * (flat ? 4 : 16) + face_bytes);
  bytes = device.is_cuda() ? bytes + matrices : matrices + std::max(bytes + matrices, building);
  require_room(problem, geometry, device, bytes,
               fmt::format(" with convection on {} faces", with_commas(faces)));
  return bytes;
}

Outline outline_of(const Body& body, const Lattice& lattice, double bytes) {
  Outline outline;
  outline.grid = body.geometry().grid();
  for (const Phase& phase : body.phases())
    outline.regions.push_back({phase.label, phase.material, phase.cells});
  outline.unknowns = body.components() * lattice.nodes.count();
  outline.bytes = bytes;
  return outline;
}

}  // namespace fieldgrad
