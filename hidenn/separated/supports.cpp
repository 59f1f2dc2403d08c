#include "model/supports.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "hidenn/separated/system.hpp"
#include "kernels/text.hpp"
#include "model/restraint.hpp"

namespace fieldgrad::separated {
namespace {

constexpr Index most_terms = 64;
// Prescribed values are separated to near rounding, so that those of two sides can be compared.
constexpr double value_tolerance = 1e-10, agreement = 1e-6;

// What one fix prescribes for one component on one side.
struct Held {
  int fix, component, side;
  std::string key;
  Sum values;  // Its factor across the side has one row.
};

Sum values_on(System& system, int side, const Value& value, const std::string& key, bool alone) {
  std::vector<Stations> stations(system.axes());
  for (int d = 0; d < system.axes(); ++d) {
    for (Index n = 0; n < system.lines[d].size(); ++n) {
      if (d != side / 2 || n == system.node_of(side))
        stations[d].push_back({n, 0, system.lines[d].nodes()[n]});
    }
  }
  const Quantity given(value, key, system.setting, stations,
                       {.on_cells = false, .flat_axis = alone ? side / 2 : -1});
  Accuracy fine{value_tolerance, 0, {}, system.accuracy.activity};
  Sum values = Sampling({&given}, stations, key.substr(key.rfind('.') + 1),
                        system.setting.problem.sources(key), fine)
                   .separate(std::cref(given), 0, most_terms);
  add_new(system.accuracy.notes, fine.notes);
  // Nodes that moved along values that vary would lower the energy by changing those.
  for (int d = 0; d < std::min(values.axes(), system.dimension()); ++d) {
    const MatrixXd& factor = values.factors[d];
    if ((factor.rowwise() - factor.row(0)).norm() <= agreement * factor.norm()) continue;
    for (Index n = 0; n < factor.rows(); ++n) system.pinned[d].insert(n);
  }
  return values;
}

std::vector<Held> read_fixes(System& system) {
  const Problem& problem = system.setting.problem;
  std::vector<Held> all;
  const auto note = [&](int fix, const Value& value, const std::string& key) {
    const Selection& on = problem.fixes[fix].on;
    const std::string on_key = fmt::format("fix[{}].on", fix);
    if (!on.condition.empty() || on.mask) {
      throw InputError(problem.sources(on_key),
                       "a separated solution can be held only on whole sides, since each mode must "
                       "vanish there; name sides, or leave out [basis] modes and tolerance");
    }
    const std::vector<int> sides = sides_of(on, on_key, system);
    for (const int side : sides)
      all.push_back({fix, system.law.solid ? key.back() - 'x' : 0, side, key,
                     values_on(system, side, value, key, sides.size() == 1)});
    return std::vector<Prescribed>{};
  };
  resolve_supports(problem, system.dimension(), system.law.solid, note, {});
  return all;
}

// On one side. Its factor across that has one row.
Sum trace(const System& system, Sum sum, int side) {
  if (sum.terms() == 0) return sum;
  MatrixXd& factor = sum.factors[side / 2];
  factor = factor.row(factor.rows() == 1 ? 0 : system.node_of(side)).eval();
  sum.tidy();
  return sum;
}

double mean_square(const Sum& sum) {
  double mean = dot(sum, sum);
  for (const MatrixXd& factor : sum.factors) mean /= static_cast<double>(factor.rows());
  return mean;
}

void check_agreement(const System& system, const std::vector<Held>& all) {
  double scale = 0;
  for (const Held& held : all) scale = std::max(scale, mean_square(held.values));
  for (const Held& later : all) {
    for (const Held& first : std::span(all.data(), &later)) {
      if (first.component != later.component || first.side == (later.side ^ 1)) continue;
      Sum difference = trace(system, first.values, later.side);
      difference.add(trace(system, later.values, first.side), -1);
      if (mean_square(difference) <= agreement * agreement * scale) continue;
      const Sources& sources = system.setting.problem.sources;
      throw InputError(sources(later.key),
                       fmt::format("{} contradicts {} ({}) at the nodes that their sides share; "
                                   "make them agree there",
                                   later.key, first.key, sources(first.key)));
    }
  }
}

void check_restraint(const System& system) {
  if (!system.exchanges.empty()) return;
  const int dimension = system.dimension();
  Restraint restraint;
  for (int c = 0; c < system.law.components(); ++c) {
    for (int side = 0; side < 2 * dimension; ++side) {
      for (int corner = 0; system.holds(c, side) && corner < 1 << dimension; ++corner) {
        if ((corner >> side / 2 & 1) == side % 2)
          restraint.forbid(probe(Eigen::Vector3d(corner & 1, corner >> 1 & 1, corner >> 2), c));
      }
    }
  }
  const Motions free = restraint.free_motions(system.law.components());
  if (free.cols() == 0) return;
  throw InputError(system.setting.problem.sources("fix"),
                   fmt::format("no support stops {}, and a separated solution needs all to be "
                               "stopped; add a [[fix]] on a side",
                               describe_motion(free.col(0), system.law.components())));
}

// It is 1 on a side, and falls to 0 on the opposite one if that is held.
VectorXd blend(const System& system, int component, int side) {
  const VectorXd& x = system.lines[side / 2].nodes();
  if (!system.holds(component, side ^ 1)) return VectorXd::Ones(x.size());
  const double far = x[system.node_of(side ^ 1)];
  return (x.array() - far) / (x[system.node_of(side)] - far);
}

}  // namespace

void separate_supports(System& system) {
  const std::vector<Held> all = read_fixes(system);
  check_agreement(system, all);
  system.fix_of.assign(system.law.components(), {-1, -1, -1, -1, -1, -1});
  for (const Held& held : all) {
    int& fix = system.fix_of[held.component].at(held.side);
    if (fix < 0) fix = held.fix;
  }
  check_restraint(system);

  // Transfinite interpolation: each side adds what it still lacks, which the earlier ones do not.
  std::vector<Sum> lifts(system.law.components());
  for (const Held& held : all) {
    Sum lacking = held.values;
    lacking.add(trace(system, lifts[held.component], held.side), -1);
    lacking.tidy();
    if (lacking.terms() == 0) continue;
    MatrixXd& across = lacking.factors[held.side / 2];
    across = (blend(system, held.component, held.side) * across).eval();
    lifts[held.component].add(lacking);
    lifts[held.component].tidy();
  }
  for (int c = 0; c < system.law.components(); ++c) system.lift.add(lifts[c].in(c));
  if (!all.empty()) return;

  // Modes that had to carry a large uniform temperature would lose the digits of the rest.
  Sum uniform;
  uniform.add(system.ones());
  double conductance = 0;
  for (const Exchange& exchange : system.exchanges)
    conductance += exchange.matrix.form(uniform, uniform);
  system.lift.add(uniform, dot(system.load, uniform) / conductance);
}

// Where it can be smooth it is, since its energy multiplies the solution's error.
Sum reaction_probe(const System& system, int fix, int component) {
  std::vector<VectorXd> off_ramps = system.ones();
  std::vector<VectorXd> off_own = off_ramps;
  std::vector<VectorXd> off_others = off_ramps;
  std::vector<VectorXd> off_earlier = off_ramps;
  for (int side = 0; side < 2 * system.dimension(); ++side) {
    const int owner = system.fix_of[component].at(side);
    const Index node = system.node_of(side);
    if (owner == fix) {
      off_ramps[side / 2] -= blend(system, component, side);
      off_own[side / 2][node] = 0;
    } else if (owner >= 0) {
      off_others[side / 2][node] = 0;
      if (owner < fix) off_earlier[side / 2][node] = 0;
    }
  }
  // (1 - ramps) others + (1 - own) (earlier - others)
  Sum probe;
  const auto add = [&](std::vector<VectorXd> product, const std::vector<VectorXd>& mask,
                       double sign) {
    for (int d = 0; d < system.axes(); ++d) product[d].array() *= mask[d].array();
    product[0] *= sign;
    probe.add(product, component);
  };
  add(system.ones(), off_earlier, 1);
  add(off_ramps, off_others, -1);
  add(off_own, off_earlier, -1);
  add(off_own, off_others, 1);
  probe.tidy();
  return probe;
}

}  // namespace fieldgrad::separated
