// Topology optimisation: the least compliance under a limit on volume. See docs/optimization.md.
#pragma once

#include <filesystem>

#include "fieldgrad/hidenn/basis.hpp"
#include "fieldgrad/kernels/device.hpp"
#include "fieldgrad/physics/results.hpp"

namespace fieldgrad {

struct DesignCase {
  /// They add to the problem's own. Their keys start with such as "load_case[1].".
  std::vector<Fix> fixes{};
  std::vector<Load> loads{};
  /// Of its compliance, in the sum that is made least.
  double weight = 1;
};

/// Names and meanings are those of the problem file.
struct OptimizeOptions {
  /// The mean density, over the cells that are not void.
  double volume = 0.5;
  std::optional<double> filter_radius{};
  /// Cells at whose centres these are not zero keep the density one, and zero.
  Value solid{}, empty{};
  /// The share of its material's modulus that a cell of density zero has.
  std::optional<double> floor{};
  bool threshold = true;
  bool network = false;
  /// With none, the problem is the only one.
  std::vector<DesignCase> cases{};

  int iterations = 300;
  double tolerance = 1e-3;
  /// Its tolerance is for the final compliance.
  SolverOptions solver{};
  /// Called after each step with its compliance. It may throw to stop.
  std::function<void(int, double)> progress{};
  /// If not empty, unfinished work is saved there, and the same call goes on from it.
  std::filesystem::path checkpoint{};
  Basis basis{};
};

/// What a design problem resolves to.
struct DesignOutline {
  Grid grid;
  /// The cells that are designed, and those that stay as they are. Void ones are in none.
  Index free_cells = 0, solid_cells = 0, empty_cells = 0;
  double filter_radius = 0, floor = 0;
  /// About how much of the device's memory the work takes.
  double bytes = 0;
  /// Sentences that the user should see.
  std::vector<std::string> notes{};
};

struct Optimized : DesignOutline {
  /// float64 of shape (z, y, x), and zero in void cells.
  NdArray density{};
  /// Of that density: the weighted sum, and that of each load case.
  double compliance = 0;
  std::vector<double> compliances{};
  double volume = 0;
  /// The mean of 4 density (1 - density) over the designed cells.
  double greyness = 0;
  bool converged = false;
  /// For each step, the compliance that it started from, and its solves' iterations.
  std::vector<double> history{};
  std::vector<int> solver_iterations{};
  Timings timings{};
};

/// For heat and elasticity. Throws InputError, ResourceError and ConvergenceError.
Optimized optimize(const Problem& problem, const Device& device = Device::automatic(),
                   const OptimizeOptions& options = {});

/// Makes its checks.
DesignOutline check_optimize(const Problem& problem, const Device& device = Device::automatic(),
                             const OptimizeOptions& options = {});

/// The density for ParaView, and as a PNG: in 3D, the cells over half full, coloured by height.
void write_density(const std::filesystem::path& path, const Optimized& design);
void draw_density(const std::filesystem::path& path, const Optimized& design,
                  const std::string& title);

}  // namespace fieldgrad
