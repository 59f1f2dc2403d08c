#include "io/gmsh/nodes.hpp"

#include <cmath>
#include <limits>

#include "kernels/text.hpp"

namespace fieldgrad::gmsh {
namespace {

constexpr std::int32_t absent = -1;

}  // namespace

void Nodes::reserve(const Scanner& scanner, Index count) {
  if (constexpr Index most = std::numeric_limits<std::int32_t>::max(); count > most) {
    scanner.refuse("{} are more than the limit of {}; use a coarser mesh", counted(count, "node"),
                   with_commas(most));
  }
  numbers_.reserve(scanner.plausible(count, 4, "node"));
  positions_.reserve(count);
}

void Nodes::read_position(Scanner& scanner) {
  std::array<double, 3> position{};
  for (int axis = 0; axis < 3; ++axis) {
    position[axis] = scanner.value<double>("a coordinate");
    if (std::isfinite(position[axis])) continue;
    scanner.refuse("node {} has {} = {}; coordinates must be finite", numbers_[positions_.size()],
                   "xyz"[axis], position[axis]);
  }
  positions_.push_back(position);
}

void Nodes::index(const Scanner& scanner) {
  if (numbers_.empty()) return;
  const auto [lowest, highest] = std::ranges::minmax(numbers_);
  lowest_ = lowest;
  if ((highest - lowest) / 16 < size()) {
    table_.assign(highest - lowest + 1, absent);
  } else {
    map_.reserve(size());
  }
  for (std::int32_t row = 0; row < size(); ++row) {
    const Index number = numbers_[row];
    std::int32_t& entry =
        table_.empty() ? map_.emplace(number, absent).first->second : table_[number - lowest];
    if (entry != absent) {
      refuse_file(
          scanner.path(),
          "has node {} twice, as entries {} and {} of $Nodes; give each node its own number",
          number, entry + 1, row + 1);
    }
    entry = row;
  }
}

std::int32_t Nodes::row_of(Index number) const {
  if (number >= lowest_ && number - lowest_ < std::ssize(table_)) return table_[number - lowest_];
  const auto found = map_.find(number);
  return found == map_.end() ? absent : found->second;
}

void Nodes::read_corners(Scanner& scanner, Element type, Index element,
                         std::vector<std::int32_t>& corners) const {
  for (int corner = 0; corner < corners_of(type); ++corner) {
    const Index number = scanner.size("a node number");
    corners.push_back(row_of(number));
    if (corners.back() != absent) continue;
    scanner.refuse(
        "element {} refers to node {}, which no $Nodes before it lists; export the mesh again",
        element, number);
  }
  scanner.end_record();
}

void Nodes::expect_flat(const Mesh& mesh, int dimension) const {
  // For each axis, the corners of cells that lie lowest and highest.
  std::array<std::int32_t, 3> low{absent, absent, absent};
  std::array<std::int32_t, 3> high = low;
  for (const ElementBlock& block : mesh.blocks) {
    if (dimension_of(block.type) != dimension) continue;
    if (low[0] == absent) high = low = {block.corners[0], block.corners[0], block.corners[0]};
    for (const std::int32_t row : block.corners) {
      for (int axis = 0; axis < 3; ++axis) {
        if (positions_[row][axis] < positions_[low[axis]][axis]) low[axis] = row;
        if (positions_[row][axis] > positions_[high[axis]][axis]) high[axis] = row;
      }
    }
  }
  const auto span = [&](int axis) {
    return positions_[high[axis]][axis] - positions_[low[axis]][axis];
  };
  for (int axis = dimension; axis < 3; ++axis) {
    const double lowest = positions_[low[axis]][axis];
    // A geometry that was turned or moved into its plane is off by rounding.
    if (span(axis) <= 1e-9 * std::max(span(0), span(1)) + 1e-14 * std::abs(lowest)) continue;
    refuse_file(
        mesh.file,
        "is a {0}D mesh, which must lie {1}, but node {3} has {2} = {4} and node {5} has {2} = "
        "{6}; "
        "move it there, or if it bounds a body, mesh that too and put it in a physical group",
        dimension, dimension == 2 ? "in a plane of constant z" : "along x", "xyz"[axis],
        numbers_[low[axis]], lowest, numbers_[high[axis]], positions_[high[axis]][axis]);
  }
}

void Nodes::move_into(Mesh& mesh, int dimension) {
  if (dimension < 3) expect_flat(mesh, dimension);
  mesh.nodes = allocate_for(mesh.file, {size(), dimension}, Type::float64);
  double* next = mesh.nodes.values<double>().data();
  for (const auto& position : positions_) next = std::copy_n(position.begin(), dimension, next);
  mesh.node_numbers = std::move(numbers_);
}

}  // namespace fieldgrad::gmsh
