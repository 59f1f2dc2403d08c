// C-HiDeNN's shape functions along one axis, whose nodes are at the whole numbers. Geometry is
// isoparametric, x = sum N_j x_j, so positions enter only through Jacobians and points.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "fieldgrad/hidenn/basis.hpp"
#include "fieldgrad/model/problem.hpp"

namespace fieldgrad {

/// Throws InputError unless the basis suits a grid with these cells along its axes.
void check(const Basis& basis, std::span<const Index> cells, const Sources& sources = {});

/// Points on [0, 1], with weights that sum to 1.
struct AxisRule {
  std::vector<double> points, weights;
};

/// They interpolate: node j's function is 1 there and 0 at the other nodes.
class AxisBasis {
 public:
  /// Patches stop at the ends and at the nodes in `breaks`, so a slope may jump there. A stretch of
  /// fewer cells than the order takes the highest order that it can hold.
  AxisBasis(Index cells, const Basis& basis, std::vector<Index> breaks = {});

  Index cells() const { return cells_; }
  Index nodes() const { return cells_ + 1; }

  /// A cell's functions are those of `width()` nodes from `first(cell)`, all of which exist. Near
  /// an end or a break some of them vanish.
  int width() const { return width_; }
  Index first(Index cell) const { return std::clamp<Index>(cell - reach_, 0, nodes() - width_); }

  /// Fills `width()` entries of each, at `xi` in [0, 1]. Slopes are with respect to `xi`.
  void evaluate(Index cell, double xi, std::span<double> values, std::span<double> slopes) const;

  /// Cells of one kind have the same values and slopes. Kinds count from zero.
  int kind(Index cell) const { return kind_of_cell_[cell]; }
  int kinds() const { return static_cast<int>(patches_of_kind_.size()); }

  /// It is exact for the product of two functions and a cubic; for linear elements, a linear one.
  const AxisRule& rule() const { return rule_; }

  /// Exact for the product of two slopes, which keeps the order.
  const AxisRule& lean_rule() const { return lean_rule_; }

 private:
  /// The interpolant through the nodes from `before` below a node to `after` above it.
  struct Patch {
    int before, after, order;
    /// Row j turns the kernels and monomials at a point into the weight of the patch's node j.
    std::vector<long double> inverse;
  };

  int patch_for(int before, int after, int order);
  /// The kernels, then the monomials, at `y` from the patch's own node; and their slopes.
  void terms_of(const Patch& patch, long double y, long double* terms, long double* slopes) const;

  Index cells_;
  int reach_, width_;
  double dilation_;
  std::vector<Patch> patches_;
  std::vector<std::array<int, 2>> patches_of_kind_;
  std::vector<int> kind_of_cell_;
  AxisRule rule_, lean_rule_;
};

}  // namespace fieldgrad
