#include "design/cone_filter.hpp"

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "kernels/loops.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad {
namespace {

constexpr int cpu_width = 32;

}  // namespace

ConeFilter::ConeFilter(Extents cells, const std::array<double, 3>& radii, Tensor mask)
    : cells_(cells), mask_(std::move(mask)) {
  const auto along = [&](int d) { return static_cast<int>(std::min(radii.at(d), cells[d] - 1.0)); };
  const Extents reach{along(0), along(1), along(2)};
  padded_ = {cells.x + 2 * reach.x, cells.y + 2 * reach.y, cells.z + 2 * reach.z};
  first_ = padded_.at(reach.x, reach.y, reach.z);
  std::vector<Tap> taps;
  for (int z = -reach.z; z <= reach.z; ++z) {
    for (int y = -reach.y; y <= reach.y; ++y) {
      for (int x = -reach.x; x <= reach.x; ++x) {
        const double weight = 1 - std::hypot(x / radii[0], y / radii[1], z / radii[2]);
        if (weight > 0) taps.push_back({first_ + padded_.at(x, y, z), weight});
      }
    }
  }
  taps_ = Array<Tap>(mask_.device(), taps);
  embedded_ = Array<double>::zeros(mask_.device(), padded_.count() + cpu_width);
  scale_ = select(mask_, reciprocal(convolved(mask_, mask_, mask_)), mask_).value();
}

Tensor ConeFilter::convolved(const Tensor& before, const Tensor& field, const Tensor& after) const {
  const Device& device = mask_.device();
  for_each(device, cells_,
           Embed{cells_, padded_, first_, field.data<double>(), before.data<double>(),
                 embedded_.data()});
  Tensor out = empty_like(field);
  const auto sums = [&]<int Width>() {
    return SumTaps<Width>{cells_,
                          padded_,
                          taps_.data(),
                          taps_.size(),
                          embedded_.data(),
                          after.data<double>(),
                          out.data<double>()};
  };
  if (device.is_cuda()) {
    for_each(device, cells_, sums.operator()<1>());
  } else {
    cpu::for_each(cpu::backend_of(device),
                  Extents{divide_up(cells_.x, cpu_width), cells_.y, cells_.z},
                  sums.operator()<cpu_width>());
  }
  return out;
}

Var ConeFilter::operator()(const Var& field) const {
  return apply_linear(
      "cone filter", field, [this](const Tensor& in) { return convolved(mask_, in, scale_); },
      [this](const Tensor& in) { return transposed(in); });
}

Tensor ConeFilter::transposed(const Tensor& field) const { return convolved(scale_, field, mask_); }

}  // namespace fieldgrad
