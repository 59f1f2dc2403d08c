#include "fieldgrad/model/mesh_shapes.hpp"

#include <cmath>
#include <map>
#include <numbers>
#include <set>

#include "io/picture/camera.hpp"
#include "tests/io/sample_files.hpp"

namespace fieldgrad::samples {
namespace {

using enum Element;
using picture::Vector;

Vector node(const Mesh& mesh, Index row) {
  Vector position{};
  for (int axis = 0; axis < mesh.dimension(); ++axis)
    position[axis] = mesh.nodes[row * mesh.dimension() + axis];
  return position;
}

const ElementBlock& group(const Mesh& mesh, const std::string& name) {
  for (const ElementBlock& block : mesh.blocks) {
    if (mesh.groups[block.groups.at(0)].name == name) return block;
  }
  throw std::out_of_range(name);
}

std::set<double> coordinates(const Mesh& mesh, const std::string& name, int axis) {
  std::set<double> values;
  for (const int row : group(mesh, name).corners) values.insert(node(mesh, row)[axis]);
  return values;
}

// Every cell is positive, the groups of faces are exactly the unshared faces, and by the divergence
// theorem they enclose `volume` with their normals outward.
void expect_solid(const Mesh& mesh, double volume) {
  using namespace picture;
  const std::map<Element, std::vector<std::vector<int>>> faces{
      {triangle, {{0, 1}, {1, 2}, {2, 0}}},
      {quadrilateral, {{0, 1}, {1, 2}, {2, 3}, {3, 0}}},
      {tetrahedron, {{0, 1, 2}, {0, 1, 3}, {0, 2, 3}, {1, 2, 3}}},
      {hexahedron,
       {{0, 1, 2, 3}, {4, 5, 6, 7}, {0, 1, 5, 4}, {1, 2, 6, 5}, {2, 3, 7, 6}, {3, 0, 4, 7}}}};
  const bool solid = mesh.dimension() == 3;
  std::map<std::set<int>, int> uses;
  double enclosed = 0;
  for (const ElementBlock& block : mesh.blocks) {
    const int size = corners_of(block.type);
    for (Index n = 0; n < block.size(); ++n) {
      const int* const rows = &block.corners[n * size];
      const auto at = [&](int corner) { return node(mesh, rows[corner]); };
      if (dimension_of(block.type) < mesh.dimension()) {
        ++uses[{rows, rows + size}];
        if (!solid) enclosed += cross(at(0), at(1))[2] / 2;
        for (int k = 2; k < size; ++k) enclosed += dot(at(0), cross(at(k - 1), at(k))) / 6;
        continue;
      }
      const auto edge = [&](int corner) { return difference(at(corner), at(0)); };
      const int third = size > mesh.dimension() + 1 ? 3 : 2;
      EXPECT_GT(dot(cross(edge(1), edge(third)), solid ? edge(third + 1) : Vector{0, 0, 1}), 0);
      for (const std::vector<int>& face : faces.at(block.type)) {
        std::set<int> key;
        for (const int corner : face) key.insert(rows[corner]);
        ++uses[key];
      }
    }
  }
  for (const auto& [face, count] : uses) EXPECT_EQ(count, 2);
  EXPECT_NEAR(enclosed, volume, 1e-12 * volume);
  const std::vector<int>& used = group(mesh, "body").corners;
  EXPECT_EQ(std::set(used.begin(), used.end()).size(), mesh.node_count());
}

TEST(MeshShapes, ALineHasAPointAtEitherEnd) {
  const Mesh mesh = box_mesh({4}, {2}, segment, {1});
  EXPECT_EQ(entries_of(mesh.nodes), (std::vector{1., 1.5, 2., 2.5, 3.}));
  EXPECT_EQ(group(mesh, "body").corners, (std::vector{0, 1, 1, 2, 2, 3, 3, 4}));
  EXPECT_EQ(group(mesh, "xmin").corners, std::vector{0});
  EXPECT_EQ(group(mesh, "xmax").corners, std::vector{4});
}

TEST(MeshShapes, AreConformingPositiveAndClosedByTheirSides) {
  for (const Element element : {triangle, quadrilateral, tetrahedron, hexahedron}) {
    const int dimension = dimension_of(element);
    const auto cut = [&]<class T>(std::vector<T> list) {
      list.resize(dimension);
      return list;
    };
    const std::vector<Index> cells = cut(std::vector<Index>{4, 6, 3});
    const std::vector<double> size = cut(std::vector{2., 3., 5.});
    const double height = dimension == 3 ? 5 : 1;
    const Mesh box = box_mesh(cells, size, element, cut(std::vector{-1., 4., 2.}));
    expect_solid(box, 6 * height);
    EXPECT_EQ(coordinates(box, "xmin", 0), std::set{-1.});
    EXPECT_EQ(coordinates(box, "ymax", 1), std::set{7.});

    const Mesh l_shape = l_shape_mesh(cells, size, element);
    expect_solid(l_shape, 4.5 * height);
    EXPECT_EQ(coordinates(l_shape, "notch", 0), (std::set{1., 1.5, 2.}));
    EXPECT_EQ(coordinates(l_shape, "notch", 1), (std::set{0., 0.5, 1., 1.5}));

    const Mesh ring = ring_mesh(cells, size, element);
    expect_solid(ring, 6 * (9 - 4) / 2. * std::sin(std::numbers::pi / 12) * height);
    EXPECT_EQ(coordinates(ring, "xmin", 0), std::set{0.});
    EXPECT_EQ(coordinates(ring, "ymin", 1), std::set{0.});
    EXPECT_EQ(*coordinates(ring, "inner", 0).rbegin(), 2);
    EXPECT_EQ(*coordinates(ring, "outer", 1).rbegin(), 3);
    if (dimension == 3) {
      EXPECT_EQ(coordinates(ring, "zmax", 2), std::set{5.});
    }
  }
}

TEST(MeshShapes, RefuseBadArguments) {
  EXPECT_TRUE(refuses([] { box_mesh({}, {}, segment); }, {"1, 2 or 3"}));
  EXPECT_TRUE(refuses([] { box_mesh({2, 0}, {1, 1}, triangle); }, {"[2, 0]"}));
  EXPECT_TRUE(refuses([] { box_mesh({2, 2}, {1, 1}, hexahedron); }, {"triangles or"}));
  EXPECT_TRUE(refuses([] { box_mesh({2, 2}, {1, NAN}, triangle); }, {"size", "nan"}));
  EXPECT_TRUE(refuses([] { box_mesh({2, 2}, {1, 1}, triangle, {0}); }, {"origin", "[0]"}));
  EXPECT_TRUE(refuses([] { l_shape_mesh({2, 3}, {1, 1}, triangle); }, {"even", "[2, 3]"}));
  EXPECT_TRUE(refuses([] { ring_mesh({2}, {1}, segment); }, {"2 or 3"}));
  EXPECT_TRUE(refuses([] { ring_mesh({2, 2}, {2, 1}, triangle); }, {"inner radius", "2 and 1"}));
  EXPECT_TRUE(refuses<ResourceError>([] { box_mesh({1L << 32, 1L << 32}, {1, 1}, triangle); },
                                     {"2,147,483,647"}));
}

}  // namespace
}  // namespace fieldgrad::samples
