#include "model/geometry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

constexpr double most_nodes_in_plane = 2e9;
constexpr Index most_cells_along_axis = 1'000'000'000;

std::vector<Index> resolve_cells(const Problem& problem) {
  const std::vector<Index>& given = problem.grid.cells;
  if (problem.image) {
    const Shape& shape = problem.image.shape();
    if (!given.empty() && shape != problem.grid.cell_shape()) {
      throw InputError(
          problem.sources("grid.cells"),
          fmt::format("cells = [{}] needs an image of shape {}, but it has shape {}; "
                      "images are (z, y, x), and cells may be left out",
                      fmt::join(given, ", "), describe_shape(problem.grid.cell_shape()),
                      describe_shape(shape)));
    }
    if (shape.size() != 2 && shape.size() != 3) {
      throw InputError(
          problem.sources("grid.image"),
          "the image has shape " + describe_shape(shape) + "; it must be (y, x) or (z, y, x)");
    }
    return {shape.rbegin(), shape.rend()};
  }
  if (!given.empty()) return given;
  for (const Material& material : problem.materials) {
    for (const Value* value :
         {&material.E, &material.nu, &material.conductivity, &material.expansion}) {
      if (const NdArray* array = value->array())
        return {array->shape().rbegin(), array->shape().rend()};
    }
  }
  throw InputError(problem.sources("grid"), "the grid has no size; give it cells or an image");
}

void check_cells(const std::vector<Index>& cells, const std::string& source) {
  const std::string stated = fmt::format("cells = [{}]", fmt::join(cells, ", "));
  if (cells.size() != 2 && cells.size() != 3) {
    throw InputError(source, stated +
                                 " must have two or three entries, in x, y, z order; one axis "
                                 "needs a [mesh], or a [basis] with an order alone");
  }
  if (std::ranges::min(cells) < 1)
    throw InputError(source, stated + " must be at least 1 along each axis");
  double count = 1;
  for (const Index extent : cells) count *= static_cast<double>(extent);
  if (std::ranges::max(cells) > most_cells_along_axis ||
      (static_cast<double>(cells[0]) + 1) * (static_cast<double>(cells[1]) + 1) >
          most_nodes_in_plane) {
    throw ResourceError(
        fmt::format("{}: {} is past the limit of {} nodes in an x-y plane and {} cells "
                    "along an axis, and would need over {}; use a coarser grid",
                    source, stated, with_commas(most_nodes_in_plane),
                    with_commas(most_cells_along_axis), describe_bytes(50 * count)));
  }
}

bool is_length(double value) { return value >= 1e-30 && value <= 1e30; }

void check_lengths(const Problem& problem, std::size_t dimension) {
  const Grid& grid = problem.grid;
  if ((grid.spacing.size() != 1 && grid.spacing.size() != dimension) ||
      !std::ranges::all_of(grid.spacing, is_length)) {
    throw InputError(
        problem.sources("grid.spacing"),
        fmt::format("spacing = [{}] must be one positive number, or {} of them, from 1e-30 to 1e30",
                    fmt::join(grid.spacing, ", "), dimension));
  }
  if ((!grid.origin.empty() && grid.origin.size() != dimension) ||
      !std::ranges::all_of(grid.origin, [](double value) { return std::isfinite(value); })) {
    throw InputError(problem.sources("grid.origin"),
                     fmt::format("origin = [{}] must be {} finite numbers",
                                 fmt::join(grid.origin, ", "), dimension));
  }
  if (!is_length(problem.thickness) || (dimension == 3 && problem.thickness != 1)) {
    throw InputError(problem.sources("thickness"),
                     fmt::format("thickness = {} must be positive, and is for 2D grids only",
                                 problem.thickness));
  }
}

}  // namespace

Geometry::Geometry(const Problem& problem) : grid_(problem.grid) {
  grid_.cells = resolve_cells(problem);
  check_cells(grid_.cells, problem.sources("grid.cells"));
  check_lengths(problem, grid_.cells.size());

  const int axes = grid_.dimension();
  const auto along = [&](int d) { return d < axes ? static_cast<int>(grid_.cells[d]) : 1; };
  lattice_.dimension = axes;
  lattice_.cells = {along(0), along(1), along(2)};
  lattice_.nodes = {along(0) + 1, along(1) + 1, axes == 3 ? along(2) + 1 : 1};
  lattice_.spacing[2] = problem.thickness;
  for (int d = 0; d < axes; ++d) {
    lattice_.spacing[d] = grid_.spacing_along(d);
    origin_.at(d) = grid_.origin_along(d) + 0.0;  // Not -0, which messages would show.
    const double reach = std::abs(origin_.at(d)) + along(d) * lattice_.spacing[d];
    rounding_.at(d) = std::pow(10.0, 13 - std::ceil(std::log10(reach)));
  }
  grid_.spacing.assign(lattice_.spacing, lattice_.spacing + axes);
  grid_.origin.assign(origin_.begin(), origin_.begin() + axes);
}

Lattice Geometry::periodic_lattice() const {
  Lattice lattice = lattice_;
  lattice.nodes = lattice.cells;
  return lattice;
}

Point Geometry::position(const Site& node, const Point& local) const {
  Point point{};
  for (int d = 0; d < dimension(); ++d) {
    const double exact = origin_[d] + (node[d] + local[d]) * lattice_.spacing[d];
    point[d] = std::rint(exact * rounding_[d]) / rounding_[d];
  }
  return point;
}

std::string Geometry::describe(const Point& point) const {
  return fmt::format("({:.6g})", fmt::join(point.begin(), point.begin() + dimension(), ", "));
}

std::string Geometry::describe_extent() const {
  const Point end = position({cells().x, cells().y, cells().z});
  std::vector<std::string> parts(dimension());
  for (int d = 0; d < dimension(); ++d) {
    parts[d] = fmt::format("{} from {:.13g} to {:.13g}", "xyz"[d], origin_[d], end[d]);
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace fieldgrad
