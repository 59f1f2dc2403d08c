#pragma once

#include <cmath>

#include "kernels/tensor/descent.hpp"

namespace fieldgrad::material {

/// Random numbers that depend only on a seed and the number of their stream.
class Draws {
 public:
  Draws(std::uint64_t seed, std::uint64_t stream) : seed_(FillRandom::mixed(seed) + stream) {}

  double between(double low, double high) {
    double value = 0;
    FillRandom{FillRandom::mixed(seed_) + count_++, &value}(0);
    return low + (high - low) * (value + 1) / 2;
  }

  /// Uniform in its logarithm.
  double factor(double low, double high) {
    return std::exp(between(std::log(low), std::log(high)));
  }

  /// Uniform on the unit sphere. Entries past the first `count` stay as they are.
  void direction(double* out, int count) {
    double square = 0;
    while (square > 1 || square < 1e-4) {
      square = 0;
      for (int n = 0; n < count; ++n) square += std::pow(out[n] = between(-1, 1), 2);
    }
    for (int n = 0; n < count; ++n) out[n] /= std::sqrt(square);
  }

 private:
  std::uint64_t seed_, count_ = 0;
};

}  // namespace fieldgrad::material
