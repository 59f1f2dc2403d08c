#include "fdrnn/smoothness.hpp"

#include <algorithm>

namespace fieldgrad {
namespace {

constexpr double sharp_ratio = 10;

using Node = std::array<int, 3>;

// Of a point, or of a flux between points, as bits.
enum Trouble : std::uint8_t { none = 0, loose = 1, fluid = 2 };

std::vector<std::uint8_t> troubles_of(const Survey& survey, const PointGrid& grid,
                                      const WaveLattice& lattice, const WaveMedium& medium) {
  const Extents extents = lattice.grid();
  std::vector<std::uint8_t> troubles(extents.count());
  if (medium.contains("indicator")) {
    std::ranges::transform(
        material_map(survey, grid).values<double>(), troubles.begin(), [&](double owner) {
          return may_be_void(survey.materials[static_cast<std::size_t>(owner)]) ? loose : none;
        });
  }
  if (lattice.is_elastic()) {
    const std::span vs = medium.at("vs").values<double>();
    for (Index n = 0; n < extents.count(); ++n) troubles[n] |= vs[n] == 0 ? fluid : none;
  }
  if (!medium.contains("density")) return troubles;
  // To a pressure it is the denser side that is nearly a void.
  const std::span density = medium.at("density").values<double>();
  if (const auto [least, most] = std::ranges::minmax(density); most <= sharp_ratio * least)
    return troubles;
  Index stride = 1;
  for (int d = 0; d < lattice.dimension; stride *= extents[d++]) {
    for (Index n = 0; n + stride < extents.count(); ++n) {
      const auto [least, most] = std::minmax(density[n], density[n + stride]);
      if (most > sharp_ratio * least && n / stride % extents[d] + 1 < extents[d])
        troubles[(density[n] == least) == lattice.is_elastic() ? n : n + stride] |= loose;
    }
  }
  return troubles;
}

int trouble_of_flux(const WaveLattice& lattice, const std::vector<std::uint8_t>& troubles,
                    int component, int axis, const Node& at) {
  const int halves = lattice.halves_of(component) ^ 1 << axis, half = halves >> axis & 1;
  const WaveAxis& along = lattice.axes[axis];
  if ((along.mirror[0] != 0 && at.at(axis) + half < 1) ||
      (along.mirror[1] != 0 && at.at(axis) + 1 >= along.points))
    return loose;
  int found = none;
  for (int corner = 0; corner < 8; ++corner) {
    if ((corner & ~halves) == 0)
      found |= troubles[lattice.on_grid(at[0] + (corner & 1), at[1] + (corner >> 1 & 1),
                                        at[2] + (corner >> 2))];
  }
  return halves != 0 ? found : found & loose;
}

// Within a fluid no shear stress needs guarding.
bool is_rough(const WaveLattice& lattice, const std::vector<std::uint8_t>& troubles, int component,
              int axis, Node at) {
  const int first = at.at(axis) + (lattice.halves_of(component) >> axis & 1) - (lattice.reach - 1);
  int any = none, all = fluid;
  for (at.at(axis) = first; at.at(axis) < first + 2 * (lattice.reach - 1); ++at.at(axis)) {
    const int trouble = trouble_of_flux(lattice, troubles, component, axis, at);
    any |= trouble;
    all &= trouble;
  }
  return any != none && all == none;
}

// Calls work(tile) for those that hold the lattice's points from `low` to `high`.
template <class Work>
void for_tiles(const WaveLattice& lattice, Node low, Node high, const Work& work) {
  for (int d = 0; d < 3; ++d) {
    low.at(d) = std::max(low.at(d), 0);
    high.at(d) = std::min(high.at(d), lattice.axes[d].points - 1);
    if (low.at(d) > high.at(d)) return;
  }
  for (Index z = low[2]; z <= high[2]; ++z) {
    for (Index y = low[1]; y <= high[1]; ++y) {
      for (int x = low[0] / wave_tile; x <= high[0] / wave_tile; ++x)
        work((z * lattice.axes[1].points + y) * lattice.columns() + x);
    }
  }
}

Node start_of(const WaveLattice& lattice, Index tile) {
  const auto row = static_cast<int>(tile / lattice.columns());
  return {static_cast<int>(tile % lattice.columns()) * wave_tile, row % lattice.axes[1].points,
          row / lattice.axes[1].points};
}

}  // namespace

Smoothness::Smoothness(const Survey& survey, const PointGrid& grid, const WaveLattice& lattice,
                       const WaveMedium& medium)
    : order(order_of(survey)), kinds(lattice.rows() * lattice.columns()) {
  const int reach = lattice.reach;
  const std::vector<std::uint8_t> troubles = troubles_of(survey, grid, lattice, medium);
  std::vector<std::uint8_t> suspects(kinds.size());
  for (Index tile = 0; tile < std::ssize(kinds); ++tile) {
    const auto [first, y, z] = start_of(lattice, tile);
    const int last = std::min(first + wave_tile, lattice.axes[0].points) - 1;
    bool troubled = false;
    for (int d = 0; d < lattice.dimension; ++d) {
      const int point = Node{first, y, z}.at(d);
      kinds[tile] |= lattice.axes[d].remembers(point) ? 1 << d : 0;
      troubled |= lattice.axes[d].side_at(point) != 0 || lattice.axes[0].side_at(last) != 0;
    }
    if (troubled) kinds[tile] |= rough_tile;
    for (int x = first; x <= last && !troubled; ++x)
      troubled = troubles[lattice.on_grid(x, y, z)] != none;
    if (troubled && reach > 1)
      for_tiles(lattice, {first - reach, y - reach, z - reach},
                {last + reach, y + reach, z + reach}, [&](Index near) { suspects[near] = 1; });
  }

  const auto roughen = [&](int component, int axis, const Node& at) {
    rough_.resize(lattice.field);
    const Index place = lattice.at(at[0], at[1], at[2]);
    const auto bit = static_cast<std::uint16_t>(1 << (3 * component + axis));
    rough_[place] |= bit;
    if (at.at(axis) == 0 && lattice.axes[axis].mirror[0] != 0)
      rough_[place - lattice.axes[axis].stride] |= bit;
    Node low = at, high = at;
    low.at(axis) -= reach;
    high.at(axis) += reach;
    for_tiles(lattice, low, high, [&](Index near) { kinds[near] |= rough_tile; });
  };
  for (Index tile = 0; tile < std::ssize(kinds); ++tile) {
    Node at = start_of(lattice, tile);
    for (const int end = std::min(at[0] + wave_tile, lattice.axes[0].points);
         suspects[tile] != 0 && at[0] < end; ++at[0]) {
      for (int pair = 0; pair < lattice.components() * lattice.dimension; ++pair) {
        const int component = pair / lattice.dimension, axis = pair % lattice.dimension;
        if (is_rough(lattice, troubles, component, axis, at)) roughen(component, axis, at);
      }
    }
  }
  const WaveAxis(&axes)[3] = lattice.axes;
  for_tiles(lattice, {axes[0].plain_low, axes[1].plain_low, axes[2].plain_low},
            {axes[0].plain_high - 1, axes[1].plain_high - 1, axes[2].plain_high - 1},
            [&](Index tile) { rough_inside |= kinds[tile] != 0; });
}

NdArray Smoothness::fields(const WaveLattice& lattice, Type type) const {
  if (rough_.empty()) return {};
  NdArray all({lattice.components(), lattice.dimension, lattice.field}, type);
  all.visit([&](auto values) {
    for (int pair = 0; pair < lattice.components() * lattice.dimension; ++pair) {
      for (Index at = 0; at < lattice.field; ++at)
        values[pair * lattice.field + at] =
            is_smooth(pair / lattice.dimension, pair % lattice.dimension, at) ? 1 : 0;
    }
  });
  return all;
}

}  // namespace fieldgrad
