// What the trainings by Adam share.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

namespace fieldgrad {

/// The share of the highest rate, once that share of the steps is `done`. It rises quickly, and
/// falls as a cosine.
inline double rate_share(double done) {
  return std::min(done / 0.02, 1.0) * (1 + std::cos(std::numbers::pi * done)) / 2;
}

/// Unlike std::shuffle, it is the same in every standard library.
template <class T>
void reorder(std::vector<T>& items, std::mt19937_64& random) {
  for (std::size_t n = items.size(); n > 1; --n) std::swap(items[n - 1], items[random() % n]);
}

}  // namespace fieldgrad
