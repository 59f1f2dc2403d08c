#include "fdrnn/model.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "fdrnn/layout.hpp"
#include "fdrnn/medium.hpp"
#include "fdrnn/signals.hpp"
#include "fdrnn/stability.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/error.hpp"
#include "kernels/cpu/backend.hpp"
#include "kernels/sharing.hpp"
#include "kernels/tensor/extremes.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

// Of the limit of stability.
constexpr double safety = 0.9;
constexpr double most_substeps = 1000, most_steps = 1e8;
constexpr double share_of_free_memory = 0.8;
// Points in a batch: that keep a GPU busy, and from which it takes several steps per pass.
constexpr Index busy_points = 32'000'000, fused_points = 1'000'000;
// Radians by which time stepping may shift the peak frequency over a whole trace without a note.
constexpr double noticeable_phase = 0.3;
constexpr double noticeable_start = 0.02;

PointGrid checked_grid(const Survey& survey, const WaveOptions& options) {
  const auto require = [&](bool holds, const char* name, double value, const char* requirement) {
    if (!holds)
      throw InputError(survey.sources(fmt::format("wave.{}", name)),
                       fmt::format("{} = {} must be {}", name, value, requirement));
  };
  require(survey.step > 0 && std::isfinite(survey.step), "step", survey.step,
          "the positive time between samples");
  require(survey.samples >= 1 && static_cast<double>(survey.samples) <= most_steps, "samples",
          static_cast<double>(survey.samples), "from 1 to 100,000,000");
  require(options.substeps >= 1 && options.substeps <= most_substeps, "substeps", options.substeps,
          "from 1 to 1,000");
  require(options.fastest >= 0, "fastest", options.fastest, "a velocity");
  require(options.memory >= 0, "memory", options.memory, "a number of bytes");
  if (survey.shots.empty())
    throw InputError(survey.sources("shot"),
                     "there is no shot; add a [[shot]] with sources and receivers");
  if (options.precision != Type::float32 && options.precision != Type::float64)
    throw UsageError("waves: the precision must be float32 or float64");
  return resolved_grid(survey);
}

bool has_indicator(const WaveMaterial& material) { return static_cast<bool>(material.indicator); }

// Whether some wave lives where the order is 2: by an indicator, or along a solid's surface or
// shore.
bool is_lowered(const Survey& survey, const WaveMedium& medium) {
  if (medium.contains("vs")) {
    if (const auto [least, most] = std::ranges::minmax(medium.at("vs").values<double>());
        least == 0 && most > 0)
      return true;
  }
  return std::ranges::any_of(survey.materials, has_indicator) ||
         (survey.physics == WavePhysics::elastic &&
          (std::ranges::count(survey.sides, Side::free) > 0 ||
           std::ranges::any_of(survey.materials, may_be_void)));
}

void add_notes(WaveOutline& outline, const Survey& survey, bool lowered) {
  if (outline.highest_frequency == 0) return;
  if (const double record = survey.step * static_cast<double>(survey.samples);
      outline.highest_frequency * record < 0.1)
    outline.notes.push_back(
        fmt::format("The traces last {:g}, a small part of the wavelet's shortest period, {:g}; "
                    "check their units.",
                    record, 1 / outline.highest_frequency));
  const int order = lowered ? 2 : outline.order;
  const double wanted =
      least_points_per_wavelength(survey.stencil.empty() ? stencil_of(order) : survey.stencil);
  outline.points_per_wavelength =
      outline.slowest / (outline.highest_frequency * std::ranges::max(outline.grid.spacing));
  if (std::isinf(wanted)) {
    outline.notes.emplace_back(
        "The stencil changes the speed of long waves by over 1%: the sum of its weights, each "
        "times its distance squared, should be 1.");
  } else if (outline.points_per_wavelength < wanted) {
    outline.notes.push_back(
        fmt::format("There are only {:.2g} points per wavelength, at velocity {:g} and frequency "
                    "{:.3g}; {} needs {} to keep their speed within 1%. {}",
                    outline.points_per_wavelength, outline.slowest, outline.highest_frequency,
                    survey.stencil.empty() ? fmt::format("order {}", order) : "the stencil", wanted,
                    outline.points_per_wavelength < 0.5
                        ? "Check that velocity, spacing and frequency have the same units."
                    : lowered ? "Refine the grid: the order is 2 along a solid's surfaces, and "
                                "wherever there is an indicator."
                              : "Refine the grid, or raise the order."));
  }
  const double per_sample = 2 * std::numbers::pi * outline.peak_frequency * survey.step;
  const double phase = std::pow(per_sample / outline.substeps, 2) / 24 * per_sample *
                       static_cast<double>(survey.samples);
  if (phase > noticeable_phase)
    outline.notes.push_back(
        fmt::format("By the last sample, time stepping has advanced the peak frequency by {:.2g} "
                    "radians; raise [wave] substeps from {} if late phases matter.",
                    phase, outline.substeps));
}

