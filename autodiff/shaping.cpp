#include "fieldgrad/autodiff/shaping.hpp"

#include <numeric>

#include "autodiff/operands.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "kernels/loops.hpp"
#include "kernels/tensor/axes.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad {
namespace {

constexpr Index longest_run = 64;

struct Split {
  Index outer, extent, inner;
};

Split split(std::string_view operation, const Shape& shape, int axis) {
  if (axis < 0 || axis >= std::ssize(shape)) {
    throw UsageError(
        fmt::format("{}: shape {} has no axis {}", operation, describe_shape(shape), axis));
  }
  const auto product = [](auto first, auto last) {
    return std::accumulate(first, last, Index{1}, std::multiplies{});
  };
  return {product(shape.begin(), shape.begin() + axis), shape[axis],
          product(shape.begin() + axis + 1, shape.end())};
}

Shape with_extent(Shape shape, int axis, Index extent) {
  shape[axis] = extent;
  return shape;
}

// Where the entries of a copy lie, by block, by row and within a row.
struct Strides {
  Index offset = 0, block = 0, pitch = 0, step = 1;
};

// The loop's extents are ints, so a copy goes in pieces. Their rows are short enough that one long
// row is still shared among the threads.
void copy(const Tensor& from, Strides in, const Tensor& to, Strides out, Split size) {
  constexpr Index piece = 1 << 30;
  constexpr Index long_row = 1 << 13;
  if (size.outer * size.extent * size.inner == 0) return;
  if (size.inner > 2 * long_row) {
    const Index whole = size.inner / long_row * long_row;
    for (Index z = 0; z < size.outer; ++z) {
      copy(from, {in.offset + z * in.block, in.pitch, in.step * long_row, in.step}, to,
           {out.offset + z * out.block, out.pitch, long_row},
           {size.extent, whole / long_row, long_row});
    }
    in.offset += whole * in.step;
    out.offset += whole;
    return copy(from, in, to, out, {size.outer, size.extent, size.inner - whole});
  }
  visit_real(to.type(), [&]<class T>() {
    for (Index z = 0; z < size.outer; z += piece) {
      for (Index y = 0; y < size.extent; y += piece / size.inner) {
        const Extents extents{static_cast<int>(size.inner),
                              static_cast<int>(std::min(piece / size.inner, size.extent - y)),
                              static_cast<int>(std::min(piece, size.outer - z))};
        for_each(to.device(), extents,
                 CopyRows<T>{from.data<T>() + in.offset + z * in.block + y * in.pitch, in.block,
                             in.pitch, in.step,
                             to.data<T>() + out.offset + z * out.block + y * out.pitch, out.block,
                             out.pitch});
      }
    }
  });
}

// Copies `count` indices of an axis.
void copy_along(int axis, const Tensor& from, Index first, const Tensor& to, Index place,
                Index count) {
  const auto [outer, extent, inner] = split("copy", from.shape(), axis);
  copy(from, {first * inner, 0, extent * inner}, to, {place * inner, 0, to.shape()[axis] * inner},
       {1, outer, count * inner});
}

Tensor repeated(const Tensor& x, int axis, Index times) {
  const auto [outer, one, inner] = split("broadcast", x.shape(), axis);
  Tensor out = empty_like(x, with_extent(x.shape(), axis, times));
  if (inner == 1) {
    copy(x, {0, 0, 1, 0}, out, {0, 0, times}, {1, outer, times});
  } else {
    copy(x, {0, inner, 0}, out, {0, times * inner, inner}, {outer, times, inner});
  }
  return out;
}

// In short runs, so that there is work for many threads and rounding does not pile up.
Tensor summed(Tensor x, int axis) {
  while (x.shape()[axis] != 1) {
    const Split size = split("sum", x.shape(), axis);
    const Index runs = std::max<Index>(divide_up(size.extent, longest_run), 1);
    const Tensor out = empty_like(x, with_extent(x.shape(), axis, runs));
    visit_real(x.type(), [&]<class T>() {
      for_each(x.device(), out.size(),
               SumRuns<T>{x.data<T>(), size.extent, size.inner, longest_run, runs, out.data<T>()});
    });
    x = out;
  }
  return x;
}

// `small` with ones in front, to the rank of `large`.
Shape aligned(std::string_view operation, const Shape& small, const Shape& large) {
  Shape shape = small;
  if (small.size() < large.size()) shape.insert(shape.begin(), large.size() - small.size(), 1);
  if (std::ranges::equal(shape, large, [](Index a, Index b) { return a == 1 || a == b; }))
    return shape;
  throw UsageError(fmt::format("{}: shape {} does not broadcast to {}", operation,
                               describe_shape(small), describe_shape(large)));
}

Tensor spread(const Tensor& x, const Shape& shape) {
  Tensor out = x.reshaped(aligned("broadcast", x.shape(), shape));
  if (x.size() == 1) {
    const Index size = std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies{});
    return repeated(x.reshaped({1}), 0, size).reshaped(shape);
  }
  for (int axis = static_cast<int>(shape.size()) - 1; axis >= 0; --axis) {
    if (out.shape()[axis] != shape[axis]) out = repeated(out, axis, shape[axis]);
  }
  return out;
}

