#include "solvers/error_estimate.hpp"

#include <algorithm>
#include <limits>

namespace fieldgrad {
namespace {

constexpr double search_factor = 0.9;
// Porous bodies have soft modes that show themselves late. At one half, a run on a battery
// electrode stopped with twice the error that it claimed.
constexpr double safety = 0.25;

}  // namespace

void ErrorEstimate::add_step(double length, double beta) {
  // A diagonal entry of the Lanczos matrix, which lies within the spectrum.
  const double entry = 1 / length + (steps_.empty() ? 0 : beta / steps_.back().length);
  if (largest_ == 0) smallest_ = entry;
  largest_ = std::max(largest_, entry);
  steps_.push_back({length, beta});
  while (slack(smallest_) <= 0 && smallest_ > 1e-30 * largest_) smallest_ *= search_factor;
}

double ErrorEstimate::slack(double node) const {
  double gap = 1 / node - steps_.front().length;
  for (std::size_t k = 1; k < steps_.size() && gap > 0; ++k) {
    gap = gap / (node * gap + steps_[k].beta) - steps_[k].length;
  }
  return gap;
}

double ErrorEstimate::squared_error(double rz, double beta) const {
  if (rz == 0) return 0;
  if (largest_ == 0) return std::numeric_limits<double>::infinity();
  const double node = std::min(safety * smallest_, hidden_ * largest_);
  if (steps_.empty()) return rz / node;
  const double gap = slack(node);
  return gap > 0 ? rz * gap / (node * gap + beta) : rz / node;
}

}  // namespace fieldgrad
