#include "inverse/generator.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/layers.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/portable.hpp"

namespace fieldgrad {
namespace {

// The grid doubles after each layer but the last. A change of these needs a new format version.
constexpr std::array<Index, 5> channels{8, 16, 16, 8, 1};
constexpr Index noise_extent = 16;
constexpr int layers = channels.size() - 1;
constexpr const char* format = "fieldgrad network";
constexpr const char* format_version = "1";

Shape coarsened(Shape cells, int halvings) {
  for (Index& extent : cells)
    extent = std::max(divide_up(extent, Index{1} << halvings), std::min(extent, noise_extent));
  return cells;
}

}  // namespace

Generator::Generator(const Device& device, const Shape& cells) : cells_(cells) {
  // The noise has a fixed size and is stretched, so that weights mean the same on any grid.
  Shape shape(cells.size(), noise_extent);
  shape.insert(shape.begin(), {1, channels[0]});
  noise_ =
      cast(upsample(Tensor::random(device, shape, 0), coarsened(cells, layers - 1)), Type::float32)
          .value();
  Index first = 0;
  for (int n = 0; n < layers; ++n) {
    Shape filter(cells.size(), 3);
    filter.insert(filter.begin(), {channels.at(n + 1), channels.at(n)});
    const Index bias = first + filter[0] * filter[1] * (cells.size() == 2 ? 9 : 27);
    parts_.push_back({fmt::format("layer{}.weight", n), filter, first, bias});
    first = bias + filter[0];
    parts_.push_back({fmt::format("layer{}.bias", n), {filter[0]}, bias, first});
  }
}

Tensor Generator::fresh_weights() const {
  std::vector<Var> all;
  for (std::size_t n = 0; n < parts_.size(); ++n) {
    const Index count = parts_[n].last - parts_[n].first;
    const double fan_in = static_cast<double>(count) / static_cast<double>(parts_[n].shape[0]);
    const bool random = n % 2 == 0 && n + 2 < parts_.size();
    all.push_back((random ? std::sqrt(6 / fan_in) : 0) *
                  Tensor::random(noise_.device(), {count}, n + 1));
  }
  return concatenate(all).value();
}

Var Generator::part_of(const Var& weights, std::size_t part) const {
  return reshape(slice(weights, 0, parts_[part].first, parts_[part].last), parts_[part].shape);
}

Var Generator::operator()(const Var& weights) const {
  const Var narrow = cast(weights, Type::float32);
  Var x = noise_;
  for (int n = 0; n < layers; ++n) {
    x = convolve(x, part_of(narrow, 2 * n), part_of(narrow, 2 * n + 1));
    if (n + 1 < layers) x = upsample(relu(x), coarsened(cells_, layers - 2 - n));
  }
  return reshape(cast(x, Type::float64), cells_);
}

Archive Generator::save(const Tensor& weights) const {
  Archive archive{{}, {{"format", format}, {"format_version", format_version}}};
  for (std::size_t n = 0; n < parts_.size(); ++n)
    archive.arrays[parts_[n].name] = part_of(weights, n).value().to_host();
  return archive;
}

Tensor Generator::load(const Archive& archive, const std::string& source) const {
  const auto says = [&](const char* key, const char* value) {
    return archive.metadata.contains(key) && archive.metadata.at(key) == value;
  };
  std::vector<Var> all;
  for (const Part& part : parts_) {
    const auto found = archive.arrays.find(part.name);
    if (!says("format", format) || !says("format_version", format_version) ||
        found == archive.arrays.end() || found->second.shape() != part.shape) {
      throw InputError(
          source,
          fmt::format("this is no network of format version {} that a fit on a {}D grid saved",
                      format_version, cells_.size()));
    }
    all.push_back(reshape(cast(Tensor::from(noise_.device(), found->second), Type::float64),
                          {part.last - part.first}));
  }
  return concatenate(all).value();
}

}  // namespace fieldgrad
