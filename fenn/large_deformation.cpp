#include "fenn/large_deformation.hpp"

#include "fenn/neo_hookean_body.hpp"

namespace fieldgrad {

LoadPath follow_load_path(VoxelSystem& linear, const FreeMotions& free_motions,
                          const Array<double>& prescribed, const SolverOptions& options,
                          const StepTaken& step_taken) {
  SolverOptions rough = options;
  rough.tolerance = 1e-2;
  const int iterations = linear.solve(prescribed, rough, "linear estimate").iterations;
  free_motions.remove_from(linear.device(), prescribed);
  NeoHookeanBody system(linear, free_motions, options);
  LoadPath path = follow_load_path(linear.device(), system, prescribed, options.steps,
                                   options.tolerance, step_taken);
  path.iterations += iterations;
  return path;
}

}  // namespace fieldgrad
