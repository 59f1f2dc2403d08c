#include "fdrnn/layout.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "fieldgrad/error.hpp"

namespace fieldgrad {
namespace {

using std::numbers::pi;

constexpr int widest_layer = 1000;
// Damping grows with this power of the depth. A wave that crosses a layer twice at right angles
// loses so many decades for each of its points, up to a most. That is far more than is needed but
// for grazing waves. The frequency shift, of this share of the peak's, stops those and slow drifts.
constexpr double profile = 3, decades_per_point = 0.6, most_decades = 12, shift_share = 0.25;

int round_up(int count, int unit) { return divide_up(count, unit) * unit; }

void place_zones(WaveAxis& axis, int reach, int unit) {
  const int end = round_up(axis.points, unit);
  const auto zone = [&](int below, int above, int& low, int& high) {
    low = round_up(below, unit);
    high = above == 0 ? end : (axis.points - above) / unit * unit;
    if (low >= high) low = high = end;
  };
  const int below = axis.mirror[0] == 0 ? axis.first + reach : 0,
            above = axis.mirror[1] == 0 ? axis.points - axis.last + reach : 0;
  zone(below, above, axis.low, axis.high);
  zone(std::max(below, reach + 1), std::max(above, reach + 1), axis.plain_low, axis.plain_high);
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

}  // namespace

WaveLattice lattice_of(const Survey& survey, const PointGrid& grid) {
  if (survey.order < 2 || survey.order > 2 * most_reach || survey.order % 2 != 0)
    throw InputError(survey.sources("wave.order"),
                     fmt::format("order = {} must be 2, 4, 6 or 8", survey.order));
  if (survey.layer < most_reach || survey.layer > widest_layer)
    throw InputError(survey.sources("wave.layer"),
                     fmt::format("layer = {} must be from {} to {} points", survey.layer,
                                 most_reach, widest_layer));
  WaveLattice lattice{.dimension = grid.dimension(), .reach = survey.order / 2, .axes = {}};
  std::array<int, 3> points{1, 1, 1};
  for (int d = 0; d < 3; ++d) {
    WaveAxis& axis = lattice.axes[d];
    for (int end = 0; end < 2; ++end) {
      const Side side = survey.sides.at(2 * d + end);
      axis.mirror[end] = side == Side::free ? -1 : side == Side::rigid ? 1 : 0;
      if (side != Side::absorbing && (d >= grid.dimension() || grid.points[d] <= most_reach))
        throw InputError(survey.sources("wave"),
                         fmt::format("a free or rigid side needs at least {} points along {}",
                                     most_reach + 1, "xyz"[d]));
    }
    if (d >= grid.dimension()) continue;
    axis.first = axis.mirror[0] == 0 ? survey.layer : 0;
    axis.last = axis.first + static_cast<int>(grid.points[d]);
    points.at(d) = axis.points = axis.last + (axis.mirror[1] == 0 ? survey.layer : 0);
    place_zones(axis, lattice.reach, d == 0 ? wave_tile : 1);
    axis.table_origin = lattice.table_pitch + wave_tile;
    lattice.table_pitch += round_up(axis.points, wave_tile) + 2 * wave_tile;
  }
  Index strides[3];
  lattice.origin = append_box(lattice, points, strides);
  lattice.field = lattice.slab;
  for (int d = 0; d < grid.dimension(); ++d) {
    WaveAxis& axis = lattice.axes[d];
    axis.stride = strides[d];
    std::array kept = points;
    kept.at(d) = std::max(axis.points - (axis.high - axis.low), 0);
    axis.memory_origin = append_box(lattice, kept, axis.memory_stride);
    axis.memory_size = append_box(lattice, kept, axis.memory_stride) - axis.memory_origin;
  }
  return lattice;
}

Shape state_shape_of(const WaveLattice& lattice, Index shots) {
  Shape shape{shots, 2 + 2 * lattice.dimension};
  for (int d = lattice.dimension - 1; d >= 0; --d) shape.push_back(lattice.axes[d].points);
  return shape;
}

std::vector<double> stencil_of(int order) {
  const int reach = order / 2;
  std::vector<double> weights{0};
  double ratio = -1;
  for (int r = 1; r <= reach; ++r) {
    ratio *= -static_cast<double>(reach - r + 1) / (reach + r);
    weights.push_back(2 * ratio / (r * r));
    weights[0] -= 2 * weights.back();
  }
  return weights;
}

double stable_distance(int order, const PointGrid& grid) {
  const std::vector<double> weights = stencil_of(order);
  double steepest = weights[0];
  for (const double weight : weights) steepest += 2 * std::abs(weight);
  double sum = 0;
  for (const double spacing : grid.spacing) sum += steepest / (spacing * spacing);
  return 2 / std::sqrt(sum);
}

double least_points_per_wavelength(int order) {
  return std::array{12.8, 5.3, 3.9, 3.4}.at(order / 2 - 1);
}

std::vector<double> layer_tables_of(const WaveLattice& lattice, const PointGrid& grid, double step,
                                    double velocity, double frequency) {
  std::vector<double> tables(static_cast<std::size_t>(layer_tables) * lattice.table_pitch);
  for (const Index table : {gain, face_gain})
    std::fill_n(tables.begin() + table * lattice.table_pitch, lattice.table_pitch, 1);
  for (int d = 0; d < lattice.dimension; ++d) {
    const WaveAxis& axis = lattice.axes[d];
    const int width = std::max(axis.first, axis.points - axis.last);
    const double decades = std::min(decades_per_point * width, most_decades);
    const double strongest =
        (profile + 1) * velocity * decades * std::numbers::ln10 / (2 * width * grid.spacing[d]);
    for (int half = 0; half < 2 * axis.points - 1; ++half) {
      const double depth = std::max(axis.first - half / 2.0, half / 2.0 - (axis.last - 1)) / width;
      if (!(depth > 0)) continue;
      const double damping = strongest * std::pow(depth, profile),
                   shift = shift_share * 2 * pi * frequency * (1.05 - depth);
      const double kept = std::exp(-(damping + shift) * step),
                   share = damping / (damping + shift) * (kept - 1);
      const auto set = [&](LayerTable table, double value) {
        tables[(table + half % 2 * face_gain) * lattice.table_pitch + axis.table_origin +
               half / 2] = value;
      };
      set(gain, 1 + share);
      set(decay, kept);
      set(feed, kept * share);
    }
  }
  return tables;
}

}  // namespace fieldgrad
