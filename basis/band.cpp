#include "basis/band.hpp"

#include <numeric>

#include "kernels/basis/points.hpp"
#include "kernels/loops.hpp"

namespace fieldgrad {

Band::Band(const Device& device, Index columns, const std::vector<int>& first,
           const std::vector<double>& entries)
    : matrix_{{device, first}, {device, entries}, static_cast<int>(columns)} {
  const auto rows = static_cast<int>(first.size()), width = static_cast<int>(entries.size()) / rows;
  std::vector<int> starts(columns);
  int height = 1;
  for (int column = 0; column < columns; ++column) {
    starts[column] =
        static_cast<int>(std::ranges::upper_bound(first, column - width) - first.begin());
    height =
        std::max(height, static_cast<int>(std::ranges::upper_bound(first, column) - first.begin()) -
                             starts[column]);
  }
  for (int& start : starts) start = std::min(start, rows - height);
  std::vector<double> turned(columns * height);
  for (Index n = 0; n < std::ssize(entries); ++n) {
    const Index row = n / width, column = first[row] + n % width;
    turned[column * height + row - starts[column]] = entries[n];
  }
  transpose_ = {{device, starts}, {device, turned}, rows};
}

Tensor Band::Rows::operator()(const Tensor& x, int axis) const {
  Shape shape = x.shape();
  const auto along = shape.end() - 1 - axis;
  const Index inner = std::reduce(along + 1, shape.end(), Index{1}, std::multiplies{});
  const auto rows = static_cast<int>(*along = first.size());
  Tensor out(x.device(), shape);
  const int run = x.device().is_cuda() ? 1 : ApplyFilters::longest_run;
  for_each(x.device(),
           Extents{static_cast<int>(divide_up<Index>(inner, run)), rows,
                   static_cast<int>(x.size() / inner / columns)},
           ApplyFilters{{first.data(), entries.data(), rows, columns,
                         static_cast<int>(entries.size() / rows)},
                        x.data<double>(),
                        inner,
                        run,
                        out.data<double>()});
  return out;
}

Var Band::operator()(const Var& x, int axis) const {
  return apply_linear(
      "band", x, [rows = matrix_, axis](const Tensor& in) { return rows(in, axis); },
      [rows = transpose_, axis](const Tensor& in) { return rows(in, axis); });
}

Band Band::transposed() const {
  Band turned = *this;
  std::swap(turned.matrix_, turned.transpose_);
  return turned;
}

}  // namespace fieldgrad
