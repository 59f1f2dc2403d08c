#include "kernels/voxel/tiling_cpu.hpp"

#include <algorithm>

#include "kernels/voxel/sweep_cpu.hpp"

namespace fieldgrad::cpu {
namespace {

constexpr int chunk_nodes = 512;
constexpr Index strip_nodes = 8192;
constexpr int least_strip_rows = 16;
constexpr Index nodes_per_worker = 2048;

// The start of part `index` when `count` items are split into `parts` nearly equal ones.
int split(int count, int parts, int index) {
  return static_cast<int>(Index{count} * index / parts);
}

}  // namespace

Tiling::Tiling(const Lattice& lattice, int threads)
    : nodes_(lattice.nodes),
      rows_per_chunk_(std::min(divide_up(chunk_nodes, nodes_.x), nodes_.y)),
      chunks_per_plane_(divide_up(nodes_.y, rows_per_chunk_)),
      workers_(static_cast<int>(std::clamp<Index>(nodes_.count() / nodes_per_worker, 1, threads))) {
  const Index for_cache = lattice.dimension == 2 ? 1
                                                 : std::min<Index>(nodes_.plane() / strip_nodes,
                                                                   nodes_.y / least_strip_rows);
  strips_ = static_cast<int>(std::clamp<Index>(for_cache, 1, chunks_per_plane_));
  // Split further until every worker has the same number of tiles, by slabs if there are enough
  // planes, since their memory is contiguous.
  if (2 * nodes_.z > nodes_.y / strips_) {
    slabs_ = std::min(workers_ / std::gcd(workers_, strips_), nodes_.z);
  } else {
    slabs_ = 1;
    strips_ = std::min(divide_up(strips_, workers_) * workers_, chunks_per_plane_);
  }
  workers_ = std::min(workers_, tiles());
}

Tile Tiling::tile(int index) const {
  const int strip = index % strips_;
  const int slab = index / strips_;
  return {split(chunks_per_plane_, strips_, strip) * rows_per_chunk_,
          std::min(split(chunks_per_plane_, strips_, strip + 1) * rows_per_chunk_, nodes_.y),
          split(nodes_.z, slabs_, slab), split(nodes_.z, slabs_, slab + 1)};
}

Index count_chunks(const Lattice& lattice) {
  return Index{Tiling(lattice, 1).chunks_per_plane()} * lattice.nodes.z;
}

}  // namespace fieldgrad::cpu
