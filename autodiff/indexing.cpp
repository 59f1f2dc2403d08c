#include "autodiff/indexing.hpp"

#include "autodiff/operands.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/loops.hpp"
#include "kernels/tensor/tallies.hpp"
#include "kernels/tensor/view.hpp"
#include "kernels/vector_ops.hpp"

namespace fieldgrad {
namespace {

// A linear operation whose transpose is another method of the same object.
template <class Owner>
Var record_pair(const char* name, const Owner& owner, const Var& input, Tensor value,
                Var (Owner::*forward)(const Var&) const, Var (Owner::*backward)(const Var&) const) {
  if (input.is_constant()) return value;
  return record(name, std::move(value),
                {{input, std::bind_front(backward, owner), std::bind_front(forward, owner)}});
}

Shape with_last(Shape shape, Index extent) {
  shape.back() = extent;
  return shape;
}

}  // namespace

Var Picker::take(const Var& whole) const {
  expect_shape("take", whole, whole_);
  const Tensor out = empty_like(whole.value(), {size()});
  for_each(out.device(), size(),
           Gather{offsets_.data(), whole.value().data<double>(), out.data<double>()});
  return record_pair("take", *this, whole, out, &Picker::take, &Picker::put);
}

Var Picker::put(const Var& values) const {
  const Tensor out = zeros_like(values.value(), whole_);
  overwrite(out, values.value());
  return record_pair("put", *this, values, out, &Picker::put, &Picker::take);
}

void Picker::overwrite(const Tensor& whole, const Tensor& values) const {
  expect_shape("put", values, {size()});
  for_each(whole.device(), size(),
           Scatter{offsets_.data(), values.data<double>(), whole.data<double>()});
}

Var Groups::look_up(const Var& of_groups) const {
  const Index items = of_items_.size();
  const Tensor out = empty_like(of_groups.value(), with_last(of_groups.shape(), items));
  for (Index n = 0; n < of_groups.size() / count_; ++n) {
    for_each(out.device(), items,
             LookUp{of_items_.data(), of_groups.value().data<double>() + n * count_,
                    out.data<double>() + n * items});
  }
  return record_pair("look up", *this, of_groups, out, &Groups::look_up, &Groups::sum);
}

Var Groups::sum(const Var& of_items) const {
  const Shape shape = with_last(of_items.shape(), count_);
  const Workers workers(of_items.device(), of_items_.size(), std::max<Index>(count_, 1));
  const Index rows = workers.items > 0 ? of_items.size() / workers.items : 1;
  const Tensor tallies = zeros_like(of_items.value(), {rows, workers.count, count_});
  for (Index n = 0; n < rows; ++n) {
    for_each(tallies.device(), workers.count,
             SumGroups{workers, of_items_.data(), count_,
                       of_items.value().data<double>() + n * workers.items,
                       tallies.data<double>() + n * workers.count * count_});
  }
  return record_pair("sum by group", *this, of_items,
                     fieldgrad::sum(tallies, 1).value().reshaped(shape), &Groups::sum,
                     &Groups::look_up);
}

}  // namespace fieldgrad
