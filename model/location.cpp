#include "model/location.hpp"

#include <cmath>

namespace fieldgrad {
namespace {

// In cell lengths: a point may lie that far outside, as positions are saved with few digits.
constexpr double slack = 1e-3;
// One that is as near as this to a node lies on it.
constexpr double snap = 1e-7;

}  // namespace

bool locate(const Geometry& geometry, const Point& point,
            const std::function<bool(const Site&)>& allowed, std::vector<NodeShare>& shares) {
  const Grid& grid = geometry.grid();
  const int corners = geometry.lattice().corners();
  // The cell that holds it comes first, and then those across its nearest faces.
  for (int across = 0; across < corners; ++across) {
    Site cell{};
    Point local{};
    bool inside = true;
    for (int d = 0; d < grid.dimension() && inside; ++d) {
      const double at = (point[d] - grid.origin[d]) / grid.spacing[d];
      double index = std::floor(at);
      if ((across >> d & 1) != 0) index += at - index < 0.5 ? -1 : 1;
      inside =
          index >= 0 && index < geometry.cells()[d] && std::abs(at - index - 0.5) <= 0.5 + slack;
      cell[d] = inside ? static_cast<int>(index) : 0;
      local[d] = at - index < snap ? 0 : at - index > 1 - snap ? 1 : at - index;
    }
    if (!inside || !allowed(cell)) continue;
    shares.clear();
    for (int corner = 0; corner < corners; ++corner) {
      const double share = shape_function(grid.dimension(), corner, local);
      if (share != 0)
        shares.push_back({offset_of(geometry.nodes(), corner_of(cell, corner)), share});
    }
    return true;
  }
  return false;
}

}  // namespace fieldgrad
