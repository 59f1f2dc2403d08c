#include "io/segy/scalars.hpp"

#include "io/segy/fields.hpp"

namespace fieldgrad::segy {

Scaling best_scaling(std::span<const double> values, double limit) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  const double negligible = 1e-14 * largest;
  Scaling best;
  const auto consider = [&](int scalar) {
    Scaling scaling{.scalar = scalar, .error = 0};
    if (best.error <= negligible || scaling.stored(largest) > limit) return;
    for (const double value : values) {
      scaling.error =
          std::max(scaling.error, std::abs(scaled(scaling.stored(value), scalar) - value));
    }
    if (scaling.error < best.error - negligible) best = scaling;
  };
  // 1 comes first, because some programs ignore the scalars.
  for (const int scalar : {1, -10, -100, -1000, -10000, 10, 100, 1000, 10000}) consider(scalar);
  // The standard lists only powers of ten, but the field holds any divisor up to 32,768.
  if (best.error > 1e-5 * largest) {
    for (const int scalar : {-20000, -25000, -30000, -32000}) consider(scalar);
  }
  return best;
}

}  // namespace fieldgrad::segy
