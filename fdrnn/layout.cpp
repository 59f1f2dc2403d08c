#include "fdrnn/layout.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "fdrnn/medium.hpp"
#include "fdrnn/stencils.hpp"
#include "fieldgrad/error.hpp"

namespace fieldgrad {
namespace {

using std::numbers::pi;

constexpr int widest_layer = 1000;
// Damping grows with this power of the depth. A wave that crosses a layer twice at right angles
// loses so many decades for each of its points, up to a most. That is far more than is needed but
// for grazing waves. The frequency shift, of this share of the peak's, stops those and slow drifts.
constexpr double profile = 3, decades_per_point = 0.6, most_decades = 12, shift_share = 0.25;
// A solid's layer stretches the spacing by so many powers of e for each of its points, up to a
// most. They grow with the square of the depth. Its viscosity is this share of what the steps
// surely bear.
constexpr double stretch_per_point = 0.2, most_stretch = 7, viscous_share = 0.5;
constexpr int usual_layer = 20, usual_solid_layer = 32;

int round_up(int count, int unit) { return divide_up(count, unit) * unit; }

// `margin` points next to a side are not plain.
void place_zones(WaveAxis& axis, int reach, int margin, int unit) {
  const int end = round_up(axis.points, unit);
  const auto zone = [&](int below, int above, int& low, int& high) {
    low = round_up(below, unit);
    high = above == 0 ? end : (axis.points - above) / unit * unit;
    if (low >= high) low = high = end;
  };
  const int below = axis.mirror[0] == 0 ? axis.first + reach : 0,
            above = axis.mirror[1] == 0 ? axis.points - axis.last + reach : 0;
  zone(below, above, axis.low, axis.high);
  zone(std::max(below, margin), std::max(above, margin), axis.plain_low, axis.plain_high);
}

// Puts a framed box of points at the end of a slab, and returns the place of its first point.
Index append_box(WaveLattice& lattice, const std::array<int, 3>& points, Index (&strides)[3]) {
  Index origin = lattice.slab + wave_tile;
  Index size = wave_tile + round_up(points[0], wave_tile);
  strides[0] = 1;
  for (int d = 1; d < 3; ++d) {
    const int frame = d < lattice.dimension ? lattice.reach : 0;
    strides[d] = size;
    origin += frame * size;
    size *= points.at(d) + 2 * frame;
  }
  lattice.slab += size + wave_tile;
  return origin;
}

CellKind cell_of(const Survey& survey, const PointGrid& grid) {
  const bool elastic = survey.physics == WavePhysics::elastic;
  if (elastic && grid.dimension() == 1)
    throw InputError(survey.sources("grid.points"),
                     R"(elastic waves need 2 or 3 axes; for a rod, use physics = "acoustic")");
  const bool uniform =
      !elastic && std::ranges::none_of(survey.materials, [](const WaveMaterial& material) {
        return material.density || may_be_void(material);
      });
  if (!survey.stencil.empty()) {
    if (!uniform)
      throw InputError(survey.sources("wave.stencil"),
                       "a stencil is for acoustic waves with no density and no void");
    check_stencil(survey.stencil, survey.sources("wave.stencil"));
  }
  return elastic ? CellKind::elastic : uniform ? CellKind::uniform : CellKind::density;
}

}  // namespace

WaveLattice lattice_of(const Survey& survey, const PointGrid& grid) {
  if (survey.order < 2 || survey.order > 2 * most_reach || survey.order % 2 != 0)
    throw InputError(survey.sources("wave.order"),
                     fmt::format("order = {} must be 2, 4, 6 or 8", survey.order));
  const int layer = survey.layer.value_or(survey.physics == WavePhysics::elastic ? usual_solid_layer
                                                                                 : usual_layer);
  if (layer < most_reach || layer > widest_layer)
    throw InputError(
        survey.sources("wave.layer"),
        fmt::format("layer = {} must be from {} to {} points", layer, most_reach, widest_layer));
  WaveLattice lattice{.cell = cell_of(survey, grid),
                      .dimension = grid.dimension(),
                      .reach = order_of(survey) / 2,
                      .axes = {}};
  if (lattice.is_staggered() && lattice.reach == 3) lattice.reach = 4;
  std::array<int, 3> points{1, 1, 1};
  for (int d = 0; d < 3; ++d) {
    WaveAxis& axis = lattice.axes[d];
    for (int end = 0; end < 2; ++end) {
      const Side side = survey.sides.at(2 * d + end);
      axis.mirror[end] = side == Side::absorbing                        ? 0
                         : (side == Side::free) == lattice.is_elastic() ? 1
                                                                        : -1;
      if (side != Side::absorbing && (d >= grid.dimension() || grid.points[d] <= most_reach))
        throw InputError(survey.sources("wave"),
                         fmt::format("a free or rigid side needs at least {} points along {}",
                                     most_reach + 1, "xyz"[d]));
    }
    if (d >= grid.dimension()) continue;
    axis.first = axis.mirror[0] == 0 ? layer : 0;
    axis.last = axis.first + static_cast<int>(grid.points[d]);
    points.at(d) = axis.points = axis.last + (axis.mirror[1] == 0 ? layer : 0);
    place_zones(axis, lattice.reach, lattice.reach + (lattice.is_staggered() ? lattice.reach : 1),
                d == 0 ? wave_tile : 1);
    axis.table_origin = lattice.table_pitch + wave_tile;
    lattice.table_pitch += round_up(axis.points, wave_tile) + 2 * wave_tile;
  }
  Index strides[3];
  lattice.origin = append_box(lattice, points, strides);
  lattice.field = lattice.slab;
  lattice.slab *= lattice.components();
  for (int d = 0; d < grid.dimension(); ++d) {
    WaveAxis& axis = lattice.axes[d];
    axis.stride = strides[d];
    std::array strips = points;
    strips.at(d) = std::max(axis.points - (axis.high - axis.low), 0);
    const Index start = lattice.slab;
    axis.memory_origin = append_box(lattice, strips, axis.memory_stride);
    axis.memory_size = lattice.slab - start;
    lattice.slab = start + (lattice.is_staggered() ? lattice.components() : 2) * axis.memory_size;
  }
  return lattice;
}

Shape state_shape_of(const WaveLattice& lattice, Index shots) {
  Shape shape{shots, lattice.state_parts()};
  for (int d = lattice.dimension - 1; d >= 0; --d) shape.push_back(lattice.axes[d].points);
  return shape;
}

Shape field_shape_of(const WaveLattice& lattice, Index shots) {
  Shape shape{shots};
  if (lattice.is_elastic()) shape.push_back(lattice.dimension);
  for (int d = lattice.dimension - 1; d >= 0; --d) shape.push_back(lattice.grid()[d]);
  return shape;
}

std::vector<double> layer_tables_of(const WaveLattice& lattice, const PointGrid& grid,
                                    const LayerDesign& design) {
  std::vector<double> tables(static_cast<std::size_t>(layer_tables) * lattice.table_pitch);
  for (const Index table : {gain, face_gain, side_factor})
    std::fill_n(tables.begin() + table * lattice.table_pitch, lattice.table_pitch, 1);
  for (int d = 0; d < lattice.dimension; ++d) {
    const WaveAxis& axis = lattice.axes[d];
    for (const int end : {0, axis.points - 1})
      tables[side_factor * lattice.table_pitch + axis.table_origin + end] = 1 - axis.side_at(end);
    const int width = std::max(axis.first, axis.points - axis.last);
    const double courant = design.velocity * design.step / grid.spacing[d];
    for (int half = 0; half < 2 * axis.points - 1; ++half) {
      const double depth = std::max(axis.first - half / 2.0, half / 2.0 - (axis.last - 1)) / width;
      if (!(depth > 0)) continue;
      const auto set = [&](LayerTable table, double value) {
        tables[(table + half % 2 * face_gain) * lattice.table_pitch + axis.table_origin +
               half / 2] = value;
      };
      if (lattice.is_elastic()) {
        const double squeeze =
            std::exp(-std::min(stretch_per_point * width, most_stretch) * depth * depth);
        set(gain, squeeze);
        // It must move neither the nodes beyond the ends, nor those that keep no memory.
        if (depth * width > 0.75 && half >= 2 && half <= 2 * axis.points - 4)
          set(feed, viscous_share * courant * (1 - squeeze * squeeze) / (16 * squeeze));
        continue;
      }
      const double decades = std::min(decades_per_point * width, most_decades);
      const double damping = (profile + 1) * courant * decades * std::numbers::ln10 / (2 * width) *
                             std::pow(depth, profile),
                   shift = shift_share * 2 * pi * design.frequency * design.step * (1.05 - depth);
      const double kept = std::exp(-(damping + shift)),
                   share = damping / (damping + shift) * (kept - 1);
      set(gain, 1 + share);
      set(decay, kept);
      set(feed, lattice.is_staggered() ? share : kept * share);
    }
  }
  return tables;
}

}  // namespace fieldgrad
