#include "hidenn/axis.hpp"

#include <fmt/format.h>

#include <Eigen/LU>
#include <cmath>
#include <map>

#include "fieldgrad/error.hpp"
#include "hidenn/reference.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

constexpr int highest_order = 6, widest_patch = 8;
constexpr int most_terms = 2 * widest_patch + highest_order + 2;

int reach_of(const Basis& basis) { return basis.patch.value_or(basis.order); }

// Then every distance within a patch falls on the kernel's first piece.
bool is_wide(double dilation, int reach) { return dilation >= 4 * reach; }

// The cubic spline and its slope, at z >= 0.
std::pair<long double, long double> spline(long double z) {
  if (z <= 0.5L) return {2 / 3.0L + 4 * z * z * (z - 1), z * (12 * z - 8)};
  const long double rest = std::max(1 - z, 0.0L);
  return {4 / 3.0L * rest * rest * rest, -4 * rest * rest};
}

// A narrow kernel changes its piece within cells, so the rule is composed of one for each piece.
AxisRule rule_for(const Basis& basis, int spare) {
  std::vector<double> cuts{0, 1};
  if (!is_wide(basis.dilation, reach_of(basis))) {
    for (const double radius : {basis.dilation / 2, basis.dilation}) {
      const double within = radius - std::floor(radius);
      cuts.insert(cuts.end(), {within, 1 - within});
    }
  }
  std::ranges::sort(cuts);
  const int count = basis.order == 0 ? 2 : std::max(basis.order, 3) + 1 + spare;
  AxisRule rule;
  for (std::size_t n = 1; n < cuts.size(); ++n) {
    const double length = cuts[n] - cuts[n - 1];
    if (length < 1e-14) continue;
    for (const ReferencePoint& point : gauss_rule(Element::segment, count)) {
      rule.points.push_back(cuts[n - 1] + length * point.at[0]);
      rule.weights.push_back(length * point.weight);
    }
  }
  return rule;
}

}  // namespace

void check(const Basis& basis, std::span<const Index> cells, const Sources& sources) {
  const auto refuse = [&](const std::string& key, auto value, const std::string& why) {
    throw InputError(sources("basis." + key), fmt::format("{} = {} {}", key, value, why));
  };
  if (basis.order < 0 || basis.order > highest_order)
    refuse("order", basis.order,
           fmt::format("must be from 1 to {}, or 0 for plain linear elements", highest_order));
  if (basis.patch && basis.order == 0)
    refuse("patch", *basis.patch, "is for C-HiDeNN; give an order too, or leave it out");
  if (reach_of(basis) < basis.order || reach_of(basis) > widest_patch)
    refuse("patch", reach_of(basis),
           fmt::format("must be from the order, {}, to {}; a smaller patch has too few nodes at a "
                       "side to reproduce that order",
                       basis.order, widest_patch));
  if (!std::isfinite(basis.dilation) || basis.dilation <= 1)
    refuse("dilation", basis.dilation,
           "must be a finite number above 1, or the kernel reaches no other node; 20 is usual");
  for (std::size_t d = 0; d < cells.size(); ++d) {
    if (cells[d] < basis.order)
      refuse("order", basis.order,
             fmt::format("needs at least {} along each axis, but {} has {}; lower the order or "
                         "refine the grid",
                         counted(basis.order, "cell"), "xyz"[d], cells[d]));
  }
}

