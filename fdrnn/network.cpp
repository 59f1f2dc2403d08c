#include "fieldgrad/fdrnn/network.hpp"

#include "autodiff/operands.hpp"
#include "fdrnn/medium.hpp"
#include "fdrnn/propagation.hpp"
#include "fdrnn/signals.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/tensor/extremes.hpp"

namespace fieldgrad {
namespace {

Var velocity_of(const WaveModel& model, const Var& given) {
  if (!given) return model.velocity;
  const Shape shape = model.outline.grid.shape();
  if (given.size() != 1) expect_shape("propagate: velocity", given, shape);
  Var velocity =
      broadcast(cast(given.size() == 1 ? reshape(given, {}) : given, Type::float64), shape);
  expect_alike("propagate: velocity", velocity, model.velocity);
  const Extremes range = extremes_of(velocity.value());
  if (range.check == 0 && range.least > 0 && range.greatest < model.speed_limit) return velocity;
  const std::vector<double> values = velocity.value().to_vector();
  const auto wrong = std::ranges::find_if_not(
      values, [&](double value) { return value > 0 && value < model.speed_limit; });
  throw InputError(fmt::format(
      "velocity = {} at {} must be positive, and below {:g}, past which the steps are unstable; "
      "the option `fastest` raises that",
      *wrong, describe_point(model.outline.grid, wrong - values.begin()), model.speed_limit));
}

Var finite(const char* name, const Var& values, const WaveModel& model) {
  Var own = cast(values, model.options.precision);
  expect_alike(name, own, model.tables);
  if (own.size() > 0 && extremes_of(own.value()).check != 0)
    throw InputError(fmt::format("{} must hold finite numbers", name));
  return own;
}

WaveInputs completed(const WaveModel& model, WaveInputs inputs) {
  inputs.velocity = velocity_of(model, inputs.velocity);
  Var wavelets = inputs.wavelets ? inputs.wavelets : model.wavelets;
  if (model.steps > model.samples && !wavelets.shape().empty() &&
      wavelets.shape().back() == model.samples)
    wavelets = upsampling(model.device, model.samples, model.outline.substeps,
                          static_cast<bool>(inputs.state), inputs.keep_state)(wavelets);
  if (wavelets.shape() == Shape{model.steps})
    wavelets = broadcast(wavelets, model.wavelets.shape());
  if (wavelets.shape() != model.wavelets.shape())
    throw UsageError(fmt::format("propagate: the wavelets have shape {}, but need ({}, {}) or ({})",
                                 describe_shape(inputs.wavelets.shape()), model.wavelets.shape()[0],
                                 model.samples, model.samples));
  inputs.wavelets = finite("the wavelets", wavelets, model);
  if (inputs.state) {
    expect_shape("propagate: state", inputs.state, model.state_shape());
    inputs.state = finite("the state", inputs.state, model);
  }
  if (inputs.snapshots < 0) throw UsageError("propagate: snapshots must not be negative");
  inputs.snapshots = std::min(inputs.snapshots, model.samples);
  return inputs;
}

}  // namespace

NdArray with_gaps(const Survey& survey, const NdArray& traces) {
  const Index each = traces.shape()[1] * survey.samples;
  visit_real(traces.type(), [&]<class T>() {
    for (Index shot = 0; shot < std::ssize(survey.shots); ++shot)
      std::ranges::fill(traces.values<T>()
                            .subspan(shot * each, each)
                            .subspan(survey.shots[shot].receivers.size() * survey.samples),
                        NAN);
  });
  return traces;
}

WaveNetwork::WaveNetwork(const Survey& survey, const Device& device, const WaveOptions& options)
    : model(std::make_shared<WaveModel>(survey, device, options)) {}

WaveOutputs WaveNetwork::propagate(const WaveInputs& inputs) const {
  return fieldgrad::propagate(model, completed(*model, inputs));
}

Tensor WaveNetwork::illumination(const WaveInputs& inputs) const {
  return illuminate(model, completed(*model, inputs));
}

const Tensor& WaveNetwork::velocity() const { return model->velocity; }
const Tensor& WaveNetwork::wavelets() const { return model->wavelets; }
const WaveOutline& WaveNetwork::outline() const { return model->outline; }

Var WaveNetwork::state_of(const Var& now, const Var& before) const {
  const int dimension = model->lattice.dimension;
  Shape shape = model->outline.grid.shape();
  shape.insert(shape.begin(), model->shots);
  for (const Var& field : {now, before}) expect_shape("state_of", field, shape);
  shape.insert(shape.begin() + 1, 1);
  Var state = pad(concatenate({reshape(now, shape), reshape(before, shape)}, 1), 1, 0,
                  Index{2} * dimension);
  for (int d = 0; d < dimension; ++d) {
    const WaveAxis& axis = model->lattice.axes[d];
    state = pad(state, dimension + 1 - d, axis.first, axis.points - axis.last);
  }
  return state;
}

Var WaveNetwork::field_of(const Var& state) const {
  expect_shape("field_of", state, model->state_shape());
  const int dimension = model->lattice.dimension;
  Var field = slice(state, 1, 0, 1);
  for (int d = 0; d < dimension; ++d)
    field =
        slice(field, dimension + 1 - d, model->lattice.axes[d].first, model->lattice.axes[d].last);
  Shape shape = field.shape();
  shape.erase(shape.begin() + 1);
  return reshape(field, shape);
}

}  // namespace fieldgrad
