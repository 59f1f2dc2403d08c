#pragma once

#include "fdrnn/medium.hpp"
#include "fdrnn/wavelet_filter.hpp"
#include "inverse/fit.hpp"

namespace fieldgrad {

/// What an unknown is, and where it acts.
struct WaveRegion {
  const WaveProperty* property;
  Tensor mask;
};

/// A survey with unknown values beside its measurements, in one band of frequencies.
class WaveFitModel final : public FitModel {
 public:
  /// Throws InputError. It keeps references to all but the unknowns and the device. Unless it
  /// `moves`, its steps suit the start alone.
  WaveFitModel(const Survey& survey, const std::vector<Unknown>& unknowns,
               const MeasuredTraces& measured, const Device& device,
               const InversionOptions& options, bool moves);

  const WaveNetwork& network() const { return network_; }
  const TraceMisfit& misfit() const { return misfit_; }
  const std::vector<Parameter>& parameters() const { return parameters_; }
  WaveInputs medium(const std::vector<Var>& values) const;
  /// Of an unknown.
  const WaveProperty& property(std::size_t n) const { return *regions_[n].property; }
  /// If the wavelets are sought, under those that suit this medium best. They are `by_channel`.
  Var traces(const WaveInputs& medium);
  /// (source, sample), for the last traces. It is empty unless they are sought.
  NdArray estimated_wavelets() const;
  /// For each sample. They change from trace to trace, and every few periods.
  Tensor random_signs() const;

  /// Fits what lies below a frequency, which may be infinite.
  void set_band(double top);
  /// Adapts the preconditioner to a medium.
  void illuminate(WaveInputs medium);
  /// Gives `residuals` a tangent, by differences, in place of its gradient.
  void use_differences() { differences_ = true; }

  Var residuals(const std::vector<Var>& values, const Var& noise, Accuracy accuracy) override;
  Index data_size() const override { return measured_.traces.size(); }
  double signal() const override { return misfit_.signal(); }
  bool knows_noise() const override { return false; }
  bool sees_scale() const override { return true; }
  int probes() const override;
  double longest_step() const override;
  Tensor sensitivity() const override { return sensitivity_; }
  OptimiserState state() const override;
  void restore(const OptimiserState& state) override;

 private:
  NdArray wavelet_samples() const;

  Var unfiltered(WaveInputs medium) const;
  Var shortened(const Var& traces) const;

  const Survey& survey_;
  const MeasuredTraces& measured_;
  const InversionOptions& options_;
  Device device_;
  std::vector<WaveRegion> regions_;
  std::vector<Parameter> parameters_;
  WaveNetwork network_;
  TraceMisfit misfit_;
  std::optional<WaveletFilter> filter_;
  Tensor wavelets_;  // In the band. Empty for the survey's own.
  Tensor sensitivity_;
  bool differences_ = false;
};

}  // namespace fieldgrad
