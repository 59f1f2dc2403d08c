// Full-waveform inversion. See docs/waves.md.
#pragma once

#include "fieldgrad/fdrnn/network.hpp"
#include "fieldgrad/inverse/fit.hpp"

namespace fieldgrad {

/// Keeps what lies between two times, each of which grows with the distance from a shot's first
/// source.
struct Mute {
  double start = -INFINITY, start_velocity = INFINITY;
  double end = INFINITY, end_velocity = INFINITY;
  /// The weight rises from zero over this time, within both ends. Zero means one period.
  double taper = 0;
};

/// Traces have the shape of WaveOutputs::traces, with NaN for what was not measured.
struct MeasuredTraces {
  NdArray traces{};
  /// The same survey before the change that is sought. What the start does not explain of it is
  /// taken out of the traces.
  NdArray baseline{};
  /// Factors on the residuals, of shape (shot, receiver) or that of the traces.
  NdArray weights{};
  std::optional<Mute> mute{};
  /// Each trace is scaled to unit norm before it is compared.
  bool normalise = false;
  /// The standard deviation of a sample.
  std::optional<double> noise{};
};

struct InversionOptions {
  FitOptions fit{.iterations = 100};
  WaveOptions waves{};
  /// Rising frequencies. The data are fitted below each in turn, and then whole.
  std::vector<double> bands{};
  /// Where this is not zero, an unknown field keeps its start.
  Value known{};
  /// Finds one filter that corrects all the wavelets.
  bool estimate_wavelet = false;
  /// Whether the illumination preconditions the fields.
  bool illumination = true;
};

struct Inversion : FitResult {
  WaveOutline outline;
  /// On the grid's points, by names such as "velocity".
  std::map<std::string, NdArray> medium;
  /// From `misfit_gradient`, for those of them that have an unknown field.
  std::map<std::string, NdArray> gradients;
  /// The model's, with NaN for receivers that a shot lacks.
  NdArray traces;
  /// (source, sample), if they were estimated.
  NdArray wavelets;
  /// For each entry of the history, the top of its band, or infinity.
  std::vector<double> bands;
};

/// Unknowns have keys such as "material[0].velocity". Throws InputError and ResourceError.
Inversion identify(const Survey& survey, const std::vector<Unknown>& unknowns,
                   const MeasuredTraces& measured, const Device& device = Device::automatic(),
                   const InversionOptions& options = {});

/// The misfit of the whole band at the start, and its derivative for each unknown.
Inversion misfit_gradient(const Survey& survey, const std::vector<Unknown>& unknowns,
                          const MeasuredTraces& measured,
                          const Device& device = Device::automatic(),
                          const InversionOptions& options = {});

/// Makes their checks.
WaveOutline check_identify(const Survey& survey, const std::vector<Unknown>& unknowns,
                           const MeasuredTraces& measured, const Device& device,
                           const InversionOptions& options = {});

}  // namespace fieldgrad
