#include "fdrnn/fit_model.hpp"

#include <fmt/format.h>

#include "fdrnn/model.hpp"
#include "fdrnn/signals.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "fieldgrad/error.hpp"
#include "fieldgrad/inverse/fields.hpp"
#include "inverse/field_stage.hpp"
#include "kernels/tensor/extremes.hpp"

namespace fieldgrad {
namespace {

// Below the second, loose pieces within a void ring, and that stalls a fit.
constexpr double least_indicator = 1e-5, usual_indicator = 0.01;
// Without bounds, a value stays within this factor of its start's range.
constexpr double usual_range = 1.5;
// In the logarithm: the most that one step changes a value, and the step of differences.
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

std::pair<std::size_t, const WaveProperty*> owner_of(const Survey& survey,
                                                     const std::vector<Unknown>& unknowns,
                                                     const std::string& key) {
  for (std::size_t m = 0;
       m < survey.materials.size() && std::ranges::count(unknowns, key, &Unknown::key) == 1; ++m) {
    for (const WaveProperty& property : wave_properties) {
      if (key == fmt::format("material[{}].{}", m, property.name) &&
          survey.materials[m].*property.value)
        return {m, &property};
    }
  }
  throw InputError(
      survey.sources(key),
      key + " cannot be unknown; for waves, each value that a material has can be, once");
}

bool is_fastest(const WaveProperty& property) {
  return property.value == &WaveMaterial::velocity || property.value == &WaveMaterial::vp;
}

void set_bounds(Parameter& parameter, const WaveProperty& property) {
  std::optional<std::array<double, 2>>& bounds = parameter.unknown.bounds;
  const Extremes range = extremes_of(parameter.start);
  if (!parameter.logarithmic) {
    parameter.low = bounds ? least_indicator : usual_indicator;
    parameter.high = parameter.scale = 1;
  } else if (!bounds) {
    bounds = {range.least / usual_range, range.greatest * usual_range};
  } else if (is_fastest(property) && !std::isfinite((*bounds)[1])) {
    throw InputError(
        parameter.source,
        fmt::format("the upper bound of {} sets the step, so it must be finite", property.name));
  }
  apply_bounds(parameter, property.name);
}

std::vector<Parameter> parameters_of(const Survey& survey, const std::vector<Unknown>& unknowns,
                                     const Value& known, const Device& device,
                                     std::vector<WaveRegion>& regions) {
  if (unknowns.empty())
    throw InputError(
        survey.sources("material"),
        fmt::format(
            R"(nothing is unknown; give a value such as {} = {{ unknown = "field", start = 1500 }})",
            survey.physics == WavePhysics::elastic ? "vs" : "velocity"));
  const PointGrid grid = resolved_grid(survey);
  const Var owners = Tensor::from(device, material_map(survey, grid));
  const WaveMedium medium = medium_of(survey, grid);
  const Tensor zero = Tensor::scalar(device, 0), one = Tensor::scalar(device, 1);
  std::vector<Parameter> parameters;
  for (const Unknown& unknown : unknowns) {
    const auto [m, property] = owner_of(survey, unknowns, unknown.key);
    Parameter parameter{.unknown = unknown,
                        .source = survey.sources(unknown.key),
                        .low = 0,
                        .logarithmic = property->value != &WaveMaterial::indicator};
    const auto refuse = [&, name = property->name](const char* why) {
      throw InputError(parameter.source, fmt::format("{} is {}", name, why));
    };
    const Tensor own = Tensor::from(device, medium.at(property->name));
    // Fluids stay fluids, and voids stay voids.
    Var mask = select(own, select((owners - static_cast<double>(m)).value(), zero, one), zero);
    if (parameter.is_field() && known)
      mask = select(Tensor::from(device, on_points(known, grid, survey.sources("optimizer.known"))),
                    zero, mask);
    if (sum(mask).item() == 0)
      refuse("unknown, but no point is left to it; where it starts at zero, it stays so");
    if (parameter.is_field()) {
      if (unknown.kind == Unknown::Kind::network && grid.dimension() == 1)
        throw InputError(parameter.source, "a network is for 2D and 3D; use unknown = \"field\"");
      parameter.start = select(mask.value(), own,
                               Tensor::scalar(device, extremes_of((mask * own).value()).greatest))
                            .value();
      parameter.mask = mask.value();
      parameter.roughness = roughness_on(
          grid, parameter.mask, parameter.logarithmic ? log(parameter.start) : parameter.start);
    } else if (const double* start = (survey.materials[m].*property->value).number()) {
      parameter.start = Tensor::scalar(device, *start);
    } else {
      refuse("an unknown constant, so its start must be one number");
    }
    set_bounds(parameter, *property);
    regions.push_back({property, mask.value()});
    parameters.push_back(std::move(parameter));
  }
  return parameters;
}

WaveOptions for_bounds(WaveOptions options, const std::vector<Parameter>& parameters,
                       const std::vector<WaveRegion>& regions) {
  for (std::size_t n = 0; n < parameters.size(); ++n) {
    if (is_fastest(*regions[n].property))
      options.fastest = std::max(options.fastest, parameters[n].high);
  }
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
      parameters_(parameters_of(survey, unknowns, options.known, device, regions_)),
      network_(lengthened(survey, options), device,
               moves ? for_bounds(options.waves, parameters_, regions_) : options.waves),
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

WaveInputs WaveFitModel::medium(const std::vector<Var>& values) const {
  WaveInputs all = network_.model->own_inputs();
  for (std::size_t n = 0; n < values.size(); ++n) {
    Var& own = all.*property(n).input;
    own = select(regions_[n].mask, values[n], own);
  }
  // Bounds on each cannot keep the bulk modulus positive, nor differences an indicator.
  if (all.vs) all.vs = all.vs - relu(all.vs - (1 - 1e-9) * most_shear_ratio * all.vp);
  if (all.indicator && differences_) all.indicator = abs(all.indicator);
  return all;
}

Var WaveFitModel::unfiltered(WaveInputs medium) const {
  medium.wavelets = wavelets_;
  return by_channel(network_.propagate(medium).traces);
}

Var WaveFitModel::shortened(const Var& traces) const {
  return cast(slice(traces, 2, 0, survey_.samples), Type::float64);
}

// A baseline shows the wavelet at the start, which is taken to be right.
Var WaveFitModel::traces(const WaveInputs& medium) {
  if (!filter_) return unfiltered(medium);
  const Var longer = cast(unfiltered(medium), Type::float64);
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
  Var start = needs_start ? cast(unfiltered({}), Type::float64) : Var();
  if (needs_filter) {
    const NdArray seen = misfit_.earliest();
    filter_.emplace(survey_, lag_between(misfit_.windowed(shortened(start).value().to_host()),
                                         misfit_.windowed(seen)));
  }
  if (measured_.baseline) {
    if (filter_) {
      filter_->fit(start.value().to_host(), misfit_.aim(in_band(misfit_.earliest())),
                   device_.host());
      start = (*filter_)(start);
    }
    const std::span values = target.values<double>();
    std::ranges::transform(values, start.value().to_vector(), values.begin(), std::plus{});
  }
  misfit_.aim_at(target, start ? shortened(start) : Var());
}

void WaveFitModel::illuminate(WaveInputs medium) {
  const auto is_plain_field = [](const Parameter& parameter) {
    return parameter.unknown.kind == Unknown::Kind::field;
  };
  if (!options_.illumination || std::ranges::none_of(parameters_, is_plain_field)) return;
  medium.wavelets = wavelets_;
  Var light = network_.illumination(medium);
  light = light / (mean(light) + 1e-300) + least_light;
  sensitivity_ = (light / exp(mean(log(light)))).value();
}

Var WaveFitModel::residuals(const std::vector<Var>& values, const Var& noise,
                            Accuracy /*accuracy*/) {
  if (!differences_) return misfit_.residuals(traces(medium(values)), noise);
  const auto at = [this, here = values_of(values)](const std::vector<Var>& changes, double step) {
    std::vector<Var> moved(here.begin(), here.end());
    for (std::size_t n = 0; n < changes.size(); ++n)
      accumulate(moved[n], changes[n] ? step * changes[n] : Var());
    return cast(traces(medium(moved)), Type::float64);
  };
  const auto no_gradient = [](const Var& /*gradient*/,
                              const std::vector<bool>& /*needed*/) -> std::vector<Var> {
    throw UsageError("differences give no gradient");
  };
  const auto tangent = [at](const std::vector<Var>& changes) {
    return (at(changes, difference) - at(changes, -difference)) / (2 * difference);
  };
  return misfit_.residuals(record("differences", at({}, 0).value(), values, no_gradient, tangent),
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
