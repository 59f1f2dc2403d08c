// What every solve checks first, and how it is timed.
#pragma once

#include <chrono>
#include <utility>

#include "fieldgrad/model/problem.hpp"
#include "fieldgrad/physics/options.hpp"

namespace fieldgrad {

/// Each throws InputError. The second checks the physics' own settings too.
void check_options(const SolverOptions& options, const Sources& sources);
void check_settings(const Problem& problem, int dimension, const SolverOptions& options);

/// Runs work(options) with a tolerance of `aim`, unless that is zero. If a tighter one than their
/// own is missed, it runs again with theirs.
template <class Work>
void aim_for(double aim, const SolverOptions& options, const Work& work) {
  SolverOptions aimed = options;
  if (aim > 0) aimed.tolerance = aim;
  try {
    work(aimed);
  } catch (const ConvergenceError&) {
    if (aimed.tolerance >= options.tolerance) throw;
    work(options);
  }
}

class Stopwatch {
 public:
  /// The seconds since the last lap, or since the start.
  double lap() {
    const auto last = std::exchange(last_, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(last_ - last).count();
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace fieldgrad
