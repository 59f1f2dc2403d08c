#include "hidenn/region.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/layers.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/cpu/parallel.hpp"

namespace fieldgrad {
namespace {

Var flat(const Var& x) { return reshape(x, {x.size()}); }

std::vector<Var> cross(const std::vector<Var>& a, const std::vector<Var>& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

Var inner(const std::vector<Var>& a, const std::vector<Var>& b) {
  Var total;
  for (std::size_t d = 0; d < a.size(); ++d) accumulate(total, a[d] * b[d]);
  return total;
}

std::vector<Var> scaled(std::vector<Var> rows, const Var& factor) {
  for (Var& entry : rows) entry = entry * factor;
  return rows;
}

// Gives each point what `take` makes of the expression there.
Tensor at_each(const Expression& shared, const std::vector<Var>& coordinates,
               const std::function<double(Expression&, Point)>& take) {
  std::vector<std::vector<double>> local;
  local.reserve(coordinates.size());
  for (const Var& axis : coordinates) local.push_back(axis.value().to_vector());
  std::vector<double> values(local[0].size());
  const Device& device = coordinates[0].device();
  cpu::in_blocks(cpu::backend_of(device.host()), std::ssize(values), 1 << 14,
                 [&](Index first, Index last) {
                   Expression own = shared;
                   for (Index n = first; n < last; ++n) {
                     Point point{};
                     for (std::size_t d = 0; d < local.size(); ++d) point[d] = local[d][n];
                     values[n] = take(own, point);
                   }
                 });
  return Tensor::from(device, values);
}

}  // namespace

Region::Region(const Device& device, const Topology& topology, std::vector<Piece> pieces,
               int points)
    : dimension_(dimension_of(pieces.front().type)), points_(points), pieces_(std::move(pieces)) {
  std::ranges::stable_sort(pieces_, {}, &Piece::type);
  std::vector<SparseMap::Entry> entries;
  for (Index first = 0, count = 0; first < std::ssize(pieces_); first += count, entries.clear()) {
    const Element type = pieces_[first].type;
    const Rule& rule = gauss_rule(type, points);
    count = std::ranges::count(pieces_, type, &Piece::type);
    for (Index n = 0; n < corners_of(type) * count; ++n)
      entries.push_back({n, pieces_[first + n % count].nodes[n / count]});
    Set set{first,
            count,
            corners_of(type),
            std::ssize(rule),
            {device, std::ssize(entries), topology.nodes(), entries},
            {}};
    for (int along = -1; along < dimension_; ++along) {
      std::vector<double> table;
      for (const ReferencePoint& point : rule) {
        for (int a = 0; a < set.corners; ++a)
          table.push_back(along < 0 ? point.shape[a] : point.slope[a][along]);
      }
      set.tables.push_back(Tensor::from(device, table).reshaped({set.points, set.corners}));
    }
    sets_.push_back(std::move(set));
  }
  std::vector<double> weights;
  for_each_point([&](const Piece& piece, const ReferencePoint& point) {
    weights.push_back(piece.outward < 0 ? -point.weight : point.weight);
  });
  weights_ = Tensor::from(device, weights);
  for (const Piece& piece : pieces_) {
    if (piece.cell >= 0) entries.push_back({&piece - pieces_.data(), piece.cell});
  }
  owners_ = {device, std::ssize(pieces_), topology.cells(), entries};
}

void Region::for_each_point(
    const std::function<void(const Piece&, const ReferencePoint&)>& visit) const {
  for (const Set& set : sets_) {
    for (const ReferencePoint& point : gauss_rule(pieces_[set.first].type, points_)) {
      for (Index n = 0; n < set.count; ++n) visit(pieces_[set.first + n], point);
    }
  }
}

Var Region::at_points(const Var& nodal, int along) const {
  std::vector<Var> parts;
  parts.reserve(sets_.size());
  for (const Set& set : sets_)
    parts.push_back(
        flat(matmul(set.tables[along + 1], reshape(set.gather(nodal), {set.corners, set.count}))));
  return concatenate(parts);
}

Var Region::to_nodes(const Var& of_points, int along) const {
  Var total;
  Index first = 0;
  for (const Set& set : sets_) {
    const Var own = reshape(slice(of_points, 0, first, first + set.points * set.count),
                            {set.points, set.count});
    accumulate(total,
               set.gather.transposed()(flat(matmul(rotate_axes(set.tables[along + 1], 1), own))));
    first += own.size();
  }
  return total;
}

Var Region::from_cells(const Var& of_cells) const {
  const Var of_pieces = owners_(of_cells);
  std::vector<Var> parts;
  parts.reserve(sets_.size());
  for (const Set& set : sets_)
    parts.push_back(flat(
        broadcast(slice(of_pieces, 0, set.first, set.first + set.count), {set.points, set.count})));
  return concatenate(parts);
}

Var Region::to_cells(const Var& of_points) const {
  std::vector<Var> parts;
  Index first = 0;
  for (const Set& set : sets_) {
    const Index last = first + set.points * set.count;
    parts.push_back(sum(reshape(slice(of_points, 0, first, last), {set.points, set.count}), 0));
    first = last;
  }
  return owners_.transposed()(concatenate(parts));
}

std::vector<Var> Region::rows_at_points(const Var& field, int along) const {
  std::vector<Var> rows;
  rows.reserve(field.shape()[0]);
  for (Index n = 0; n < field.shape()[0]; ++n) rows.push_back(at_points(row(field, n), along));
  return rows;
}

std::vector<Var> Region::normal(const Var& positions) const {
  if (dimension_ == 0) return {weights_};
  const std::vector<Var> tangent = rows_at_points(positions, 0);
  return scaled(dimension_ == 1 ? std::vector{tangent[1], -tangent[0]}
                                : cross(tangent, rows_at_points(positions, 1)),
                weights_);
}

std::vector<std::vector<Var>> Region::scaled_inverse(const Var& positions) const {
  if (dimension_ == 1) return {{weights_}};
  const std::vector<Var> a = rows_at_points(positions, 0);
  const std::vector<Var> b = rows_at_points(positions, 1);
  if (dimension_ == 2) return {scaled({b[1], -b[0]}, weights_), scaled({-a[1], a[0]}, weights_)};
  const std::vector<Var> c = rows_at_points(positions, 2);
  return {scaled(cross(b, c), weights_), scaled(cross(c, a), weights_),
          scaled(cross(a, b), weights_)};
}

Var Region::measure(const Var& positions) const {
  if (dimension_ == 0) return abs(weights_);
  const std::vector<Var> tangent = rows_at_points(positions, 0);
  if (dimension_ == 3)
    return inner(tangent, cross(rows_at_points(positions, 1), rows_at_points(positions, 2))) *
           weights_;
  if (dimension_ == positions.shape()[0]) return inner(tangent, scaled_inverse(positions)[0]);
  const std::vector<Var> across = dimension_ == 1 ? scaled(tangent, weights_) : normal(positions);
  return sqrt(inner(across, across));
}

Var evaluate(const std::string& text, const std::string& source,
             const std::vector<Var>& coordinates, double step) {
  const auto dimension = static_cast<int>(coordinates.size());
  const auto expression = std::make_shared<const Expression>(text, source, dimension, false);
  const Tensor values = at_each(*expression, coordinates, [&](Expression& own, Point point) {
    const double value = own(point);
    if (std::isfinite(value)) return value;
    throw InputError(
        source, fmt::format("\"{}\" is {} at ({:.6g}), but must be a finite number", text, value,
                            fmt::join(point.begin(), point.begin() + dimension, ", ")));
  });
  std::vector<Partial> partials;
  for (int d = 0; d < dimension; ++d) {
    if (coordinates[d].is_constant() || !expression->uses(std::string(1, "xyz"[d]))) continue;
    const LinearMap times_slope = [=](const Var& change) {
      return change * at_each(*expression, coordinates, [=](Expression& own, Point point) {
               point[d] += step;
               const double above = own(point);
               point[d] -= 2 * step;
               const double slope = (above - own(point)) / (2 * step);
               return std::isfinite(slope) ? slope : 0;
             });
    };
    partials.push_back({coordinates[d], times_slope, times_slope});
  }
  return record("expression", values, std::move(partials));
}

}  // namespace fieldgrad
