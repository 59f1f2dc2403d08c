#include "io/sound_mesh.hpp"

#include <cmath>

#include "io/file.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

void expect_nodes(const std::filesystem::path& path, const NdArray& nodes) {
  const Shape& shape = nodes.shape();
  if (nodes.type() != Type::float64 || shape.size() != 2 || shape[1] < 1 || shape[1] > 3) {
    refuse_file(path,
                "needs the mesh's nodes as float64 of shape (nodes, 1 to 3), not {} of shape {}",
                name_of(nodes.type()), describe_shape(shape));
  }
  const std::span<const double> values = nodes.values<double>();
  const auto bad = std::ranges::find_if_not(values, [](double x) { return std::isfinite(x); });
  if (bad == values.end()) return;
  refuse_file(path, "needs finite nodes, but row {} has the coordinate {}",
              (bad - values.begin()) / shape[1], *bad);
}

}  // namespace

void expect_sound(const std::filesystem::path& path, const Mesh& mesh) {
  expect_nodes(path, mesh.nodes);
  for (const ElementBlock& block : mesh.blocks) {
    const auto expect_places = [&](const auto& places, Index count, std::string_view noun) {
      for (const Index place : places) {
        if (place >= 0 && place < count) continue;
        refuse_file(path, "cannot hold block {}, which refers to {} {} in a mesh of {}",
                    &block - mesh.blocks.data(), noun, place, counted(count, noun));
      }
    };
    expect_places(block.corners, mesh.node_count(), "node");
    expect_places(block.groups, std::ssize(mesh.groups), "group");
    if (block.corners.size() % corners_of(block.type) == 0) continue;
    refuse_file(path, "cannot hold block {}, whose {} corners are not a multiple of {}",
                &block - mesh.blocks.data(), block.corners.size(), corners_of(block.type));
  }
  if (mesh.cell_count() > 0) return;
  refuse_file(path, "needs a mesh with cells, but this one has no {}D elements", mesh.dimension());
}

}  // namespace fieldgrad
