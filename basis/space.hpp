// Products of C-HiDeNN's functions along each axis of a grid, and points at which to take them.
#pragma once

#include "basis/band.hpp"
#include "hidenn/axis.hpp"
#include "model/body.hpp"
#include "model/sampler.hpp"
#include "model/supports.hpp"

namespace fieldgrad {

/// The same points in each of some cells of one axis, whose functions are of the nodes [low, high).
struct AxisPoints {
  AxisPoints(const Device& device, const AxisBasis& basis, Index first, Index last,
             AxisRule within);

  Index first_cell, cells, low, high;
  AxisRule rule;
  Band values, slopes;
  Tensor weights;
  /// Each point's, from the first.
  Array<int> cell_of;

  Index size() const { return cells * std::ssize(rule.points); }
};

/// For each axis, the nodes' positions on it.
using Positions = std::vector<Var>;

/// A product of points along each axis. Fields on it, or on the grid's nodes, are (component, z, y,
/// x).
struct PointSet {
  std::vector<AxisPoints> axes;
  /// If not negative, it lies on a side across this axis.
  int normal = -1;

  Shape shape() const;
  Var values(const Var& nodal) const;
  /// Along each axis, per cell.
  std::vector<Var> slopes(const Var& nodal) const;
  /// The transposes of those, onto that shape.
  Var spread(const Var& values, const Shape& nodal) const;
  Var spread(const std::vector<Var>& slopes, const Shape& nodal) const;

  /// Flat, and then shaped to broadcast along that axis.
  Var jacobian(const Positions& positions, int axis) const;
  Var along(const Var& flat, int axis) const;
  /// The length, area or volume that each point stands for.
  Var measure(const Positions& positions) const;

  /// Of (cell, place within it in cells), in parallel on the host: `make` gives each thread its
  /// own.
  using Reader = std::function<double(const Site&, const Point&)>;
  Tensor sample(const Device& device, const std::function<Reader()>& make,
                const std::vector<std::vector<double>>& places = {}) const;

 private:
  Var window(Var nodal) const;
  Var widened(Var window, const Shape& nodal) const;
};

class BasisSpace {
 public:
  /// Throws InputError for a problem that the basis does not suit.
  BasisSpace(const Problem& problem, const Body& body, const Supports& supports, const Basis& basis,
             const Device& on);

  /// Quadrature points on a side, by twice its axis plus one for the upper.
  PointSet side(int index) const;

  Device device;
  /// For each axis: the nodes at which slopes may jump, the ends among them.
  std::vector<std::vector<Index>> breaks;
  std::vector<AxisBasis> axes;
  Positions positions;
  PointSet centres;
  /// Quadrature points in all cells, some layers at a time.
  std::vector<PointSet> slabs;
  /// For each slab, or none: the modulus over that at its cell's centre.
  std::vector<Tensor> grading;

 private:
  AxisPoints gauss_points(int axis, Index first, Index last) const;
};

}  // namespace fieldgrad
