#include "fieldgrad/io/stl.hpp"

#include <gtest/gtest.h>

#include <Eigen/Geometry>
#include <fstream>
#include <map>
#include <numbers>
#include <random>

#include "tests/scratch_folder.hpp"

namespace fieldgrad {
namespace {

using Vertex = std::array<float, 3>;

// Reads it back, and expects each edge once in each direction.
double closed_volume(const Grid& grid, const std::function<double(Index)>& value) {
  const NdArray density(grid.cell_shape(), Type::float64);
  for (Index n = 0; n < density.size(); ++n) density.values<double>()[n] = value(n);
  const ScratchFolder folder;
  const double reported = write_stl(folder / "body.stl", grid, density, 0.25);

  std::ifstream file(folder / "body.stl", std::ios::binary);
  std::uint32_t count = 0;
  file.ignore(80).read(reinterpret_cast<char*>(&count), sizeof count);
  EXPECT_EQ(std::filesystem::file_size(folder / "body.stl"), 84 + 50 * count);
  std::map<std::pair<Vertex, Vertex>, int> edges;
  double volume = 0;
  for (std::uint32_t n = 0; n < count; ++n) {
    std::array<Vertex, 3> corners{};
    file.ignore(12).read(reinterpret_cast<char*>(corners.data()), sizeof corners).ignore(2);
    for (int k = 0; k < 3; ++k) ++edges[{corners[k], corners[(k + 1) % 3]}];
    volume += Eigen::Matrix3f(corners[0].data()).cast<double>().determinant() / 6;
  }
  EXPECT_TRUE(std::ranges::all_of(edges, [&](const auto& edge) {
    const auto& [from, to] = edge.first;
    return edge.second == 1 && from != to && edges.contains({to, from});
  }));
  EXPECT_NEAR(volume, reported, 1e-5 * reported);
  return volume;
}

TEST(Stl, AFullGridIsItsBox) {
  const auto full = [](Index /*cell*/) { return 1; };
  EXPECT_NEAR(closed_volume({{4, 3, 2}, {1, 2, 0.5}, {5, -1, 2}}, full), 24, 1e-9);
  EXPECT_NEAR(closed_volume({{4, 3}}, full), 3, 1e-9);
}

TEST(Stl, ABallHasItsVolume) {
  const auto ball = [](Index cell) {
    const auto from_middle = [](Index at) { return static_cast<double>(at % 20) - 9.5; };
    return 8.5 - std::hypot(from_middle(cell), from_middle(cell / 20), from_middle(cell / 400));
  };
  // Chords of about one cell cut some (1 / radius)^2 off it.
  const double exact = 4 * std::numbers::pi / 3 * 512;
  EXPECT_NEAR(closed_volume({{20, 20, 20}}, ball), exact, exact / 64);
}

TEST(Stl, NoiseIsClosedEvenAtExactlyOneHalf) {
  std::mt19937 chance(1);  // NOLINT(bugprone-random-generator-seed)
  const auto noise = [&](Index /*cell*/) { return static_cast<double>(chance() % 5) / 4; };
  EXPECT_GT(closed_volume({{9, 7, 5}}, noise), 0);
  EXPECT_GT(closed_volume({{13, 11}}, noise), 0);
}

}  // namespace
}  // namespace fieldgrad
