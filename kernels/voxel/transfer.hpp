// Multilinear interpolation between a lattice and a coarser one, and its transpose.
#pragma once

#include "fieldgrad/kernels/device.hpp"
#include "kernels/voxel/finishes.hpp"
#include "kernels/voxel/lattice.hpp"

namespace fieldgrad {

/// Along one axis, coarse node j lies on fine node 2 j, or on node j if the axis is not halved.
/// With an odd number of cells the last coarse cell holds one fine cell: it juts out of the body,
/// or on a periodic axis it is short.
struct AxisTransfer {
  int fine_nodes, coarse_nodes;
  bool halved, periodic;

  /// A fine node takes the mean of its two parents, which may be the same node.
  FIELDGRAD_INLINE int parent(int fine, int side) const {
    const int coarse = halved ? (fine + side) / 2 : fine;
    return coarse == coarse_nodes ? 0 : coarse;
  }

  struct Child {
    int node;
    float weight;
  };

  /// The fine node at `offset` (-1, 0 or 1) from a coarse one. If there is none its weight is zero.
  FIELDGRAD_INLINE Child child(int coarse, int offset) const {
    if (!halved) return {coarse, offset == 0 ? 1.0F : 0.0F};
    int fine = 2 * coarse + offset;
    if (fine < 0 && periodic && fine_nodes % 2 == 0) fine = fine_nodes - 1;
    if (fine < 0 || fine >= fine_nodes) return {0, 0.0F};
    return {fine, offset == 0 ? 1.0F : 0.5F};
  }
};

struct Transfer {
  Extents fine, coarse;
  AxisTransfer x, y, z;
  int components;

  Transfer(const Lattice& finer, const Lattice& coarser, int fields)
      : fine(finer.nodes),
        coarse(coarser.nodes),
        x(along(finer, coarser, 0)),
        y(along(finer, coarser, 1)),
        z(along(finer, coarser, 2)),
        components(fields) {}

 private:
  static AxisTransfer along(const Lattice& finer, const Lattice& coarser, int axis) {
    return {finer.nodes[axis], coarser.nodes[axis], finer.cells[axis] != coarser.cells[axis],
            finer.periodic(axis)};
  }
};

/// coarse = P^T fine.
void restrict_to(const Device& device, const Transfer& transfer, const float* fine, float* coarse);

/// fine += P coarse, on the free components.
void add_prolonged(const Device& device, const Transfer& transfer, const float* coarse,
                   const Diagonal* diagonal, float* fine);

/// restrict_to at one coarse node.
struct RestrictNode {
  Transfer transfer;
  const float* fine;
  float* coarse;

  FIELDGRAD_INLINE void operator()(int x, int y, int z) const {
    float sum[3] = {};
    FIELDGRAD_UNROLL
    for (int row = 0; row < 9; ++row) {
      const auto along_y = transfer.y.child(y, row % 3 - 1);
      const auto along_z = transfer.z.child(z, row / 3 - 1);
      const float* nodes = fine + transfer.fine.at(0, along_y.node, along_z.node);
      FIELDGRAD_UNROLL
      for (int offset = -1; offset <= 1; ++offset) {
        const auto along_x = transfer.x.child(x, offset);
        const float weight = along_x.weight * along_y.weight * along_z.weight;
        FIELDGRAD_UNROLL
        for (int c = 0; c < 3; ++c) {
          if (c < transfer.components && weight != 0) {
            sum[c] += weight * nodes[c * transfer.fine.count() + along_x.node];
          }
        }
      }
    }
    FIELDGRAD_UNROLL
    for (int c = 0; c < 3; ++c) {
      if (c < transfer.components) {
        coarse[c * transfer.coarse.count() + transfer.coarse.at(x, y, z)] = sum[c];
      }
    }
  }
};

/// add_prolonged at the fine nodes of one column (x, y) that lie in one layer of coarse cells.
/// Every load comes before the first store, so that all of them are in flight together.
struct ProlongColumn {
  Transfer transfer;
  const float* coarse;
  const Diagonal* diagonal;
  float* fine;

  FIELDGRAD_INLINE Extents extents() const {
    return {transfer.fine.x, transfer.fine.y,
            divide_up(transfer.fine.z, transfer.z.halved ? 2 : 1)};
  }

  FIELDGRAD_INLINE void operator()(int x, int y, int layer) const {
    const int z = transfer.z.halved ? 2 * layer : layer;
    const bool two = transfer.z.halved && z + 1 < transfer.fine.z;
    const Index node[2] = {transfer.fine.at(x, y, z), transfer.fine.at(x, y, z + two)};
    const Diagonal held[2] = {diagonal[node[0]], diagonal[node[1]]};
    float next[3][2] = {};
    FIELDGRAD_UNROLL
    for (int c = 0; c < 3; ++c) {
      if (c >= transfer.components) continue;
      float plane[2] = {nothing<float>(), nothing<float>()};
      FIELDGRAD_UNROLL
      for (int corner = 0; corner < 8; ++corner) {
        const Index parent = transfer.coarse.at(transfer.x.parent(x, corner & 1),
                                                transfer.y.parent(y, corner >> 1 & 1),
                                                transfer.z.parent(z + two, corner >> 2));
        plane[corner >> 2] += coarse[c * transfer.coarse.count() + parent];
      }
      const float change[2] = {plane[0] / 4, (plane[0] + plane[1]) / 8};
      FIELDGRAD_UNROLL
      for (int k = 0; k < 2; ++k) {
        next[c][k] = fine[c * transfer.fine.count() + node[k]] + held[k].if_free(c, change[k]);
      }
    }
    FIELDGRAD_UNROLL
    for (int c = 0; c < 3; ++c) {
      if (c >= transfer.components) continue;
      fine[c * transfer.fine.count() + node[0]] = next[c][0];
      if (two) fine[c * transfer.fine.count() + node[1]] = next[c][1];
    }
  }
};

}  // namespace fieldgrad
