#include "inverse/parameters.hpp"

#include <fmt/format.h>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/tensor/extremes.hpp"
#include "solvers/descent.hpp"

namespace fieldgrad {
namespace {

// A network keeps this share of the bounds' width away from them at the start.
constexpr double margin = 0.01;

// From all numbers into the bounds, with a slope of at most one. With one bound that is softplus.
Var squash(const Var& x, double low, double high) {
  const auto softplus = [](const Var& v) { return relu(v) + log(1 + exp(-abs(v))); };
  if (std::isinf(low)) return std::isinf(high) ? x : high - softplus(-x);
  if (std::isinf(high)) return low + softplus(x);
  return low + (high - low) * sigmoid(4 / (high - low) * x);
}

Var unsquash(const Var& y, double low, double high) {
  const double gap = margin * (std::isfinite(high - low) ? high - low : 1);
  const Tensor& given = y.value();
  const Var x = bounded(given, {Tensor::full(given.device(), given.shape(), low + gap),
                                Tensor::full(given.device(), given.shape(), high - gap)});
  const auto inverse_softplus = [](const Var& v) { return v + log(1 - exp(-v)); };
  if (std::isinf(low)) return std::isinf(high) ? x : -inverse_softplus(high - x);
  if (std::isinf(high)) return inverse_softplus(x - low);
  return (high - low) / 4 * log((x - low) / (high - x));
}

}  // namespace

void apply_bounds(Parameter& parameter, const std::string& name) {
  const Extremes start = extremes_of(parameter.start);
  parameter.low = std::min(parameter.low, start.least);
  parameter.high = std::max(parameter.high, start.greatest);
  if (parameter.logarithmic && start.least <= 0)
    throw InputError(parameter.source,
                     fmt::format("{} is unknown, so its start must be positive", name));
  if (!parameter.unknown.bounds) return;
  const auto [low, high] = *parameter.unknown.bounds;
  if (!(low < high))
    throw InputError(parameter.source,
                     fmt::format("bounds = [{}, {}] of {} must rise", low, high, name));
  if (start.least < low || start.greatest > high) {
    throw InputError(parameter.source,
                     fmt::format("the start of {}, {}, is outside its bounds = [{}, {}]", name,
                                 start.least < low ? start.least : start.greatest, low, high));
  }
  parameter.low = std::max(parameter.low, low);
  parameter.high = std::min(parameter.high, high);
}

Parameters::Parameters(std::vector<Parameter> list, std::vector<double> scales)
    : list_(std::move(list)), scales_(std::move(scales)) {
  std::vector<Var> parts;
  for (Index n = 0; n < count(); ++n) {
    const Parameter& parameter = list_[n];
    const auto to_coordinate = [&](double value) {
      return parameter.logarithmic ? std::log(std::max(value, 0.0)) : value / scales_[n];
    };
    Block block{.first = n > 0 ? blocks_.back().last : 0,
                .low = to_coordinate(parameter.low),
                .high = to_coordinate(parameter.high)};
    Var own = parameter.logarithmic ? log(parameter.start) : parameter.start / scales_[n];
    if (parameter.unknown.kind == Unknown::Kind::network) {
      block.base = unsquash(own, block.low, block.high).value();
      const Generator& generator = block.generator.emplace(own.device(), own.shape());
      const Archive& earlier = parameter.unknown.network;
      own = earlier.arrays.empty() ? generator.fresh_weights()
                                   : generator.load(earlier, parameter.source);
    }
    block.last = block.first + own.size();
    parts.push_back(reshape(own, {own.size()}));
    blocks_.push_back(std::move(block));
  }
  start_ = concatenate(parts).value();
}

Tensor Parameters::at(std::vector<double> values) const {
  for (Index n = 0; n < count(); ++n)
    values[n] = list_[n].logarithmic ? std::log(values[n]) : values[n] / scales_[n];
  return bounded(Tensor::from(start_.device(), values), bounds());
}

Bounds Parameters::bounds() const {
  std::vector<Var> low;
  std::vector<Var> high;
  for (const Block& block : blocks_) {
    low.emplace_back(Tensor::full(start_.device(), {block.last - block.first},
                                  block.generator ? -INFINITY : block.low));
    high.emplace_back(Tensor::full(start_.device(), {block.last - block.first},
                                   block.generator ? INFINITY : block.high));
  }
  return {concatenate(low).value(), concatenate(high).value()};
}

Var Parameters::part(const Var& x, Index n) const {
  return slice(x, 0, blocks_[n].first, blocks_[n].last);
}

std::vector<Var> Parameters::coordinates(const Var& x, const Var& shifts) const {
  std::vector<Var> all;
  for (Index n = 0; n < count(); ++n) {
    const Block& block = blocks_[n];
    const Var own = block.generator
                        ? squash(block.base + (*block.generator)(part(x, n)), block.low, block.high)
                        : reshape(part(x, n), list_[n].start.shape());
    all.push_back(shifts ? own + row(shifts, n) : own);
  }
  return all;
}

std::vector<Var> Parameters::values(const std::vector<Var>& coordinates) const {
  std::vector<Var> all;
  all.reserve(count());
  for (Index n = 0; n < count(); ++n)
    all.push_back(list_[n].logarithmic ? exp(coordinates[n]) : scales_[n] * coordinates[n]);
  return all;
}

double Parameters::mean_coordinate(const Var& coordinate, Index n) const {
  const Tensor& mask = list_[n].mask;
  return mask ? dot(mask, coordinate).item() / sum(mask).item() : coordinate.item();
}

Bounds Parameters::shift_bounds(const Tensor& x) const {
  std::vector<double> low;
  std::vector<double> high;
  const std::vector<Var> now = coordinates(x);
  for (Index n = 0; n < count(); ++n) {
    const Extremes range = extremes_of(now[n].value());
    low.push_back(std::min(blocks_[n].low - range.least, 0.0));
    high.push_back(std::max(blocks_[n].high - range.greatest, 0.0));
  }
  return {Tensor::from(x.device(), low), Tensor::from(x.device(), high)};
}

Tensor Parameters::shifted(const Tensor& x, const Tensor& shifts) const {
  const std::vector<Var> before = coordinates(x);
  std::vector<Var> parts;
  for (Index n = 0; n < count(); ++n) {
    const Block& block = blocks_[n];
    Var shift = slice(shifts, 0, n, n + 1);
    if (block.generator) {
      shift = mean(unsquash(before[n] + shift, block.low, block.high) -
                   unsquash(before[n], block.low, block.high));
      shift = pad(reshape(shift, {1}), 0, block.last - block.first - 1, 0);
    }
    parts.push_back(part(x, n) + shift);
  }
  return bounded(concatenate(parts).value(), bounds());
}

Archive Parameters::network(const Tensor& x, Index n) const {
  return blocks_[n].generator ? blocks_[n].generator->save(part(x, n).value()) : Archive{};
}

}  // namespace fieldgrad
