#include "inverse/observations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>
#include <utility>

#include "inverse/rotation.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

std::string describe(const Point& point, int dimension) {
  return fmt::format("({:.6g})", fmt::join(point.begin(), point.begin() + dimension, ", "));
}

// The axis across a side, and a node on it.
std::pair<int, Index> find_side(const Measured& measured, const Specimen& specimen,
                                const Sources& sources, const std::string& key) {
  const Index node = specimen.nodes_on(measured.side.c_str(), key + ".on").front();
  const int axis = measured.side[0] - 'x';
  if (axis >= 0 && axis < specimen.dimension()) return {axis, node};
  throw InputError(sources(key + ".on"),
                   fmt::format("on = \"{}\" must be one side, such as \"zmax\"", measured.side));
}

// Points as they are gathered.
struct Rows {
  std::vector<double> positions, values;

  Index add(const Point& point, int dimension, const NdArray& source, Index row, int components) {
    positions.insert(positions.end(), point.begin(), point.begin() + dimension);
    for (int c = 0; c < components; ++c) {
      const double value = source[row * components + c];
      values.push_back(std::isfinite(value) ? value : NAN);
    }
    return std::ssize(positions) / dimension - 1;
  }

  void finish(Points& points, int dimension, int components) const {
    const Index count = std::ssize(positions) / dimension;
    points.positions = NdArray({count, dimension}, positions);
    points.values = NdArray({count, components}, values);
  }
};

bool has_any(const NdArray& values, Index row, int components) {
  for (int c = 0; c < components; ++c) {
    if (std::isfinite(values[row * components + c])) return true;
  }
  return false;
}

}  // namespace

Observations::Observations(const Measured& measured, const Specimen& specimen,
                           const Sources& sources, const std::string& key, bool may_turn)
    : specimen_(specimen) {
  const Shape shape = specimen.node_shape();
  nodes_ = std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies{});
  if (measured.field && measured.points.values)
    throw InputError(sources(key), "both points and a field on nodes are given; keep one");
  if (measured.field) {
    take_field(measured, sources, key);
  } else {
    take_points(measured, sources, key);
  }
  if (count() == 0 && (measured.field || measured.points.values || measured.reactions.empty())) {
    throw InputError(
        sources(key),
        measured.field || measured.points.values
            ? "no measured value lies in the body, which spans " + specimen.describe_extent()
            : "nothing is measured; give points, a field on nodes, or reactions");
  }

  if (may_turn && measured.finite_rotation) take_out_rotation(points_);

  if (std::ssize(shares_) == count()) {
    point_of_node_.assign(nodes_, -1);
    for (const SparseMap::Entry& entry : shares_) point_of_node_[entry.column] = entry.row;
  }
  sampler_ = {specimen.device(), count(), nodes_, std::exchange(shares_, {})};
  const int components = specimen.components();
  std::vector<double> data(components * count());
  std::vector<double> present(data.size());
  for (Index n = 0; n < count(); ++n) {
    for (int c = 0; c < components; ++c) {
      if (!has(n, c)) continue;
      data[c * count() + n] = points_.values[n * components + c];
      present[c * count() + n] = 1;
    }
  }
  data_ = Tensor::from(specimen.device(), data).reshaped({components, count()});
  present_ = Tensor::from(specimen.device(), present).reshaped(data_.shape());
}

bool Observations::has(Index point, int component) const {
  return !std::isnan(points_.values[point * points_.values.shape()[1] + component]);
}

void Observations::take_field(const Measured& measured, const Sources& sources,
                              const std::string& key) {
  const int components = specimen_.components();
  const int dimension = specimen_.dimension();
  field_shape_ = specimen_.node_shape();
  // Entry n is that of the node n / run * jump + n % run + first.
  Index run = nodes_, jump = 0, first = 0;
  if (!measured.side.empty()) {
    const auto [axis, node] = find_side(measured, specimen_, sources, key);
    const auto across = field_shape_.end() - 1 - axis;
    run = std::accumulate(across + 1, field_shape_.end(), Index{1}, std::multiplies{});
    jump = run * *across;
    first = node % jump / run * run;
    field_shape_.erase(across);
  }
  if (components > 1 || (dimension == 1 && measured.field.shape().size() == 2))
    field_shape_.push_back(components);
  if (measured.field.shape() != field_shape_) {
    throw InputError(
        sources(key + (components > 1 ? ".displacement" : ".temperature")),
        fmt::format(
            "the measured field has shape {}, but needs {}: one entry for each node{}, x last{}",
            describe_shape(measured.field.shape()), describe_shape(field_shape_),
            measured.side.empty() ? "" : " of that side",
            components > 1 ? ", and then the components" : ""));
  }
  Rows rows;
  for (Index n = 0; n < measured.field.size() / components; ++n) {
    const Index node = n / run * jump + n % run + first;
    if (!specimen_.touches_material(node)) continue;
    if (!has_any(measured.field, n, components)) {
      ++points_.dropped;
      continue;
    }
    shares_.push_back(
        {rows.add(specimen_.position(node), dimension, measured.field, n, components), node});
    field_offsets_.push_back(n);
  }
  rows.finish(points_, dimension, components);
}

