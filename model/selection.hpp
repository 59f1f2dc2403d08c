#pragma once

#include <string>
#include <vector>

#include "model/body.hpp"

namespace fieldgrad {

/// A face of a solid cell with void or the outside beyond it.
struct Face {
  Site cell;
  int axis;
  bool upper;

  /// Whether it has that corner of its cell.
  bool has(int corner) const { return ((corner >> axis & 1) != 0) == upper; }
};

/// A Selection on a body. Only nodes that touch material count.
class Selected {
 public:
  /// Throws InputError if it matches nothing. `key` is as for Sources.
  Selected(const Selection& selection, const std::string& key, const Sources& sources,
           const Body& body);

  /// In rising order.
  const std::vector<Index>& nodes() const { return nodes_; }
  /// A selected node's place in `nodes`, or -1.
  Index place_of(Index node) const;
  std::vector<Face> faces() const;
  /// If it is one side of the grid, the axis across that side. Otherwise -1.
  int flat_axis() const { return sides_.size() == 1 && !conditional_ ? sides_[0] / 2 : -1; }

 private:
  void add_side(int side);
  void add_condition(const Value& condition, const std::string& key, const Sources& sources);
  bool is_selected(const Face& face) const;

  const Body& body_;
  std::vector<int> sides_;  // Twice the axis, plus 1 for the upper side.
  bool conditional_ = false;
  std::vector<Index> nodes_;
};

}  // namespace fieldgrad
