#pragma once

#include "fieldgrad/fdrnn/inversion.hpp"

namespace fieldgrad {

/// Compares simulated traces with measured ones.
class TraceMisfit {
 public:
  /// Throws InputError. It keeps a reference to the measurements.
  TraceMisfit(const Survey& survey, const MeasuredTraces& measured, const WaveOutline& outline,
              const Device& device);

  /// Of the traces.
  const Shape& shape() const { return measured_.traces.shape(); }
  /// As float64, with zero for what was not measured.
  NdArray filled(const NdArray& traces) const;
  /// The measured ones so, less any baseline.
  NdArray change() const;
  /// Any traces times the weights and the mute.
  NdArray windowed(const NdArray& traces) const;
  /// That of a sample, as given or as estimated. It is never zero.
  double noise() const { return noise_; }

  /// Sets what is to be fitted. `simulated` is needed to normalise, and is called for a typical
  /// size.
  void aim_at(const NdArray& target, const std::function<Var()>& simulated);
  /// In float64. `noise` is empty, or adds to the data.
  Var residuals(const Var& simulated, const Var& noise) const;
  double signal() const { return signal_; }

 private:
  void weigh(const Survey& survey, const WaveOutline& outline);
  Var within_window(const Var& traces) const;
  Var norms_of(const Var& traces, double floor) const;

  const MeasuredTraces& measured_;
  Device device_;
  // For each trace, and for each sample. Either is empty if all are one.
  Tensor weights_, window_;
  Tensor target_, target_norms_;
  double floor_ = 0, signal_ = 0, noise_ = 0;
};

}  // namespace fieldgrad
