#include "fieldgrad/model/mesh_shapes.hpp"

#include <fmt/ranges.h>

#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <utility>

#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

using Place = std::array<Index, 3>;
using Position = std::array<double, 3>;

// A grid of cells, bent into a shape.
struct Lattice {
  std::string name;
  std::vector<Index> cells;
  Element element = Element::point;
  // Whether the quadrant of high x and low y is left out.
  bool notched = false;
  // The low and the high side of each axis.
  std::array<const char*, 6> sides{"xmin", "xmax", "ymin", "ymax", "zmin", "zmax"};

  int dimension() const { return static_cast<int>(cells.size()); }
  // Of the way along an axis.
  double fraction(int axis, Index node) const {
    return static_cast<double>(node) / static_cast<double>(cells[axis]);
  }
};

// Of a grid cell or its side: the elements' corners, where bit n is a step along the nth axis.
// Every simplex has the diagonal from the lowest corner to the highest, so neighbours conform.
const std::vector<int>& pattern_of(Element element) {
  static const std::vector<int> patterns[] = {
      {0},
      {0, 1},
      {0, 1, 3, 0, 3, 2},
      {0, 1, 3, 2},
      {0, 1, 3, 7, 0, 3, 2, 7, 0, 2, 6, 7, 0, 6, 4, 7, 0, 4, 5, 7, 0, 5, 1, 7},
      {0, 1, 3, 2, 4, 5, 7, 6}};
  return patterns[static_cast<int>(element)];
}

Element face_of(Element element) {
  using enum Element;
  constexpr Element faces[] = {point, point, segment, segment, triangle, quadrilateral};
  return faces[static_cast<int>(element)];
}

void expect_cells(const Lattice& lattice, int lowest_dimension) {
  const std::vector<Index>& cells = lattice.cells;
  const int dimension = lattice.dimension();
  if (dimension < lowest_dimension || dimension > 3 || std::ranges::min(cells) < 1) {
    throw InputError(fmt::format("{} needs {} positive counts of cells, not {}", lattice.name,
                                 lowest_dimension == 1 ? "1, 2 or 3" : "2 or 3", cells));
  }
  if (dimension_of(lattice.element) != dimension) {
    constexpr std::array names{"segments", "triangles or quadrilaterals",
                               "tetrahedra or hexahedra"};
    throw InputError(fmt::format("{} of cells = {} needs {}, not {}D elements", lattice.name, cells,
                                 names.at(dimension - 1), dimension_of(lattice.element)));
  }
  // In floating point, so that the products cannot wrap around.
  double nodes = 1;
  for (const Index count : cells) nodes *= static_cast<double>(count) + 1;
  constexpr std::int32_t most = std::numeric_limits<std::int32_t>::max();
  if (nodes > most) {
    throw ResourceError(fmt::format("{} of cells = {} has {}, but the limit is {}; use fewer cells",
                                    lattice.name, cells, counted(nodes, "node"),
                                    with_commas(most)));
  }
  const double bytes =
      nodes * static_cast<double>(dimension * sizeof(double) +
                                  (1 + pattern_of(lattice.element).size()) * sizeof(std::int32_t));
  if (const auto free = static_cast<double>(available_host_bytes()); bytes > free) {
    throw ResourceError(
        fmt::format("{} of cells = {} needs {}, but only {} are free; use fewer cells",
                    lattice.name, cells, describe_bytes(bytes), describe_bytes(free)));
  }
}

void expect_size(const Lattice& lattice, const std::vector<double>& size) {
  const auto positive = [](double length) { return std::isnormal(length) && length > 0; };
  if (size.size() == lattice.cells.size() && std::ranges::all_of(size, positive)) return;
  throw InputError(fmt::format("{} of cells = {} needs a size of {}, not {}", lattice.name,
                               lattice.cells, counted(lattice.dimension(), "positive length"),
                               size));
}

// Visits the places below `ends`, x fastest.
void for_each_place(const Place& ends, auto visit) {
  for (Index z = 0; z < ends[2]; ++z) {
    for (Index y = 0; y < ends[1]; ++y) {
      for (Index x = 0; x < ends[0]; ++x) visit(Place{x, y, z});
    }
  }
}

class Builder {
 public:
  explicit Builder(const Lattice& lattice) : lattice_(lattice), dimension_(lattice.dimension()) {
    for (int axis = 0; axis < dimension_; ++axis) {
      cells_[axis] = lattice.cells[axis];
      nodes_[axis] = cells_[axis] + 1;
    }
    strides_ = {1, nodes_[0], nodes_[0] * nodes_[1]};
  }

  Mesh build(const std::function<Position(const Place&)>& position) {
    place_nodes(position);
    for (int side = 0; side < 2 * dimension_; ++side) {
      add_group(lattice_.sides.at(side), face_of(lattice_.element));
    }
    if (lattice_.notched) add_group("notch", face_of(lattice_.element));
    add_group("body", lattice_.element);
    mesh_.blocks.back().corners.reserve(cells_[0] * cells_[1] * cells_[2] *
                                        pattern_of(lattice_.element).size());
    for_each_place(cells_, [&](const Place& cell) {
      if (in_notch(cell)) return;
      add_elements(mesh_.blocks.back(), offset_of(cell), strides_);
      for (int side = 0; side < 2 * dimension_; ++side) add_face_if_open(cell, side);
    });
    return std::move(mesh_);
  }

 private:
  Index offset_of(const Place& node) const {
    return node[0] + node[1] * strides_[1] + node[2] * strides_[2];
  }

