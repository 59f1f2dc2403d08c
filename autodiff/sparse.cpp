#include "fieldgrad/autodiff/sparse.hpp"

#include <numeric>

#include "autodiff/operands.hpp"
#include "kernels/loops.hpp"
#include "kernels/tensor/axes.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad {

// The transpose is stored too, so that no sum has two writers.
struct SparseMap::Rows {
  Rows(const Device& on, Index row_count, Index column_count, const std::vector<Entry>& list,
       Index Entry::* row, Index Entry::* column)
      : device(on), width(column_count) {
    const Device host = device.host();
    starts = Array<Index>::zeros(host, row_count + 2);
    columns = Array<Index>(host, std::ssize(list));
    entries = Array<double>(host, std::ssize(list));
    for (const Entry& entry : list) ++starts[entry.*row + 2];
    std::partial_sum(starts.data(), starts.data() + starts.size(), starts.data());
    for (const Entry& entry : list) {
      const Index place = starts[entry.*row + 1]++;
      columns[place] = entry.*column;
      entries[place] = entry.value;
    }
    starts = starts.on(device);
    columns = columns.on(device);
    entries = entries.on(device);
  }

  Tensor multiply(const Tensor& x) const {
    Shape shape = x.shape();
    if (shape.empty() || shape.back() != width || x.device().is_cuda() != device.is_cuda()) {
      throw UsageError(fmt::format("sparse map: it takes a last axis of {} on {}, not {} on {}",
                                   width, device.name(), describe_shape(shape), x.device().name()));
    }
    const Index height = shape.back() = starts.size() - 2;
    Tensor out = empty_like(x, shape);
    visit_real(x.type(), [&]<class T>() {
      for (Index n = 0; n * height < out.size(); ++n) {
        for_each(x.device(), height,
                 SparseProduct<T>{starts.data(), columns.data(), entries.data(),
                                  x.data<T>() + n * width, out.data<T>() + n * height});
      }
    });
    return out;
  }

  Device device;
  Index width;
  Array<Index> starts, columns;
  Array<double> entries;
};

SparseMap::SparseMap(const Device& device, Index rows, Index columns,
                     const std::vector<Entry>& entries) {
  if (rows < 0 || columns < 0) throw UsageError("sparse map: its size may not be negative");
  for (const auto& [row, column, value] : entries) {
    if (row >= 0 && row < rows && column >= 0 && column < columns) continue;
    throw UsageError(fmt::format("sparse map: row {}, column {} is outside its {} by {}", row,
                                 column, rows, columns));
  }
  matrix_ = std::make_shared<Rows>(device, rows, columns, entries, &Entry::row, &Entry::column);
  transpose_ = std::make_shared<Rows>(device, columns, rows, entries, &Entry::column, &Entry::row);
}

Var SparseMap::operator()(const Var& x) const {
  if (!matrix_) throw UsageError("sparse map: it was never given a matrix");
  return apply_linear(
      "sparse map", x, [rows = matrix_](const Tensor& v) { return rows->multiply(v); },
      [rows = transpose_](const Tensor& v) { return rows->multiply(v); });
}

SparseMap SparseMap::transposed() const {
  SparseMap other = *this;
  other.matrix_.swap(other.transpose_);
  return other;
}

}  // namespace fieldgrad
