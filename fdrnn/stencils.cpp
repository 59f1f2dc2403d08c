#include "fdrnn/stencils.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numbers>

#include "fieldgrad/error.hpp"
#include "kernels/wave/lattice.hpp"

namespace fieldgrad {
namespace {

// Wave n of so many has 2 * waves / n points per wavelength.
constexpr int waves = 1024;

double wavenumber(int n) { return std::numbers::pi * n / waves; }

// What stands for the square of the wavenumber.
double symbol(const Stencil& stencil, int n) {
  double sum = 0;
  for (int r = 1; r <= std::ssize(stencil); ++r)
    sum += 4 * stencil[r - 1] * std::pow(std::sin(r * wavenumber(n) / 2), 2);
  return sum;
}

}  // namespace

Stencil stencil_of(int order) {
  const int reach = order / 2;
  Stencil weights;
  double ratio = -1;
  for (int r = 1; r <= reach; ++r) {
    ratio *= -static_cast<double>(reach - r + 1) / (reach + r);
    weights.push_back(2 * ratio / (r * r));
  }
  return weights;
}

std::vector<double> slope_of(int order) {
  std::vector<double> weights;
  for (int far = 1; far < order; far += 2) {
    double& weight = weights.emplace_back(1.0 / far);
    for (int other = 1; other < order; other += 2)
      weight *= other == far ? 1 : static_cast<double>(other * other) / (other * other - far * far);
  }
  return weights;
}

void check_stencil(const Stencil& stencil, const std::string& source) {
  if (stencil.empty() || stencil.size() > most_reach)
    throw InputError(source, fmt::format("stencil = [{:g}] must have the weights of the neighbours "
                                         "at 1 to {} points, without the centre's",
                                         fmt::join(stencil, ", "), most_reach));
  for (int n = waves; n >= 1; --n) {
    if (const double value = symbol(stencil, n); !(value > 0 && value < 1e6))
      throw InputError(source,
                       fmt::format("stencil = [{:g}] is unstable for any step: it multiplies a "
                                   "wave of {:.3g} points by {:.3g}, which must be "
                                   "negative. Give the weights of the neighbours, from the "
                                   "nearest, without the centre's",
                                   fmt::join(stencil, ", "), 2.0 * waves / n, -value));
  }
}

double steepest_of(const Stencil& stencil) {
  double most = 0;
  for (int n = 1; n <= waves; ++n) most = std::max(most, symbol(stencil, n));
  return most;
}

double steepest_of_slope(int order) {
  double sum = 0;
  for (const double weight : slope_of(order)) sum += 2 * std::abs(weight);
  return sum * sum;
}

double stable_distance(double steepest, const PointGrid& grid) {
  double sum = 0;
  for (const double spacing : grid.spacing) sum += steepest / (spacing * spacing);
  return 2 / std::sqrt(sum);
}

double least_points_per_wavelength(const Stencil& stencil) {
  int n = 1;
  while (n <= waves && std::abs(std::sqrt(symbol(stencil, n)) / wavenumber(n) - 1) <= 0.01) ++n;
  return n == 1 ? INFINITY : std::round(20.0 * waves / (n - 0.5)) / 10;
}

}  // namespace fieldgrad
