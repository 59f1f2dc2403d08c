#include "io/picture/ray_cast.hpp"

#include <optional>

namespace fieldgrad::picture {
namespace {

constexpr Index brick = 8;  // Cells along an edge of the blocks that a ray skips when empty.

// In cells: position = start + distance * direction.
struct Ray {
  Vector start;
  Vector direction;
  Vector inverse;  // Of each component of the direction.

  Vector at(double distance) const {
    return {start[0] + distance * direction[0], start[1] + distance * direction[1],
            start[2] + distance * direction[2]};
  }
  double distance_to(int axis, Index plane) const {
    return (static_cast<double>(plane) - start[axis]) * inverse[axis];
  }
};

// Where a ray goes through a plane between cells.
struct Crossing {
  double distance = 0;
  int axis = 0;
};

struct Hit {
  double value = 0;
  int axis = 0;
  double depth = 0;  // Behind the grid's outer face.
};

class Tracer {
 public:
  explicit Tracer(const VoxelField& field) : field_(field) {
    for (int axis = 0; axis < 3; ++axis) bricks_[axis] = (field.cells()[axis] + brick - 1) / brick;
    occupied_.resize(bricks_[0] * bricks_[1] * bricks_[2]);
#pragma omp parallel for schedule(dynamic) if (occupied_.size() > 512)
    for (Index layer = 0; layer < bricks_[2]; ++layer) {
      for (Index z = layer * brick; z < std::min((layer + 1) * brick, field.cells()[2]); ++z) {
        for (Index y = 0; y < field.cells()[1]; ++y) mark_row(y, z);
      }
    }
  }

  std::optional<Hit> trace(const Ray& ray) const {
    Crossing entry{.distance = -HUGE_VAL};
    double exit = HUGE_VAL;
    for (int axis = 0; axis < 3; ++axis) {
      const double low = ray.distance_to(axis, 0);
      const double high = ray.distance_to(axis, field_.cells()[axis]);
      if (std::min(low, high) > entry.distance) entry = {std::min(low, high), axis};
      exit = std::min(exit, std::max(low, high));
    }
    if (entry.distance >= exit) return std::nullopt;

    Crossing crossing = entry;
    for (Cell cell = field_.cell_at(ray.at(entry.distance)); contains(cell);) {
      if (occupied_[brick_of(cell)] == 0) {
        crossing = leave<brick>(ray, cell);
        continue;
      }
      const double value = field_.value(cell, ray.at(crossing.distance));
      if (std::isfinite(value))
        return Hit{value, crossing.axis, crossing.distance - entry.distance};
      crossing = leave<1>(ray, cell);
    }
    return std::nullopt;
  }

 private:
  Index brick_of(const Cell& cell) const {
    return (cell[2] / brick * bricks_[1] + cell[1] / brick) * bricks_[0] + cell[0] / brick;
  }

  bool contains(const Cell& cell) const {
    const auto along = [&](int axis) {
      return cell[axis] >= 0 && cell[axis] < field_.cells()[axis];
    };
    return along(0) && along(1) && along(2);
  }

  void mark_row(Index y, Index z) {
    for (Index left = 0; left < field_.cells()[0]; left += brick) {
      std::uint8_t& occupied = occupied_[brick_of({left, y, z})];
      if (occupied != 0) continue;
      bool found = false;
      const Index right = std::min(left + brick, field_.cells()[0]);
      for (Index x = left; x < right; ++x) found |= field_.may_be_solid({x, y, z});
      occupied = found ? 1 : 0;
    }
  }

  // Moves `cell` to the next one along the ray outside its aligned block of Size^3 cells. The other
  // two indices never move backward, so that rounding cannot make the ray circle.
  template <Index Size>
  static Crossing leave(const Ray& ray, Cell& cell) {
    Crossing exit{.distance = HUGE_VAL};
    Cell last{};
    for (int axis = 0; axis < 3; ++axis) {
      const bool forward = ray.direction[axis] > 0;
      last[axis] = cell[axis] / Size * Size + (forward ? Size - 1 : 0);
      const double distance = ray.distance_to(axis, last[axis] + (forward ? 1 : 0));
      if (distance < exit.distance) exit = {distance, axis};
    }
    if constexpr (Size > 1) {
      const Vector position = ray.at(exit.distance);
      for (int axis = 0; axis < 3; ++axis) {
        cell[axis] = std::clamp(static_cast<Index>(position[axis]),
                                std::min(cell[axis], last[axis]), std::max(cell[axis], last[axis]));
      }
    }
    cell[exit.axis] = last[exit.axis] + (ray.direction[exit.axis] > 0 ? 1 : -1);
    return exit;
  }

  const VoxelField& field_;
  Cell bricks_{};
  std::vector<std::uint8_t> occupied_;
};

}  // namespace

void cast_rays(Canvas& canvas, const Box& box, const Camera& camera, const VoxelField& field,
               const Vector& lengths, const ColourScale& scale) {
  // What lies deeper is a little darker, so that a pore shows even where the field is uniform.
  constexpr double deepest_shadow = 0.28;
  const double half_shadow_depth = 0.006 * std::sqrt(dot(lengths, lengths));

  Ray shared{};
  Vector right{};
  Vector down{};
  for (int axis = 0; axis < 3; ++axis) {
    const double cells_per_length = static_cast<double>(field.cells()[axis]) / lengths[axis];
    shared.direction[axis] = -camera.toward_eye[axis] * cells_per_length;
    shared.inverse[axis] = 1 / shared.direction[axis];
    right[axis] = camera.right[axis] * cells_per_length / camera.zoom;
    down[axis] = -camera.up[axis] * cells_per_length / camera.zoom;
  }

  const Tracer tracer(field);
#pragma omp parallel for schedule(dynamic, 8)
  for (int y = box.top; y < box.bottom(); ++y) {
    Ray ray = shared;
    for (int x = box.left; x < box.right(); ++x) {
      const Point offset = Point{x + 0.5, y + 0.5} - camera.origin;
      for (int axis = 0; axis < 3; ++axis) {
        ray.start[axis] = offset.x * right[axis] + offset.y * down[axis];
      }
      if (const std::optional<Hit> hit = tracer.trace(ray)) {
        const double shadow = deepest_shadow * hit->depth / (hit->depth + half_shadow_depth);
        canvas.pixel(x, y) = lit(scale(hit->value), face_light[hit->axis] * (1 - shadow));
      }
    }
  }
}

}  // namespace fieldgrad::picture
