// How the CPU traversal shares a lattice among threads.
#pragma once

#include "kernels/voxel/lattice.hpp"

namespace fieldgrad::cpu {

/// Whole rows of nodes: [y0, y1) in each of the planes [z0, z1).
struct Tile {
  int y0, y1, z0, z1;
};

/// Strips along y keep what is carried between planes in cache, and slabs along z feed the
/// threads. Each tile recomputes one row and one layer of its neighbours' cells.
class Tiling {
 public:
  Tiling(const Lattice& lattice, int threads);

  int rows_per_chunk() const { return rows_per_chunk_; }
  int chunks_per_plane() const { return chunks_per_plane_; }
  int max_rows() const { return divide_up(chunks_per_plane_, strips_) * rows_per_chunk_; }
  int tiles() const { return strips_ * slabs_; }
  /// How many threads have enough to do.
  int workers() const { return workers_; }
  Tile tile(int index) const;

 private:
  Extents nodes_;
  int rows_per_chunk_;
  int chunks_per_plane_;
  int workers_;
  int strips_;
  int slabs_;
};

}  // namespace fieldgrad::cpu
