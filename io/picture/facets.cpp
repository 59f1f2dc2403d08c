#include "io/picture/facets.hpp"

#include <cmath>
#include <numeric>

namespace fieldgrad::picture {
namespace {

struct SolidCell {
  std::span<const std::int32_t> corners;
  Index place = 0;

  int face_count() const { return corners.size() == 4 ? 4 : 6; }

  Facet face(int side) const {
    constexpr int sides[6][4] = {{0, 3, 2, 1}, {4, 5, 6, 7}, {0, 1, 5, 4},
                                 {1, 2, 6, 5}, {2, 3, 7, 6}, {3, 0, 4, 7}};
    Facet facet{.size = corners.size() == 4 ? 3 : 4, .cell = place};
    for (int n = 0; n < facet.size; ++n) {
      facet.corners[n] = corners[facet.size == 3 ? (side + n) % 4 : sides[side][n]];
    }
    return facet;
  }

  // Its three lowest corners tell a face from all others: the lowest, and the next two in one word.
  std::pair<std::int32_t, Index> key(int side) const {
    const Facet facet = face(side);
    auto [a, b, c, d] = facet.corners;
    const auto order = [](std::int32_t& low, std::int32_t& high) {
      const std::int32_t least = std::min(low, high);
      high = std::max(low, high);
      low = least;
    };
    if (facet.size == 4) order(a, d), order(b, d), order(c, d);
    order(a, b), order(b, c), order(a, b);
    return {a, Index{b} << 32 | c};
  }
};

void for_each_solid_cell(const Mesh& mesh, const MeshField& field, auto visit) {
  Index place = 0;
  for (const ElementBlock& block : mesh.blocks) {
    if (dimension_of(block.type) != mesh.dimension()) continue;
    const int size = corners_of(block.type);
    for (Index n = 0; n < block.size(); ++n, ++place) {
      const auto corners = std::span(block.corners).subspan(n * size, size);
      const auto known = [&](std::int32_t node) { return std::isfinite(field.at(node, place)); };
      if (std::ranges::all_of(corners, known)) visit(SolidCell{corners, place});
    }
  }
}

// A counting sort by the lowest corner leaves only the few faces around each node to compare.
std::vector<Facet> outer_faces(const std::vector<SolidCell>& cells, Index node_count) {
  const auto for_each_face = [&](auto visit) {
    for (Index n = 0; n < std::ssize(cells); ++n) {
      for (int side = 0; side < cells[n].face_count(); ++side)
        visit(cells[n].key(side), 8 * n + side);
    }
  };
  std::vector<Index> starts(node_count + 1);
  for_each_face([&](auto key, Index) { ++starts[key.first]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  struct Entry {
    Index key;
    Index face;
  };
  const std::shared_ptr<void> storage = allocate_host(starts.back() * sizeof(Entry));
  auto* const entries = static_cast<Entry*>(storage.get());
  for_each_face([&](auto key, Index face) { entries[--starts[key.first]] = {key.second, face}; });

#pragma omp parallel for schedule(dynamic, 4096) if (node_count > 8192)
  for (Index node = 0; node < node_count; ++node) {
    std::ranges::sort(entries + starts[node], entries + starts[node + 1], {}, &Entry::key);
  }
  std::vector<Facet> faces;
  for (Index node = 0; node < node_count; ++node) {
    for (Index n = starts[node]; n < starts[node + 1]; ++n) {
      const auto [key, face] = entries[n];
      if (n > starts[node] && entries[n - 1].key == key) continue;
      if (n + 1 < starts[node + 1] && entries[n + 1].key == key) continue;
      faces.push_back(cells[face / 8].face(static_cast<int>(face % 8)));
    }
  }
  return faces;
}

}  // namespace

std::vector<Facet> facets_of(const Mesh& mesh, const MeshField& field) {
  if (mesh.dimension() == 3) {
    std::vector<SolidCell> cells;
    cells.reserve(mesh.cell_count());
    for_each_solid_cell(mesh, field, [&](const SolidCell& cell) { cells.push_back(cell); });
    return outer_faces(cells, mesh.node_count());
  }
  std::vector<Facet> facets;
  facets.reserve(mesh.cell_count());
  for_each_solid_cell(mesh, field, [&](const SolidCell& cell) {
    facets.push_back({.size = static_cast<int>(cell.corners.size()), .cell = cell.place});
    std::ranges::copy(cell.corners, facets.back().corners.begin());
  });
  return facets;
}

}  // namespace fieldgrad::picture
