#include "fenn/preflight.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "fenn/voxel_system.hpp"

namespace fieldgrad {
namespace {

// Less than this is taken to fit, since asking costs as much as a tiny solve.
constexpr double surely_fits = 16 << 20;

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
  if (bytes < surely_fits) return bytes;

  const auto available = static_cast<double>(device.available_bytes());
  if (bytes <= available) return bytes;
  throw ResourceError(
      fmt::format("{}: a grid of {} cells needs {}, but the {} has {} free; use fewer cells{}",
                  problem.sources(problem.image ? "grid.image" : "grid.cells"),
                  fmt::join(geometry.grid().cells, " x "), describe_bytes(bytes),
                  device.is_cuda() ? "GPU" : "machine", describe_bytes(available),
                  device.is_cuda() ? ", or --device cpu" : ""));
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
