// The GPU traversal of a cell kernel. Threads march along the slowest axis with their
// modes in registers. Neighbours along x meet by shuffle; along y in registers and, between warps,
// in shared memory. Blocks overlap by one cell, so every node has one writer and no atomics.
#pragma once

#include <type_traits>

#include "fieldgrad/error.hpp"
#include "kernels/cuda/backend.cuh"
#include "kernels/voxel/finishes.hpp"
#include "kernels/voxel/sweep.hpp"

namespace fieldgrad::cuda {

/// A warp takes 32 columns of cells and completes the 31 columns of nodes between them.
inline constexpr int nodes_per_warp = 31;

/// A thread takes `rows` cells along y; a block has `warps` warps; `blocks` of them must fit on a
/// multiprocessor, which sets the number of registers.
struct BlockShape {
  int rows, warps, blocks;
};

/// The most work per thread, and then the most blocks, that spill no register.
template <class Kernel, class Finish>
constexpr BlockShape block_shape() {
  constexpr bool single = sizeof(typename Kernel::Real) == 4;
  if (Kernel::dimension == 2) return {1, 4, Kernel::inputs > 2 ? 3 : 4};
  if (Kernel::outputs == 1)
    return {Kernel::by_phase ? 2 : 4, 4, single ? (Finish::sums ? 3 : 4) : 2};
  if (Kernel::by_phase || Kernel::nonlinear) return {1, 8, 1};
  if (!single) return {2, 8, 1};
  if (std::is_same_v<Finish, Relax<3, true>>) return {2, 4, 2};
  return {2, 4, Finish::sums ? 3 : 4};
}

/// How a launch covers the lattice: blocks along x and y, and planes (in 2D, rows) per block.
struct March {
  int blocks_x, blocks_y, depth;
};

/// Where a position along an axis, which may be outside the lattice, reads its node and cell.
struct AxisReader {
  int cells, nodes;

