#pragma once

#include <span>
#include <vector>

#include "model/body.hpp"

namespace fieldgrad {

/// How a body's solid cells hang together. Cells that share a node are in one *part*. Cells that
/// share a face are in one *piece*, which cannot flex without strain. It works on runs of solid
/// cells along x, which are far fewer than cells.
class Connectivity {
 public:
  struct Run {
    int first, last;  ///< The cells [first, last).
  };

  /// Where two pieces meet: along the nodes from one to another, which may be the same node.
  struct Joint {
    std::array<int, 2> pieces;
    std::array<Site, 2> ends;
  };

  explicit Connectivity(const Body& body);

  int parts() const { return parts_; }
  int part_of(int run) const { return part_of_run_[run]; }
  const std::vector<Index>& cells_of_parts() const { return cells_of_part_; }

  /// The run that holds a cell, or -1 if it is void or outside the grid.
  int run_at(const Site& cell) const;
  /// The part that a node belongs to, or -1.
  int part_at(const Site& node) const;

  /// Calls visit(index, first cell, length) for each run, in order.
  template <class Visit>
  void for_each_run(const Visit& visit) const {
    for (Index row = 0; row + 1 < std::ssize(row_starts_); ++row) {
      for (int run = row_starts_[row]; run < row_starts_[row + 1]; ++run) {
        visit(run, Site{runs_[run].first, static_cast<int>(row % cells_.y), static_cast<int>(row / cells_.y)},
              runs_[run].last - runs_[run].first);
      }
    }
  }

  /// Calls visit(part, first node, length) for each longest row of nodes that touch one part.
  void for_each_node_run(const std::function<void(int, const Site&, int)>& visit) const;

  struct Pieces {
    int count = 0;
    std::vector<int> of_run;
    std::vector<Joint> joints;
  };
  Pieces find_pieces() const;

  /// For each part, when the grid repeats: a bit for each axis along which it then has no end.
  std::vector<unsigned> endless_axes() const;

 private:
  /// Calls visit(run, earlier run, y, z, dy, dz) for the runs of row (y, z) and those of an earlier
  /// row (y + dy, z + dz) that share nodes, in the planes [first, last). `within` chooses the
  /// contacts within those planes, and otherwise those with the plane before them.
  template <class Visit>
  void for_each_contact(int first, int last, bool within, const Visit& visit) const;
  std::vector<int> components(bool by_face, int& count) const;

  Device host_;
  Extents cells_;
  int dimension_;
  std::vector<Run> runs_;
  std::vector<int> row_starts_;
  int parts_ = 0;
  std::vector<int> part_of_run_;
  std::vector<Index> cells_of_part_;
};

}  // namespace fieldgrad
