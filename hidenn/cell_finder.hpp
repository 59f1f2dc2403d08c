#pragma once

#include <Eigen/Geometry>
#include <functional>
#include <optional>

#include "hidenn/topology.hpp"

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
  void search(std::size_t level, std::size_t box, const Vector3d& point, std::optional<Found>& best,
              double& excess) const;

  const Topology& topology_;
  const Positions& positions_;
  std::vector<std::int32_t> cells_;
  // Level 0 has a box for each cell, and each further level one for two of the last.
  std::vector<std::vector<Eigen::AlignedBox3d>> levels_;
};

/// Throws InputError if a face that no two cells share lies against or within another cell.
void refuse_seams(const Topology& topology, const std::string& source);

}  // namespace fieldgrad