  bool in_notch(const Place& cell) const {
    return lattice_.notched && 2 * cell[0] >= cells_[0] && 2 * cell[1] < cells_[1];
  }

  void place_nodes(const std::function<Position(const Place&)>& position) {
    rows_.reserve(nodes_[0] * nodes_[1] * nodes_[2]);
    std::int32_t count = 0;
    for_each_place(nodes_, [&](const Place& node) {
      rows_.push_back(in_notch({node[0] - 1, node[1], node[2]}) ? -1 : count++);
    });
    mesh_.nodes = NdArray({count, dimension_}, Type::float64);
    double* next = mesh_.nodes.values<double>().data();
    for_each_place(nodes_, [&](const Place& node) {
      if (rows_[offset_of(node)] >= 0) next = std::copy_n(position(node).begin(), dimension_, next);
    });
  }

  void add_group(const char* name, Element type) {
    const auto place = static_cast<int>(mesh_.groups.size());
    mesh_.groups.push_back({.name = name, .number = place + 1, .dimension = dimension_of(type)});
    mesh_.blocks.push_back({.type = type, .groups = {place}});
  }

  void add_elements(ElementBlock& block, Index first, const Place& steps) const {
    for (const int n : pattern_of(block.type)) {
      block.corners.push_back(
          rows_[first + (n & 1) * steps[0] + (n >> 1 & 1) * steps[1] + (n >> 2) * steps[2]]);
    }
  }

  // Its normal points outward; in 2D the body lies to its left.
  void add_face_if_open(const Place& cell, int side) {
    const int axis = side / 2;
    const bool high = side % 2 == 1;
    Place neighbour = cell;
    neighbour[axis] += high ? 1 : -1;
    const bool outside = neighbour[axis] < 0 || neighbour[axis] == cells_[axis];
    if (!outside && !in_notch(neighbour)) return;
    Index first = offset_of(cell) + (high ? strides_[axis] : 0);
    Place steps{strides_[(axis + 1) % dimension_], strides_[(axis + 2) % dimension_], 0};
    if (dimension_ == 3 && !high) std::swap(steps[0], steps[1]);
    if (dimension_ == 2 && high == (axis == 1)) first += std::exchange(steps[0], -steps[0]);
    add_elements(mesh_.blocks[outside ? side : 2 * dimension_], first, steps);
  }

  const Lattice& lattice_;
  int dimension_;
  Place cells_{1, 1, 1};
  Place nodes_{1, 1, 1};
  Place strides_{};
  // For each node of the grid its row in the mesh, or -1 in the notch.
  std::vector<std::int32_t> rows_;
  Mesh mesh_;
};

Mesh straight_mesh(const Lattice& lattice, const std::vector<double>& size,
                   std::vector<double> origin) {
  expect_size(lattice, size);
  if (origin.empty()) origin.resize(size.size());
  const auto fits = [](double low, double length) {
    return std::isfinite(low + length) && low + length > low;
  };
  if (!std::ranges::equal(origin, size, fits)) {
    throw InputError(
        fmt::format("{} of size = {} needs an origin of {} that the size can be added to, not {}",
                    lattice.name, size, counted(size.size(), "finite number"), origin));
  }
  return Builder(lattice).build([&](const Place& node) {
    Position position{};
    for (int axis = 0; axis < lattice.dimension(); ++axis) {
      position[axis] = origin[axis] + size[axis] * lattice.fraction(axis, node[axis]);
    }
    return position;
  });
}

}  // namespace

Mesh box_mesh(const std::vector<Index>& cells, const std::vector<double>& size, Element element,
              const std::vector<double>& origin) {
  const Lattice lattice{.name = "a box", .cells = cells, .element = element};
  expect_cells(lattice, 1);
  return straight_mesh(lattice, size, origin);
}

Mesh l_shape_mesh(const std::vector<Index>& cells, const std::vector<double>& size, Element element,
                  const std::vector<double>& origin) {
  const Lattice lattice{.name = "an L-shape", .cells = cells, .element = element, .notched = true};
  expect_cells(lattice, 2);
  if (cells[0] % 2 != 0 || cells[1] % 2 != 0) {
    throw InputError(
        fmt::format("an L-shape needs even counts of cells along x and y, not {}", cells));
  }
  return straight_mesh(lattice, size, origin);
}

Mesh ring_mesh(const std::vector<Index>& cells, const std::vector<double>& size, Element element) {
  const Lattice lattice{.name = "a ring",
                        .cells = cells,
                        .element = element,
                        .sides = {"inner", "outer", "ymin", "xmin", "zmin", "zmax"}};
  expect_cells(lattice, 2);
  expect_size(lattice, size);
  if (size[0] >= size[1]) {
    throw InputError(fmt::format("a ring needs an inner radius below its outer one, not {} and {}",
                                 size[0], size[1]));
  }
  // The cosine of a rounded right angle is not zero, so x is a sine too.
  const auto sine = [&](Index node) {
    return std::sin(std::numbers::pi / 2 * lattice.fraction(1, node));
  };
  return Builder(lattice).build([&](const Place& node) {
    const double radius = std::lerp(size[0], size[1], lattice.fraction(0, node[0]));
    return Position{radius * sine(cells[1] - node[1]), radius * sine(node[1]),
                    cells.size() == 3 ? size[2] * lattice.fraction(2, node[2]) : 0};
  });
}

}  // namespace fieldgrad
