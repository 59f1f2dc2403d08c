// Wavelet estimation by variable projection. Waves are linear in their sources, so a filter on the
// wavelets is the same filter on the traces. If it is the best one for each model, the misfit's
// gradient may hold it fixed.
#pragma once

#include "fdrnn/misfit.hpp"
#include "fdrnn/signals.hpp"

namespace fieldgrad {

class WaveletFilter {
 public:
  /// How many more samples than the survey's it takes, so that it can advance a wavelet.
  static Index lead_of(const Survey& survey);

  /// Its taps lie around a lag, in samples, within `lead_of`.
  WaveletFilter(const Survey& survey, Index lag);

  /// Takes the taps of least misfit for longer traces, in float64.
  void fit(const NdArray& simulated, const Aim& aim, const Device& host);

  /// Along the last axis, which it shortens to the survey's samples.
  Var operator()(const Var& longer) const;

 private:
  Index samples_, first_lag_, spacing_;
  std::vector<double> taps_;
};

}  // namespace fieldgrad