void Observations::take_points(const Measured& measured, const Sources& sources,
                               const std::string& key) {
  const Points& given = measured.points;
  const int components = specimen_.components();
  const int dimension = specimen_.dimension();
  const Index all = given.values && !given.values.shape().empty() ? given.values.shape()[0] : 0;
  if (given.values && (given.positions.shape() != Shape{all, dimension} ||
                       given.values.size() != all * components ||
                       (!given.lines.empty() && std::ssize(given.lines) != all))) {
    throw InputError(
        sources(key + ".points"),
        fmt::format(
            "positions of shape {} and values of shape {} must have shapes (n, {}) and (n, {})",
            describe_shape(given.positions.shape()), describe_shape(given.values.shape()),
            dimension, components));
  }
  const auto [axis, on_side] = measured.side.empty() ? std::pair<int, Index>{-1, 0}
                                                     : find_side(measured, specimen_, sources, key);
  points_ = {.file = given.file, .dropped = given.dropped, .notes = given.notes};
  Rows rows;
  std::vector<NodeShare> shares;
  Index outside = 0;
  std::string source, place;
  for (Index n = 0; n < all; ++n) {
    Point point = point_at(given.positions, n);
    if (axis >= 0) point.at(axis) = specimen_.position(on_side).at(axis);
    if (!has_any(given.values, n, components)) {
      ++points_.dropped;
    } else if (specimen_.locate(point, shares)) {
      const Index row = rows.add(point, dimension, given.values, n, components);
      for (const auto& [node, share] : shares) shares_.push_back({row, node, share});
      if (!given.lines.empty()) points_.lines.push_back(given.lines[n]);
    } else if (outside++ == 0) {
      source = given.lines.empty() ? fmt::format("{}, point {}", sources(key + ".points"), n)
                                   : fmt::format("{}:{}", given.file, given.lines[n]);
      place = describe(point, dimension);
    }
  }
  if (outside > 0 && !measured.drop_outside) {
    throw InputError(
        source,
        fmt::format("the point at {} is outside the body's supported material, which lies within "
                    "{}; so are {} of all {}. Check the scale, the origin and the axes, or give "
                    "outside = \"drop\"",
                    place, specimen_.describe_extent(), with_commas(outside), with_commas(all)));
  }
  if (outside > 0)
    points_.notes.push_back(fmt::format("Dropped {} outside the body.", counted(outside, "point")));
  points_.dropped += outside;
  rows.finish(points_, dimension, components);
}

std::vector<Index> Observations::measured_nodes(int component) const {
  std::vector<Index> nodes;
  for (Index node = 0; node < std::ssize(point_of_node_); ++node) {
    if (point_of_node_[node] >= 0 && has(point_of_node_[node], component)) nodes.push_back(node);
  }
  return nodes;
}

const Observations::Cloud& Observations::cloud_of(int component) const {
  if (clouds_.contains(component)) return clouds_.at(component);
  std::vector<Index> usable;
  std::vector<Point> positions;
  for (Index n = 0; n < count(); ++n) {
    if (!has(n, component)) continue;
    usable.push_back(n);
    positions.push_back(point_at(points_.positions, n));
  }
  return clouds_
      .try_emplace(component, std::move(usable), ScatteredInterpolation(std::move(positions)))
      .first->second;
}

double Observations::coherence(const NdArray& at_points) const {
  constexpr Index fewest = 20, sampled = 4000;
  if (count() < fewest) return NAN;
  const int components = specimen_.components();
  double own = 0;
  double between = 0;
  for (int c = 0; c < components; ++c) {
    const auto& [usable, cloud] = cloud_of(c);
    for (Index n = 0; n < std::ssize(usable); n += 1 + count() / sampled) {
      const double here = at_points[usable[n] * components + c];
      const double there = at_points[usable[cloud.neighbour_of(n)] * components + c];
      own += here * here + there * there;
      between += (here - there) * (here - there);
    }
  }
  return std::sqrt(own / between);
}

SparseMap Observations::interpolation(int component, const std::vector<Index>& nodes,
                                      const std::string& source) {
  std::vector<SparseMap::Entry> entries;
  for (Index row = 0; row < std::ssize(nodes); ++row) {
    const Index own = point_of_node_.empty() ? -1 : point_of_node_[nodes[row]];
    if (own >= 0 && has(own, component)) {
      entries.push_back({row, component * count() + own});
      continue;
    }
    const auto& [usable, cloud] = cloud_of(component);
    const std::vector<NodeShare> shares = cloud.shares_at(specimen_.position(nodes[row]));
    if (shares.empty()) {
      throw InputError(
          source, fmt::format("the node at {} is to take the measured value, but too few points "
                              "lie near it; let the grid end where the measured points do",
                              describe(specimen_.position(nodes[row]), specimen_.dimension())));
    }
    for (const auto& [point, share] : shares)
      entries.push_back({row, component * count() + usable[point], share});
  }
  return {specimen_.device(), std::ssize(nodes), data_.size(), entries};
}

NdArray Observations::as_field(const NdArray& at_points) const {
  if (field_shape_.empty()) return {};
  NdArray field(field_shape_, Type::float64);
  std::ranges::fill(field.values<double>(), NAN);
  const Index components = at_points.shape()[1];
  for (Index n = 0; n < at_points.size(); ++n)
    field.values<double>()[field_offsets_[n / components] * components + n % components] =
        at_points[n];
  return field;
}

}  // namespace fieldgrad
