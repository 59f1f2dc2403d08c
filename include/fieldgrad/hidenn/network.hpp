// A problem on a mesh as operations of the tape. See docs/meshes.md.
#pragma once

#include <filesystem>

#include "fieldgrad/model/mesh.hpp"
#include "fieldgrad/physics/response.hpp"

namespace fieldgrad {

class MeshResult;

/// A solved mesh's fields, as Fields has a grid's.
class MeshFields {
 public:
  MeshFields() = default;
  /// Either state may be null.
  MeshFields(std::shared_ptr<const MeshResult> solid, std::shared_ptr<const MeshResult> heat);

  /// With its nodes where they were for the solve, and no element reversed.
  const Mesh& mesh() const { return *mesh_; }

  /// A new float64 array with a row for each node or cell, in the mesh's order. It holds NaN where
  /// there is no supported material.
  NdArray field(Field which) const;
  std::vector<Statistics> statistics() const;
  /// Either path may be empty. `after_each` may throw to stop it.
  void write(const std::vector<Field>& which, const std::filesystem::path& npy_folder,
             const std::filesystem::path& vtu_file,
             const std::function<void()>& after_each = {}) const;
  void draw(Field which, const std::filesystem::path& file, const std::string& title) const;

 private:
  std::shared_ptr<const MeshResult> solid_, heat_;
  std::shared_ptr<const Mesh> mesh_;
};

class MeshBody;
class Topology;

/// As VoxelNetwork, with one more input: "positions", of shape (axis, node). What materials, fixes
/// and loads select is decided once, at the mesh's own positions. Their expressions follow the
/// nodes.
class MeshNetwork {
 public:
  /// The problem has no grid. Throws InputError.
  MeshNetwork(const Mesh& mesh, const Problem& stated, const Device& device,
              const SolverOptions& options = {});

  /// The mesh's own.
  const Tensor& positions() const;
  /// (component, node)
  Shape nodal_shape() const;
  /// Of that shape: one for each value that a solve finds, and zero for the others.
  Tensor free_values() const;

  /// Throws InputError if the positions turn an element inside out, and ConvergenceError.
  Response solve(const Inputs& inputs = {}, Accuracy accuracy = {});
  /// At nodal values that need not be in equilibrium.
  Response at(const Var& nodal_values, const Inputs& inputs = {});

  /// One fused operation, whose one pass also gives the gradients for the values and the positions.
  Var strain_energy(const Var& nodal_values, const Inputs& inputs = {});
  /// That, less the work of the loads, plus that of convection. It is not for thermoelasticity.
  Var potential_energy(const Var& nodal_values, const Inputs& inputs = {});
  /// The values, with the prescribed ones in their places.
  Var with_supports(const Var& nodal_values, const Inputs& inputs = {});
  /// Of each cell, at those positions: negative if it is inside out, and zero for void.
  Var volumes(const Var& moved) const;

  /// One of its own responses off the tape, for output.
  MeshFields fields(const Response& response) const;

  /// Where the next solves start.
  std::map<std::string, Tensor> starts() const;
  void set_starts(const std::map<std::string, Tensor>& starts);

  /// For the library's own use. Either may be null.
  std::shared_ptr<MeshBody> solid, heat;
  MeshBody& body() const { return solid ? *solid : *heat; }
  MeshNetwork(const std::shared_ptr<const Topology>& topology, const Problem& stated,
              const Device& device, const SolverOptions& options);
};

/// HiDeNN's layer: the function that a mesh's nodal values and nodal positions make. Both are its
/// weights.
class ShapeFunctions {
 public:
  explicit ShapeFunctions(const Mesh& mesh);

  /// From values (component, node), positions (axis, node) and points (axis, point) to
  /// (component, point). All three may be on the tape. Throws InputError for a point outside.
  Var operator()(const Var& values, const Var& positions, const Var& points) const;

 private:
  std::shared_ptr<const Topology> topology_;
};

}  // namespace fieldgrad
