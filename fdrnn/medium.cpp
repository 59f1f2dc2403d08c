#include "fdrnn/medium.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "fieldgrad/error.hpp"
#include "kernels/text.hpp"
#include "model/expression.hpp"

namespace fieldgrad {
namespace {

constexpr Index most_along_an_axis = 1'000'000;
constexpr double most_points = 2e9;

// Rounded to 13 digits of the extent, so that "y <= 0.3" holds at the third point of spacing 0.1.
double coordinate(const PointGrid& grid, int axis, Index index) {
  if (axis >= grid.dimension()) return 0;
  const double unit = std::pow(
      10.0,
      13 - std::ceil(std::log10(grid.spacing[axis] * static_cast<double>(grid.points[axis]))));
  return std::round((grid.origin[axis] + grid.spacing[axis] * static_cast<double>(index)) * unit) /
         unit;
}

void evaluate(Expression expression, const PointGrid& grid, double* out) {
  std::array<std::vector<double>, 3> along;
  for (int d = 0; d < 3; ++d) {
    for (Index n = 0; n < (d < grid.dimension() ? grid.points[d] : 1); ++n)
      along.at(d).push_back(coordinate(grid, d, n));
  }
  const bool layered = !expression.uses("x");
  for (const double z : along[2]) {
    for (const double y : along[1]) {
      if (layered) {
        out = std::fill_n(out, along[0].size(), expression({0, y, z}));
      } else {
        for (const double x : along[0]) *out++ = expression({x, y, z});
      }
    }
  }
}

std::string key_of(std::size_t material, const char* name) {
  return fmt::format("material[{}].{}", material, name);
}

}  // namespace

PointGrid resolved_grid(const Survey& survey) {
  PointGrid grid = survey.grid;
  for (const WaveMaterial& material : survey.materials) {
    if (const NdArray* array = material.velocity.array(); array != nullptr && grid.points.empty())
      grid.points.assign(array->shape().rbegin(), array->shape().rend());
  }
  const auto refuse = [&](const char* key, const std::string& message) {
    throw InputError(survey.sources(fmt::format("grid.{}", key)), message);
  };
  if (grid.points.empty())
    refuse("points", "the grid has no size; give points, or a velocity from a file");
  double count = 1;
  for (const Index points : grid.points) count *= static_cast<double>(points);
  if (grid.dimension() > 3 || std::ranges::min(grid.points) < 1 ||
      std::ranges::max(grid.points) > most_along_an_axis || count > most_points)
    refuse("points",
           fmt::format(
               "points = [{}] must have 1 to 3 axes, each of 1 to {} points, and at most {} in all",
               fmt::join(grid.points, ", "), with_commas(most_along_an_axis),
               with_commas(most_points)));
  if (grid.spacing.size() == 1) grid.spacing.resize(grid.points.size(), grid.spacing[0]);
  if (grid.spacing.size() != grid.points.size() ||
      !std::ranges::all_of(grid.spacing, [](double h) { return h > 1e-30 && h < 1e30; }))
    refuse("spacing",
           fmt::format("spacing = [{}] must be positive: one number, or one for each of {} axes",
                       fmt::join(survey.grid.spacing, ", "), grid.dimension()));
  if (grid.origin.empty()) grid.origin.resize(grid.points.size());
  if (grid.origin.size() != grid.points.size() ||
      !std::ranges::all_of(grid.origin, [](double x) { return std::isfinite(x); }))
    refuse("origin", fmt::format("origin = [{}] must have a finite number for each of {} axes",
                                 fmt::join(grid.origin, ", "), grid.dimension()));
  return grid;
}

NdArray on_points(const Value& value, const PointGrid& grid, const std::string& source) {
  const NdArray* array = value.array();
  if (array != nullptr && array->shape() != grid.shape())
    throw InputError(
        source,
        fmt::format("{} has shape {}, but the grid's points need {}, with x last", value.name(),
                    describe_shape(array->shape()), describe_shape(grid.shape())));
  const NdArray values(grid.shape(), Type::float64);
  const std::span out = values.values<double>();
  if (value.expression() != nullptr) {
    evaluate({*value.expression(), source, grid.dimension(), false}, grid, out.data());
  } else if (array != nullptr) {
    for (Index n = 0; n < values.size(); ++n) out[n] = (*array)[n];
  } else {
    std::ranges::fill(out, *value.number());
  }
  return values;
}

NdArray material_map(const Survey& survey, const PointGrid& grid) {
  const NdArray map = on_points(-1, grid, "");
  const std::span owners = map.values<double>();
  for (std::size_t m = 0; m < survey.materials.size(); ++m) {
    const std::string& condition = survey.materials[m].where;
    if (condition.empty()) {
      std::ranges::fill(owners, m);
      continue;
    }
    const std::string source = survey.sources(key_of(m, "where"));
    const NdArray holds = on_points(condition, grid, source);
    if (std::ranges::count(holds.values<double>(), 0) == holds.size())
      throw InputError(source,
                       fmt::format("where = \"{}\" holds at no point from {} to {}", condition,
                                   describe_point(grid, 0), describe_point(grid, map.size() - 1)));
    std::ranges::transform(
        holds.values<double>(), owners, owners.begin(),
        [m](double inside, double owner) { return inside != 0 ? static_cast<double>(m) : owner; });
  }
  if (const auto bare = std::ranges::find(owners, -1); bare != owners.end())
    throw InputError(
        survey.sources("material"),
        fmt::format(
            "no material fills the point at {}; begin with a [[material]] that has no where",
            describe_point(grid, bare - owners.begin())));
  return map;
}

NdArray velocity_of(const Survey& survey, const PointGrid& grid) {
  const bool alone = survey.materials.size() == 1 && survey.materials[0].where.empty();
  const NdArray map = alone ? NdArray() : material_map(survey, grid);
  const double* owners = alone ? nullptr : map.values<double>().data();
  NdArray velocity;
  for (std::size_t m = 0; m < survey.materials.size(); ++m) {
    const std::string source = survey.sources(key_of(m, "velocity"));
    if (!survey.materials[m].velocity)
      throw InputError(source, "velocity is missing; give it a value");
    const NdArray own = on_points(survey.materials[m].velocity, grid, source);
    if (m == 0) velocity = own;
    const std::span values = own.values<double>(), out = velocity.values<double>();
    for (Index n = 0; n < std::ssize(out); ++n) {
      if (!alone && owners[n] != static_cast<double>(m)) continue;
      out[n] = values[n];
      if (!(out[n] > 0 && out[n] < INFINITY))
        throw InputError(source, fmt::format("velocity = {} at {} must be positive and finite",
                                             out[n], describe_point(grid, n)));
    }
  }
  return velocity;
}

Index most_receivers_of(const Survey& survey) {
  Index most = 0;
  for (const Shot& shot : survey.shots) most = std::max(most, std::ssize(shot.receivers));
  return most;
}

std::string describe_point(const PointGrid& grid, Index index) {
  Point point{};
  for (int d = 0; d < grid.dimension(); index /= grid.points[d++])
    point.at(d) = coordinate(grid, d, index % grid.points[d]);
  return fmt::format("({:.9g})", fmt::join(point.begin(), point.begin() + grid.dimension(), ", "));
}

std::string describe_box(const std::vector<double>& lowest, const std::vector<double>& highest) {
  std::vector<std::string> parts;
  parts.reserve(lowest.size());
  for (std::size_t d = 0; d < lowest.size(); ++d)
    parts.push_back(fmt::format("{} from {:.9g} to {:.9g}", "xyz"[d], lowest[d], highest[d]));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace fieldgrad
