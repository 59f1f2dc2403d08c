#include "fdrnn/medium.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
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

void check_keys(const Survey& survey, std::size_t m, const WaveProperty& property) {
  const WaveMaterial& material = survey.materials[m];
  const auto refuse = [&](const char* why) {
    throw InputError(survey.sources(key_of(m, property.name)),
                     fmt::format("{} {}", property.name, why));
  };
  const bool given = static_cast<bool>(material.*property.value),
             elastic = survey.physics == WavePhysics::elastic;
  if (given && material.is_void) refuse("is given for a void, which has no values");
  if (given && !has_property(survey, property))
    refuse(elastic ? "is for acoustic waves; give vp, vs and density"
                   : R"(is for physics = "elastic-wave"; give velocity)");
  if (given || material.is_void || !has_property(survey, property) ||
      property.value == &WaveMaterial::indicator)
    return;
  refuse(property.value == &WaveMaterial::density && !elastic
             ? "is missing; give it to all materials, or to none"
         : property.value == &WaveMaterial::vs
             ? "is missing; give it a value, which is 0 in a fluid"
             : "is missing; give it a value");
}

// `owners` is null if one material fills all points.
NdArray property_of(const Survey& survey, const PointGrid& grid, const double* owners,
                    const WaveProperty& property) {
  const bool indicator = property.value == &WaveMaterial::indicator;
  NdArray all;
  double some = NAN;
  for (std::size_t m = 0; m < survey.materials.size(); ++m) {
    const WaveMaterial& material = survey.materials[m];
    if (material.is_void) continue;
    const std::string source = survey.sources(key_of(m, property.name));
    const NdArray own =
        on_points(material.*property.value ? material.*property.value : Value(1), grid, source);
    if (!all) all = own;
    const std::span values = own.values<double>(), out = all.values<double>();
    for (Index n = 0; n < std::ssize(out); ++n) {
      if (owners != nullptr && owners[n] != static_cast<double>(m)) continue;
      some = out[n] = values[n];
      if (indicator && !(some >= 0 && some <= 1))
        throw InputError(source,
                         fmt::format("indicator = {} at {} must be from 0, for a void, to 1", some,
                                     describe_point(grid, n)));
      if (!property.admits(some)) throw InputError(source, fault_of(property, some, grid, n));
    }
  }
  if (std::isnan(some)) throw InputError(survey.sources("material"), "every point is void");
  const std::span out = all.values<double>();
  for (Index n = 0; owners != nullptr && n < all.size(); ++n) {
    if (survey.materials[static_cast<std::size_t>(owners[n])].is_void)
      out[n] = indicator ? 0 : some;
  }
  return all;
}

}  // namespace

bool has_property(const Survey& survey, const WaveProperty& property) {
  if (property.value == &WaveMaterial::indicator)
    return std::ranges::any_of(survey.materials, may_be_void);
  if (survey.physics == WavePhysics::elastic) return property.value != &WaveMaterial::velocity;
  return property.value == &WaveMaterial::velocity ||
         (property.value == &WaveMaterial::density &&
          std::ranges::any_of(survey.materials, [](const WaveMaterial& material) {
            return static_cast<bool>(material.density);
          }));
}

int order_of(const Survey& survey) {
  if (!survey.stencil.empty()) return 2 * static_cast<int>(survey.stencil.size());
  return std::ranges::all_of(survey.materials, may_be_void) ? 2 : survey.order;
}

