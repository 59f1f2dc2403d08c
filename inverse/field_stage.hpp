#pragma once

#include "inverse/fit.hpp"

namespace fieldgrad {

/// What data of unit variance do to a model's residuals, from a few random probes.
struct NoiseResponse {
  /// With `gradients`, each probe takes an adjoint solve too. With `signs`, the one probe is the
  /// residuals times those, in place of such data.
  NoiseResponse(FitModel& model, const Parameters& parameters, const Tensor& x, bool gradients,
                const Tensor& signs = {});

  /// The residuals' expected sum of squares, and its share for each datum.
  double square = 0, variance = 0;
  /// For each parameter, the root mean square of the misfit's gradient: for its coordinate, and for
  /// its entries of x.
  std::vector<double> of_coordinates, of_entries;
};

/// L-BFGS on the misfit and the fields' roughness, for one assumed level of noise.
///
/// Each weight is a fixed share of the gradient that noise of that level would cause, cell by
/// cell: enough that noise alone makes few jumps. See docs/identification.md.
class FieldStage {
 public:
  struct Settings {
    double noise;
    /// A factor on the weights. It may be zero.
    double smoothing;
    /// As in TotalVariation.
    double knee;
    /// It ends once ten steps gain less than this share of the misfit or of the penalty.
    double tolerance;
    /// It also ends at a residual of this norm.
    double enough;
  };

  /// It keeps references to the first two.
  FieldStage(FitModel& model, const Parameters& parameters, const Tensor& x,
             const Settings& settings);
  FieldStage(FitModel& model, const Parameters& parameters, const OptimiserState& state);
  FieldStage(const FieldStage&) = delete;
  FieldStage& operator=(const FieldStage&) = delete;

  /// Returns false once it has ended.
  bool step();

  /// Takes the residuals under random signs as the noise, which then need be neither white nor
  /// even. Returns whether that has changed a weight.
  bool reweigh(const Tensor& signs);

  const Tensor& x() const { return optimiser_.x(); }
  const Settings& settings() const { return settings_; }
  /// Half the residuals' sum of squares.
  double misfit() const { return misfit_; }
  /// Of a parameter's roughness against that.
  double weight(Index n) const;
  OptimiserState state() const;

 private:
  LbfgsOptions optimiser_options();
  Var penalty(const std::vector<Var>& coordinates) const;

  FitModel& model_;
  const Parameters& parameters_;
  Settings settings_{};
  double variance_ = 0;  // Of a residual.
  std::vector<double> of_coordinates_, of_entries_;
  std::vector<double> losses_;
  double misfit_ = NAN;
  Lbfgs optimiser_;
};

}  // namespace fieldgrad
