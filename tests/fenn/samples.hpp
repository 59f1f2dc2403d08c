// Small problems, and comparisons with closed forms.
#pragma once

#include <cmath>
#include <functional>
#include <random>

#include "fieldgrad/fieldgrad.hpp"
#include "tests/devices.hpp"

namespace fieldgrad {

using Formula = std::function<std::vector<double>(double, double, double)>;

/// The L2 error of a field against a formula in x, y, z, relative to the formula's norm, over the
/// places where the field is not NaN.
inline double error_of(const Fields& fields, Field which, const Formula& exact) {
  const Grid& grid = fields.grid();
  const NdArray values = fields.field(which);
  const int extra = which == Field::displacement || which == Field::temperature ? 1 : 0;
  const Index nx = grid.cells[0] + extra;
  const Index ny = grid.cells[1] + extra;
  const auto entries = std::ssize(exact(0, 0, 0));
  const auto at = [&](int d, Index i) {
    return d < grid.dimension()
               ? grid.origin[d] + (static_cast<double>(i) + 0.5 * (1 - extra)) * grid.spacing[d]
               : 0;
  };
  double error = 0;
  double norm = 0;
  for (Index n = 0; n < values.size() / entries; ++n) {
    const std::vector<double> expected =
        exact(at(0, n % nx), at(1, n / nx % ny), at(2, n / nx / ny));
    for (Index c = 0; c < entries && !std::isnan(values[n * entries]); ++c) {
      error += std::pow(values[n * entries + c] - expected[c], 2);
      norm += expected[c] * expected[c];
    }
  }
  return std::sqrt(error / norm);
}

inline Formula uniform(const std::vector<double>& values) {
  return [values](double, double, double) { return values; };
}

/// The L2 distance of `a` times a factor from `b`, relative to b. NaN must stand against NaN.
inline double distance(const NdArray& a, const NdArray& b, double factor = 1) {
  if (a.shape() != b.shape()) return INFINITY;
  double error = 0;
  double norm = 0;
  for (Index n = 0; n < a.size(); ++n) {
    if (std::isnan(a[n]) && std::isnan(b[n])) continue;
    error += std::pow(factor * a[n] - b[n], 2);
    norm += b[n] * b[n];
  }
  return std::sqrt(error / norm);
}

inline NdArray flattened(const Matrix& rows) {
  std::vector<double> values;
  for (const std::vector<double>& row : rows) values.insert(values.end(), row.begin(), row.end());
  return {{std::ssize(values)}, values};
}

inline double distance(const Matrix& a, const Matrix& b, double factor = 1) {
  return distance(flattened(a), flattened(b), factor);
}

/// Each cell is 1 with that probability, else 0.
inline NdArray random_labels(const Shape& shape, double share, std::uint32_t seed) {
  NdArray image(shape, Type::uint8);
  std::mt19937 random(seed);
  for (std::uint8_t& label : image.values<std::uint8_t>())
    label = static_cast<double>(random()) < share * 0x1p32 ? 1 : 0;
  return image;
}

inline Fix clamp(const Selection& on) { return {.on = on, .ux = 0, .uy = 0, .uz = 0}; }

inline auto near(const std::vector<double>& values, double within) {
  return testing::Pointwise(testing::DoubleNear(within), values);
}

inline auto has_note(const std::string& text) {
  return testing::Contains(testing::HasSubstr(text));
}

}  // namespace fieldgrad
