#include "fenn/apparent.hpp"

#include <fmt/format.h>

namespace fieldgrad {
namespace {

// The one fix that gives a side a uniform value of `component`.
std::optional<std::size_t> plate(const Problem& problem, Value Fix::* component, int axis,
                                 const char* end) {
  const std::vector side{fmt::format("{}{}", "xyz"[axis], end)};
  const auto found = std::ranges::find_if(problem.fixes, [&](const Fix& fix) {
    return fix.on.sides == side && fix.on.condition.empty() && (fix.*component).number() != nullptr;
  });
  if (found == problem.fixes.end()) return {};
  return found - problem.fixes.begin();
}

// `flows` holds each fix's reaction in that component. No other fix may prescribe it.
std::optional<double> between_plates(const Problem& problem, const Grid& grid,
                                     Value Fix::* component, int axis,
                                     const std::function<double(std::size_t)>& flows) {
  const auto lower = plate(problem, component, axis, "min");
  const auto upper = plate(problem, component, axis, "max");
  const auto prescribes = [&](const Fix& fix) { return static_cast<bool>(fix.*component); };
  if (!lower || !upper || std::ranges::count_if(problem.fixes, prescribes) != 2) return {};
  const double difference =
      *(problem.fixes[*upper].*component).number() - *(problem.fixes[*lower].*component).number();
  if (difference == 0) return {};
  double length_per_area = 1 / problem.thickness;
  for (int d = 0; d < grid.dimension(); ++d) {
    const double length = static_cast<double>(grid.cells[d]) * grid.spacing_along(d);
    length_per_area *= d == axis ? length : 1 / length;
  }
  return (flows(*upper) - flows(*lower)) / 2 / difference * length_per_area;
}

}  // namespace

void add_apparent_properties(const Problem& problem, const Grid& grid, Solution& solution) {
  if (!problem.loads.empty()) return;
  constexpr std::array displacements{&Fix::ux, &Fix::uy, &Fix::uz};
  for (int axis = 0; axis < grid.dimension(); ++axis) {
    if (problem.physics == Physics::heat && !solution.apparent_conductivity) {
      solution.apparent_conductivity =
          between_plates(problem, grid, &Fix::temperature, axis,
                         [&](std::size_t fix) { return solution.heat_flows[fix]; });
    }
    // Nothing may move the body but the plates.
    const bool uniaxial = std::ranges::all_of(problem.fixes, [&](const Fix& fix) {
      return std::ranges::all_of(displacements, [&](auto other) {
        const Value& value = fix.*other;
        return other == displacements.at(axis) || !value ||
               (value.number() != nullptr && *value.number() == 0);
      });
    });
    if (problem.physics == Physics::elasticity && uniaxial && !solution.apparent_modulus) {
      solution.apparent_modulus =
          between_plates(problem, grid, displacements.at(axis), axis,
                         [&](std::size_t fix) { return solution.reactions[fix][axis]; });
    }
  }
}

}  // namespace fieldgrad