Tensor gathered(Tensor x, const Shape& shape) {
  const Shape target = aligned("sum_to", shape, x.shape());
  if (std::ranges::count(target, 1) == std::ssize(target)) return sum(x).value().reshaped(shape);
  for (int axis = 0; axis < std::ssize(target); ++axis) {
    if (target[axis] == 1) x = summed(x, axis);
  }
  return x.reshaped(shape);
}

Tensor sliced(const Tensor& x, int axis, Index first, Index last) {
  if (first == 0 && last == x.shape()[axis]) return x;
  Tensor out = empty_like(x, with_extent(x.shape(), axis, last - first));
  copy_along(axis, x, first, out, 0, last - first);
  return out;
}

Tensor padded(const Tensor& x, int axis, Index before, Index after) {
  if (before + after == 0) return x;
  Tensor out = zeros_like(x, with_extent(x.shape(), axis, before + x.shape()[axis] + after));
  copy_along(axis, x, 0, out, before, x.shape()[axis]);
  return out;
}

Tensor rotated(const Tensor& x, int axis) {
  if (axis == 0 || axis == std::ssize(x.shape())) return x;
  const Index rows = split("rotate_axes", x.shape(), axis).outer;
  Shape shape = x.shape();
  std::ranges::rotate(shape, shape.begin() + axis);
  Tensor out = empty_like(x, shape);
  const Index columns = x.size() / std::max<Index>(rows, 1);
  copy(x, {0, 0, 1, columns}, out, {0, 0, rows}, {1, columns, rows});
  return out;
}

}  // namespace

Var reshape(const Var& x, const Shape& shape) {
  if (x && x.shape() == shape) return x;
  return apply_linear(
      "reshape", x, [shape](const Tensor& v) { return v.reshaped(shape); },
      [old = x.shape()](const Tensor& v) { return v.reshaped(old); });
}

Var broadcast(const Var& x, const Shape& shape) {
  if (x && x.shape() == shape) return x;
  return apply_linear(
      "broadcast", x, [shape](const Tensor& v) { return spread(v, shape); },
      [old = x.shape()](const Tensor& v) { return gathered(v, old); });
}

Var sum_to(const Var& x, const Shape& shape) {
  return apply_linear(
      "sum_to", x, [shape](const Tensor& v) { return gathered(v, shape); },
      [old = x.shape()](const Tensor& v) { return spread(v, old); });
}

Var sum(const Var& x, int axis) {
  split("sum", x.shape(), axis);
  Shape shape = x.shape();
  shape.erase(shape.begin() + axis);
  return reshape(sum_to(x, with_extent(x.shape(), axis, 1)), shape);
}

Var slice(const Var& x, int axis, Index first, Index last) {
  const Index extent = split("slice", x.shape(), axis).extent;
  if (first < 0 || first > last || last > extent) {
    throw UsageError(fmt::format("slice: {} to {} is not within axis {} of shape {}", first, last,
                                 axis, describe_shape(x.shape())));
  }
  return apply_linear(
      "slice", x, [=](const Tensor& v) { return sliced(v, axis, first, last); },
      [=](const Tensor& v) { return padded(v, axis, first, extent - last); });
}

Var pad(const Var& x, int axis, Index before, Index after) {
  const Index extent = split("pad", x.shape(), axis).extent;
  if (before < 0 || after < 0)
    throw UsageError(fmt::format("pad: {} and {} may not be negative", before, after));
  return apply_linear(
      "pad", x, [=](const Tensor& v) { return padded(v, axis, before, after); },
      [=](const Tensor& v) { return sliced(v, axis, before, before + extent); });
}

Var concatenate(const std::vector<Var>& parts, int axis) {
  if (parts.empty()) throw UsageError("concatenate: there are no parts");
  if (parts.size() == 1) return parts[0];
  Index total = 0;
  for (const Var& part : parts) {
    const Index extent = split("concatenate", part.shape(), axis).extent;
    expect_alike("concatenate", parts[0], part);
    expect_shape("concatenate", part, with_extent(parts[0].shape(), axis, extent));
    total += extent;
  }
  const Tensor out = empty_like(parts[0].value(), with_extent(parts[0].shape(), axis, total));
  std::vector<Partial> partials;
  Index first = 0;
  for (const Var& part : parts) {
    const Index last = first + part.shape()[axis];
    copy_along(axis, part.value(), 0, out, first, last - first);
    partials.push_back({part, [=](const Var& v) { return slice(v, axis, first, last); },
                        [=](const Var& v) { return pad(v, axis, first, total - last); }});
    first = last;
  }
  return record("concatenate", out, std::move(partials));
}

Var stack(const std::vector<Var>& parts) {
  std::vector<Var> rows;
  for (const Var& part : parts) {
    Shape shape = part.shape();
    shape.insert(shape.begin(), 1);
    rows.push_back(reshape(part, shape));
  }
  return concatenate(rows);
}

Var row(const Var& x, Index index) {
  const Var one = slice(x, 0, index, index + 1);
  return reshape(one, {one.shape().begin() + 1, one.shape().end()});
}

Var rotate_axes(const Var& x, int axis) {
  const auto rank = static_cast<int>(x.shape().size());
  if (axis < 0) axis += rank;
  return apply_linear(
      "rotate_axes", x, [=](const Tensor& v) { return rotated(v, axis); },
      [=](const Tensor& v) { return rotated(v, rank - axis); });
}

}  // namespace fieldgrad
