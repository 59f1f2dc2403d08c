#include "surrogate/fields/data.hpp"

#include <cmath>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "kernels/layers/fit.hpp"
#include "kernels/loops.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad::surrogate {
namespace {

// Of the largest in its field, and in the solver's tolerances. An entry that varies less is not
// magnified further, as that would train the network on the solver's noise.
constexpr double least_spread = 1e-3, least_tolerances = 100;

Extents extents_of(const Tensor& batch) {
  return {static_cast<int>(batch.size() / batch.shape()[0]), static_cast<int>(batch.shape()[0])};
}

// From changes against the model's mean, in those units.
void standardise(const NdArray& changes, Index training, const std::vector<double>& units,
                 double tolerance, Model& model) {
  const Index width = model.entries();
  const std::span<float> all = changes.values<float>();
  std::vector<double> mean(width), spread(width), inverse(width);
  const auto rows = static_cast<double>(training);
  for (Index row = 0; row < training; ++row) {
    for (Index n = 0; n < width; ++n) mean[n] += all[row * width + n] / rows;
  }
  for (Index row = 0; row < training; ++row) {
    for (Index n = 0; n < width; ++n)
      spread[n] += std::pow(all[row * width + n] - mean[n], 2) / rows;
  }
  model.spread.assign(width, 0);
  for (const Output& output : model.outputs) {
    const double most = *std::max_element(&spread[output.first], spread.data() + output.end);
    for (Index n = output.first; n < output.end; ++n) {
      if (spread[n] > 0)
        inverse[n] = 1 / std::max({std::sqrt(spread[n]), least_spread * std::sqrt(most),
                                   least_tolerances * tolerance});
      model.mean[n] += units[n] * mean[n];
      model.spread[n] = spread[n] > 0 ? units[n] / inverse[n] : 0;
    }
  }
  for (Index row = 0; row < changes.shape()[0]; ++row) {
    for (Index n = 0; n < width; ++n)
      all[row * width + n] = static_cast<float>((all[row * width + n] - mean[n]) * inverse[n]);
  }
}

}  // namespace

Tensor take_rows(const Tensor& table, Batch batch) {
  Shape shape = table.shape();
  shape[0] = batch.size();
  Tensor out = empty_like(table, shape);
  const Extents extents = extents_of(out);
  for_each(table.device(), extents,
           GatherRows{table.data<float>(), batch.on_device, extents.x, out.data<float>()});
  return out;
}

// The table holds differences from the middle in units of its size, so float loses nothing to an
// offset or to the user's units.
NdArray standard_outputs(Sampler& sampler, const NdArray& table, Index training, Model& model,
                         const Sampler::Guess& guess) {
  const Domain& domain = sampler.domain();
  const std::vector<double>& middle = sampler.layout.mean;
  std::vector<double> units(model.entries());  // Zero for what is not learnt.
  for (const Output& output : model.outputs) {
    const double scale = output.scale(domain.scalars(row_of(sampler.middle, 0)));
    double unit = 0;
    for (Index n = output.first; n < output.end; ++n)
      unit = std::fmax(unit, std::abs(model.mean[n] = middle[n] / scale));
    for (Index n = output.first; n < output.end; ++n)
      units[n] = std::isnan(middle[n]) ? 0 : unit > 0 ? unit : 1;
  }
  for (const Support& support : model.supports) {
    for (const Index n : support.entries) {
      units[n] = 0;
      model.mean[n] = middle[n];
    }
  }
  NdArray changes({table.shape()[0], model.entries()}, Type::float32);
  const auto take = [&](Index row, std::span<double> entries) {
    float* const to = &changes.values<float>()[row * model.entries()];
    for (const Output& output : model.outputs) {
      const double inverse = 1 / output.scale(domain.scalars(row_of(table, row)));
      for (Index n = output.first; n < output.end; ++n)
        to[n] = units[n] > 0 ? static_cast<float>((entries[n] * inverse - model.mean[n]) / units[n])
                             : 0;
    }
  };
  sampler.entries(table, guess ? "deriving fields" : "solving samples", changes, take, guess);
  standardise(changes, training, units, sampler.tolerance(), model);
  return changes;
}

Targets::Targets(const Model& model, const NdArray& outputs, const std::vector<Index>& entries,
                 LossWeights weights, const Device& device)
    : weights_(weights) {
  const NdArray own({outputs.shape()[0], std::ssize(entries)}, Type::float32);
  const std::span<const float> from = outputs.values<float>();
  auto to = own.values<float>().begin();
  for (Index row = 0; row < own.shape()[0]; ++row) {
    for (const Index n : entries) *to++ = from[row * model.entries() + n];
  }
  table_ = Tensor::from(device, own);
  std::vector<float> offsets(entries.size());
  std::ranges::transform(entries, offsets.begin(), [&](Index n) {
    return static_cast<float>(model.mean[n] / model.spread[n]);
  });
  offsets_ = Tensor::from(device, NdArray({std::ssize(offsets)}, offsets));
}

Var Targets::operator()(const Var& found, Batch batch) const {
  const Tensor terms = empty_like(found.value()), slopes = empty_like(terms);
  const auto count = static_cast<double>(terms.size());
  for_each(terms.device(), extents_of(terms),
           FitTerms{found.value().data<float>(), table_.data<float>(), offsets_.data<float>(),
                    batch.on_device, offsets_.size(), static_cast<float>(weights_.mse / count),
                    static_cast<float>(weights_.smape / count), terms.data<float>(),
                    slopes.data<float>()});
  return record("fit", sum(terms).value(),
                {{found, [slopes](const Var& weight) { return slopes * weight; }}});
}

}  // namespace fieldgrad::surrogate
