#include "fieldgrad/model/image_ops.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <cstring>
#include <numeric>

#include "model/rows.hpp"

namespace fieldgrad {
namespace {

constexpr double widest_blur = 100;
constexpr double deviations_kept = 4;

Extents extents_of(const NdArray& image) {
  const Shape& shape = image.shape();
  if ((shape.size() != 2 && shape.size() != 3) || image.size() == 0 ||
      std::ranges::max(shape) > INT32_MAX) {
    throw InputError("the image has shape " + describe_shape(shape) +
                     "; it must be (y, x) or (z, y, x)");
  }
  return {static_cast<int>(shape.back()), static_cast<int>(shape[shape.size() - 2]),
          shape.size() == 3 ? static_cast<int>(shape[0]) : 1};
}

std::vector<float> gaussian(double deviation) {
  const auto radius = static_cast<int>(std::lround(deviations_kept * deviation));
  std::vector<float> weights(2 * radius + 1, 1);
  for (int k = -radius; k <= radius && radius > 0; ++k)
    weights[k + radius] = static_cast<float>(std::exp(-k * k / (2 * deviation * deviation)));
  const float sum = std::reduce(weights.begin(), weights.end());
  for (float& weight : weights) weight /= sum;
  return weights;
}

// Every pass adds whole rows, which vectorises; along x the row is padded and shifted.
void blur(const Device& host, Extents extents, int axis, double deviation, const float* in,
          float* out) {
  const std::vector<float> weights = gaussian(deviation);
  const int radius = static_cast<int>(weights.size()) / 2;
  in_row_blocks(host, extents, [&](const Rows& rows) {
    std::vector<float> padded(extents.x + 2 * radius);
    cpu::vectorised(cpu::backend_of(host), [&](auto) {
      for (Index first = rows.begin(); first < rows.end(); first += extents.x) {
        for (int x = 0; axis == 0 && x < std::ssize(padded); ++x)
          padded[x] = in[first + std::clamp(x - radius, 0, extents.x - 1)];
        std::fill_n(out + first, extents.x, 0.0F);
        for (int k = 0; k <= 2 * radius; ++k) {
          Site site = site_of(extents, first);
          site.at(axis) = std::clamp(site.at(axis) + k - radius, 0, extents[axis] - 1);
          const float* row = axis == 0 ? &padded[k] : in + offset_of(extents, site);
          const float weight = weights[k];
          for (int x = 0; x < extents.x; ++x) out[first + x] += weight * row[x];
        }
      }
    });
  });
}

}  // namespace

NdArray crop(const NdArray& image, const std::vector<std::array<Index, 2>>& ranges) {
  const Extents from = extents_of(image);
  const std::size_t axes = image.shape().size();
  if (ranges.size() != axes) {
    throw InputError(
        fmt::format("crop has {} ranges, but the image has {} axes; give [first, end] for each",
                    ranges.size(), axes));
  }
  Shape shape(axes);
  Site first{};
  for (int d = 0; d < static_cast<int>(axes); ++d) {
    const auto [low, high] = ranges[d];
    if (low < 0 || high <= low || high > from[d]) {
      throw InputError(fmt::format("crop = [{}, {}] along {} must rise, within [0, {}]", low, high,
                                   "xyz"[d], from[d]));
    }
    shape[axes - 1 - d] = high - low;
    first.at(d) = static_cast<int>(low);
  }
  NdArray result(shape, image.type());
  const Extents to = extents_of(result);
  const std::size_t size = size_of(image.type());
  for (Index cell = 0; cell < to.count(); cell += to.x) {
    const Site row = site_of(to, cell);
    std::memcpy(static_cast<char*>(result.data()) + cell * size,
                static_cast<const char*>(image.data()) +
                    from.at(first[0], first[1] + row[1], first[2] + row[2]) * size,
                to.x * size);
  }
  return result;
}

NdArray smooth(const NdArray& image, const std::vector<double>& deviation) {
  const Extents extents = extents_of(image);
  const auto axes = static_cast<int>(image.shape().size());
  if ((deviation.size() != 1 && std::ssize(deviation) != axes) ||
      !std::ranges::all_of(deviation,
                           [](double value) { return value >= 0 && value <= widest_blur; })) {
    throw InputError(
        fmt::format("smooth = [{}] must be one number, or one per axis, from 0 to {} cells",
                    fmt::join(deviation, ", "), widest_blur));
  }
  const Device host = Device::cpu();
  NdArray result(image.shape(), Type::float32);
  NdArray other(image.shape(), Type::float32);
  image.visit([&](auto values) { std::ranges::copy(values, result.values<float>().begin()); });
  for (int d = 0; d < axes; ++d) {
    blur(host, extents, d, deviation[deviation.size() == 1 ? 0 : d], result.values<float>().data(),
         other.values<float>().data());
    std::swap(result, other);
  }
  return result;
}

}  // namespace fieldgrad
