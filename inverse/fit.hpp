// Fits any differentiable model to data.
#pragma once

#include "fieldgrad/model/problem.hpp"
#include "fieldgrad/physics/inputs.hpp"
#include "inverse/parameters.hpp"

namespace fieldgrad {

class FitModel {
 public:
  virtual ~FitModel() = default;

  /// The flat residuals, each over its noise if that is known, for one value of each parameter.
  /// `noise` is empty, or adds to the data in units of their standard deviations.
  virtual Var residuals(const std::vector<Var>& values, const Var& noise, Accuracy accuracy) = 0;
  virtual Index data_size() const = 0;
  /// The norm that the residuals would have for a model that explained nothing.
  virtual double signal() const = 0;
  virtual bool knows_noise() const = 0;
  /// False if scaling all moduli surely changes nothing.
  virtual bool sees_scale() const = 0;

  /// Where its solvers start.
  virtual OptimiserState state() const = 0;
  virtual void restore(const OptimiserState& state) = 0;

  /// Starts to try, each with a number for every constant, if a fit leaves more than noise.
  virtual std::vector<std::vector<double>> other_starts() const { return {}; }
  /// How far the residuals exceed what is noise by their differences between neighbours. It is
  /// about one for noise, and NaN if that cannot be told.
  virtual double coherence(const std::vector<Var>& /*values*/) { return NAN; }

  /// How many draws of noise show its effect.
  virtual int probes() const { return 4; }
  /// The most that one step may change a coordinate.
  virtual double longest_step() const { return 1; }
  /// A guess at the misfit's curvature for each entry of a field, beside that of a typical one. May
  /// be empty.
  virtual Tensor sensitivity() const { return {}; }

  /// A far cheaper model, if there is one, that has the same optimum for clean data.
  virtual FitModel* shortcut() { return nullptr; }
};

struct Fitted {
  FitResult result;
  /// Of each parameter, determined or not.
  std::vector<Var> values;
};

/// Throws InputError.
void check_options(const FitOptions& options, const Sources& sources);

Fitted fit(FitModel& model, const std::vector<Parameter>& parameters, const FitOptions& options);

/// For a Checkpoint, given the residuals at the start, which depend on all of the model and of the
/// data.
std::vector<double> fingerprint_of(const Var& residuals, double signal,
                                   const Parameters& parameters, const FitOptions& options);
std::string budget_note(const FitOptions& options);
/// For a misfit and its gradient for each parameter's value, at their starts.
FitResult gradient_result(const std::vector<Parameter>& parameters, double misfit,
                          const std::vector<Tensor>& gradients);

/// Data of unit variance to probe a model with: signs that depend on the seed alone.
Tensor random_signs(const Device& device, Index count, int seed);

}  // namespace fieldgrad
