#include "fieldgrad/fdrnn/network.hpp"

#include <fmt/ranges.h>

#include "autodiff/operands.hpp"
#include "fdrnn/medium.hpp"
#include "fdrnn/propagation.hpp"
#include "fdrnn/signals.hpp"
#include "fdrnn/stability.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/tensor/extremes.hpp"

namespace fieldgrad {
namespace {

// The first point where a value is not as it should be, or -1. Most calls find none from its range.
template <class Test>
Index first_wrong(const Tensor& values, const Test& is_right) {
  if (const Extremes range = extremes_of(values);
      range.check == 0 && is_right(range.least) && is_right(range.greatest))
    return -1;
  const std::vector<double> all = values.to_vector();
  return std::ranges::find_if_not(all, is_right) - all.begin();
}

double value_at(const Var& values, Index point) { return values.value().to_vector()[point]; }

Var property_of(const WaveModel& model, const WaveProperty& property, const Var& given) {
  const std::string name = fmt::format("propagate: {}", property.name);
  if (!model.medium.contains(property.name))
    throw UsageError(fmt::format("{} is given, but the survey's materials have none", name));
  const Shape shape = model.outline.grid.shape();
  if (given.size() != 1) expect_shape(name.c_str(), given, shape);
  Var values =
      broadcast(cast(given.size() == 1 ? reshape(given, {}) : given, Type::float64), shape);
  expect_alike(name.c_str(), values, model.medium.at(property.name));
  if (const Index point =
          first_wrong(values.value(), [&](double value) { return property.admits(value); });
      point >= 0)
    throw InputError(fault_of(property, value_at(values, point), model.outline.grid, point));
  return values;
}

Var stencil_of(const WaveModel& model, const Var& given) {
  if (model.lattice.is_staggered())
    throw UsageError("propagate: a stencil is for acoustic waves with no density and no void");
  expect_shape("propagate: stencil", given, {model.lattice.reach});
  Var stencil = cast(given, Type::float64);
  expect_alike("propagate: stencil", stencil, model.wavelets);
  check_stencil(stencil.value().to_vector(), "propagate");
  return stencil;
}

void check_stability(const WaveModel& model, const WaveInputs& inputs) {
  const PointGrid& grid = model.outline.grid;
  if (!model.lattice.is_staggered()) {
    const Stencil stencil = inputs.stencil ? inputs.stencil.value().to_vector() : model.stencil;
    const double limit =
        stable_distance(inputs.stencil ? steepest_of(stencil) : model.steepest, grid) /
        model.substep;
    if (const Index point =
            first_wrong(inputs.velocity.value(), [&](double value) { return value < limit; });
        point >= 0)
      throw InputError(fmt::format(
          "velocity = {} at {} must be below {:g}, past which the steps are unstable{}; the option "
          "`fastest` raises that",
          value_at(inputs.velocity, point), describe_point(grid, point), limit,
          inputs.stencil ? fmt::format(" with stencil = [{:g}]", fmt::join(stencil, ", ")) : ""));
    return;
  }
  if (model.lattice.is_elastic()) {
    const Tensor room = (most_shear_ratio * inputs.vp.value() - inputs.vs.value()).value();
    if (const Index point = first_wrong(room, [](double value) { return value > 0; }); point >= 0)
      throw InputError(
          fault_of_speeds(value_at(inputs.vp, point), value_at(inputs.vs, point), grid, point));
  }
  WaveInputs constants;
  for (const WaveProperty& property : wave_properties)
    constants.*property.input = (inputs.*property.input).value();
  const auto [step, point] =
      stable_step(model, values_of(weights_of(constants)), model.substep, model.substep);
  if (step >= model.substep) return;
  std::vector<std::string> values;
  for (const WaveProperty& property : wave_properties) {
    if (const Var& input = inputs.*property.input)
      values.push_back(fmt::format("{} = {:g}", property.name, value_at(input, point)));
  }
  throw InputError(
      fmt::format("the medium around {}, where {}, is unstable for steps above {:.3g}, but they "
                  "are {:.3g}; raise the option `fastest` or `substeps`",
                  describe_point(grid, point), fmt::join(values, ", "), step, model.substep));
}

Var finite(const char* name, const Var& values, const WaveModel& model) {
  Var own = cast(values, model.options.precision);
  expect_alike(name, own, model.tables);
  if (own.size() > 0 && extremes_of(own.value()).check != 0)
    throw InputError(fmt::format("{} must hold finite numbers", name));
  return own;
}

WaveInputs completed(const WaveModel& model, WaveInputs inputs) {
  bool changed = static_cast<bool>(inputs.stencil);
  for (const WaveInputs own = model.own_inputs(); const WaveProperty& property : wave_properties) {
    Var& input = inputs.*property.input;
    changed |= static_cast<bool>(input);
    input = input ? property_of(model, property, input) : own.*property.input;
  }
  if (inputs.stencil) inputs.stencil = stencil_of(model, inputs.stencil);
  if (changed) check_stability(model, inputs);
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
  const Index length = components_heard(survey) * survey.samples, each = traces.shape()[1] * length;
  visit_real(traces.type(), [&]<class T>() {
    for (Index shot = 0; shot < std::ssize(survey.shots); ++shot)
      std::ranges::fill(traces.values<T>()
                            .subspan(shot * each, each)
                            .subspan(survey.shots[shot].receivers.size() * length),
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

Tensor WaveNetwork::stencil() const {
  if (model->lattice.is_staggered())
    throw UsageError("a stencil is for acoustic waves with no density and no void");
  return Tensor::from(model->device, model->stencil);
}

const Tensor& WaveNetwork::velocity() const {
  return model->medium.at(model->lattice.is_elastic() ? "vp" : "velocity");
}
const std::map<std::string, Tensor>& WaveNetwork::medium() const { return model->medium; }
const Tensor& WaveNetwork::wavelets() const { return model->wavelets; }
const WaveOutline& WaveNetwork::outline() const { return model->outline; }

Var WaveNetwork::state_of(const Var& now, const Var& before) const {
  const int dimension = model->lattice.dimension;
  Shape shape = field_shape_of(model->lattice, model->shots);
  for (const Var& field : {now, before}) expect_shape("state_of", field, shape);
  if (!model->lattice.is_elastic()) shape.insert(shape.begin() + 1, 1);
  Var state = pad(concatenate({reshape(now, shape), reshape(before, shape)}, 1), 1, 0,
                  model->lattice.state_parts() - 2 * shape[1]);
  for (int d = 0; d < dimension; ++d) {
    const WaveAxis& axis = model->lattice.axes[d];
    state = pad(state, dimension + 1 - d, axis.first, axis.points - axis.last);
  }
  return state;
}

Var WaveNetwork::field_of(const Var& state) const {
  expect_shape("field_of", state, model->state_shape());
  const int dimension = model->lattice.dimension;
  Var field = slice(state, 1, 0, model->lattice.components());
  for (int d = 0; d < dimension; ++d)
    field =
        slice(field, dimension + 1 - d, model->lattice.axes[d].first, model->lattice.axes[d].last);
  return reshape(field, field_shape_of(model->lattice, model->shots));
}

}  // namespace fieldgrad
