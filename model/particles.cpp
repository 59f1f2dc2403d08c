#include "model/particles.hpp"

#include <cmath>

#include "model/connectivity.hpp"
#include "model/restraint.hpp"
#include "model/rows.hpp"

namespace fieldgrad {
namespace {

// Below this ratio multigrid copes as fast on its own.
constexpr double wide_gap = 50;
constexpr std::size_t most_gaps = 3;
constexpr double largest_particle = 0.5;  // Of the solid. A larger region is the matrix.

double modulus_of(const PhaseRow& row, double isotropic) {
  return !row.solid ? 0 : row.isotropic ? isotropic : row.matrix[0];
}

std::vector<double> thresholds(const Body& body) {
  if (body.contrast() < wide_gap) return {};
  if (!body.arrays().modulus.empty()) return {body.modulus() / std::sqrt(body.contrast())};
  std::vector<double> moduli;
  for (std::size_t p = 0; p < body.phases().size(); ++p) {
    const PhaseRow& row = body.arrays().rows[static_cast<Index>(p)];
    if (row.solid) moduli.push_back(modulus_of(row, row.values.modulus));
  }
  std::ranges::sort(moduli, std::greater{});
  std::vector<double> found;
  for (std::size_t n = 1; n < moduli.size() && found.size() < most_gaps; ++n) {
    if (moduli[n - 1] >= wide_gap * moduli[n]) found.push_back(moduli[n - 1]);
  }
  return found;
}

Particles mark_stiff(const Body& body, double threshold) {
  const MaterialArrays& arrays = body.arrays();
  Particles particles{arrays.phase, {}, {}, {}};
  if (arrays.modulus.empty()) {
    for (const PhaseRow& row : arrays.rows.to_vector()) {
      particles.marked.push_back(
          static_cast<char>(modulus_of(row, row.values.modulus) >= threshold));
    }
    return particles;
  }
  particles.phase = Array<PhaseIndex>(body.host(), arrays.modulus.size());
  particles.marked = {0, 1};
  const CellMaterials materials = arrays.view();
  in_row_blocks(body.host(), body.geometry().cells(), [&](const Rows& rows) {
    for (Index cell = rows.begin(); cell < rows.end(); ++cell) {
      particles.phase[cell] =
          modulus_of(materials.row(cell), materials.modulus[cell]) >= threshold ? 1 : 0;
    }
  });
  return particles;
}

void trace(Particles& particles, const Body& body, const Lattice& lattice) {
  const Connectivity connectivity(body.host(), lattice, particles.phase.data(),
                                  particles.marked.data());
  const bool periodic = lattice.periodic(0);
  const std::vector<Connectivity::Repeat> repeats = connectivity.repeats(periodic);
  std::vector<double> cells(repeats.size());
  for (std::size_t part = 0; part < repeats.size(); ++part) {
    cells[repeats[part].root] += static_cast<double>(connectivity.cells_of_parts()[part]);
  }
  std::vector<int> number(repeats.size(), -1);
  std::vector<Site> origins;
  connectivity.for_each_node_run(periodic, [&](int part, const Site& first, int length,
                                               const Site& periods) {
    const auto& [root, shift, endless] = repeats[part];
    if (cells[root] > largest_particle * static_cast<double>(body.solid_cells())) return;
    Site place = first;
    for (int d = 0; d < 3; ++d) place.at(d) += (periods.at(d) + shift.at(d)) * lattice.cells[d];
    if (number[root] < 0) {
      number[root] = static_cast<int>(origins.size());
      origins.push_back(place);
      particles.turns.push_back(endless == 0);
    }
    const Eigen::Vector3d start = lever(lattice, origins[number[root]], place);
    particles.runs.push_back(
        {offset_of(lattice.nodes, first), length, number[root], {start[0], start[1], start[2]}});
  });
  std::ranges::stable_sort(particles.runs, {}, &NodeRun::part);
}

}  // namespace

std::vector<Particles> find_particles(const Body& body, const Lattice& lattice) {
  std::vector<Particles> sets;
  for (const double threshold : thresholds(body)) {
    Particles particles = mark_stiff(body, threshold);
    trace(particles, body, lattice);
    if (!particles.runs.empty()) sets.push_back(std::move(particles));
  }
  return sets;
}

}  // namespace fieldgrad
