#include "hidenn/separated/system.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "hidenn/separated/modes.hpp"
#include "kernels/text.hpp"
#include "model/composition.hpp"

namespace fieldgrad::separated {
namespace {

// The error is found as a difference of sums of squares, so half the digits are lost.
constexpr double least_tolerance = 1e-6;
constexpr Index most_cells = 100'000;
constexpr int most_modes = 256;
// The share of the tolerance that materials and loads may take.
constexpr double data_share = 0.1;

void check_choices(const Problem& problem, const SeparatedOptions& options) {
  const auto refuse = [&](const char* key, const std::string& why) {
    throw InputError(problem.sources(key), why);
  };
  if (problem.physics != Physics::heat && problem.physics != Physics::elasticity)
    refuse("physics",
           "a separated solution is for \"heat\" and \"elasticity\"; leave out [basis] modes and "
           "tolerance");
  if (options.modes && (*options.modes < 1 || *options.modes > most_modes))
    refuse("basis.modes",
           fmt::format("modes = {} must be from 1 to {}", *options.modes, most_modes));
  if (options.tolerance && !(*options.tolerance >= least_tolerance && *options.tolerance < 1))
    refuse("basis.tolerance",
           fmt::format("tolerance = {} must be below 1, and at least {}, below which rounding "
                       "hides the error of a separated solution",
                       *options.tolerance, least_tolerance));
  if (options.sweeps < 1)
    refuse("basis.sweeps", fmt::format("sweeps = {} must be at least 1", options.sweeps));
  if (std::ssize(options.parameters) > most_parameters)
    refuse("parameters", fmt::format("there are {} parameters, and the limit is {}",
                                     options.parameters.size(), most_parameters));
  check(options.parameters, problem.sources);
}

}  // namespace

System::System(const Problem& problem, const SeparatedOptions& its_options,
               const std::vector<VectorXd>& nodes)
    : setting{problem, Geometry(problem), names_of(its_options.parameters)},
      options(its_options),
      accuracy{data_share * options.tolerance.value_or(usual_tolerance)} {
  const Grid& grid = setting.geometry.grid();
  check_choices(problem, options);
  if (std::ranges::max(grid.cells) > most_cells)
    throw InputError(
        problem.sources("grid.cells"),
        fmt::format("a separated solution takes at most {} cells along an axis, beyond "
                    "which rounding spoils it; use fewer, and [basis] order",
                    with_commas(most_cells)));
  check(options.basis, grid.cells, problem.sources);
  law = plan_storage(problem, grid.dimension(), problem.physics != Physics::heat).law;
  if (options.progress) accuracy.activity = [this] { options.progress({"separating", 0, 1}); };
  pinned.resize(dimension());

  const std::vector<std::vector<Index>> interfaces = find_interfaces(*this);
  for (int d = 0; d < dimension(); ++d) {
    const auto even = [&](Index n) { return unmoved(d, n, 0).position; };
    lines.emplace_back(
        nodes.empty() ? VectorXd(VectorXd::NullaryExpr(grid.cells[d] + 1, even)) : nodes[d],
        options.basis, interfaces[d], least_points(options.move_nodes));
    pinned[d].insert(interfaces[d].begin(), interfaces[d].end());
    pinned[d].insert({0, grid.cells[d]});
  }
  for (const ParameterRange& range : options.parameters) lines.emplace_back(range);
  separate_materials(*this);
  separate_loads(*this);
  separate_supports(*this);
}

std::vector<Stations> System::stations(int side) const {
  std::vector<Stations> all(lines.size());
  std::ranges::transform(lines, all.begin(), &Line::stations);
  if (side >= 0) all[side / 2] = {unmoved(side / 2, node_of(side) - side % 2, side % 2)};
  return all;
}

std::vector<VectorXd> System::ones() const {
  std::vector<VectorXd> all;
  all.reserve(lines.size());
  for (const Line& line : lines) all.emplace_back(VectorXd::Ones(line.size()));
  return all;
}

Station System::unmoved(int axis, Index cell, double local) const {
  Site site{};
  site.at(axis) = static_cast<int>(cell);
  return {cell, local, setting.geometry.position(site, {local, local, local}).at(axis)};
}

void System::pin(const Quantity& quantity, const std::string& key) {
  if (options.move_nodes && (quantity.has_array() || quantity.has_oblique_jump())) {
    throw InputError(setting.problem.sources(key),
                     fmt::format("move_nodes would change {}, which {}; leave one of them out", key,
                                 quantity.has_array() ? "belongs to the cells as they are"
                                                      : "jumps across more than one axis"));
  }
  for (int d = 0; d < dimension(); ++d)
    pinned[d].insert(quantity.jump_nodes(d).begin(), quantity.jump_nodes(d).end());
}

std::vector<int> sides_of(const Selection& selection, const std::string& key,
                          const System& system) {
  std::vector<std::string> names(2 * system.dimension());
  for (int side = 0; side < 2 * system.dimension(); ++side)
    names[side] = fmt::format("{}{}", "xyz"[side / 2], side % 2 == 0 ? "min" : "max");
  const auto refuse = [&](const std::string& why) {
    throw InputError(system.setting.problem.sources(key),
                     fmt::format("{}; give any of {}", why, fmt::join(names, ", ")));
  };
  if (!selection) refuse("on is missing");
  std::set<int> sides;
  for (const std::string& name : selection.sides) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end())
      refuse(fmt::format("on = \"{}\" is no side, which a separated solution needs", name));
    sides.insert(static_cast<int>(found - names.begin()));
  }
  return {sides.begin(), sides.end()};
}

}  // namespace fieldgrad::separated
