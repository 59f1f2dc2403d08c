// Marching tetrahedra, whose surface is closed and manifold for any field. The samples are the
// cells' centres and their copies on the grid's sides, where flat caps close the surface.
#include "fieldgrad/io/stl.hpp"

#include <Eigen/Geometry>
#include <array>
#include <cstring>

#include "io/file.hpp"

namespace fieldgrad {
namespace {

using Vector = Eigen::Vector3d;

constexpr double level = 0.5;
// Vertices keep this share of an edge from its ends, so that none coincide in float.
constexpr double margin = 0.02;
// The six tetrahedra around a box's diagonal, each right-handed. Bit d of a corner is along axis d.
constexpr std::array<std::array<int, 4>, 6> tetrahedra{
    {{0, 1, 3, 7}, {0, 2, 6, 7}, {0, 4, 5, 7}, {0, 3, 2, 7}, {0, 6, 4, 7}, {0, 5, 1, 7}}};

struct Sample {
  Vector position;
  double value;

  bool inside() const { return value > level; }
};

// Every triangle that meets an edge gets the same bits for it.
Vector crossing(const Sample& in, const Sample& out) {
  const double share = std::clamp((in.value - level) / (in.value - out.value), margin, 1 - margin);
  return in.position + share * (out.position - in.position);
}

class Surface {
 public:
  Surface(const Grid& grid, const NdArray& density, double thickness)
      : values_(density.values<double>()) {
    Index stride = 1;
    for (int d = 0; d < grid.dimension(); stride *= grid.cells[d++]) {
      const auto add = [&](double along, Index cell) {
        axes_.at(d).push_back({along * grid.spacing_along(d), cell * stride});
      };
      origin_[d] = grid.origin_along(d);
      add(0, 0);
      for (Index n = 0; n < grid.cells[d]; ++n) add(static_cast<double>(n) + 0.5, n);
      add(static_cast<double>(grid.cells[d]), grid.cells[d] - 1);
    }
    if (grid.dimension() == 2) axes_[2] = {{0, 0}, {thickness, 0}};
    for (std::size_t z = 0; z + 1 < axes_[2].size(); ++z) {
      for (std::size_t y = 0; y + 1 < axes_[1].size(); ++y) {
        for (std::size_t x = 0; x + 1 < axes_[0].size(); ++x) cut_box({x, y, z});
      }
    }
  }

  const std::string& records() const { return records_; }
  std::uint32_t triangles() const { return triangles_; }
  double volume() const { return volume_; }

 private:
  struct Plane {
    double position;
    Index offset;
  };

  void cut_box(const std::array<std::size_t, 3>& at) {
    std::array<Sample, 8> corners;
    int inside = 0;
    for (int m = 0; m < 8; ++m) {
      const Plane &x = axes_[0][at[0] + (m & 1)], &y = axes_[1][at[1] + (m >> 1 & 1)],
                  &z = axes_[2][at[2] + (m >> 2)];
      corners[m] = {{x.position, y.position, z.position}, values_[x.offset + y.offset + z.offset]};
      inside += corners[m].inside() ? 1 : 0;
    }
    if (inside == 0) return;
    for (std::size_t n = 0; n < tetrahedra.size() && inside < 8; ++n) {
      const auto [a, b, c, d] = tetrahedra[n];
      cut_tetrahedron({corners[a], corners[b], corners[c], corners[d]});
    }
    for (int d = 0; d < 3; ++d) {
      const int along = 1 << (d + 1) % 3, across = 1 << (d + 2) % 3, up = 1 << d;
      if (at[d] == 0) {
        cap({corners[0], corners[across], corners[along + across]});
        cap({corners[0], corners[along + across], corners[along]});
      }
      if (at[d] + 2 == axes_[d].size()) {
        cap({corners[up], corners[up + along], corners[7]});
        cap({corners[up], corners[7], corners[up + across]});
      }
    }
  }

  void cut_tetrahedron(std::array<Sample, 4> corners) {
    // The corners inside come first. Each swap turns the tetrahedron's hand.
    int inside = 0;
    bool turned = false;
    for (int n = 0; n < 4; ++n) {
      if (!corners[n].inside()) continue;
      turned = turned != (n != inside);
      std::swap(corners[n], corners[inside++]);
    }
    const auto on = [&](int in, int out) { return crossing(corners[in], corners[out]); };
    polygon_.clear();
    if (inside == 1) polygon_ = {on(0, 1), on(0, 2), on(0, 3)};
    if (inside == 2) polygon_ = {on(0, 2), on(0, 3), on(1, 3), on(1, 2)};
    if (inside == 3) polygon_ = {on(0, 3), on(1, 3), on(2, 3)};
    if (turned) std::ranges::reverse(polygon_);
    add_polygon();
  }

  void cap(const std::array<Sample, 3>& corners) {
    polygon_.clear();
    for (int n = 0; n < 3; ++n) {
      const Sample &from = corners[n], &to = corners[(n + 1) % 3];
      if (from.inside()) polygon_.push_back(from.position);
      if (from.inside() != to.inside())
        polygon_.push_back(from.inside() ? crossing(from, to) : crossing(to, from));
    }
    add_polygon();
  }

  // It runs anticlockwise as seen from outside.
  void add_polygon() {
    for (std::size_t n = 2; n < polygon_.size(); ++n) {
      const Vector &a = polygon_[0], &b = polygon_[n - 1], &c = polygon_[n];
      const Vector normal = (b - a).cross(c - a);
      volume_ += a.dot(normal) / 6;
      Eigen::Matrix<double, 3, 4> columns;
      columns << normal.normalized(), origin_ + a, origin_ + b, origin_ + c;
      const Eigen::Matrix<float, 3, 4> narrow = columns.cast<float>();
      std::array<char, 50> record{};
      std::memcpy(record.data(), narrow.data(), 12 * sizeof(float));
      records_.append(record.data(), record.size());
      ++triangles_;
    }
  }

  std::span<const double> values_;
  Vector origin_ = Vector::Zero();
  std::array<std::vector<Plane>, 3> axes_;
  std::vector<Vector> polygon_;
  std::string records_;
  std::uint32_t triangles_ = 0;
  double volume_ = 0;
};

}  // namespace

double write_stl(const std::filesystem::path& path, const Grid& grid, const NdArray& density,
                 double thickness) {
  if (density.shape() != grid.cell_shape())
    throw UsageError(fmt::format("write_stl: the density has shape {}, but the grid's cells {}",
                                 describe_shape(density.shape()),
                                 describe_shape(grid.cell_shape())));
  const Surface surface(grid, density, thickness);
  const std::uint32_t triangles = surface.triangles();
  OutputFile file(path);
  file.write(fmt::format("{:80}", "fieldgrad design"));
  file.write(&triangles, sizeof triangles);
  file.write(surface.records());
  file.close();
  return surface.volume();
}

}  // namespace fieldgrad
