#include "fdrnn/footprints.hpp"

#include <Eigen/Cholesky>
#include <cmath>
#include <numeric>

#include "fdrnn/signals.hpp"
#include "fdrnn/stencils.hpp"

namespace fieldgrad {
namespace {

// Right to 0.14% down to four points per wavelength.
constexpr double space_beta = 6.31;
// Of the greatest indicator nearby: below it a node counts as void.
constexpr double void_share = 0.05;

template <class Weights, class Work>
void for_product(const std::array<Weights, 3>& along, const Work& work) {
  for (const auto& [z, of_z] : along[2]) {
    for (const auto& [y, of_y] : along[1]) {
      for (const auto& [x, of_x] : along[0]) work({x, y, z}, of_x * of_y * of_z);
    }
  }
}

// The other point that a node lies between, if it does.
Footprints::Node above(const Footprints::Node& node, int halves) {
  return {node[0] + (halves & 1), node[1] + (halves >> 1 & 1), node[2] + (halves >> 2)};
}

const double* values_in(const WaveMedium& medium, const char* name) {
  return medium.contains(name) ? medium.at(name).values<double>().data() : nullptr;
}

// The centre of one of a length's equal parts.
double part_of(double centre, double size, int part, int parts) {
  return centre + size * ((part + 0.5) / parts - 0.5);
}

}  // namespace

Footprints::Footprints(const PointGrid& grid, const WaveLattice& lattice, const WaveMedium& medium,
                       const Smoothness& smoothness)
    : grid_(grid),
      lattice_(lattice),
      smoothness_(smoothness),
      indicator_(values_in(medium, "indicator")),
      vs_(values_in(medium, "vs")) {}

// The first and the last node. A solid's side has no normal strain of its own.
std::array<int, 2> Footprints::range_of(int axis, int halves) const {
  const WaveAxis& own = lattice_.axes[axis];
  const bool strains = lattice_.is_elastic() && halves == 0;
  return {strains && own.mirror[0] != 0 ? 1 : 0,
          own.points - ((halves >> axis & 1) != 0 || (strains && own.mirror[1] != 0) ? 2 : 1)};
}

Footprints::Weights Footprints::polynomial(int axis, int halves, double at, int reach) const {
  const auto [low, high] = range_of(axis, halves);
  const int below = static_cast<int>(std::floor(at));
  const int first = std::max(low, std::min(below - reach + 1, high - 2)),
            last = std::min(high, std::max(below + reach, low + 2));
  Weights weights;
  for (int n = first; n <= last; ++n) {
    double& weight = weights[n] = 1;
    for (int other = first; other <= last; ++other)
      weight *= other == n ? 1 : (at - other) / (n - other);
  }
  return weights;
}

// `centre` and `size` are in nodes.
Footprints::Weights Footprints::weights_along(int axis, int halves, double centre,
                                              double size) const {
  const WaveAxis& own = lattice_.axes[axis];
  const auto [low, high] = range_of(axis, halves);
  Weights weights;
  const int parts = std::max(1, static_cast<int>(std::ceil(16 * size)));
  for (int part = 0; part < parts; ++part) {
    const double at = part_of(centre, size, part, parts);
    const int first = static_cast<int>(std::floor(at)) - most_reach + 1,
              last = first + 2 * most_reach - 1;
    if (lattice_.is_elastic() && (first < low || last > high)) {
      for (const auto& [n, weight] : polynomial(axis, halves, at, 3)) weights[n] += weight / parts;
      continue;
    }
    for (int n = first; n <= last; ++n)
      weights[n < 0      ? -n
              : n > high ? 2 * high - n
                         : n] += windowed_sinc(at - n, most_reach, space_beta) *
                                 (n < 0      ? own.mirror[0]
                                  : n > high ? own.mirror[1]
                                             : 1) /
                                 parts;
  }
  std::erase_if(weights, [](const auto& entry) { return entry.second == 0; });
  return weights;
}

int Footprints::kind_of(const Node& point, double least) const {
  const Index at = lattice_.on_grid(point[0], point[1], point[2]);
  return indicator_ != nullptr && indicator_[at] <= least ? 0
         : vs_ != nullptr && vs_[at] == 0                 ? 1
                                                          : 2;
}

// The points nearby that are joined to the nearest one that is not void, and are of its kind. On a
// shore that is the solid.
std::set<Footprints::Node> Footprints::piece_around(const Place& at, double least) const {
  Node seed{};
  double nearest = INFINITY;
  for (int corner = 0; corner < 1 << grid_.dimension(); ++corner) {
    Node point{};
    for (int d = 0; d < grid_.dimension(); ++d)
      point.at(d) = static_cast<int>(std::floor(at.at(d))) + (corner >> d & 1);
    const int kind = kind_of(point, least);
    const double distance =
        std::hypot(point[0] - at[0], point[1] - at[1], point[2] - at[2]) - 1e-6 * kind;
    if (kind != 0 && distance < nearest) std::tie(seed, nearest) = std::tie(point, distance);
  }
  std::set<Node> piece;
  for (std::vector front(std::isinf(nearest) ? 0 : 1, seed); !front.empty();) {
    const Node point = front.back();
    front.pop_back();
    if (kind_of(point, least) != kind_of(seed, least) || !piece.insert(point).second) continue;
    for (int n = 0; n < 2 * grid_.dimension(); ++n) {
      Node next = point;
      next.at(n / 2) += 2 * (n % 2) - 1;
      if (std::abs(next.at(n / 2) - at.at(n / 2)) < 3) front.push_back(next);
    }
  }
  return piece;
}

// Cubic weights on the nodes of that piece, and the least change that makes them exact for linear
// fields again.
bool Footprints::beside_break(const Place& at, int halves, double least,
                              std::map<Node, double>& sums) const {
  Place among_points = at;
  for (int d = 0; d < 3; ++d) among_points.at(d) += 0.5 * (halves >> d & 1);
  const std::set<Node> piece = piece_around(among_points, least);
  std::array<Weights, 3> along{Weights{{0, 1}}, {{0, 1}}, {{0, 1}}};
  for (int d = 0; d < grid_.dimension(); ++d) along.at(d) = polynomial(d, halves, at.at(d), 2);
  struct Solid {
    Node node;
    double weight;
    Eigen::Vector4d pull;
  };
  std::vector<Solid> solids;
  Eigen::Matrix4d moments = Eigen::Vector4d(0, 1e-6, 1e-6, 1e-6).asDiagonal();
  Eigen::Vector4d missing = Eigen::Vector4d::UnitX();
  for_product(along, [&](const Node& node, double weight) {
    if (!piece.contains(node) && !piece.contains(above(node, halves))) return;
    const Eigen::Vector4d powers(1, node[0] - at[0], node[1] - at[1], node[2] - at[2]);
    const Solid& solid =
        solids.emplace_back(node, weight, std::exp(-powers.tail<3>().squaredNorm()) * powers);
    moments += solid.pull * powers.transpose();
    missing -= weight * powers;
  });
  if (solids.empty()) return false;
  const Eigen::Vector4d factors = moments.ldlt().solve(missing);
  for (const Solid& solid : solids) sums[solid.node] += solid.weight + solid.pull.dot(factors);
  return true;
}

bool Footprints::spread(const std::vector<double>& position, const std::vector<double>& size,
                        int halves, const AddNode& add) const {
  std::array<Weights, 3> along{Weights{{0, 1}}, {{0, 1}}, {{0, 1}}};
  Place centre{}, sides{};
  for (int d = 0; d < grid_.dimension(); ++d) {
    const WaveAxis& axis = lattice_.axes[d];
    const double end = axis.last - axis.first - 1;
    sides.at(d) = size.empty() ? 0 : std::min(size[d] / grid_.spacing[d], end);
    centre.at(d) = axis.first - 0.5 * (halves >> d & 1) +
                   std::clamp((position[d] - grid_.origin[d]) / grid_.spacing[d], sides.at(d) / 2,
                              end - sides.at(d) / 2);
    along.at(d) = weights_along(d, halves, centre.at(d), sides.at(d));
  }
  const auto unless_held = [&](const Node& node, double weight) {
    if (weight != 0 && !lattice_.is_held(halves, node[0], node[1], node[2])) add(node, weight);
  };
  double most = 0;
  int kinds = 0;  // As bits.
  if (indicator_ != nullptr)
    for_product(along, [&](const Node& node, double /*weight*/) {
      most = std::max(most, indicator_[lattice_.on_grid(node[0], node[1], node[2])]);
    });
  if (indicator_ != nullptr || vs_ != nullptr)
    for_product(along, [&](const Node& node, double /*weight*/) {
      kinds |= 1 << kind_of(node, void_share * most) |
               1 << kind_of(above(node, halves), void_share * most);
    });
  if ((kinds & 1) == 0 && kinds != 6) {
    for_product(along, unless_held);
    return true;
  }
  // The part of a transducer that is over the void does nothing.
  const auto parts = [&](int d) {
    return std::max(1, static_cast<int>(std::ceil(2 * sides.at(d))));
  };
  std::map<Node, double> sums;
  int touching = 0;
  for (int n = 0; n < parts(0) * parts(1) * parts(2); ++n) {
    Place at{};
    for (int d = 0, rest = n; d < 3; rest /= parts(d++))
      at.at(d) = part_of(centre.at(d), sides.at(d), rest % parts(d), parts(d));
    touching += beside_break(at, halves, void_share * most, sums) ? 1 : 0;
  }
  std::vector<std::pair<Node, double>> by_rows(sums.begin(), sums.end());
  std::ranges::sort(by_rows, {}, [&](const auto& entry) {
    return lattice_.at(entry.first[0], entry.first[1], entry.first[2]);
  });
  for (const auto& [node, sum] : by_rows) unless_held(node, sum / touching);
  return touching > 0;
}

bool Footprints::along(const std::vector<double>& position, const std::vector<double>& size,
                       const std::vector<double>& direction, const Add& add) const {
  for (int c = 0; c < lattice_.components(); ++c) {
    if (direction[c] != 0 &&
        !spread(position, size, lattice_.halves_of(c),
                [&](const Node& node, double weight) { add(c, node, direction[c] * weight); }))
      return false;
  }
  return true;
}

bool Footprints::divergence(const std::vector<double>& position, const std::vector<double>& size,
                            const Add& add) const {
  const std::vector<double> slope = slope_of(smoothness_.order);
  std::map<std::array<int, 4>, double> sums;  // By component, z, y and x.
  const bool solid = spread(position, size, 0, [&](const Node& point, double weight) {
    for (int d = 0; d < grid_.dimension(); ++d) {
      for (const int sign : {-1, 1}) {
        Node centre = point;
        centre.at(d) -= sign < 0 ? 1 : 0;
        const bool smooth =
            smoothness_.is_smooth(d, d, lattice_.at(centre[0], centre[1], centre[2]));
        for (int k = 1 - static_cast<int>(slope.size()); k < std::ssize(slope); ++k) {
          Node node = centre;
          node.at(d) += k;
          const double share = smooth   ? std::reduce(slope.begin() + std::abs(k), slope.end())
                               : k == 0 ? 1
                                        : 0;
          if (share != 0 && node.at(d) >= 0 && node.at(d) + 1 < lattice_.axes[d].points)
            sums[{d, node[2], node[1], node[0]}] += sign * share * weight / grid_.spacing[d];
        }
      }
    }
  });
  for (const auto& [key, sum] : sums) add(key[0], {key[3], key[2], key[1]}, sum);
  return solid;
}

}  // namespace fieldgrad
