#include "hidenn/loads.hpp"

#include <utility>

#include <fmt/format.h>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "hidenn/quadrature.hpp"
#include "kernels/tensor/extremes.hpp"

namespace fieldgrad {
namespace {

bool is_on_surface(const Slot& slot) { return slot.name != "body" && slot.name != "source"; }

bool covers(const std::vector<Piece>& pieces, const std::vector<Index>& rising_nodes) {
  std::vector<bool> covered(rising_nodes.back() + 1);
  for (const Piece& piece : pieces) {
    for (const Index node : piece.corners()) covered.at(node) = true;
  }
  return std::ranges::all_of(rising_nodes, [&](Index node) { return covered[node]; });
}

}  // namespace

std::vector<Piece> cells_where(const Topology& topology, const std::function<bool(Index)>& test) {
  std::vector<Piece> cells;
  for (Index cell = 0; cell < topology.cells(); ++cell) {
    if (test(cell)) cells.push_back(topology.cell(cell));
  }
  return cells;
}

Var MeshConvection::losses(const Var& temperature) const {
  return stack({region->to_nodes(conductance * region->at_points(row(temperature, 0)))});
}

LoadIntegrals::LoadIntegrals(const Problem& problem, const Topology& topology,
                             const MeshModel& model, const Device& device)
    : problem_(problem), topology_(topology), model_(model), device_(device) {
  for (int index = 0; index < std::ssize(problem.loads); ++index) {
    const std::optional<Convection>& convection = problem.loads[index].convection;
    if (convection && !(convection->coefficient && convection->ambient))
      throw InputError(problem.sources(fmt::format("load[{}].convection", index)),
                       "convection needs both a coefficient and an ambient temperature");
    for (const bool on_surface : {true, false}) {
      std::vector<Slot> slots = slots_of(problem, Slot::Part::load, index);
      std::erase_if(slots, [&](const Slot& slot) {
        return !slot.acts_on(model.law.solid) || is_on_surface(slot) != on_surface;
      });
      if (slots.empty()) continue;
      const std::shared_ptr<const Region> region = region_of(slots, on_surface);
      for (const Slot& slot : slots) terms_.push_back({slot, value_at(problem, slot), region});
    }
  }
}

std::shared_ptr<const Region> LoadIntegrals::region_of(const std::vector<Slot>& slots,
                                                       bool on_surface) const {
  const std::string key = fmt::format("load[{}].on", slots[0].index);
  const auto any = [&](const auto& test) { return std::ranges::any_of(slots, test); };
  std::vector<Piece> pieces;
  if (on_surface) {
    const MeshSelected selected(problem_.loads[slots[0].index].on, key, problem_.sources, topology_,
                                model_.surface);
    pieces = selected.faces.empty() ? selected.edges : selected.faces;
    for (std::size_t n = 0;
         n < selected.nodes.size() && selected.faces.empty() && selected.edges.empty(); ++n)
      pieces.push_back({.nodes = {static_cast<std::int32_t>(selected.nodes[n])}});
    if (problem_.loads[slots[0].index].on.sides.size() > 1 && !covers(pieces, selected.nodes))
      throw InputError(problem_.sources(key),
                       "on mixes faces, edges and points, over which one load cannot be spread; "
                       "give each its own [[load]]");
    if (selected.faces.empty() && any([](const Slot& slot) { return slot.name != "force"; })) {
      throw InputError(
          problem_.sources(key),
          fmt::format(
              "on selects no whole face of the material; widen it{}",
              model_.law.solid ? ", or use force, which also acts on edges and nodes" : ""));
    }
    if (std::ranges::count(pieces, 0, &Piece::outward) > 0 &&
        any([](const Slot& slot) { return slot.name == "pressure"; }))
      throw InputError(
          problem_.sources(key),
          "pressure acts on a face within the body, which has no outside; use traction");
  } else {
    const Selection& on = problem_.loads[slots[0].index].on;
    if (!on.condition.empty() || on.mask)
      throw InputError(problem_.sources(key), slots[0].name +
                                                  " takes groups of cells as its on; or confine it "
                                                  "with an expression such as \"x < 1 ? 5 : 0\"");
    const std::vector<int> groups =
        groups_of_cells(topology_.mesh, on.sides, "on", problem_.sources(key));
    pieces = cells_where(topology_, [&](Index cell) {
      return model_.composition.is_solid(cell) && (!on || is_in(topology_.block_of(cell), groups));
    });
    if (pieces.empty()) throw InputError(problem_.sources(key), "on selects no supported material");
  }
  const bool even =
      !any([&](const Slot& slot) { return value_at(problem_, slot).number() == nullptr; });
  const bool centre_suffices = !on_surface && std::ranges::all_of(pieces, is_simplex, &Piece::type);
  std::vector<std::pair<Value, std::string>> values;
  values.reserve(slots.size());
  for (const Slot& slot : slots)
    values.emplace_back(value_at(problem_, slot), problem_.sources(slot.key));
  const int points = !even ? points_for(pieces, topology_, values) : centre_suffices ? 1 : 2;
  return std::make_shared<Region>(device_, topology_, std::move(pieces), points);
}

Var LoadIntegrals::density(const Term& term, const std::vector<Given>& inputs,
                           const Var& positions) const {
  const Region& region = *term.region;
  const std::string source = problem_.sources(term.slot.key);
  const auto input =
      std::ranges::find(inputs, term.slot.key, [](const Given& one) { return one.slot.key; });
  const bool given = input != inputs.end();
  if (given && input->is_scalar()) return input->value;
  if (!given && term.value.expression() != nullptr)
    return evaluate(*term.value.expression(), source, region.rows_at_points(positions),
                    difference_step * model_.size);

  const Var values = given ? input->value
                     : term.value.array() != nullptr
                         ? cast(Tensor::from(device_, *term.value.array()), Type::float64)
                         : Tensor::scalar(device_, *term.value.number());
  const bool scalar = !given && term.value.array() == nullptr;
  const bool on_cells =
      given || (!scalar && is_on_cells(term.value, source, topology_, true, true));
  if (on_cells && std::ranges::count(region.pieces(), -1, &Piece::cell) > 0)
    throw InputError(
        source,
        term.slot.name + " is given by cell, but acts where no one cell lies; give it by node");
  Var at_points = scalar ? values : on_cells ? region.from_cells(values) : region.at_points(values);
  if (extremes_of(at_points.value()).check != 0)
    throw InputError(source, term.slot.name + " must be a finite number");
  return at_points;
}

MeshLoads LoadIntegrals::operator()(const std::vector<Given>& inputs, const Var& positions) const {
  MeshLoads loads;
  std::vector<Var> rows(model_.law.components());
  const Region* measured = nullptr;
  Var measure;
  for (const Term& term : terms_) {
    const Region& region = *term.region;
    if (std::exchange(measured, &region) != &region)
      measure = problem_.thickness * region.measure(positions);
    const Var value = density(term, inputs, positions);
    const std::string& name = term.slot.name;
    if (name == "convection.coefficient") {
      if (extremes_of(value.value()).least < 0)
        throw InputError(problem_.sources(term.slot.key), "coefficient must not be negative");
      loads.convection.push_back({term.slot.index, term.region, value * measure, {}});
    } else if (name == "convection.ambient") {
      loads.convection.back().ambient = value;
      accumulate(loads.ambient,
                 stack({region.to_nodes(loads.convection.back().conductance * value)}));
    } else if (name == "pressure") {
      const std::vector<Var> normal = region.normal(positions);
      for (std::size_t c = 0; c < rows.size(); ++c)
        accumulate(rows[c], region.to_nodes(-problem_.thickness * value * normal[c]));
    } else {
      accumulate(
          rows[std::max(term.slot.row, 0)],
          region.to_nodes(name == "force" ? value * measure / sum(measure) : value * measure));
    }
  }
  if (rows[0]) loads.applied = stack(rows);
  return loads;
}

}  // namespace fieldgrad
