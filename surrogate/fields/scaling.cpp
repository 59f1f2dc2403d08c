#include "surrogate/fields/scaling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

namespace fieldgrad::surrogate {
namespace {

// Pairs of samples differ in one parameter, which is at these shares of its range.
constexpr std::array<double, probes> shares{0.01, 0.99, 0.2, 0.6, 0.45, 0.85, 0.3, 0.7};
constexpr Index pairs = probes / 2;
// In a range that has zero, the last pair lies this near to it, and may be this far off a power.
constexpr double near_zero = 1e-3, slack_near_zero = 0.05;
// A power is exact if it is off by no more than this many of the solver's tolerances.
constexpr double slack = 20, most_slack = 1e-4;
constexpr double steepest = 8;

struct Pair {
  double from, to;  // The parameter.
  Row before, after;

  // The sum of term(a, b) over their values.
  double sum(const auto& term) const {
    double total = 0;
    for (std::size_t n = 0; n < before.size(); ++n)
      total += std::isnan(before[n]) ? 0 : term(before[n], after[n]);
    return total;
  }
};

// The best exponent, and whether a change of sign carries over.
Power nearest_power(const std::vector<Pair>& all) {
  double product = 0, square = 0;
  Power power;
  for (const Pair& pair : all) {
    const double rise = std::log(pair.sum([](double, double b) { return b * b; }) /
                                 pair.sum([](double a, double) { return a * a; }));
    const double run = std::log(std::abs(pair.to / pair.from));
    if (!std::isfinite(rise * run)) continue;
    product += rise / 2 * run;
    square += run * run;
    power.odd |= pair.from * pair.to < 0 && pair.sum(std::multiplies{}) < 0;
  }
  if (square > 0) power.exponent = std::clamp(product / square, -steepest, steepest);
  return power;
}

bool follows(const Pair& pair, Power power, double tolerance) {
  const double ratio = pair.to / pair.from;
  const double factor =
      std::pow(std::abs(ratio), power.exponent) * (power.odd && ratio < 0 ? -1 : 1);
  const double misfit = pair.sum([&](double a, double b) { return std::pow(b - factor * a, 2); });
  return misfit <= tolerance * tolerance * pair.sum([](double, double b) { return b * b; });
}

bool has_zero(const FamilyParameter& parameter) {
  return parameter.low <= 0 && parameter.high >= 0;
}

double probe_of(const FamilyParameter& parameter, Index row) {
  const auto& [name, low, high, per] = parameter;
  if (!has_zero(parameter) || row / 2 + 1 < pairs) return std::lerp(low, high, shares.at(row));
  const double size = near_zero * (high - low);
  if (row % 2 == 0) return low < 0 ? std::max(low, -size) : size;
  return 0.4 * (high > 0 ? std::min(high, size) : -size);
}

// A field that vanishes with a load has that factor, though it may be nonlinear further on.
Power power_near_zero(const Pair& pair) {
  const Power near = nearest_power({pair}), whole{std::round(near.exponent), near.odd};
  return whole.exponent != 0 && follows(pair, whole, slack_near_zero) ? whole : Power{};
}

// Returns whether all fields follow exact powers.
bool scale_by(std::size_t p, const NdArray& table, const NdArray& solved, double tolerance,
              Model& model) {
  const Domain& domain = *model.domain;
  bool all_exact = true;
  for (Output& output : model.outputs) {
    std::vector<Pair> all;
    const auto value = [&](Index row) { return row_of(table, row)[domain.first_column(p)]; };
    const auto field = [&](Index row) {
      return row_of(solved, row).subspan(output.first, output.end - output.first);
    };
    for (Index row = 0; row < 2 * pairs; row += 2)
      all.push_back({value(row), value(row + 1), field(row), field(row + 1)});
    const Power near = nearest_power(all), whole{std::round(2 * near.exponent) / 2, near.odd};
    const bool exact =
        std::ranges::all_of(all, [&](const Pair& pair) { return follows(pair, whole, tolerance); });
    output.powers[p] = exact                            ? whole
                       : has_zero(domain.parameters[p]) ? power_near_zero(all.back())
                                                        : near;
    all_exact = all_exact && exact;
  }
  return all_exact;
}

}  // namespace

void find_scaling(Sampler& sampler, double tolerance, Model& model) {
  const Domain& domain = sampler.domain();
  const NdArray bases = sampler.draw(pairs, Purpose::scaling);
  const NdArray table({2 * pairs, domain.columns()}, Type::float64);
  model.seen.assign(domain.parameters.size(), true);
  for (std::size_t p = 0; p < domain.parameters.size(); ++p) {
    const auto& [name, low, high, per] = domain.parameters[p];
    if (per != Per::problem) continue;
    for (Index row = 0; row < 2 * pairs; ++row) {
      std::ranges::copy(row_of(bases, row / 2), row_of(table, row).begin());
      row_of(table, row)[domain.first_column(p)] = probe_of(domain.parameters[p], row);
    }
    const NdArray solved = sampler.solved(table, "scaling by " + name);
    model.seen[p] = !scale_by(p, table, solved, std::min(slack * tolerance, most_slack), model);
  }
}

std::string describe_scaling(const Model& model, const Output& output) {
  std::vector<std::string> factors;
  for (std::size_t p = 0; p < output.powers.size(); ++p) {
    const auto [exponent, odd] = output.powers[p];
    const auto& [name, low, high, per] = model.domain->parameters[p];
    if (model.seen[p] || exponent == 0) continue;
    const bool unsigned_size = low < 0 && !odd && std::fmod(exponent, 2) != 0;
    factors.push_back(fmt::format(fmt::runtime(unsigned_size ? "|{}|{}" : "{}{}"), name,
                                  exponent == 1 ? "" : fmt::format("^{}", exponent)));
  }
  return fmt::format("{}", fmt::join(factors, " "));
}

}  // namespace fieldgrad::surrogate
