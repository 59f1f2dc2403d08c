#include "model/supports.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "model/sampler.hpp"
#include "model/selection.hpp"

namespace fieldgrad {
namespace {

// Two values agree if they differ by less than this share of the largest, as sin(pi) and 0 do.
constexpr double agreement = 1e-10;

struct Component {
  const char* name;
  Value Fix::* value;
};

constexpr std::array<Component, 4> all_components{
    {{"ux", &Fix::ux}, {"uy", &Fix::uy}, {"uz", &Fix::uz}, {"temperature", &Fix::temperature}}};

void check_keys(const Problem& problem, std::size_t index, int dimension) {
  const bool moves = problem.physics != Physics::heat;
  const bool conducts =
      problem.physics == Physics::heat || problem.physics == Physics::thermoelasticity;
  const std::string usable = std::string("ux, uy, uz", moves ? 4 * dimension - 2 : 0) +
                             (moves && conducts ? ", " : "") + (conducts ? "temperature" : "");
  bool any = false;
  for (int c = 0; c < 4; ++c) {
    const auto [name, value] = all_components.at(c);
    if (!(problem.fixes[index].*value)) continue;
    any = true;
    if (c == 3 ? conducts : moves && c < dimension) continue;
    throw InputError(problem.sources(fmt::format("fix[{}].{}", index, name)),
                     fmt::format("this problem has no {} to fix; it has {}", name, usable));
  }
  if (!any) {
    throw InputError(problem.sources(fmt::format("fix[{}]", index)),
                     "this fix prescribes nothing; give it any of " + usable);
  }
}

// Sorts by node, and keeps the first of the entries for each.
void settle(std::vector<Prescribed>& entries, const char* name, double scale,
            const Problem& problem, const std::function<std::string(Index)>& describe) {
  if (!std::ranges::is_sorted(entries, {}, &Prescribed::node))
    std::ranges::stable_sort(entries, {}, &Prescribed::node);
  const auto repeats = [&](const Prescribed& first, const Prescribed& later) {
    if (first.node != later.node) return false;
    if (std::abs(first.value - later.value) <= agreement * scale) return true;
    throw InputError(
        problem.sources(fmt::format("fix[{}].{}", later.fix, name)),
        fmt::format("{0} = {1} contradicts {0} = {2} ({3}) at the node {4}; make them agree, or "
                    "leave the shared nodes out of one with on = {{ where = \"...\" }}",
                    name, later.value, first.value,
                    problem.sources(fmt::format("fix[{}].{}", first.fix, name)),
                    describe(first.node)));
  };
  entries.erase(std::unique(entries.begin(), entries.end(), repeats), entries.end());
}

}  // namespace

Supports resolve_supports(
    const Problem& problem, int dimension, bool solid,
    const std::function<std::vector<Prescribed>(int, const Value&, const std::string&)>& values_of,
    const std::function<std::string(Index)>& describe) {
  const auto components = std::span(all_components).subspan(solid ? 0 : 3, solid ? dimension : 1);
  Supports supports(components.size());
  double scale = 0;
  for (int f = 0; f < std::ssize(problem.fixes); ++f) {
    check_keys(problem, f, dimension);
    for (std::size_t c = 0; c < components.size(); ++c) {
      const Value& value = problem.fixes[f].*components[c].value;
      if (!value) continue;
      for (const Prescribed& entry :
           values_of(f, value, fmt::format("fix[{}].{}", f, components[c].name))) {
        supports[c].push_back(entry);
        scale = std::max(scale, std::abs(entry.value));
      }
    }
  }
  for (std::size_t c = 0; c < components.size(); ++c)
    settle(supports[c], components[c].name, scale, problem, describe);
  return supports;
}

Supports resolve_supports(const Problem& problem, const Body& body) {
  const Geometry& geometry = body.geometry();
  std::optional<Selected> selected;
  int selected_for = -1;
  const auto values_of = [&](int fix, const Value& given, const std::string& key) {
    if (std::exchange(selected_for, fix) != fix)
      selected.emplace(problem.fixes[fix].on, fmt::format("fix[{}].on", fix), problem.sources,
                       body);
    Sampler value(given, key, problem.sources, geometry,
                  {.on_cells = false, .flat_axis = selected->flat_axis()});
    std::vector<Prescribed> entries;
    for (const Index node : selected->nodes())
      entries.push_back(
          {node, value.constant() ? *value.constant() : value(site_of(geometry.nodes(), node)),
           fix});
    return entries;
  };
  return resolve_supports(
      problem, geometry.dimension(), body.storage().law.solid, values_of, [&](Index node) {
        return geometry.describe(geometry.position(site_of(geometry.nodes(), node)));
      });
}

std::vector<Index> unknowns_of(const Supports& supports, int component, Index volume) {
  std::vector<Index> unknowns;
  unknowns.reserve(supports[component].size());
  for (const Prescribed& entry : supports[component])
    unknowns.push_back(component * volume + entry.node);
  return unknowns;
}

Supports hold_sides(const Body& body) {
  const Extents nodes = body.geometry().nodes();
  std::vector<Prescribed> entries;
  for (Index row = 0; row < Index{nodes.y} * nodes.z; ++row) {
    Site site = site_of(nodes, row * nodes.x);
    const bool on_side =
        site[1] % (nodes.y - 1) == 0 || (nodes.z > 1 && site[2] % (nodes.z - 1) == 0);
    for (; site[0] < nodes.x; site[0] += on_side ? 1 : nodes.x - 1) {
      if (body.touches_material(site)) entries.push_back({offset_of(nodes, site), 0, 0});
    }
  }
  Supports supports(body.components(), entries);
  return supports;
}

}  // namespace fieldgrad
