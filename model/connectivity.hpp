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

  /// Of the cells whose phase is marked.
  Connectivity(Device host, const Lattice& lattice, const PhaseIndex* phase, const char* marked);
  /// Of a body that has voids.
  explicit Connectivity(const Body& body)
      : Connectivity(body.host(), body.geometry().lattice(), body.arrays().phase.data(),
                     body.solid_rows()) {}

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
        visit(run,
              Site{runs_[run].first, static_cast<int>(row % cells_.y),
                   static_cast<int>(row / cells_.y)},
              runs_[run].last - runs_[run].first);
      }
    }
  }

  /// Calls visit(part, first node, length, periods) for each longest row of nodes that touch
  /// material. On a periodic grid, the nodes that touch the part are that many periods further on.
  void for_each_node_run(
      bool periodic, const std::function<void(int, const Site&, int, const Site&)>& visit) const;

  struct Pieces {
    int count = 0;
    std::vector<int> of_run;
    std::vector<Joint> joints;
  };
  Pieces find_pieces() const;

  /// What a part belongs to when the grid repeats.
  struct Repeat {
    int root;          ///< The same for all parts that are then joined.
    Site shift;        ///< The copy of the part that is this many periods on is joined to the root.
    unsigned endless;  ///< A bit for each axis along which the whole has no end.
  };
  /// Unless `periodic`, each part is on its own.
  std::vector<Repeat> repeats(bool periodic) const;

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
