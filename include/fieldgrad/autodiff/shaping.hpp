// Operations on the tape that move entries along axes. Axes count from zero, slowest first.
#pragma once

#include "fieldgrad/autodiff/tape.hpp"

namespace fieldgrad {

Var reshape(const Var& x, const Shape& shape);

/// Repeats it as NumPy's broadcasting would.
Var broadcast(const Var& x, const Shape& shape);
/// The transpose of that: it sums over the axes along which `shape` would be repeated.
Var sum_to(const Var& x, const Shape& shape);
/// Sums along one axis, and drops it.
Var sum(const Var& x, int axis);

/// The indices from `first` up to, and without, `last`.
Var slice(const Var& x, int axis, Index first, Index last);
/// With zeros on either side.
Var pad(const Var& x, int axis, Index before, Index after);
Var concatenate(const std::vector<Var>& parts, int axis = 0);
/// Joins equal shapes along a new first axis.
Var stack(const std::vector<Var>& parts);
/// One index of the first axis, which is dropped.
Var row(const Var& x, Index index);

/// Puts the axes from `axis` on in front of the others. With 1 it moves components from first to
/// last, and with -1 from last to first. Either transposes a matrix.
Var rotate_axes(const Var& x, int axis);

}  // namespace fieldgrad
