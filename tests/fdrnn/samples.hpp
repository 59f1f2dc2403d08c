// Small surveys.
#pragma once

#include <numbers>
#include <utility>

#include "tests/autodiff/derivatives.hpp"
#include "tests/fenn/samples.hpp"

namespace fieldgrad {

inline const WaveOptions in_double{.precision = Type::float64};

inline double relative(const Var& found, const Var& expected) {
  const Var exact = cast(expected, Type::float64);
  return norm(cast(found, Type::float64) - exact) / norm(exact);
}

/// A sharp inclusion in unequal cells, with substeps, and stations between points next to the
/// sides.
inline Survey awkward(std::vector<Index> points, int order, std::array<Side, 6> sides = {},
                      Index samples = 24) {
  const std::size_t dimension = points.size();
  const auto at = [&](double x, double y, double z) {
    std::vector<double> position{x, 1.2 * y, 0.9 * z};
    position.resize(dimension);
    for (std::size_t d = 0; d < dimension; ++d) position[d] *= static_cast<double>(points[d] - 1);
    return position;
  };
  std::vector<double> spacing{1, 1.2, 0.9};
  spacing.resize(dimension);
  std::fill(sides.begin() + 2 * std::ssize(points), sides.end(), Side::absorbing);
  return {.grid = {points, spacing},
          .materials = {{.velocity = 1}, {.where = "x > 3 && x < 7", .velocity = 2.5}},
          .step = 0.5,
          .samples = samples,
          .wavelet = {.ricker = 0.2, .delay = 4},
          .shots = {{{{at(0.03, 0.9, 0.5)},
                      {.position = at(0.5, 0.5, 0.5), .size = at(0.2, 0, 0.1), .delay = 0.3}},
                     {{at(0.1, 0.97, 0.3)}, {at(0.6, 0.4, 0.98)}}},
                    {{{at(0.96, 0.02, 0.1)}}, {{at(0.9, 0.1, 0.02)}}},
                    {{{at(0.4, 0.5, 0.6)}}, {{at(0.3, 0.5, 0.5), at(0.1, 0.2, 0)}}}},
          .order = order,
          .sides = sides,
          .layer = 5};
}

/// The same with a jump in density, a void, and an indicator.
inline Survey with_density(Survey survey) {
  survey.materials[0].density = "1 + 0.05 * x";
  survey.materials[1].density = 2;
  survey.materials.push_back({.where = "x == 2", .velocity = 1, .density = 1, .indicator = 0.3});
  survey.materials.push_back(
      {.where = survey.grid.dimension() > 1 ? "x == 6 && y < 2" : "x == 6", .is_void = true});
  return survey;
}

/// And as a solid with a fluid, an explosion and forces.
inline Survey as_solid(Survey survey, bool holes = true) {
  if (holes) survey = with_density(survey);
  survey.physics = WavePhysics::elastic;
  for (WaveMaterial& material : survey.materials) {
    if (material.is_void) continue;
    material.vp = std::exchange(material.velocity, {});
    material.vs = 0.55 * *material.vp.number();
    if (!material.density) material.density = 1.5;
  }
  if (holes)
    survey.materials.push_back({.where = "x > 10 && y < 3", .vp = 1, .vs = 0, .density = 1});
  std::vector force{0.6, -0.8, 0.3};
  force.resize(survey.grid.dimension());
  for (Shot& shot : survey.shots) shot.sources[0].force = force;
  survey.shots[0].sources[1].explosive = true;
  return survey;
}

inline double ricker(double time, double frequency) {
  const double square = std::pow(std::numbers::pi * (frequency * time - 1.5), 2);
  return (1 - 2 * square) * std::exp(-square);
}

}  // namespace fieldgrad
