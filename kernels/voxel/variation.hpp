// Total variation on cells, for kernels/loops.hpp. See TotalVariation.
#pragma once

#include <cmath>

#include "kernels/portable.hpp"

namespace fieldgrad {

struct CellGraph {
  Extents cells;
  double weight[3];    ///< Of a squared difference along each axis.
  const double* mask;  ///< May be null.

  /// Calls visit(other cell, weight) for the neighbours on one side, 1 or -1, of a cell.
  template <class Visit>
  FIELDGRAD_INLINE void neighbours(int x, int y, int z, int side, const Visit& visit) const {
    const Index cell = cells.at(x, y, z);
    const int at[3] = {x + side, y + side, z + side};
    const Index stride[3] = {1, cells.x, cells.plane()};
    FIELDGRAD_UNROLL
    for (int d = 0; d < 3; ++d) {
      const Index other = cell + side * stride[d];
      if (at[d] < 0 || at[d] >= cells[d]) continue;
      if (mask == nullptr || (mask[cell] != 0 && mask[other] != 0)) visit(other, weight[d]);
    }
  }
};

/// Each cell's term, and twice its derivative for |d|^2.
struct VariationTerms {
  CellGraph graph;
  double rounding, knee;
  const double* field;
  double *terms, *slopes;

  FIELDGRAD_INLINE void operator()(int x, int y, int z) const {
    const Index cell = graph.cells.at(x, y, z);
    double square = 0;
    graph.neighbours(x, y, z, 1, [&](Index other, double weight) {
      square += weight * (field[other] - field[cell]) * (field[other] - field[cell]);
    });
    const double length = sqrt(square + rounding * rounding);
    const double term = square / (length + rounding);
    terms[cell] = knee > 0 ? knee * log1p(term / knee) : term;
    slopes[cell] = 1 / (knee > 0 ? length * (1 + term / knee) : length);
  }
};

/// The gradient of their sum or, without a field, the diagonal of the matrix that gives it.
struct VariationGradient {
  CellGraph graph;
  const double *field, *slopes;
  double* out;

  FIELDGRAD_INLINE void operator()(int x, int y, int z) const {
    const Index cell = graph.cells.at(x, y, z);
    double sum = 0;
    FIELDGRAD_UNROLL
    for (int side = -1; side <= 1; side += 2) {
      graph.neighbours(x, y, z, side, [&](Index other, double weight) {
        sum += weight * slopes[smaller(cell, other)] *
               (field != nullptr ? field[cell] - field[other] : 1);
      });
    }
    out[cell] = sum;
  }
};

}  // namespace fieldgrad
