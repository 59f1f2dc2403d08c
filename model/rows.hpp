#pragma once

#include "kernels/cpu/parallel.hpp"
#include "model/geometry.hpp"

namespace fieldgrad {

/// Consecutive rows of cells or nodes: one thread's share of a loop on the host.
struct Rows {
  Extents extents;
  Index first, last;
  Index block;  ///< Its place among the blocks, which does not depend on the number of threads.

  Index begin() const { return first * extents.x; }
  Index end() const { return last * extents.x; }

  /// Calls visit(site, offset) on each site, in order.
  template <class Visit>
  void each(const Visit& visit) const {
    for (Index row = first; row < last; ++row) {
      Site site = site_of(extents, row * extents.x);
      for (; site[0] < extents.x; ++site[0]) visit(site, row * extents.x + site[0]);
    }
  }
};

/// Large enough to repay copying a sampler, and few enough to keep a table for each.
inline Index rows_per_block(Extents extents) {
  return divide_up(larger<Index>(1 << 15, extents.count() / 128), Index{extents.x});
}

inline Index count_row_blocks(Extents extents) {
  return divide_up(Index{extents.y} * extents.z, rows_per_block(extents));
}

/// Calls body(Rows) in parallel until all rows are covered.
template <class Body>
void in_row_blocks(const Device& host, Extents extents, const Body& body) {
  const Index rows = rows_per_block(extents);
  cpu::in_blocks(cpu::backend_of(host), Index{extents.y} * extents.z, rows,
                 [&](Index first, Index last) { body(Rows{extents, first, last, first / rows}); });
}

}  // namespace fieldgrad
