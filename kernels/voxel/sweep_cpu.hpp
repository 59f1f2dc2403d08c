// The CPU traversal of a cell kernel. Forces are computed a few rows at a time, into a
// buffer that stays in the first-level cache, and a finish then runs over those rows as one flat
// loop. The costly part is thus compiled once per kernel, whatever the finish.
#pragma once

#include <functional>
#include <numeric>
#include <vector>

#include "kernels/cpu/loops.hpp"
#include "kernels/voxel/sweep.hpp"

namespace fieldgrad::cpu {

/// The forces on whole, consecutive rows of nodes.
template <class T>
struct ForceChunk {
  Index number;  ///< Chunks are numbered alike for any number of threads.
  Index first_node;
  Index nodes;
  /// The force on component c of the chunk's node i is the sum of these at [c * stride + i].
  const T* from_right;
  const T* from_left;
  Index stride;
};

/// The arrays that the finish will touch, each with entries of the kernel's own size. They are
/// prefetched while forces are computed, so that arithmetic and memory are busy at the same time.
struct Streams {
  const char* start[16];
  int count = 0;
};

Index count_chunks(const Lattice& lattice);

template <class Kernel>
using ChunkConsumer = std::function<void(const ForceChunk<typename Kernel::Real>&)>;

/// Hands every chunk of forces to `consume`, from several threads. forces_cpu.hpp defines it.
template <class Kernel, class Stored>
void compute_forces(CpuBackend& backend, const Sweep<Kernel, Stored>& work, const Streams& streams,
                    const ChunkConsumer<Kernel>& consume);

template <int C, class Finish, class T>
void finish_chunk(const CpuBackend& backend, const Finish& shared, Index nodes,
                  const ForceChunk<T>& shared_chunk, double* sum) {
  vectorised(backend, [&](auto) {
    const Finish finish = shared;
    const ForceChunk<T> chunk = shared_chunk;
    const Index volume = nodes;
    const auto finish_node = [&](Index i) {
      T force[C];
      FIELDGRAD_UNROLL
      for (int c = 0; c < C; ++c) {
        force[c] = chunk.from_right[c * chunk.stride + i] + chunk.from_left[c * chunk.stride + i];
      }
      const Index node = chunk.first_node + i;
      return finish.write(node, volume, finish.read(node, volume), force);
    };
    if (Finish::sums && sum != nullptr) {
      sum_in_lanes<T, 1>(0, chunk.nodes, finish_node, sum);
    } else {
      FIELDGRAD_INDEPENDENT
      for (Index i = 0; i < chunk.nodes; ++i) finish_node(i);
    }
  });
}

template <class Kernel, class Stored, class Finish>
void sweep(CpuBackend& backend, const Sweep<Kernel, Stored>& work, const Finish& finish,
           double* sum) {
  std::vector<double> partials(sum != nullptr ? count_chunks(work.lattice) : 0);
  Streams streams;
  finish.for_each_array([&](const auto* array, int components) {
    for (int c = 0; c < components && sizeof *array == sizeof(typename Kernel::Real); ++c) {
      streams.start[streams.count++] =
          reinterpret_cast<const char*>(array + c * work.lattice.nodes.count());
    }
  });
  compute_forces(backend, work, streams, [&](const ForceChunk<typename Kernel::Real>& chunk) {
    finish_chunk<Kernel::outputs>(backend, finish, work.lattice.nodes.count(), chunk,
                                  sum != nullptr ? &partials[chunk.number] : nullptr);
  });
  if (sum != nullptr) *sum = std::accumulate(partials.begin(), partials.end(), 0.0);
}

}  // namespace fieldgrad::cpu
