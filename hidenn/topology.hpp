#pragma once

#include "fieldgrad/kernels/tensor.hpp"
#include "hidenn/reference.hpp"

namespace fieldgrad {

/// A mesh that has been checked: its cells, all turned the right way, and their neighbours.
class Topology {
 public:
  /// Throws InputError for a flat or tangled element.
  Topology(Mesh given, const Device& host);

  /// Those cells with their nodes at `nodes`. Throws InputError if that turns one inside out.
  Topology(std::shared_ptr<const Topology> given, const NdArray& nodes);

  /// The one whose positions decide what a condition selects.
  const Topology& unmoved() const { return unmoved_ ? *unmoved_ : *this; }

  int dimension() const { return mesh.dimension(); }
  Index nodes() const { return mesh.node_count(); }
  Index cells() const { return std::ssize(block_); }

  Piece cell(Index index) const;
  const ElementBlock& block_of(Index cell) const { return mesh.blocks[block_[cell]]; }
  /// One element of any block.
  static Piece element(const ElementBlock& block, Index index);

  static int faces_of(Element type);
  static Piece face(const Piece& cell, int index);
  /// The cell beyond a face, or -1.
  Index neighbour(Index cell, int face) const { return neighbours_[cell * 2 * dimension() + face]; }

  /// Such as "element 12 at (0.1, 2)".
  std::string describe_cell(Index index) const;
  std::string describe(const Vector3d& point) const;
  /// Such as "x from 0 to 1, y from 0 to 2".
  std::string describe_extent() const;
  /// Rounded to ten digits of the extent, so that "x == 0.3" holds despite a mesher's rounding.
  Vector3d rounded(const Vector3d& point) const;

  Mesh mesh;
  Positions positions;
  /// The corners of the box around the cells.
  Vector3d lowest, highest;

 private:
  void check_blocks() const;
  void place_nodes();
  bool is_reversed(Index index) const;
  void orient(Index index);
  void find_neighbours(const Device& host);

  std::vector<std::int32_t> block_;  // Of each cell.
  std::vector<Index> first_cell_;    // Of each block.
  std::vector<std::int32_t> neighbours_;
  std::shared_ptr<const Topology> unmoved_;
};

/// A face's nodes in rising order, which is the same from either side.
std::array<std::int32_t, 4> key_of(const Piece& face);

/// Between lists on the host and tensors of shape (component, node).
Positions to_host_vectors(const Tensor& field);
Tensor to_tensor(const Device& device, const Positions& field, int components);

}  // namespace fieldgrad
