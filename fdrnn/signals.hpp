// Wavelets, and filters in time, on the host.
#pragma once

#include "fieldgrad/autodiff/sparse.hpp"
#include "fieldgrad/fdrnn/survey.hpp"

namespace fieldgrad {

/// sinc(x) under a Kaiser window that ends at `reach`.
double windowed_sinc(double x, int reach, double beta);

/// (source, substep) as float64, for the sources of all shots in turn, which `band_of` has checked.
/// Throws InputError.
NdArray wavelets_of(const Survey& survey, int substeps);

/// PassBand-limited interpolation from samples to substeps, with zeros before and after. Where a
/// run `continues` one or `goes_on`, the signal keeps its value and slope instead.
SparseMap upsampling(const Device& device, Index samples, int substeps, bool continues,
                     bool goes_on);

struct PassBand {
  double peak = 0, highest = 0;

  /// The peak, unless that is near zero.
  double typical() const { return std::max(peak, highest / 5); }
};

/// See WaveOutline. It is of the whole wavelets, however few samples there are, and zero without
/// any. Throws InputError.
PassBand band_of(const Survey& survey);

/// A causal Butterworth filter along the last axis, in place, of float64. So it commutes with
/// propagation.
void low_pass(const NdArray& rows, double step, double frequency);

/// The standard deviation of white noise in float64 rows that may hold NaN, from high differences.
double white_noise_in(const NdArray& rows);

/// In samples: by how much the rows of `observed` follow those of `simulated`, whatever their sign.
Index lag_between(const NdArray& simulated, const NdArray& observed);

}  // namespace fieldgrad
