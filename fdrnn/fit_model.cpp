#include "fdrnn/fit_model.hpp"

#include <fmt/format.h>

#include "fdrnn/medium.hpp"
#include "fdrnn/signals.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "fieldgrad/error.hpp"
#include "fieldgrad/inverse/fields.hpp"
#include "inverse/field_stage.hpp"
#include "kernels/tensor/extremes.hpp"

namespace fieldgrad {
namespace {

// Without bounds, a velocity stays within this factor of its start's range.
constexpr double usual_range = 1.5;
// In the logarithm: the most that one step changes a velocity, and the step of differences.
constexpr double longest_change = 0.1, difference = 1e-4;
constexpr double periods_per_sign = 3;
// Of the mean illumination. It bounds the steps where no wave arrives.
constexpr double least_light = 1e-3;

// Of the change from the start, whose own trend is no roughness.
Roughness roughness_on(const PointGrid& points, const Tensor& mask, const Var& start) {
  Grid grid{points.points, points.spacing};
  grid.cells.resize(std::max(points.dimension(), 2), 1);
  grid.spacing.resize(grid.cells.size(), grid.spacing[0]);
  const auto variation = [grid, own = mask.reshaped(grid.cell_shape())](double knee) {
    return TotalVariation{.grid = grid, .mask = own, .knee = knee};
  };
  return {[=](const Var& field, double knee) {
            return variation(knee)(reshape(field - start, grid.cell_shape()));
          },
          [=](const Tensor& field, double knee) {
            return variation(knee).curvature((field - start).value().reshaped(grid.cell_shape()));
          }};
}

std::vector<Parameter> parameters_of(const Survey& survey, const std::vector<Unknown>& unknowns,
                                     const Value& known, const Device& device,
                                     std::vector<Tensor>& masks) {
  if (unknowns.empty())
    throw InputError(survey.sources("material"),
                     "nothing is unknown; give a value such as velocity = { unknown = \"field\", "
                     "start = 1500 }");
  const PointGrid grid = resolved_grid(survey);
  const Var owners = Tensor::from(device, material_map(survey, grid));
  const Tensor velocity = Tensor::from(device, velocity_of(survey, grid));
  const Tensor zero = Tensor::scalar(device, 0), one = Tensor::scalar(device, 1);
  std::vector<Parameter> parameters;
  for (const Unknown& unknown : unknowns) {
    Parameter parameter{
        .unknown = unknown, .source = survey.sources(unknown.key), .low = 0, .logarithmic = true};
    std::size_t m = 0;
    while (m < survey.materials.size() && unknown.key != fmt::format("material[{}].velocity", m))
      ++m;
    if (m == survey.materials.size() ||
        std::ranges::count(unknowns, unknown.key, &Unknown::key) > 1)
      throw InputError(
          parameter.source,
          unknown.key + " cannot be unknown; for waves, each material's velocity can be, once");
    Var mask = select((owners - static_cast<double>(m)).value(), zero, one);
    if (parameter.is_field() && known)
      mask = select(Tensor::from(device, on_points(known, grid, survey.sources("optimizer.known"))),
                    zero, mask);
    const double count = sum(mask).item();
    if (count == 0)
      throw InputError(parameter.source, "velocity is unknown, but no point is left to it");
    if (parameter.is_field()) {
      if (unknown.kind == Unknown::Kind::network && grid.dimension() == 1)
        throw InputError(parameter.source, "a network is for 2D and 3D; use unknown = \"field\"");
      parameter.start =
          select(mask.value(), velocity,
                 Tensor::scalar(device, extremes_of((mask * velocity).value()).greatest))
              .value();
      parameter.mask = mask.value();
      parameter.roughness = roughness_on(grid, parameter.mask, log(parameter.start));
    } else if (const double* start = survey.materials[m].velocity.number()) {
      parameter.start = Tensor::scalar(device, *start);
    } else {
      throw InputError(parameter.source,
                       "velocity is an unknown constant, so its start must be one number");
    }
    if (const Extremes range = extremes_of(parameter.start); !unknown.bounds) {
      parameter.unknown.bounds = {range.least / usual_range, range.greatest * usual_range};
    } else if (!std::isfinite((*unknown.bounds)[1])) {
      throw InputError(parameter.source,
                       "the upper bound of velocity sets the step, so it must be finite");
    }
    apply_bounds(parameter, "velocity");
    masks.push_back(mask.value());
    parameters.push_back(std::move(parameter));
  }
  return parameters;
}

WaveOptions for_bounds(WaveOptions options, const std::vector<Parameter>& parameters) {
  for (const Parameter& parameter : parameters)
    options.fastest = std::max(options.fastest, parameter.high);
  return options;
}

Survey lengthened(Survey survey, const InversionOptions& options) {
  const bool emits = survey.step > 0 && survey.samples > 0 && band_of(survey).highest > 0;
  if (options.estimate_wavelet && emits) survey.samples += WaveletFilter::lead_of(survey);
  return survey;
}

}  // namespace

WaveFitModel::WaveFitModel(const Survey& survey, const std::vector<Unknown>& unknowns,
                           const MeasuredTraces& measured, const Device& device,
                           const InversionOptions& options, bool moves)
    : survey_(survey),
      measured_(measured),
      options_(options),
      device_(device),
      parameters_(parameters_of(survey, unknowns, options.known, device, masks_)),
      network_(lengthened(survey, options), device,
               moves ? for_bounds(options.waves, parameters_) : options.waves),
      misfit_(survey, measured, network_.outline(), device) {
  check_options(options.fit, survey.sources);
  double last = 0;
  for (const double top : options.bands) {
    if (!(top > last && top * survey.step < 0.5))
      throw InputError(
          survey.sources("optimizer.bands"),
          fmt::format("bands must be positive frequencies that rise, below {:g}, but has {}",
                      0.5 / survey.step, top));
    last = top;
  }
  if (dot(network_.wavelets(), network_.wavelets()).item() == 0)
    throw InputError(survey.sources("wave.wavelet"),
                     "no source emits anything within the samples, so nothing can be fitted");
}

Var WaveFitModel::velocity(const std::vector<Var>& values) const {
  Var all = network_.velocity();
  for (std::size_t n = 0; n < values.size(); ++n) all = select(masks_[n], values[n], all);
  return all;
}

Var WaveFitModel::unfiltered(const Var& velocity) const {
  return network_.propagate({.velocity = velocity, .wavelets = wavelets_}).traces;
}

Var WaveFitModel::shortened(const Var& traces) const {
  return cast(slice(traces, 2, 0, survey_.samples), Type::float64);
}

// A baseline shows the wavelet at the start, which is taken to be right.
Var WaveFitModel::traces(const Var& velocity) {
  if (!filter_) return unfiltered(velocity);
  const Var longer = cast(unfiltered(velocity), Type::float64);
  if (!measured_.baseline) filter_->fit(longer.value().to_host(), misfit_.aim(), device_.host());
  return (*filter_)(longer);
}

NdArray WaveFitModel::wavelet_samples() const {
  const Index substeps = network_.outline().substeps;
  const Shape shape{network_.wavelets().shape()[0], network_.wavelets().shape()[1] / substeps};
  return slice(reshape(network_.wavelets(), {shape[0], shape[1], substeps}), 2, 0, 1)
      .value()
      .to_host()
      .reshaped(shape);
}

NdArray WaveFitModel::estimated_wavelets() const {
  return filter_ ? (*filter_)(Tensor::from(device_, wavelet_samples())).value().to_host()
                 : NdArray();
}

Tensor WaveFitModel::random_signs() const {
  const Index samples = survey_.samples, traces = data_size() / samples;
  const double length = periods_per_sign / band_of(survey_).typical() / survey_.step;
  const auto each = static_cast<Index>(std::clamp(length, 1.0, static_cast<double>(samples)));
  const Index runs = divide_up(samples, each);
  const Var signs = fieldgrad::random_signs(device_, traces * runs, 0).reshaped({traces, runs, 1});
  return reshape(slice(reshape(broadcast(signs, {traces, runs, each}), {traces, runs * each}), 1, 0,
                       samples),
                 {data_size()})
      .value();
}

void WaveFitModel::set_band(double top) {
  const auto in_band = [&](const NdArray& rows) {
    if (std::isfinite(top)) low_pass(rows, survey_.step, top);
    return rows;
  };
  wavelets_ = std::isfinite(top) ? Tensor::from(device_, in_band(wavelet_samples())) : Tensor();
  const NdArray target = in_band(misfit_.change());
  const bool needs_filter = options_.estimate_wavelet && !filter_;
  const bool needs_start = needs_filter || measured_.baseline || measured_.normalise;
  Var start = needs_start ? cast(unfiltered(network_.velocity()), Type::float64) : Var();
  if (needs_filter) {
    const NdArray seen = misfit_.filled(measured_.baseline ? measured_.baseline : measured_.traces);
    filter_.emplace(survey_, lag_between(misfit_.windowed(shortened(start).value().to_host()),
                                         misfit_.windowed(seen)));
  }
  if (measured_.baseline) {
    if (filter_) {
      filter_->fit(start.value().to_host(),
                   misfit_.aim(in_band(misfit_.filled(measured_.baseline))), device_.host());
      start = (*filter_)(start);
    }
    const std::span values = target.values<double>();
    std::ranges::transform(values, start.value().to_vector(), values.begin(), std::plus{});
  }
  misfit_.aim_at(target, start ? shortened(start) : Var());
}

void WaveFitModel::illuminate(const Var& velocity) {
  const auto is_plain_field = [](const Parameter& parameter) {
    return parameter.unknown.kind == Unknown::Kind::field;
  };
  if (!options_.illumination || std::ranges::none_of(parameters_, is_plain_field)) return;
  Var light = network_.illumination({.velocity = velocity, .wavelets = wavelets_});
  light = light / (mean(light) + 1e-300) + least_light;
  sensitivity_ = (light / exp(mean(log(light)))).value();
}

Var WaveFitModel::residuals(const std::vector<Var>& values, const Var& noise,
                            Accuracy /*accuracy*/) {
  const Var field = velocity(values);
  if (!differences_) return misfit_.residuals(traces(field), noise);
  const auto at = [this](const Var& point) { return cast(traces(point), Type::float64); };
  const auto no_gradient = [](const Var& /*gradient*/) -> Var {
    throw UsageError("differences give no gradient");
  };
  const Var here = field.value();
  const auto tangent = [at, here](const Var& change) {
    return (at(here + difference * change) - at(here - difference * change)) / (2 * difference);
  };
  return misfit_.residuals(record("differences", at(here).value(), {{field, no_gradient, tangent}}),
                           noise);
}

// A field's many entries average one probe's luck out.
int WaveFitModel::probes() const {
  return std::ranges::all_of(parameters_, &Parameter::is_field) ? 1 : FitModel::probes();
}

double WaveFitModel::longest_step() const { return longest_change; }

OptimiserState WaveFitModel::state() const {
  OptimiserState state;
  if (sensitivity_) state["sensitivity"] = sensitivity_;
  return state;
}

void WaveFitModel::restore(const OptimiserState& state) {
  if (state.contains("sensitivity")) sensitivity_ = state.at("sensitivity");
}

}  // namespace fieldgrad
