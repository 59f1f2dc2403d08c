// What is checked before any heavy work, and timed around it.
#pragma once

#include <chrono>
#include <utility>

#include "fieldgrad/fenn/check.hpp"
#include "model/body.hpp"

namespace fieldgrad {

/// Throws InputError.
void check_options(const SolverOptions& options, const Sources& sources);

/// About how much memory the device needs, if the task holds `extra` bytes for each unknown beside
/// those of a linear solve. Throws ResourceError if it has less.
double require_memory(const Problem& problem, const Geometry& geometry, const Device& device,
                      double extra);

/// All that the body says of an Outline.
Outline outline_of(const Body& body, const Lattice& lattice, double bytes);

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
