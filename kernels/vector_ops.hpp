// Operations on flat vectors, for kernels/loops.hpp.
#pragma once

#include "kernels/portable.hpp"

namespace fieldgrad {

/// out = scale in, in float.
struct Narrow {
  const double* in;
  double scale;
  float* out;

  FIELDGRAD_INLINE void operator()(Index i) const { out[i] = static_cast<float>(scale * in[i]); }
};

template <class A, class B>
struct Dot {
  const A* a;
  const B* b;

  FIELDGRAD_INLINE Sums<1> operator()(Index i) const { return {{double{a[i]} * b[i]}}; }
};

struct Total {
  const double* values;

  FIELDGRAD_INLINE Sums<1> operator()(Index i) const { return {{values[i]}}; }
};

/// out = a x + b y + c. The arrays may be the same.
struct Combine {
  double a;
  const double* x;
  double b;
  const double* y;
  double c;
  double* out;

  FIELDGRAD_INLINE void operator()(Index i) const { out[i] = a * x[i] + b * y[i] + c; }
};

/// u += step p, then p = z + beta p. Sums |u|^2 and |p|^2. The update of u rides on this pass, one
/// iteration late, because p is being read anyway.
struct NextDirection {
  const float* z;
  double step, beta;
  double* u;
  float* p;

  FIELDGRAD_INLINE Sums<2> operator()(Index i) const {
    const double old = p[i];
    const double moved = u[i] + step * old;
    const double next = z[i] + beta * old;
    u[i] = moved;
    p[i] = static_cast<float>(next);
    return {{moved * moved, next * next}};
  }
};

/// u += step p. Sums |u|^2.
struct TakeStep {
  const float* p;
  double step;
  double* u;

  FIELDGRAD_INLINE Sums<1> operator()(Index i) const {
    const double moved = u[i] + step * p[i];
    u[i] = moved;
    return {{moved * moved}};
  }
};

/// r -= step q, and b = scale r in float.
struct NextResidual {
  const double* q;
  double step, scale;
  double* r;
  float* b;

  FIELDGRAD_INLINE void operator()(Index i) const {
    const double next = r[i] - step * q[i];
    r[i] = next;
    b[i] = static_cast<float>(scale * next);
  }
};

/// out[where[i]] += scale values[i]. No place may be listed twice.
template <class T>
struct ScatterAdd {
  const Index* where;
  const double* values;
  double scale;
  T* out;

  FIELDGRAD_INLINE void operator()(Index i) const {
    out[where[i]] += static_cast<T>(scale * values[i]);
  }
};

/// out[i] = in[where[i]].
struct Gather {
  const Index* where;
  const double* in;
  double* out;

  FIELDGRAD_INLINE void operator()(Index i) const { out[i] = in[where[i]]; }
};

/// out[where[i]] = in[i].
struct Scatter {
  const Index* where;
  const double* in;
  double* out;

  FIELDGRAD_INLINE void operator()(Index i) const { out[where[i]] = in[i]; }
};

/// out[i] = table[row[i]], or without rows table[0].
struct LookUp {
  const std::uint16_t* row;
  const double* table;
  double* out;

  FIELDGRAD_INLINE void operator()(Index i) const { out[i] = table[row != nullptr ? row[i] : 0]; }
};

/// out += A in, for the rows of a sparse matrix that hold anything. Sums in . A in.
template <class T>
struct AddSparseProduct {
  const Index* rows;
  const Index* starts;
  const Index* columns;
  const double* entries;
  const T* in;
  double* out;

  FIELDGRAD_INLINE Sums<1> operator()(Index i) const {
    double sum = 0;
    for (Index k = starts[i]; k < starts[i + 1]; ++k) sum += entries[k] * in[columns[k]];
    out[rows[i]] += sum;
    return {{sum * in[rows[i]]}};
  }
};

/// out = A in, for a dense symmetric matrix.
struct SymmetricProduct {
  const double* matrix;
  Index size;
  const float* in;
  float* out;

  FIELDGRAD_INLINE void operator()(Index i) const {
    double sum = 0;
    for (Index j = 0; j < size; ++j) sum += matrix[j * size + i] * in[j];
    out[i] = static_cast<float>(sum);
  }
};

}  // namespace fieldgrad