  FIELDGRAD_INLINE bool periodic() const { return cells == nodes; }
  FIELDGRAD_INLINE bool has_cell(int i) const { return periodic() || (i >= 0 && i < cells); }
  /// Right for every position whose value is used, and inside the array for all others.
  FIELDGRAD_INLINE int node(int i) const {
    if (periodic()) i = i < 0 ? i + nodes : i >= nodes ? i - nodes : i;
    return smaller(larger(i, 0), nodes - 1);
  }
};

template <class Kernel, class T>
__device__ __forceinline__ void fetch_constants(const CellConstants<T>& source, bool solid,
                                                Index cell, T (&constants)[Kernel::constants]) {
  if (Kernel::by_phase && solid && source.phase != nullptr) cell = source.phase[cell];
  FIELDGRAD_UNROLL
  for (int k = 0; k < Kernel::constants; ++k) {
    const bool stored = !(!Kernel::by_phase && k == 1 && source.proportional);
    constants[k] = solid && stored ? __ldg(source.values + k * source.stride + cell) : T{0};
  }
}

// Apart from the fetch, so that nothing waits for the fetch until its value is needed.
template <class Kernel, class T>
__device__ __forceinline__ void complete_constants(const CellConstants<T>& source,
                                                   const T (&fetched)[Kernel::constants],
                                                   T (&constants)[Kernel::constants]) {
  FIELDGRAD_UNROLL
  for (int k = 0; k < Kernel::constants; ++k) {
    constants[k] =
        !Kernel::by_phase && k == 1 ? fetched[k] + source.ratio * fetched[0] : fetched[k];
  }
}

/// The transposed filter along x: this thread's lower side plus its left neighbour's upper side.
template <class T>
__device__ __forceinline__ T unfilter_across_lanes(const T (&modes)[2]) {
  return modes[0] - modes[1] + __shfl_up_sync(~0U, modes[0] + modes[1], 1);
}

/// Steps a march by one cell: from the modes of the faces below and above it, to the forces on the
/// modes of the face below. `below` becomes `above`.
template <class Kernel, class T, int I, int C, int N>
__device__ __forceinline__ void march_cell(const Kernel& kernel, T (&below)[I][N],
                                           const T (&above)[I][N],
                                           const T (&constants)[Kernel::constants],
                                           T (&carried)[C][N], T (&out)[C][N]) {
  T modes[I][2 * N] = {};
  FIELDGRAD_UNROLL
  for (int c = 0; c < Kernel::inputs; ++c) {
    FIELDGRAD_UNROLL
    for (int m = 0; m < N; ++m) {
      modes[c][m] = below[c][m];
      modes[c][m + N] = below[c][m] = above[c][m];
    }
    filter<Kernel::dimension - 1>(modes[c]);
  }
  T forces[C][2 * N];
  run_cell(kernel, modes, constants, forces);
  FIELDGRAD_UNROLL
  for (int c = 0; c < C; ++c) unfilter_and_carry(forces[c], carried[c], out[c]);
}

template <class Kernel, class Stored, class Finish, int R, int W, int Blocks>
__global__ void __launch_bounds__(32 * W, Blocks)
    sweep_3d(const Sweep<Kernel, Stored> work, const March march, const Finish finish,
             double* partials) {
  using T = typename Kernel::Real;
  constexpr int components = Kernel::outputs;
  constexpr int inputs = Kernel::input_rows;
  const Extents cells = work.lattice.cells;
  const Extents nodes = work.lattice.nodes;
  __shared__ T seam[2][W][components][32];
  const int lane = threadIdx.x;
  const int warp = threadIdx.y;
  const int x = static_cast<int>(blockIdx.x % march.blocks_x) * nodes_per_warp + lane - 1;
  const int y0 = static_cast<int>(blockIdx.x / march.blocks_x) * (W * R - 1) + warp * R - 1;
  const int z0 = static_cast<int>(blockIdx.y) * march.depth;
  const int z1 = smaller(z0 + march.depth, nodes.z);
  const AxisReader along_x{cells.x, nodes.x}, along_y{cells.y, nodes.y}, along_z{cells.z, nodes.z};
  const Index volume = nodes.count();

  const int left = along_x.node(x);
  const int to_right = along_x.node(x + 1) - left;
  int node_row[R + 1];
  int cell_row[R];  // Negative where there is no cell.
  bool writes[R];
  FIELDGRAD_UNROLL
  for (int r = 0; r <= R; ++r) node_row[r] = along_y.node(y0 + r) * nodes.x + left;
  FIELDGRAD_UNROLL
  for (int r = 0; r < R; ++r) {
    const bool solid = along_x.has_cell(x) && along_y.has_cell(y0 + r);
    cell_row[r] = solid ? along_y.node(y0 + r) * cells.x + left : -1;
    writes[r] = lane > 0 && x < nodes.x && (warp > 0 || r > 0) && y0 + r < nodes.y;
  }

  Stored raw[R + 1][inputs][2] = {};
  T raw_constants[R][Kernel::constants];
  const auto fetch_nodes = [&](int z) {
    const Index plane = along_z.node(z) * nodes.plane();
    FIELDGRAD_UNROLL
    for (int r = 0; r <= R; ++r) {
      FIELDGRAD_UNROLL
      for (int c = 0; c < Kernel::inputs; ++c) {
        raw[r][c][0] = __ldg(work.inputs[c] + plane + node_row[r]);
        raw[r][c][1] = __ldg(work.inputs[c] + plane + node_row[r] + to_right);
      }
    }
  };
  const auto fetch_cells = [&](int z) {
    FIELDGRAD_UNROLL
    for (int r = 0; r < R; ++r) {
      fetch_constants<Kernel>(work.constants, cell_row[r] >= 0 && along_z.has_cell(z),
                              along_z.node(z) * cells.plane() + cell_row[r], raw_constants[r]);
    }
  };
  const auto filter_plane = [&](T(&modes)[R][inputs][4]) {
    FIELDGRAD_UNROLL
    for (int r = 0; r < R; ++r) {
      FIELDGRAD_UNROLL
      for (int c = 0; c < inputs; ++c) {
        FIELDGRAD_UNROLL
        for (int k = 0; k < 4; ++k) modes[r][c][k] = raw[r + k / 2][c][k % 2];
        to_modes(modes[r][c]);
      }
    }
  };

  const int first = along_z.has_cell(z0 - 1) ? z0 - 1 : z0;
  T below[R][inputs][4];
  T carried[R][components][4] = {};
  T sum = 0;
  fetch_nodes(first);
  filter_plane(below);
  if (!Kernel::nonlinear) fetch_nodes(first + 1);
  if (!Kernel::by_phase) fetch_cells(first);

  for (int z = first; z < z1; ++z) {
    T above[R][inputs][4];
    T constants[R][Kernel::constants];
    if (Kernel::nonlinear) fetch_nodes(z + 1);  // It needs the registers more than the head start.
    filter_plane(above);
    if (Kernel::by_phase) fetch_cells(z);  // There are no registers to hold two sets of these.
    FIELDGRAD_UNROLL
    for (int r = 0; r < R; ++r)
      complete_constants<Kernel>(work.constants, raw_constants[r], constants[r]);

    // These loads are in flight while this layer is computed.
    if (!Kernel::nonlinear) fetch_nodes(z + 2);
    if (!Kernel::by_phase) fetch_cells(z + 1);
    typename Finish::Early early[R] = {};
    FIELDGRAD_UNROLL
    for (int r = 0; r < R; ++r) {
      if (writes[r] && z >= z0) early[r] = finish.read(z * nodes.plane() + node_row[r], volume);
    }

    T force[R + 1][components];
    T upward[components][2];
    FIELDGRAD_UNROLL
    for (int c = 0; c < components; ++c) upward[c][0] = upward[c][1] = nothing<T>();
    FIELDGRAD_UNROLL
    for (int r = 0; r < R; ++r) {
      T face[components][4];
      march_cell(work.kernel, below[r], above[r], constants[r], carried[r], face);
      FIELDGRAD_UNROLL
      for (int c = 0; c < components; ++c) {
        T edge[2];
        unfilter_and_carry(face[c], upward[c], edge);
        force[r][c] = unfilter_across_lanes(edge);
      }
    }
    // Two buffers take turns, so that one barrier a layer is enough.
    FIELDGRAD_UNROLL
    for (int c = 0; c < components; ++c) {
      seam[z & 1][warp][c][lane] = unfilter_across_lanes(upward[c]);
    }
    __syncthreads();
    FIELDGRAD_UNROLL
    for (int c = 0; c < components; ++c) force[0][c] += seam[z & 1][larger(warp - 1, 0)][c][lane];

    FIELDGRAD_UNROLL
    for (int r = 0; r < R; ++r) {
      if (!writes[r] || z < z0) continue;
      sum += finish.write(z * nodes.plane() + node_row[r], volume, early[r], force[r]).value[0];
    }
  }
  if (Finish::sums && partials != nullptr) {
    store_block_sum<W>(sum, partials + blockIdx.y * gridDim.x + blockIdx.x);
  }
}

// In 2D the march is along y, and the warps of a block lie side by side along x.
template <class Kernel, class Stored, class Finish, int W, int Blocks>
__global__ void __launch_bounds__(32 * W, Blocks)
    sweep_2d(const Sweep<Kernel, Stored> work, const March march, const Finish finish,
             double* partials) {
  using T = typename Kernel::Real;
  constexpr int components = Kernel::outputs;
  constexpr int inputs = Kernel::input_rows;
  const Extents cells = work.lattice.cells;
  const Extents nodes = work.lattice.nodes;
  const int lane = threadIdx.x;
  const int x = static_cast<int>(blockIdx.x * W + threadIdx.y) * nodes_per_warp + lane - 1;
  const int y0 = static_cast<int>(blockIdx.y) * march.depth;
  const int y1 = smaller(y0 + march.depth, nodes.y);
  const AxisReader along_x{cells.x, nodes.x}, along_y{cells.y, nodes.y};
  const Index volume = nodes.count();
  const int left = along_x.node(x);
  const int right = along_x.node(x + 1);

  Stored raw[inputs][2] = {};
  T raw_constants[Kernel::constants];
  // Fetches a row of nodes and the row of cells under it.
  const auto fetch = [&](int y) {
    const Index row = Index{along_y.node(y)} * nodes.x;
    FIELDGRAD_UNROLL
    for (int c = 0; c < Kernel::inputs; ++c) {
      raw[c][0] = __ldg(work.inputs[c] + row + left);
      raw[c][1] = __ldg(work.inputs[c] + row + right);
    }
    fetch_constants<Kernel>(work.constants, along_x.has_cell(x) && along_y.has_cell(y - 1),
                            Index{along_y.node(y - 1)} * cells.x + left, raw_constants);
  };
  const auto filter_row = [&](T(&modes)[inputs][2]) {
    FIELDGRAD_UNROLL
    for (int c = 0; c < inputs; ++c) {
      modes[c][0] = raw[c][0];
      modes[c][1] = raw[c][1];
      filter<0>(modes[c]);
    }
  };

  const int first = along_y.has_cell(y0 - 1) ? y0 - 1 : y0;
  T below[inputs][2];
  T carried[components][2] = {};
  T sum = 0;
  fetch(first);
  filter_row(below);
  fetch(first + 1);
  for (int y = first; y < y1; ++y) {
    T above[inputs][2];
    T constants[Kernel::constants];
    filter_row(above);
    complete_constants<Kernel>(work.constants, raw_constants, constants);
    fetch(y + 2);
    const bool writes = lane > 0 && x < nodes.x && y >= y0;
    const Index node = Index{y} * nodes.x + x;
    typename Finish::Early early = {};
    if (writes) early = finish.read(node, volume);

    T edge[components][2];
    T force[components];
    march_cell(work.kernel, below, above, constants, carried, edge);
    FIELDGRAD_UNROLL
    for (int c = 0; c < components; ++c) force[c] = unfilter_across_lanes(edge[c]);
    if (writes) sum += finish.write(node, volume, early, force).value[0];
  }
  if (Finish::sums && partials != nullptr) {
    store_block_sum<W>(sum, partials + blockIdx.y * gridDim.x + blockIdx.x);
  }
}

/// A deep march recomputes less, but a small lattice needs blocks more than it needs reuse.
inline March plan_march(const CudaBackend& backend, const Lattice& lattice, BlockShape block) {
  const bool flat = lattice.dimension == 2;
  const Extents nodes = lattice.nodes;
  March march{divide_up(nodes.x, nodes_per_warp * (flat ? block.warps : 1)),
              flat ? 1 : divide_up(nodes.y, block.warps * block.rows - 1), 0};
  const Index across = Index{march.blocks_x} * march.blocks_y;
  const int length = flat ? nodes.y : nodes.z;
  const Index wanted = Index{flat ? 16 : 4} * backend.multiprocessors();
  const Index depth = smaller<Index>(larger<Index>(across * length / wanted, 1), 32);
  const Index most_slabs = smaller<Index>(CudaBackend::max_partials / across, 65535);
  if (most_slabs == 0) throw ResourceError("one plane of this grid is too large for the GPU");
  const Index slabs = smaller(divide_up<Index>(length, depth), most_slabs);
  march.depth = static_cast<int>(divide_up<Index>(length, slabs));
  return march;
}

template <class Kernel, class Stored, class Finish>
void sweep(const Device& device, const Sweep<Kernel, Stored>& work, const Finish& finish,
           double* sum) {
  constexpr BlockShape block = block_shape<Kernel, Finish>();
  const CudaBackend& backend = backend_of(device);
  const March march = plan_march(backend, work.lattice, block);
  const dim3 blocks(march.blocks_x * march.blocks_y,
                    divide_up(work.lattice.nodes[Kernel::dimension - 1], march.depth));
  const auto launch = [&](auto kernel) {
    backend.launch(kernel, blocks, dim3(32, block.warps), work, march, finish,
                   sum != nullptr ? backend.partials() : nullptr);
  };
  if constexpr (Kernel::dimension == 3) {
    launch(sweep_3d<Kernel, Stored, Finish, block.rows, block.warps, block.blocks>);
  } else {
    launch(sweep_2d<Kernel, Stored, Finish, block.warps, block.blocks>);
  }
  if (sum != nullptr) backend.add_partials(static_cast<int>(blocks.x * blocks.y), 1, sum);
}

}  // namespace fieldgrad::cuda
