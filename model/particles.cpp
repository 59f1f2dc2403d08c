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

std::vector<double> thresholds(const Moduli& moduli) {
  if (moduli.contrast() < wide_gap) return {};
  if (!moduli.of_cell.empty()) return {moduli.greatest / std::sqrt(moduli.contrast())};
  std::vector<double> falling = moduli.of_phase;
  std::erase(falling, 0);
  std::ranges::sort(falling, std::greater{});
  std::vector<double> found;
  for (std::size_t n = 1; n < falling.size() && found.size() < most_gaps; ++n) {
    if (falling[n - 1] >= wide_gap * falling[n]) found.push_back(falling[n - 1]);
  }
  return found;
}

Particles mark_stiff(const Body& body, const Moduli& moduli, double threshold) {
  const Array<PhaseIndex>& phase = body.arrays().phase;
  Particles particles{phase, {}, {}, {}};
  if (moduli.of_cell.empty()) {
    for (const double modulus : moduli.of_phase)
      particles.marked.push_back(static_cast<char>(modulus >= threshold));
    return particles;
  }
  const Array<double> own = moduli.of_cell.on(body.host());
  particles.phase = Array<PhaseIndex>(body.host(), own.size());
  particles.marked = {0, 1};
  in_row_blocks(body.host(), body.geometry().cells(), [&](const Rows& rows) {
    for (Index cell = rows.begin(); cell < rows.end(); ++cell) {
      const double modulus =
          own[cell] > 0 ? own[cell] : moduli.of_phase[phase.empty() ? 0 : phase[cell]];
      particles.phase[cell] = body.is_solid(cell) && modulus >= threshold ? 1 : 0;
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

std::vector<Particles> find_particles(const Body& body, const Moduli& moduli,
                                      const Lattice& lattice) {
  std::vector<Particles> sets;
  for (const double threshold : thresholds(moduli)) {
    Particles particles = mark_stiff(body, moduli, threshold);
    trace(particles, body, lattice);
    if (!particles.runs.empty()) sets.push_back(std::move(particles));
  }
  return sets;
}

}  // namespace fieldgrad
