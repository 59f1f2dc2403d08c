// Integrals of the shape functions over selected faces.
#pragma once

#include <vector>

#include "model/sampler.hpp"
#include "model/selection.hpp"

namespace fieldgrad {

/// The rows of a sparse matrix that hold anything.
struct SparseRows {
  std::vector<Index> rows, starts{0}, columns;
  std::vector<double> entries;
};

/// What a unit value in a cell adds to the load at an unknown.
struct CellShare {
  Index unknown, cell;
  double share;
};

/// Results have one entry for each selected node.
class SurfaceIntegrals {
 public:
  SurfaceIntegrals(const Selected& selected, const Body& body);

  bool has_faces() const { return !faces_.empty(); }

  /// The integral of N_i times the value, and times `factor` if there is one. With a
  /// `normal_axis`, it is also times that component of the inward normal.
  std::vector<double> load(Sampler& value, Sampler* factor = nullptr, int normal_axis = -1) const;

  /// The same as a matrix, for a value that is constant in each cell. Unknowns are nodes.
  std::vector<CellShare> by_cell(int normal_axis) const;
  double area() const;

  /// Spreads a total evenly: over the faces, or if there are none over the edges between the
  /// nodes, or if there are none over the nodes.
  std::vector<double> spread(Sampler& total) const;

  /// The integral of N_i N_j times the coefficient, which may not be negative.
  SparseRows mass(Sampler& coefficient) const;

 private:
  struct Patch {
    Face face;
    std::array<int, 4> corners;
    std::array<Index, 4> places;
    double area;
  };

  /// Calls visit(local, weight, shapes) at the quadrature points of a face.
  template <class Visit>
  void integrate(const Patch& patch, int points, const Visit& visit) const;

  const Selected& selected_;
  const Body& body_;
  int face_nodes_;
  std::vector<Patch> faces_;
};

}  // namespace fieldgrad