void add_notes(WaveOutline& outline, const NdArray& wavelets) {
  const std::span values = wavelets.values<double>();
  double largest = 0;
  double at_start = 0;
  for (std::size_t n = 0; n < values.size(); n += wavelets.shape()[1])
    at_start = std::max(at_start, std::abs(values[n]));
  for (const double value : values) largest = std::max(largest, std::abs(value));
  if (largest == 0 && !values.empty())
    outline.notes.emplace_back(
        "No source emits anything within the samples; check the wavelet and its delay.");
  if (at_start > noticeable_start * largest)
    outline.notes.push_back(
        fmt::format("A wavelet is at {:.0f}% of its peak at time zero, so its start is cut off; "
                    "raise its delay.",
                    100 * at_start / largest));
}

// In metres and seconds, no gas is this fast, and no liquid or solid is this light.
void add_notes(WaveOutline& outline, const WaveMedium& medium) {
  if (!medium.contains("density")) return;
  const NdArray& fast = medium.at(medium.contains("vp") ? "vp" : "velocity");
  const std::span densities = medium.at("density").values<double>();
  for (Index n = 0; n < fast.size(); ++n) {
    const double velocity = fast.values<double>()[n];
    if (velocity < 1400 || velocity > 20'000 || densities[n] < 0.5 || densities[n] > 25) continue;
    if (medium.contains("indicator") && medium.at("indicator")[n] == 0) continue;
    const auto [least, most] = std::ranges::minmax(densities);
    if (least == 1 && most == 1) return;
    outline.notes.push_back(
        fmt::format("Density {:g} looks like g/cm^3, but its velocity {:g} like m/s, which goes "
                    "with kg/m^3; check the units. The greatest density is {:g}.",
                    densities[n], velocity, most));
    return;
  }
}

// A solid's slowest wave is its shear wave.
double slowest_of(const WaveMedium& medium) {
  const std::span fast = medium.at(medium.contains("vp") ? "vp" : "velocity").values<double>();
  double slowest = std::ranges::min(fast);
  if (!medium.contains("vs")) return slowest;
  for (const double vs : medium.at("vs").values<double>())
    slowest = vs > 0 ? std::min(slowest, vs) : slowest;
  return slowest;
}

}  // namespace

WaveModel::WaveModel(const Survey& survey, Device on, WaveOptions settings)
    : device(std::move(on)),
      options(std::move(settings)),
      outline{.grid = checked_grid(survey, options), .notes = {}},
      lattice(lattice_of(survey, outline.grid)),
      shots(std::ssize(survey.shots)),
      samples(survey.samples) {
  const PointGrid& grid = outline.grid;
  forward_batch(costs(), budget());
  outline.order = order_of(survey);
  spacing = std::ranges::min(grid.spacing);
  const WaveMedium given = medium_of(survey, grid);
  const Smoothness smoothness =
      lattice.is_staggered() ? Smoothness(survey, grid, lattice, given) : Smoothness();
  stations = {survey, grid, lattice, {grid, lattice, given, smoothness}, device, options.precision};
  fuses_ = !smoothness.rough_inside;
  kinds = {device, smoothness.kinds};
  if (const NdArray fields = smoothness.fields(lattice, options.precision))
    smooth = Tensor::from(device, fields);
  forward_batch(costs(), budget());
  for (const auto& [name, values] : given) medium[name] = Tensor::from(device, values);
  outline.slowest = slowest_of(given);
  outline.fastest = std::max(
      extremes_of(medium.at(lattice.is_elastic() ? "vp" : "velocity")).greatest, options.fastest);
  choose_step(survey);

  const PassBand band = band_of(survey);
  outline.peak_frequency = band.peak;
  outline.highest_frequency = band.highest;
  add_notes(outline, survey, is_lowered(survey, given));
  add_notes(outline, given);

  source_factor = lattice.is_staggered() ? substep * substep / unit_mass : spacing * spacing;
  for (const double side : grid.spacing) source_factor /= side;
  // With no wavelet to go by, the layers suit waves of twenty points.
  const LayerDesign layers{substep, outline.fastest,
                           band.highest > 0 ? band.typical() : outline.slowest / (20 * spacing)};
  tables =
      cast(Tensor::from(device, layer_tables_of(lattice, grid, layers)), options.precision).value();
  const NdArray signals = wavelets_of(survey, outline.substeps);
  add_notes(outline, signals);
  wavelets = Tensor::from(device, signals);
  const WaveCosts most = costs({.strains = lattice.is_staggered()});
  outline.least_bytes = least_gradient_bytes(most);
  outline.usual_bytes = gradient_schedule(most, std::max(budget(), outline.least_bytes)).bytes;
}

