// The tasks of a grid, on a mesh. The problem has no grid. See docs/meshes.md.
#pragma once

#include "fieldgrad/hidenn/network.hpp"
#include "fieldgrad/inverse/identification.hpp"

namespace fieldgrad {

struct MeshSolution : MeshFields, SolveFigures {};

/// Throws InputError, and ConvergenceError if the tolerance is not reached. For a large deformation
/// that is an UnfinishedLoad<MeshSolution>.
MeshSolution solve(const Mesh& mesh, const Problem& problem,
                   const Device& device = Device::automatic(), const SolverOptions& options = {});

/// The same for a network, at its inputs.
MeshSolution solution_of(MeshNetwork& network, const Inputs& given = {});

struct MeshIdentified : Identification {
  /// For each experiment.
  std::vector<MeshFields> fields;
};

MeshIdentified identify(const Mesh& mesh, const Problem& problem,
                        const std::vector<Unknown>& unknowns,
                        const std::vector<Experiment>& experiments,
                        const Device& device = Device::automatic(),
                        const IdentifyOptions& options = {});
MeshIdentified misfit_gradient(const Mesh& mesh, const Problem& problem,
                               const std::vector<Unknown>& unknowns,
                               const std::vector<Experiment>& experiments,
                               const Device& device = Device::automatic(),
                               const IdentifyOptions& options = {});

Outline check_solve(const Mesh& mesh, const Problem& problem, const Device& device,
                    const SolverOptions& options = {});
Outline check_identify(const Mesh& mesh, const Problem& problem,
                       const std::vector<Unknown>& unknowns,
                       const std::vector<Experiment>& experiments, const Device& device,
                       const IdentifyOptions& options = {});

}  // namespace fieldgrad
