#include "model/supports.hpp"

#include <fmt/format.h>

#include <cmath>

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
  const std::string usable = std::string(!moves           ? ""
                                         : dimension == 2 ? "ux, uy"
                                                          : "ux, uy, uz") +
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
            const Problem& problem, const Geometry& geometry) {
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
                    geometry.describe(geometry.position(site_of(geometry.nodes(), first.node)))));
  };
  entries.erase(std::unique(entries.begin(), entries.end(), repeats), entries.end());
}

}  // namespace

Supports resolve_supports(const Problem& problem, const Body& body) {
  const Geometry& geometry = body.geometry();
  const auto components =
      std::span(all_components).subspan(body.storage().law.solid ? 0 : 3, body.components());
  Supports supports(components.size());
  double scale = 0;
  for (std::size_t f = 0; f < problem.fixes.size(); ++f) {
    check_keys(problem, f, geometry.dimension());
    const Fix& fix = problem.fixes[f];
    if (std::ranges::none_of(components,
                             [&](const Component& c) { return static_cast<bool>(fix.*c.value); }))
      continue;
    const std::string key = fmt::format("fix[{}].", f);
    const Selected selected(fix.on, key + "on", problem.sources, body);
    for (std::size_t c = 0; c < components.size(); ++c) {
      if (!(fix.*components[c].value)) continue;
      Sampler value(fix.*components[c].value, key + components[c].name, problem.sources, geometry,
                    {.on_cells = false, .flat_axis = selected.flat_axis()});
      for (const Index node : selected.nodes()) {
        const double prescribed =
            value.constant() ? *value.constant() : value(site_of(geometry.nodes(), node));
        supports[c].push_back({node, prescribed, static_cast<int>(f)});
        scale = std::max(scale, std::abs(prescribed));
      }
    }
  }
  for (std::size_t c = 0; c < components.size(); ++c)
    settle(supports[c], components[c].name, scale, problem, geometry);
  return supports;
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
