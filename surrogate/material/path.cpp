// Following a path of strains and stresses.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "kernels/text.hpp"
#include "surrogate/material/point.hpp"

namespace fieldgrad {
namespace {

using namespace material;

constexpr Index most_steps = 1'000'000;
constexpr int most_halvings = 8;
// Small strains mean nothing here. A stress that the material cannot bear leads far past it.
constexpr double largest_strain = 1;

Aim end_of(const PathLeg& leg, const std::vector<std::string>& names, const std::string& key,
           const Sources& sources) {
  Aim aim;
  aim.is_stress.fill(true);
  for (const bool is_stress : {false, true}) {
    for (const auto& [name, value] : is_stress ? leg.stress : leg.strain) {
      const char* const kind = is_stress ? "stress" : "strain";
      const auto refuse = [&, given = name](const std::string& why) {
        throw InputError(sources(fmt::format("{}.{}.{}", key, kind, given)),
                         fmt::format("the {} {} {}", kind, given, why));
      };
      const std::size_t m = std::ranges::find(names, name) - names.begin();
      if (m == names.size()) refuse(fmt::format("is none of {}", fmt::join(names, ", ")));
      if (!aim.is_stress.at(m)) refuse("has its strain given too; keep one of them");
      if (!std::isfinite(value)) refuse("is not finite");
      if (!is_stress && std::abs(value) > largest_strain)
        refuse(fmt::format("is {}, which is no small strain; 1% is 0.01", value));
      aim.values.at(m) = value;
      aim.is_stress.at(m) = is_stress;
    }
  }
  return aim;
}

// The aim that lies that share of the way from the point to `end`.
Aim towards(const Point& point, Aim end, double share) {
  for (std::size_t m = 0; m < end.values.size(); ++m) {
    const double start = (end.is_stress.at(m) ? point.stress : point.strain).at(m);
    end.values.at(m) = std::lerp(start, end.values.at(m), share);
  }
  return end;
}

bool reach(Point& point, const Aim& aim, int halvings) {
  if (point.step(aim))
    return std::ranges::all_of(point.strain,
                               [](double value) { return std::abs(value) <= largest_strain; });
  return halvings > 0 && reach(point, towards(point, aim, 0.5), halvings - 1) &&
         reach(point, aim, halvings - 1);
}

}  // namespace

StressPath MaterialNetwork::follow(const PhasePair& phases, const std::vector<PathLeg>& path,
                                   const std::function<void()>& activity) const {
  const std::unique_ptr<Point> point = Point::of(*model_, phases);
  std::vector<Aim> ends;
  Index rows = 1;
  for (const PathLeg& leg : path) {
    const std::string key = fmt::format("path[{}]", ends.size());
    ends.push_back(end_of(leg, components(), key, phases.sources));
    rows += leg.steps;
    if (leg.steps < 1 || rows > most_steps + 1) {
      throw InputError(phases.sources(key + ".steps"),
                       fmt::format("steps is {}, but must be at least 1, and at most {} in all",
                                   leg.steps, with_commas(most_steps)));
    }
  }

  const Index size = model_->tree.components();
  std::vector<double> strain(size), stress(size), plastic(phase_count);
  for (std::size_t n = 0; n < path.size(); ++n) {
    for (int left = path[n].steps; left > 0; --left) {
      if (activity) activity();
      if (!reach(*point, towards(*point, ends[n], 1.0 / left), most_halvings)) {
        throw ConvergenceError(
            fmt::format("{}: step {} finds no equilibrium at a small strain. The last stress borne "
                        "is ({:.5g}); "
                        "prescribe less, or a strain in its place",
                        phases.sources(fmt::format("path[{}]", n)), path[n].steps - left + 1,
                        fmt::join(stress.end() - size, stress.end(), ", ")));
      }
      strain.insert(strain.end(), point->strain.begin(), point->strain.begin() + size);
      stress.insert(stress.end(), point->stress.begin(), point->stress.begin() + size);
      plastic.insert(plastic.end(), point->plastic_strain.begin(), point->plastic_strain.end());
    }
  }
  return {{{rows, size}, strain},
          {{rows, size}, stress},
          {{rows, phase_count}, plastic},
          point->iterations};
}

}  // namespace fieldgrad
