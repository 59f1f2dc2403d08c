// Runs a cell kernel row by row, with one cell in each SIMD lane. Lanes never meet: the transposed
// filters along y and z go through buffers, and the one along x through a store shifted by one.
#pragma once

#include <algorithm>

#include "kernels/voxel/element.hpp"
#include "kernels/voxel/sweep_cpu.hpp"
#include "kernels/voxel/tiling_cpu.hpp"

namespace fieldgrad::cpu {

/// The sizes of one worker's buffers, in entries.
struct ForceBuffers {
  static constexpr int widest = 16;
  Index row;  ///< Cells along x, rounded up to whole vectors.
  Index chunk_stride;
  Index along_y, along_z, chunk;

  ForceBuffers(const Lattice& lattice, const Tiling& tiling, int components)
      : row(divide_up(lattice.cells.x, widest) * widest),
        chunk_stride((Index{tiling.rows_per_chunk()} * lattice.nodes.x / widest + 3) * widest),
        along_y(components * row * lattice.corners() / 2),
        along_z(lattice.dimension == 3 ? components * row * 2 * (tiling.max_rows() + 1) : 0),
        chunk(components * chunk_stride) {}

  Index total() const { return along_y + along_z + 2 * chunk; }
};

/// One row of cells.
template <class T>
struct CellRow {
  Index nodes[4];  ///< The rows of nodes around it: lower and upper y, then the same above.
  Index ahead;     ///< How far on, in nodes, to prefetch.
  Index volume;
  Index first_cell;
  Index all_cells;
  int cells;
  bool periodic;
  T *along_y, *along_z, *from_right, *from_left;
  Index stride;
  const Streams* streams;
};

// A row's last vector reaches into the next row, harmlessly, but must not leave the array.
template <class T, int Lanes, bool Last, class Stored>
FIELDGRAD_INLINE Vector<T, Lanes> load_before(const Stored* from, const Stored* end) {
  if (!Last || end - from >= Lanes) [[likely]] {
    return load<T, Lanes>(from);
  }
  Stored staged[Lanes] = {};
  for (int lane = 0; lane < end - from; ++lane) staged[lane] = from[lane];
  return load<T, Lanes>(staged);
}

template <class Kernel, int Lanes, bool Last, class T>
FIELDGRAD_INLINE void load_constants(const CellConstants<T>& source, Index cell, Index cells,
                                     Vector<T, Lanes> (&constants)[Kernel::constants]) {
  if (Kernel::by_phase && source.phase != nullptr) {
    const PhaseIndex* phase = source.phase + cell;
    const auto last = static_cast<int>(smaller<Index>(Lanes, cells - cell) - 1);
    FIELDGRAD_UNROLL
    for (int k = 0; k < Kernel::constants; ++k) {
      constants[k] = broadcast<Vector<T, Lanes>>(source.values[k * source.stride + phase[0]]);
    }
    // Phases come in runs, so one blend for each new run is cheaper than a gather.
    Vector<T, Lanes> lanes{};
    for (int lane = 0; lane < Lanes; ++lane) lanes[lane] = static_cast<T>(lane);
    for (int lane = 1; lane <= last; ++lane) {
      if (phase[lane] == phase[lane - 1]) continue;
      FIELDGRAD_UNROLL
      for (int k = 0; k < Kernel::constants; ++k) {
        const auto value =
            broadcast<Vector<T, Lanes>>(source.values[k * source.stride + phase[lane]]);
        constants[k] = lanes < static_cast<T>(lane) ? constants[k] : value;
      }
    }
    return;
  }
  FIELDGRAD_UNROLL
  for (int k = 0; k < Kernel::constants; ++k) {
    if (!Kernel::by_phase && k == 1 && source.proportional) {
      constants[k] = constants[0] * source.ratio;
    } else {
      const T* values = source.values + k * source.stride;
      constants[k] = load_before<T, Lanes, Last>(values + cell, values + cells);
    }
  }
}

// Applies the transposed filters to one component of the vector of cells that starts at x.
template <int C, int Lanes, int M, class T>
FIELDGRAD_INLINE void scatter_forces(const CellRow<T>& row, int x, int c,
                                     const Vector<T, Lanes> (&modes)[M]) {
  using V = Vector<T, Lanes>;
  const auto step = [&]<int N>(T* buffer, const V(&in)[2 * N], V(&out)[N]) {
    buffer += (x * C + c * Lanes) * N;
    V carried[N];
    FIELDGRAD_UNROLL
    for (int m = 0; m < N; ++m) carried[m] = load<T, Lanes>(buffer + m * Lanes);
    unfilter_and_carry(in, carried, out);
    FIELDGRAD_UNROLL
    for (int m = 0; m < N; ++m) store(buffer + m * Lanes, carried[m]);
  };
  V along_x[2];
  if constexpr (M == 8) {
    // y goes first, since it has twice as much to carry and its buffer is only one row.
    const V y_highest[8] = {modes[0], modes[1], modes[4], modes[5],
                            modes[2], modes[3], modes[6], modes[7]};
    V along_xz[4];
    step(row.along_y, y_highest, along_xz);
    step(row.along_z, along_xz, along_x);
  } else {
    step(row.along_y, modes, along_x);
  }
  store(row.from_right + c * row.stride + x, along_x[0] - along_x[1]);
  store(row.from_left + c * row.stride + x + 1, along_x[0] + along_x[1]);
}

template <int Lanes, bool Last, class Kernel, class Stored, class T>
FIELDGRAD_INLINE void vector_of_cells(const Sweep<Kernel, Stored>& work, const CellRow<T>& row,
                                      int x) {
  using V = Vector<T, Lanes>;
  constexpr int corners = Kernel::corners;
  V lanes{};
  for (int lane = 0; lane < Lanes; ++lane) lanes[lane] = static_cast<T>(lane);
  const auto wraps = lanes == static_cast<T>(row.periodic ? row.cells - 1 - x : -1);

  V modes[Kernel::input_rows][corners] = {};
  FIELDGRAD_UNROLL
  for (int c = 0; c < Kernel::inputs; ++c) {
    const Stored* end = work.inputs[c] + row.volume;
    FIELDGRAD_UNROLL
    for (int r = 0; r < corners / 2; ++r) {
      const Stored* nodes = work.inputs[c] + row.nodes[r];
      const V right = load_before<T, Lanes, Last>(nodes + x + 1, end);
      modes[c][2 * r] = load_before<T, Lanes, Last>(nodes + x, end);
      modes[c][2 * r + 1] = Last ? (wraps ? broadcast<V>(static_cast<T>(nodes[0])) : right) : right;
    }
    // Of the next row of cells, only the upper rows of nodes are not yet in the nearest cache.
    FIELDGRAD_UNROLL
    for (int r = 1; r < corners / 2; r += 2)
      __builtin_prefetch(work.inputs[c] + row.nodes[r] + row.ahead + x);
    to_modes(modes[c]);
  }
  V constants[Kernel::constants];
  load_constants<Kernel, Lanes, Last>(work.constants, row.first_cell + x, row.all_cells, constants);
  if (!Kernel::by_phase) __builtin_prefetch(work.constants.values + row.first_cell + x + row.ahead);
  for (int n = 0; n < row.streams->count; ++n)
    __builtin_prefetch(row.streams->start[n] + (row.nodes[0] + x) * sizeof(T));
  V forces[Kernel::outputs][corners];
  run_cell(work.kernel, modes, constants, forces);
  FIELDGRAD_UNROLL
  for (int c = 0; c < Kernel::outputs; ++c)
    scatter_forces<Kernel::outputs, Lanes>(row, x, c, forces[c]);
}

/// Takes a row of cells, or with `solid` false the empty row beyond the body, and completes the
/// row of nodes at its lowest corner.
template <int Lanes, class Kernel, class Stored, class T>
FIELDGRAD_INLINE void row_of_cells(const Sweep<Kernel, Stored>& work, const CellRow<T>& row,
                                   bool solid) {
  int x = 0;
  if (solid) {
    for (const int whole = row.cells - row.periodic; x + Lanes <= whole; x += Lanes) {
      vector_of_cells<Lanes, false>(work, row, x);
    }
    if (x < row.cells) vector_of_cells<Lanes, true>(work, row, x);
  } else {
    const Vector<T, Lanes> none[1 << Kernel::dimension] = {};
    for (; x < row.cells; x += Lanes) {
      for (int c = 0; c < Kernel::outputs; ++c) {
        scatter_forces<Kernel::outputs, Lanes>(row, x, c, none);
      }
    }
  }
  for (int c = 0; c < Kernel::outputs; ++c) {
    T* from_left = row.from_left + c * row.stride;
    from_left[0] = row.periodic ? from_left[row.cells] : 0;
    row.from_right[c * row.stride + row.cells] = 0;
  }
}

template <int Lanes, class Kernel, class Stored, class T>
FIELDGRAD_INLINE void tile_of_cells(const Sweep<Kernel, Stored>& shared, const Tiling& tiling,
                                    Tile tile, T* scratch, const Streams& streams,
                                    const ChunkConsumer<Kernel>& consume) {
  const Sweep<Kernel, Stored> work = shared;  // No store can alias a local copy.
  const Lattice& lattice = work.lattice;
  const Extents nodes = lattice.nodes;
  const ForceBuffers sizes(lattice, tiling, Kernel::outputs);
  T* const along_z = scratch + sizes.along_y;
  T* const from_right = along_z + sizes.along_z;
  T* const from_left = from_right + sizes.chunk;
  CellRow<T> row{};
  row.volume = nodes.count();
  row.ahead = std::clamp(nodes.x, 64, 512);
  row.all_cells = lattice.cells.count();
  row.cells = lattice.cells.x;
  row.periodic = lattice.periodic(0);
  row.along_y = scratch;
  row.stride = sizes.chunk_stride;
  row.streams = &streams;

  const int first_y = tile.y0 > 0 || lattice.periodic(1) ? tile.y0 - 1 : 0;
  const int first_z =
      Kernel::dimension == 3 && (tile.z0 > 0 || lattice.periodic(2)) ? tile.z0 - 1 : 0;
  std::fill_n(along_z, sizes.along_z, T{0});
  for (int z = first_z; z < tile.z1; ++z) {
    const int cell_z = z < 0 ? nodes.z - 1 : z;
    std::fill_n(row.along_y, sizes.along_y, T{0});
    int rows = 0;
    for (int y = first_y; y < tile.y1; ++y) {
      const int cell_y = y < 0 ? nodes.y - 1 : y;
      for (int r = 0; r < 4; ++r) row.nodes[r] = lattice.node_at(0, cell_y, cell_z, 2 * r);
      row.first_cell = lattice.cells.at(0, cell_y, cell_z);
      if (Kernel::dimension == 3)
        row.along_z = along_z + Kernel::outputs * sizes.row * 2 * (y - first_y);
      row.from_right = from_right + rows * nodes.x;
      row.from_left = from_left + rows * nodes.x;
      const bool solid = cell_y < lattice.cells.y && cell_z < lattice.cells.z;
      row_of_cells<Lanes>(work, row, solid);

      if (y < tile.y0 || z < tile.z0) continue;
      if (++rows == tiling.rows_per_chunk() || y + 1 == tile.y1) {
        const Index number = Index{z} * tiling.chunks_per_plane() + y / tiling.rows_per_chunk();
        consume({number, nodes.at(0, y + 1 - rows, z), Index{rows} * nodes.x, from_right, from_left,
                 sizes.chunk_stride});
        rows = 0;
      }
    }
  }
}

template <class Kernel, class Stored>
void compute_forces(CpuBackend& backend, const Sweep<Kernel, Stored>& work, const Streams& streams,
                    const ChunkConsumer<Kernel>& consume) {
  using T = typename Kernel::Real;
  const Tiling tiling(work.lattice, backend.threads());
  const Index entries = ForceBuffers(work.lattice, tiling, Kernel::outputs).total();
  T* const scratch = static_cast<T*>(backend.scratch(tiling.workers() * entries * sizeof(T)));
  const int tiles_each = divide_up(tiling.tiles(), tiling.workers());
  in_blocks(backend, tiling.tiles(), tiles_each, [&](Index first, Index last) {
    vectorised(backend, [&](auto width) {
      for (auto t = static_cast<int>(first); t < last; ++t) {
        tile_of_cells<width() / sizeof(T)>(
            work, tiling, tiling.tile(t), scratch + first / tiles_each * entries, streams, consume);
      }
    });
  });
}

}  // namespace fieldgrad::cpu