PointGrid resolved_grid(const Survey& survey) {
  PointGrid grid = survey.grid;
  for (const WaveMaterial& material : survey.materials) {
    for (const WaveProperty& property : wave_properties) {
      if (const NdArray* array = (material.*property.value).array();
          array != nullptr && grid.points.empty())
        grid.points.assign(array->shape().rbegin(), array->shape().rend());
    }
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
  for (std::size_t m = 0; m < survey.materials.size(); ++m) {
    if (!survey.materials[m].where.empty() && std::ranges::find(owners, m) == owners.end())
      throw InputError(survey.sources(key_of(m, "where")),
                       "later materials cover all of this one; put it after them, or leave it out");
  }
  if (const auto bare = std::ranges::find(owners, -1); bare != owners.end())
    throw InputError(
        survey.sources("material"),
        fmt::format(
            "no material fills the point at {}; begin with a [[material]] that has no where",
            describe_point(grid, bare - owners.begin())));
  return map;
}

WaveMedium medium_of(const Survey& survey, const PointGrid& grid) {
  for (const WaveProperty& property : wave_properties) {
    for (std::size_t m = 0; m < survey.materials.size(); ++m) check_keys(survey, m, property);
  }
  const bool alone = survey.materials.size() == 1 && survey.materials[0].where.empty();
  const NdArray map = alone ? NdArray() : material_map(survey, grid);
  const double* owners = alone ? nullptr : map.values<double>().data();
  WaveMedium medium;
  for (const WaveProperty& property : wave_properties) {
    if (has_property(survey, property))
      medium[property.name] = property_of(survey, grid, owners, property);
  }
  if (survey.physics != WavePhysics::elastic) return medium;
  const std::span vp = medium["vp"].values<double>(), vs = medium["vs"].values<double>();
  for (Index n = 0; n < std::ssize(vp); ++n) {
    const auto m = static_cast<std::size_t>(alone ? 0 : owners[n]);
    if (!(vs[n] < most_shear_ratio * vp[n]) && !survey.materials[m].is_void)
      throw InputError(survey.sources(key_of(m, "vs")), fault_of_speeds(vp[n], vs[n], grid, n));
  }
  return medium;
}

std::vector<Var> weights_of(const WaveInputs& medium) {
  if (!medium.density && !medium.indicator) return {medium.velocity};
  if (medium.velocity) {
    const Var stiffness = !medium.density    ? medium.indicator
                          : medium.indicator ? medium.indicator / medium.density
                                             : reciprocal(medium.density);
    return {stiffness / square(medium.velocity), stiffness};
  }
  const Var mass = medium.indicator ? medium.indicator * medium.density : medium.density;
  const Var shear = mass * square(medium.vs);
  return {mass, shear, mass * square(medium.vp) - 2 * shear};
}

std::vector<Tensor> values_of(const std::vector<Var>& weights) {
  std::vector<Tensor> values(weights.size());
  std::ranges::transform(weights, values.begin(), &Var::value);
  return values;
}

std::string fault_of(const WaveProperty& property, double value, const PointGrid& grid,
                     Index point) {
  return fmt::format("{} = {} at {} must be {} and finite", property.name, value,
                     describe_point(grid, point),
                     property.may_be_zero ? "zero or positive," : "positive");
}

std::string fault_of_speeds(double vp, double vs, const PointGrid& grid, Index point) {
  return fmt::format(
      "vs = {:g} and vp = {:g} at {} give a bulk modulus of {:.3g} times the density, which must "
      "be positive; vs must be below {:.3f} vp",
      vs, vp, describe_point(grid, point), vp * vp - 4 * vs * vs / 3, most_shear_ratio);
}

int components_heard(const Survey& survey) {
  const auto heard =
      std::ranges::find_if(survey.shots, [](const Shot& shot) { return !shot.receivers.empty(); });
  return survey.physics != WavePhysics::elastic ||
                 (heard != survey.shots.end() && !heard->receivers[0].direction.empty())
             ? 1
             : resolved_grid(survey).dimension();
}

Shape traces_shape_of(const Survey& survey) {
  Shape shape{std::ssize(survey.shots), most_receivers_of(survey), survey.samples};
  if (const int components = components_heard(survey); components > 1) shape.push_back(components);
  return shape;
}

Var by_channel(const Var& traces) {
  const Shape& shape = traces.shape();
  if (shape.size() < 4) return traces;
  std::vector<Var> parts;
  parts.reserve(shape[3]);
  for (Index c = 0; c < shape[3]; ++c)
    parts.push_back(reshape(slice(traces, 3, c, c + 1), {shape[0], shape[1], shape[2]}));
  return reshape(concatenate(parts, 2), {shape[0], shape[1] * shape[3], shape[2]});
}

Var by_receiver(const Var& channels, int components) {
  if (components == 1) return channels;
  const Index shots = channels.shape()[0], receivers = channels.shape()[1] / components,
              samples = channels.shape()[2];
  const Var joined = reshape(channels, {shots, receivers, components * samples, 1});
  std::vector<Var> parts;
  parts.reserve(components);
  for (Index c = 0; c < components; ++c)
    parts.push_back(slice(joined, 2, c * samples, (c + 1) * samples));
  return concatenate(parts, 3);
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
