#include "surrogate/iteration/residual_network.hpp"

#include <algorithm>
#include <numeric>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "fieldgrad/autodiff/sparse.hpp"
#include "fieldgrad/error.hpp"

namespace fieldgrad::residual {
namespace {

constexpr int remembered_steps = 30;

Shape shape_of(Index count, Index channels, int dimension) {
  Shape shape{count, channels, channels};
  shape.resize(3 + dimension, 3);
  return shape;
}

Index taps_of(int dimension) { return dimension == 1 ? 3 : dimension == 2 ? 9 : 27; }

}  // namespace

LinearMap symmetriser(const Tensor& like, ChannelSymmetry symmetry) {
  if (symmetry == ChannelSymmetry::none) return [](const Var& filters) { return filters; };
  const int dimension = dimension_of(like);
  const Index channels = channels_of(like), taps = taps_of(dimension);
  const Index size = channels * channels * taps;
  const double share = 1.0 / (dimension == 1 ? 2 : dimension == 2 ? 8 : 48);
  std::vector<SparseMap::Entry> entries;
  std::vector<int> axes(dimension);
  std::iota(axes.begin(), axes.end(), 0);
  do {
    for (int mirrored = 0; mirrored < 1 << dimension; ++mirrored) {
      const auto sign = [&](Index axis) { return (mirrored >> axis & 1) != 0 ? -1 : 1; };
      for (Index n = 0; n < size; ++n) {
        Index image = 0;
        double weight = share;
        for (Index channel : {n / taps / channels, n / taps % channels}) {
          if (symmetry == ChannelSymmetry::vectors) {
            const Index axis = channel % dimension;
            weight *= sign(axis);
            channel += axes[axis] - axis;
          }
          image = image * channels + channel;
        }
        image *= taps;
        for (Index axis = 0, tap = n % taps; axis < dimension; ++axis, tap /= 3)
          image += (1 + sign(axis) * (tap % 3 - 1)) * taps_of(axes[axis] + 1) / 3;
        entries.push_back({image, n, weight});
      }
    }
  } while (std::ranges::next_permutation(axes).found);
  return [size, average = SparseMap(like.device(), size, size, entries)](const Var& filters) {
    return reshape(average(reshape(filters, {filters.shape()[0], size})), filters.shape());
  };
}

Var through_blocks(const std::vector<Block>& blocks, Var x, Padding padding) {
  for (const Block& block : blocks)
    accumulate(x, block.leave(convolve(block.enter(x), block.filter, {}, padding)));
  return x;
}

Tensor plain_filters(const Device& device, int count, int channels, int dimension, double factor) {
  const Index taps = taps_of(dimension), rows = Index{count} * channels;
  std::vector<double> weights(rows * channels * taps);
  for (Index row = 0; row < rows; ++row)
    weights[(row * channels + row % channels) * taps + taps / 2] = factor;
  return Tensor::from(device, weights).reshaped(shape_of(count, channels, dimension));
}

double fit(Tensor& best, const Tensor& start, const Objective& filters_of, const Objective& loss,
           int steps, const std::function<void(int, double)>& progress) {
  const auto finite = [](const Var& value) {
    if (std::isfinite(value.item())) return value;
    throw ConvergenceError(
        "training diverged: a rollout is not finite, and the best filters so far are kept; shorten "
        "the rollout or the time step");
  };

  double least = finite(loss(best)).item();
  // Weights are of order one or less, and much longer steps lead only to rollouts that overflow.
  Lbfgs optimiser(start, {.memory = remembered_steps, .longest_step = 0.2});
  for (int step = 1; step <= steps; ++step) {
    if (!optimiser.step([&](const Var& x) { return finite(loss(filters_of(x))); })) {
      // The line search gives up at a minimum, but also if it finds nothing finite.
      finite(loss(best));
      break;
    }
    if (optimiser.loss() < least) {
      least = optimiser.loss();
      best = filters_of(optimiser.x()).value();
    }
    if (progress) progress(step, least);
  }
  return least;
}

void save_filters(const std::filesystem::path& path, ModelKind kind, const Tensor& filters) {
  write_model(path, kind, {.arrays = {{"filters", filters.to_host()}}});
}

Tensor load_filters(const std::filesystem::path& path, ModelKind kind, const Device& device,
                    const std::function<bool(const Tensor&)>& fits) {
  const Archive archive = read_model(path, kind);
  if (const auto found = archive.arrays.find("filters"); found != archive.arrays.end()) {
    Tensor filters = Tensor::from(device, found->second);
    const int dimension = dimension_of(filters);
    if (dimension >= 1 && dimension <= 3 && filters.size() > 0 && filters.type() == Type::float64 &&
        filters.shape() == shape_of(filters.shape()[0], channels_of(filters), dimension) &&
        std::isfinite(sum(square(filters)).item()) && (!fits || fits(filters)))
      return filters;
  }
  throw InputError(path.string(), "the model's array \"filters\" is missing or wrong");
}

}  // namespace fieldgrad::residual