void WaveModel::choose_step(const Survey& survey) {
  if (!lattice.is_staggered())
    stencil = survey.stencil.empty() ? stencil_of(survey.order) : survey.stencil;
  steepest = lattice.is_staggered() ? steepest_of_slope(outline.order) : steepest_of(stencil);
  double longest = stable_distance(steepest, outline.grid) / outline.fastest;
  const auto count_for = [&](double step) {
    return std::max<double>(options.substeps, std::ceil(survey.step / (safety * step)));
  };
  if (lattice.is_staggered()) {
    // A void may open anywhere that has an indicator. One of a single point is the worst.
    if (std::ranges::any_of(survey.materials, has_indicator))
      longest = std::min(longest,
                         stable_distance(2 * steepest_of_slope(2), outline.grid) / outline.fastest);
    const std::vector<Tensor> weights = values_of(weights_of(own_inputs()));
    unit_mass = extremes_of(weights[0]).greatest;
    if (unit_mass == 0) throw InputError(survey.sources("material"), "every point is void");
    longest = std::min(
        longest,
        stable_step(*this, weights, longest, survey.step / count_for(longest) / safety).step);
  }
  const double substeps = count_for(longest);
  if (!(substeps <= most_substeps) || substeps * static_cast<double>(samples) > most_steps)
    throw InputError(
        survey.sources("wave.step"),
        fmt::format("velocity {:g} on this grid needs steps of {:.3g}, which is {} for each of {}; "
                    "the limits are 1,000 for each and {} in all. Check the units",
                    outline.fastest, safety * longest, with_commas(substeps),
                    counted(samples, "sample"), with_commas(most_steps)));
  outline.substeps = static_cast<int>(substeps);
  steps = samples * outline.substeps;
  substep = survey.step / substeps;
}

WaveInputs WaveModel::own_inputs() const {
  WaveInputs inputs;
  for (const WaveProperty& property : wave_properties) {
    if (medium.contains(property.name)) inputs.*property.input = medium.at(property.name);
  }
  return inputs;
}

Index WaveModel::history_fields(const Wanted& wanted) const {
  return (wanted.forces ? lattice.components() : 0) + (wanted.strains ? lattice.fluxes() : 0) +
         (wanted.fields ? 1 : 0);
}

bool WaveModel::has_spare(Index batch) const {
  return device.is_cuda() && lattice.dimension == 2 &&
         (lattice.is_staggered()
              ? fuses_ && options.precision == Type::float32
              : steps_per_pass(lattice.reach, static_cast<int>(size_of(options.precision))) > 1) &&
         options.fuse.value_or(batch * lattice.field >= fused_points);
}

WaveCosts WaveModel::costs(const Wanted& wanted) const {
  const auto own = divide_up<Index>(shots, ranks_of(device));
  const Index batch = std::min(own, device.is_cuda() ? divide_up(busy_points, lattice.field)
                                                     : cpu::backend_of(device).threads());
  std::int32_t slots = 0;
  for (Index shot = 0; shot + 1 < std::ssize(stations.slots_of_shots); ++shot)
    slots = std::max(slots, stations.slots_of_shots[shot + 1] - stations.slots_of_shots[shot]);
  const auto bytes = [&](Index entries) {
    return static_cast<double>(entries * static_cast<Index>(size_of(options.precision)));
  };
  return {own,
          steps,
          batch,
          bytes((has_spare(batch) ? 4 : 2) * lattice.slab + lattice.fluxes() * lattice.field +
                Index{2} * steps_per_run * wave_tile * slots),
          bytes(2 * lattice.slab),
          bytes(history_fields(wanted) * lattice.field),
          device.is_cuda()};
}

double WaveModel::budget() const {
  const double free = share_of_free_memory * static_cast<double>(device.available_bytes());
  return options.memory > 0 ? std::min(options.memory, free) : free;
}

}  // namespace fieldgrad
