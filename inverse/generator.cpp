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
constexpr Index input_extent = 16;
// A larger input at the start leaves its texture in the field.
constexpr double input_size = 0.01;
constexpr int layers = channels.size() - 1;
constexpr const char* format = "fieldgrad network";
constexpr const char* format_version = "1";

Shape coarsened(Shape cells, int halvings) {
  for (Index& extent : cells)
    extent = std::max(divide_up(extent, Index{1} << halvings), std::min(extent, input_extent));
  return cells;
}

}  // namespace

Generator::Generator(const Device& device, const Shape& cells) : device_(device), cells_(cells) {
  // The input has a fixed size and is stretched, so that weights mean the same on any grid.
  Shape shape(cells.size(), input_extent);
  shape.insert(shape.begin(), {1, channels[0]});
  Index first = channels[0] * input_extent * input_extent * (cells.size() == 2 ? 1 : input_extent);
  parts_.push_back({"input", shape, 0, first});
  for (int n = 0; n < layers; ++n) {
    Shape filter(cells.size(), 3);
    filter.insert(filter.begin(), {channels.at(n + 1), channels.at(n)});
    const Index bias = first + filter[0] * filter[1] * (cells.size() == 2 ? 9 : 27);
    parts_.push_back({fmt::format("layer{}.weight", n), filter, first, bias});
    first = bias + filter[0];
    parts_.push_back({fmt::format("layer{}.bias", n), {filter[0]}, bias, first});
  }
  fresh_ = layers_of(fresh_weights()).value();
}

Tensor Generator::fresh_weights() const {
  std::vector<Var> all;
  for (std::size_t n = 0; n < parts_.size(); ++n) {
    const Index count = parts_[n].last - parts_[n].first;
    const double fan_in = static_cast<double>(count) / static_cast<double>(parts_[n].shape[0]);
    const double size = n == 0 ? input_size : n % 2 == 1 ? std::sqrt(6 / fan_in) : 0;
    all.push_back(size * Tensor::random(device_, {count}, n));
  }
  return concatenate(all).value();
}

Var Generator::part_of(const Var& weights, std::size_t part) const {
  return reshape(slice(weights, 0, parts_[part].first, parts_[part].last), parts_[part].shape);
}

Var Generator::operator()(const Var& weights) const { return layers_of(weights) - fresh_; }

Var Generator::layers_of(const Var& weights) const {
  const Var narrow = cast(weights, Type::float32);
  Var x = upsample(part_of(narrow, 0), coarsened(cells_, layers - 1));
  for (int n = 0; n < layers; ++n) {
    x = convolve(x, part_of(narrow, 2 * n + 1), part_of(narrow, 2 * n + 2));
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
    all.push_back(reshape(cast(Tensor::from(device_, found->second), Type::float64),
                          {part.last - part.first}));
  }
  return concatenate(all).value();
}

}  // namespace fieldgrad
