#include "fenn/coarse_solver.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "kernels/loops.hpp"
#include "kernels/vector_ops.hpp"
#include "kernels/voxel/cell_kernels.hpp"

namespace fieldgrad {
namespace {

// Numbering the shortest axis fastest keeps the band narrow.
std::array<int, 3> axes_by_length(Extents nodes) {
  std::array<int, 3> axes{0, 1, 2};
  std::ranges::stable_sort(axes, {}, [&](int axis) { return nodes[axis]; });
  return axes;
}

std::vector<Index> band_order(Extents nodes, int components) {
  const auto [fast, middle, slow] = axes_by_length(nodes);
  std::vector<Index> place(components * nodes.count());
  for (Index node = 0; node < nodes.count(); ++node) {
    const std::array<Index, 3> at{node % nodes.x, node / nodes.x % nodes.y, node / nodes.plane()};
    const Index rank = (at[slow] * nodes[middle] + at[middle]) * nodes[fast] + at[fast];
    for (int c = 0; c < components; ++c) place[c * nodes.count() + node] = rank * components + c;
  }
  return place;
}

// Calls visit(cell, unknowns) for each cell, with its unknowns listed [component][corner].
template <class Visit>
void for_each_cell(const Lattice& lattice, int components, const Visit& visit) {
  std::vector<Index> unknowns(components * lattice.corners());
  for (int z = 0; z < lattice.cells.z; ++z) {
    for (int y = 0; y < lattice.cells.y; ++y) {
      for (int x = 0; x < lattice.cells.x; ++x) {
        for (int n = 0; n < components * lattice.corners(); ++n) {
          unknowns[n] = n / lattice.corners() * lattice.nodes.count() +
                        lattice.node_at(x, y, z, n % lattice.corners());
        }
        visit(lattice.cells.at(x, y, z), unknowns);
      }
    }
  }
}

std::vector<Index> envelope(const Lattice& lattice, int components,
                            const std::vector<Index>& place) {
  std::vector<Index> first(place.size());
  std::iota(first.begin(), first.end(), 0);
  for_each_cell(lattice, components, [&](Index /*cell*/, const std::vector<Index>& unknowns) {
    Index lowest = place[unknowns[0]];
    for (const Index i : unknowns) lowest = std::min(lowest, place[i]);
    for (const Index i : unknowns) first[place[i]] = std::min(first[place[i]], lowest);
  });
  return first;
}

// One cell's matrix, as [row][column]. It is in double, so that rigid motions stay free of force.
template <class Law>
void cell_matrix(const Lattice& lattice, const CellConstants<float>& source, Index cell,
                 std::vector<double>& matrix) {
  constexpr int corners = 1 << Law::dimension;
  const Stiffness<Law, double> stiffness(lattice);
  double constants[Law::constants];
  for (int k = 0; k < Law::constants; ++k) constants[k] = source.at(cell, k);
  matrix.clear();
  for (int row = 0; row < Law::components * corners; ++row) {
    double modes[Law::components][corners] = {};
    double forces[Law::components][corners];
    modes[row / corners][row % corners] = 1;
    to_modes(modes[row / corners]);
    run_cell(stiffness, modes, constants, forces);
    for (auto& component : forces) {
      to_corners(component);
      matrix.insert(matrix.end(), component, component + corners);
    }
  }
}

}  // namespace

double CoarseSolver::cost(const Device& device, const Lattice& lattice, int components) {
  const auto [fast, middle, slow] = axes_by_length(lattice.nodes);
  const double size = static_cast<double>(components) * static_cast<double>(lattice.nodes.count());
  // Wrapping around fills the last rows, which about doubles the mean width.
  const double band = components * (lattice.nodes[fast] * (lattice.nodes[middle] + 1.0) + 2) *
                      (lattice.periodic(slow) ? 2 : 1);
  constexpr double overhead = 16;  // Of a short dot product.
  return size * (band + overhead) * (band / 2 + (device.is_cuda() ? 2 * size : 0));
}

CoarseSolver::CoarseSolver(const Device& device, const Medium<float>& medium,
                           const Array<Diagonal>& diagonal, const Array<float>& springs)
    : device_(device),
      place_(band_order(medium.lattice.nodes, medium.law.components())),
      factor_(envelope(medium.lattice, medium.law.components(), place_)) {
  const Device host = device.host();
  Medium<float> local = medium;
  local.values = medium.values.on(host);
  local.phase = medium.phase.on(host);
  const CellConstants<float> constants = local.constants();
  const std::vector<Diagonal> held = diagonal.to_vector();
  const Index volume = medium.lattice.nodes.count();
  std::vector<char> is_free(place_.size());
  for (Index i = 0; i < factor_.size(); ++i) {
    is_free[i] = static_cast<char>(held[i % volume].is_free(static_cast<int>(i / volume)));
  }

  std::vector<double> matrix;
  for_each_cell(medium.lattice, medium.law.components(), [&](Index cell, const auto& unknowns) {
    visit_level_law(medium.law, [&]<class Law>(Law) {
      cell_matrix<Law>(medium.lattice, constants, cell, matrix);
    });
    const double* entry = matrix.data();
    for (const Index i : unknowns) {
      for (const Index j : unknowns) {
        if (place_[j] <= place_[i] && is_free[i] && is_free[j]) {
          factor_.at(place_[i], place_[j]) += *entry;
        }
        ++entry;
      }
    }
  });
  const std::vector<float> spring = springs.to_vector();
  for (Index i = 0; i < springs.size(); ++i) {
    if (is_free[i]) factor_.at(place_[i], place_[i]) += spring[i];
  }
  factor_.factorise();

  if (!device.is_cuda()) return;
  const Index size = factor_.size();
  std::vector<double> inverse(size * size);
  cpu::in_blocks(cpu::backend_of(host), size, 128, [&](Index first, Index last) {
    std::vector<double> column(size);
    for (Index j = first; j < last; ++j) {
      std::ranges::fill(column, 0);
      column[place_[j]] = 1;
      factor_.solve(column);
      for (Index i = 0; i < size; ++i) inverse[j * size + i] = column[place_[i]];
    }
  });
  inverse_ = Array<double>(device, inverse);
}

void CoarseSolver::solve(const float* b, float* x) const {
  const Index size = factor_.size();
  if (device_.is_cuda())
    return for_each(device_, size, SymmetricProduct{inverse_.data(), size, b, x});
  std::vector<double> work(size);
  for (Index i = 0; i < size; ++i) work[place_[i]] = b[i];
  factor_.solve(work);
  for (Index i = 0; i < size; ++i) x[i] = static_cast<float>(work[place_[i]]);
}

}  // namespace fieldgrad