AxisBasis::AxisBasis(Index cells, const Basis& basis, std::vector<Index> breaks)
    : cells_(cells), reach_(reach_of(basis)), dilation_(basis.dilation) {
  check(basis, {});
  if (cells < 1) throw UsageError("an axis needs at least one cell");
  width_ = static_cast<int>(std::min<Index>(2 * reach_ + 2, nodes()));
  rule_ = rule_for(basis, 2);
  lean_rule_ = rule_for(basis, 0);
  std::erase_if(breaks, [&](Index node) { return node <= 0 || node >= cells; });
  breaks.insert(breaks.end(), {0, cells});
  std::ranges::sort(breaks);

  std::map<std::array<int, 3>, int> known;
  kind_of_cell_.reserve(cells);
  for (std::size_t n = 1; n < breaks.size(); ++n) {
    const Index low = breaks[n - 1];
    const Index high = breaks[n];
    const auto within = [](Index count, int most) {
      return static_cast<int>(std::min<Index>(count, most));
    };
    const auto patch_of = [&](Index node) {
      return patch_for(within(node - low, reach_), within(high - node, reach_),
                       within(high - low, basis.order));
    };
    for (Index cell = low; cell < high; ++cell) {
      const std::array key{patch_of(cell), patch_of(cell + 1),
                           static_cast<int>(cell - first(cell))};
      const auto [place, is_new] = known.try_emplace(key, kinds());
      if (is_new) patches_of_kind_.push_back({key[0], key[1]});
      kind_of_cell_.push_back(place->second);
    }
  }
}

int AxisBasis::patch_for(int before, int after, int order) {
  const auto found = std::ranges::find_if(patches_, [&](const Patch& patch) {
    return patch.before == before && patch.after == after && patch.order == order;
  });
  if (found != patches_.end()) return static_cast<int>(found - patches_.begin());

  Patch patch{before, after, order, {}};
  const int count = before + after + 1;
  const int size = count + order + 1;
  using Square = Eigen::Matrix<long double, Eigen::Dynamic, Eigen::Dynamic>;
  Square system = Square::Zero(size, size);
  std::array<long double, most_terms> slopes{};
  for (int j = 0; j < count; ++j) terms_of(patch, j - before, &system(0, j), slopes.data());
  system.topRightCorner(count, order + 1) = system.bottomLeftCorner(order + 1, count).transpose();
  const Square inverse = system.partialPivLu().inverse();  // It is symmetric.
  patch.inverse.assign(inverse.data(), inverse.data() + count * size);
  patches_.push_back(std::move(patch));
  return static_cast<int>(patches_.size()) - 1;
}

void AxisBasis::terms_of(const Patch& patch, long double y, long double* terms,
                         long double* slopes) const {
  for (int j = -patch.before; j <= patch.after; ++j) {
    const long double distance = std::abs(y - j);
    // The monomials take up all of a wide kernel but its cube, which alone is well conditioned.
    const bool wide = is_wide(dilation_, reach_);
    const auto [value, slope] =
        wide ? std::pair{distance * distance * distance, 3 * distance * distance}
             : spline(distance / dilation_);
    *terms++ = value;
    *slopes++ = (y < j ? -slope : slope) / (wide ? 1 : dilation_);
  }
  terms[0] = 1;
  slopes[0] = 0;
  for (int k = 1; k <= patch.order; ++k) {
    terms[k] = terms[k - 1] * y;
    slopes[k] = k * terms[k - 1];
  }
}

void AxisBasis::evaluate(Index cell, double xi, std::span<double> values,
                         std::span<double> slopes) const {
  std::ranges::fill(values.first(width_), 0);
  std::ranges::fill(slopes.first(width_), 0);
  for (int side = 0; side < 2; ++side) {
    const Patch& patch = patches_[patches_of_kind_[kind(cell)].at(side)];
    std::array<long double, most_terms> terms{};
    std::array<long double, most_terms> rates{};
    terms_of(patch, static_cast<long double>(xi) - side, terms.data(), rates.data());
    const int count = patch.before + patch.after + 1;
    const int size = count + patch.order + 1;
    const double hat = side == 0 ? 1 - xi : xi;
    for (int j = 0; j < count; ++j) {
      long double weight = 0;
      long double rate = 0;
      for (int k = 0; k < size; ++k) {
        weight += patch.inverse[j * size + k] * terms[k];
        rate += patch.inverse[j * size + k] * rates[k];
      }
      const Index slot = cell + side - patch.before + j - first(cell);
      values[slot] += static_cast<double>(hat * weight);
      slopes[slot] += static_cast<double>(hat * rate + (2 * side - 1) * weight);
    }
  }
}

}  // namespace fieldgrad
