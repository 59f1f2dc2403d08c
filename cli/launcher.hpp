// What mpirun or srun has started.
#pragma once

#include <memory>

#include "cli/mpi/wire.hpp"

namespace fieldgrad::cli {

struct Launch {
  int rank = 0, size = 1;
};

/// From the environment. FIELDGRAD_ALONE makes it that of a plain run.
Launch find_launch();

/// Loads the module. Throws ResourceError if there is none, or if its MPI is not the launcher's.
std::unique_ptr<Wire> connect(const Launch& launch);

}  // namespace fieldgrad::cli
