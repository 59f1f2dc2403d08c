// What is sought in a fit, and what is found. See docs/identification.md.
#pragma once

#include <array>
#include <cmath>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "fieldgrad/kernels/archive.hpp"

namespace fieldgrad {

/// A value of the problem that is sought. The fit starts from what the problem gives it.
struct Unknown {
  /// A `network` is a field that a convolutional network generates.
  enum class Kind { constant, field, network };

  /// As for Inputs.
  std::string key;
  Kind kind = Kind::constant;
  std::optional<std::array<double, 2>> bounds{};
  /// An earlier Estimate::network to start from.
  Archive network{};
};

/// `sharp` is the logarithm of total variation. It keeps the height of jumps, and turns gradual
/// changes into steps.
enum class Regulariser { total_variation, sharp, none };

struct FitOptions {
  /// A budget. Spending it is no error.
  int iterations = 3000;
  /// How far from the optimum it may end, beside what the noise leaves open.
  double tolerance = 1e-3;
  Regulariser regulariser = Regulariser::total_variation;
  /// A factor on the regulariser's weight.
  double smoothing = 1;
  /// If not empty, a long, stopped or unfinished fit saves its state there, and the same fit goes
  /// on from it.
  std::filesystem::path checkpoint{};
  /// Called with the iteration and the misfit. It may throw to stop the work.
  std::function<void(int, double)> progress{};
};

struct Estimate {
  std::string key;
  Unknown::Kind kind = Unknown::Kind::constant;
  bool determined = true;
  /// The data would take a constant past this bound.
  bool on_bound = false;
  /// Of a constant. Both are NaN unless it is determined, and the second is if any field is sought.
  double value = NAN, standard_error = NAN;
  /// The regulariser's weight against the misfit, for a field.
  double weight = 0;
  /// The misfit's derivative for a constant, if that was asked for.
  double gradient = NAN;
  Archive network{};
};

/// Of two unknowns that are not determined by themselves. A field counts as its geometric mean.
struct Ratio {
  std::string above, below;
  double value, standard_error;
};

struct FitResult {
  std::vector<Estimate> unknowns;
  std::vector<Ratio> ratios;
  /// Between the unknowns. NaN for those that have no standard error.
  std::vector<std::vector<double>> correlations;
  /// False if all moduli could be multiplied by any one factor.
  bool scale_determined = true;

  bool converged = false;
  int iterations = 0;
  /// Half the sum of the squared residuals, each over its noise if that is given.
  double misfit = 0;
  /// The noise that the residuals imply: as a multiple of the given one, if there is one.
  double noise = NAN;
  /// The misfit at the start, and after each iteration.
  std::vector<double> history;
  /// Sentences that the user should see.
  std::vector<std::string> notes;
};

}  // namespace fieldgrad
