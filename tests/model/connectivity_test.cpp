#include "model/connectivity.hpp"

#include <set>

#include "model/disjoint_sets.hpp"
#include "tests/fenn/samples.hpp"

namespace fieldgrad {
namespace {

Body body_of(const NdArray& image) {
  const Problem problem{.physics = Physics::heat,
                        .image = image,
                        .materials = {{.is_void = true}, {.label = {1}, .conductivity = 1}}};
  return {problem, Geometry(problem), false, Device::cpu()};
}

// Joins every pair of solid cells that differ by one step along at most `most_axes` axes.
int count_by_brute_force(const Body& body, int most_axes) {
  const Extents cells = body.geometry().cells();
  DisjointSets sets(cells.count());
  for (int cell = 0; cell < cells.count(); ++cell) {
    for (int n = 0; n < 27 && body.is_solid(cell); ++n) {
      const Site step{n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1};
      const Site site = site_of(cells, cell);
      const Site other{site[0] + step[0], site[1] + step[1], site[2] + step[2]};
      if (3 - std::ranges::count(step, 0) <= most_axes && body.is_solid(other))
        sets.join(cell, static_cast<int>(offset_of(cells, other)));
    }
  }
  int count = 0;
  std::move(sets).numbered(count);
  return count - static_cast<int>(cells.count() - body.solid_cells());
}

TEST(Connectivity, CountsPartsAndPiecesAsBruteForceDoes) {
  for (std::uint32_t seed = 0; seed < 12; ++seed) {
    const Body body = body_of(
        random_labels(seed % 3 == 0 ? Shape{30, 41} : Shape{37, 6, 9}, 0.05 + 0.04 * seed, seed));
    const Connectivity connectivity(body);
    EXPECT_EQ(connectivity.parts(), count_by_brute_force(body, 3));
    EXPECT_EQ(connectivity.find_pieces().count, count_by_brute_force(body, 1));
  }
}

TEST(Connectivity, ListsEachNodeOfMaterialOnce) {
  const Body body = body_of(random_labels({5, 6, 7}, 0.15, 1));
  for (const bool periodic : {false, true}) {
    const Lattice lattice =
        periodic ? body.geometry().periodic_lattice() : body.geometry().lattice();
    std::set<Index> expected;
    for (Index cell = 0; cell < lattice.cells.count(); ++cell) {
      const auto [x, y, z] = site_of(lattice.cells, cell);
      for (int corner = 0; corner < 8 && body.is_solid(cell); ++corner)
        expected.insert(lattice.node_at(x, y, z, corner));
    }
    std::vector<Index> listed;
    Connectivity(body).for_each_node_run(periodic,
                                         [&](int, const Site& first, int length, const Site&) {
                                           for (int i = 0; i < length; ++i)
                                             listed.push_back(offset_of(lattice.nodes, first) + i);
                                         });
    EXPECT_THAT(listed, testing::ElementsAreArray(expected));
  }
}

TEST(Connectivity, TellsTouchingBothSidesFromCrossingThePeriod) {
  const auto endless = [](const std::vector<int>& cells) {
    return Connectivity(body_of(NdArray({5, 4}, cells))).repeats(true)[0].endless;
  };
  EXPECT_EQ(endless({0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0}), 0U);
  EXPECT_EQ(endless({0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0}), 1U);
  EXPECT_EQ(endless({1, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}), 3U);
}

}  // namespace
}  // namespace fieldgrad
