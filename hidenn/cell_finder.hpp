#pragma once

#include <functional>
#include <optional>

#include "hidenn/topology.hpp"
#include "model/box_tree.hpp"

namespace fieldgrad {

/// Finds the cell that holds a point, through a tree of boxes.
class CellFinder {
 public:
  struct Found {
    Piece cell;
    ReferencePoint point;
  };

  /// Among the cells that it `takes`. It keeps references to the first two.
  CellFinder(const Topology& topology, const Positions& positions,
             const std::function<bool(Index)>& takes);

  /// A point may lie outside by a hundredth of a cell, as chords cut a curved boundary.
  std::optional<Found> find(const Vector3d& point) const;

 private:
  const Topology& topology_;
  const Positions& positions_;
  std::vector<std::int32_t> cells_;
  BoxTree<3> boxes_;
};

/// Throws InputError if a face that no two cells share lies against or within another cell.
void refuse_seams(const Topology& topology, const std::string& source);

}  // namespace fieldgrad
