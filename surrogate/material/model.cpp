#include "surrogate/material/model.hpp"

#include <fmt/format.h>

#include <cmath>

namespace fieldgrad::material {
namespace {

// A stated value may lie on the end of a range.
constexpr double rounding = 1 + 1e-9;
constexpr const char* anyway = "or set extrapolate = true for an answer of unknown error";

void check_phase(const Scope& scope, const PhasePair& phases, int p) {
  const auto refuse = [&](const std::string& key, const std::string& why) {
    throw InputError(phases.sources(fmt::format("material[{}].{}", p, key)), why);
  };
  const Material& material = phases.materials.at(p);
  if (!material.label.empty() || !material.where.empty() || material.orientation.euler_by_label) {
    refuse(material.where.empty() ? "label" : "where",
           "a network has no cells or labels to choose; give its two materials in the order that "
           "it was trained with");
  }
  if (material.is_void != (scope.void_phase == p)) {
    refuse("void", material.is_void
                       ? "the network was not trained with a void here; train one that is"
                       : "the network was trained with a void here; give only void = true");
  }
  const std::optional<Plasticity>& plasticity = phases.plasticity.at(p);
  if (!plasticity) return;
  if (material.is_void || material.orthotropic || !material.stiffness.empty())
    refuse("plasticity", "plasticity is for an isotropic solid; give E and nu");
  for (const auto& [name, member] : plasticity_constants) {
    const double value = *plasticity.*member;
    const bool positive = member == &Plasticity::yield_stress ||
                          (member == &Plasticity::saturation_rate && plasticity->saturation > 0);
    if (!std::isfinite(value) || value < 0 || (positive && value == 0)) {
      refuse(fmt::format("plasticity.{}", name),
             fmt::format("{} is {}, but must be finite and {}", name, value,
                         positive ? "positive" : "not negative"));
    }
  }
}

void check_range(const Scope& scope, const Pair& pair, const Sources& sources) {
  for (int p = 0; p < phase_count; ++p) {
    const double spread = Spectrum(pair.at(p)).spread;
    if (scope.void_phase == p || spread <= widest_spread * rounding) continue;
    throw InputError(
        sources(fmt::format("material[{}]", p)),
        fmt::format("this material resists one strain {:.4g} times as much as another, but "
                    "networks are trained up to {:g}; make it less anisotropic or more "
                    "compressible, {}",
                    spread, widest_spread, anyway));
  }
  const double contrast = contrast_of(scope, pair);
  const auto [low, high] = scope.contrast;
  if (contrast * rounding >= low && contrast <= high * rounding) return;
  throw InputError(sources("material"),
                   fmt::format("the second material is {:.4g} times as stiff as the first, but the "
                               "network was trained from {:g} to {:g}; train it with a wider "
                               "contrast, {}",
                               contrast, low, high, anyway));
}

template <int D>
Stiffness stiffness_in(const Tree& tree, const Pair& pair) {
  std::vector<Symmetric<D, double>> parts(phase_count + tree.size());
  for (int p = 0; p < phase_count; ++p)
    std::copy_n(pair.at(p).entries.begin(), tree.entries(), parts[p].entries);
  for (int k = 0; k < tree.size(); ++k) {
    const Laminate& own = tree.laminates[k];
    Condensed<D, double> condensed;
    condensed.set(own, parts[own.parts[0]], parts[own.parts[1]]);
    parts[phase_count + k] = condensed.stiffness;
  }
  Stiffness result{tree.components()};
  std::ranges::copy(parts.back().entries, result.entries.begin());
  return result;
}

}  // namespace

NdArray parts_of(const Tree& tree) {
  std::vector<std::int32_t> values;
  for (const Laminate& own : tree.laminates) values.insert(values.end(), own.parts, own.parts + 2);
  return {{tree.size(), 2}, values};
}

NdArray weights_of(const Tree& tree) {
  std::vector<double> values;
  for (const Laminate& own : tree.laminates) {
    values.push_back(own.fraction);
    values.insert(values.end(), own.normal, own.normal + tree.dimension);
  }
  return {{tree.size(), 1 + tree.dimension}, values};
}

bool set_weights(Tree& tree, std::span<const double> weights) {
  for (Laminate& own : tree.laminates) {
    own.fraction = weights[0];
    std::copy_n(&weights[1], tree.dimension, own.normal);
    const double length = std::hypot(own.normal[0], own.normal[1], own.normal[2]);
    if (!(own.fraction > 0 && own.fraction < 1 && std::isfinite(length))) return false;
    // A unit normal keeps its bits, and so a saved network its answers.
    for (double& entry : own.normal)
      entry /= length == 0 || std::abs(length - 1) < 1e-15 ? 1 : length;
    weights = weights.subspan(1 + tree.dimension);
  }
  return true;
}

Problem problem_of(const Scope& scope, std::vector<Material> materials, Sources sources) {
  return {.plane = scope.plane, .materials = std::move(materials), .sources = std::move(sources)};
}

Pair pair_of(const Scope& scope, const PhasePair& phases) {
  const Problem problem =
      problem_of(scope, {phases.materials.begin(), phases.materials.end()}, phases.sources);
  Pair pair;
  for (int p = 0; p < phase_count; ++p) {
    check_phase(scope, phases, p);
    if (scope.void_phase != p) pair.at(p) = Stiffness::of(problem, p, scope.dimension);
  }
  if (const auto empty = scope.void_phase) pair.at(*empty) = pair.at(1 - *empty).times(void_share);
  if (!phases.extrapolate) check_range(scope, pair, phases.sources);
  return pair;
}

double contrast_of(const Scope& scope, const Pair& pair) {
  return scope.void_phase ? 1 : Spectrum(pair[1]).mean / Spectrum(pair[0]).mean;
}

Stiffness stiffness_of(const Tree& tree, const Pair& pair) {
  return (tree.dimension == 2 ? stiffness_in<2> : stiffness_in<3>)(tree, pair);
}

}  // namespace fieldgrad::material
