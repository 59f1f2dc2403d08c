#pragma once

#include "fieldgrad/fdrnn/inversion.hpp"

namespace fieldgrad {

/// On the host, in float64: what simulated traces times the window should be.
struct Aim {
  NdArray target;
  /// For each sample, and for each trace. Either is empty if all are one.
  NdArray window, weights;
  /// If there is one, each trace is first divided by its norm, which is at least this.
  std::optional<double> floor;
};

/// Compares simulated traces with measured ones. It takes and gives them `by_channel`.
class TraceMisfit {
 public:
  /// Throws InputError.
  TraceMisfit(const Survey& survey, const MeasuredTraces& measured, const WaveOutline& outline,
              const Device& device);

  /// Of the traces.
  const Shape& shape() const { return measured_.traces.shape(); }
  /// The baseline, or without one the traces: as float64, with zero for what was not measured.
  NdArray earliest() const {
    return filled(measured_.baseline ? measured_.baseline : measured_.traces);
  }
  /// The measured ones so, less any baseline.
  NdArray change() const;
  /// Any traces times the weights and the mute.
  NdArray windowed(const NdArray& traces) const;
  /// That of a sample, as given or as estimated. It is never zero.
  double noise() const { return noise_; }

  /// Sets what is to be fitted. To normalise, it takes a typical size from `simulated`.
  void aim_at(const NdArray& target, const Var& simulated);
  /// In float64. `noise` is empty, or adds to the data.
  Var residuals(const Var& simulated, const Var& noise) const;
  double signal() const { return signal_; }
  /// That which is set, or that of other traces as they are.
  Aim aim(const NdArray& other = {}) const;
  /// Sentences on a gain or an offset that explains most of the difference from these traces.
  std::vector<std::string> diagnose(const Var& simulated) const;

 private:
  NdArray filled(const NdArray& traces) const;
  void weigh(const Survey& survey, const WaveOutline& outline);
  Var within_window(const Var& traces) const;
  Var norms_of(const Var& traces, double floor) const;

  MeasuredTraces measured_;
  Device device_;
  // For each trace, and for each sample. Either is empty if all are one.
  Tensor weights_, window_;
  Tensor target_, target_norms_;
  double floor_ = 0, signal_ = 0, noise_ = 0;
};

}  // namespace fieldgrad
