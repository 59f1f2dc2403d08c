#include "fenn/multigrid.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "kernels/loops.hpp"
#include "kernels/vector_ops.hpp"
#include "kernels/voxel/element.hpp"
#include "kernels/voxel/level_ops.hpp"
#include "kernels/voxel/operators.hpp"
#include "kernels/voxel/transfer.hpp"

namespace fieldgrad {
namespace {

// Axes are halved together if their spacings are within this ratio.
constexpr double similar_spacing = 1.51;
// A prescribed unknown's spring, relative to its diagonal: about the stiffness of the cells beside
// it.
constexpr float support_spring = 0.5F;
// Chebyshev's degree on the finest level, the next, and all others, where steps cost little.
constexpr std::array<int, 3> degrees{2, 3, 6};
constexpr int highest_degree = 64;
constexpr int patience = 100;                  // Iterations.
constexpr double dearest_factorisation = 5e9;  // Multiply-adds: about two seconds.
constexpr double span_per_squared_degree = 2.5;

// The longest side of a cell over its shortest.
double stretch(const Lattice& lattice) {
  const auto [shortest, longest] =
      std::minmax_element(lattice.spacing, lattice.spacing + lattice.dimension);
  return *longest / *shortest;
}

// The shortest spacing among the axes that have more than one cell.
double shortest_divisible(const Lattice& lattice) {
  double shortest = INFINITY;
  for (int d = 0; d < lattice.dimension; ++d) {
    if (lattice.cells[d] > 1) shortest = std::min(shortest, lattice.spacing[d]);
  }
  return shortest;
}

// Halves the axes along which cells are shortest: only along those does a point smoother work.
Lattice coarsened(const Lattice& fine) {
  const double shortest = shortest_divisible(fine);
  Lattice coarse = fine;
  int cells[3];
  int nodes[3];
  for (int d = 0; d < 3; ++d) {
    const bool halve = fine.cells[d] > 1 && fine.spacing[d] <= similar_spacing * shortest;
    cells[d] = halve ? divide_up(fine.cells[d], 2) : fine.cells[d];
    nodes[d] = cells[d] + (fine.periodic(d) ? 0 : 1);
    if (halve) coarse.spacing[d] *= 2;
  }
  coarse.cells = {cells[0], cells[1], cells[2]};
  coarse.nodes = {nodes[0], nodes[1], nodes[2]};
  return coarse;
}

// A level is solved exactly once that is cheap beside the whole solve. More is spent where the
// next level's cells would be stretched, as in a plate or a beam, since those lock in bending.
bool is_coarsest(const Device& device, const Medium<float>& level, Index finest_unknowns) {
  if (level.lattice.cells.count() == 1) return true;
  const double next = stretch(coarsened(level.lattice));
  const bool locks = level.law.solid && next > stretch(level.lattice) && next > 1.9;
  const double per_unknown = device.is_cuda() ? 0.1 : 4;
  const double budget =
      (4e5 + per_unknown * static_cast<double>(finest_unknowns)) * (locks ? 50 : 1);
  return CoarseSolver::cost(device, level.lattice, level.law.components()) <= budget;
}

void coarsen_constants(const Device& device, const Medium<float>& fine,
                       const Medium<float>& coarse) {
  for_each(device, coarse.lattice.cells,
           CoarsenCell{fine.lattice, coarse.lattice, fine.constants(), fine.stored_constants(),
                       coarse.values.data()});
}

// Its constants are yet to be filled.
Medium<float> coarsened(const Device& device, const Medium<float>& fine) {
  Medium<float> coarse = fine;
  coarse.lattice = coarsened(fine.lattice);
  coarse.phase = {};
  coarse.values = Array<float>(device, fine.stored_constants() * coarse.lattice.cells.count());
  return coarse;
}

}  // namespace

Multigrid::Multigrid(const Device& device, const Medium<double>& medium, double modulus,
                     const Grounding& grounding, const std::vector<Particles>& particles)
    : device_(device),
      modulus_(modulus),
      unit_(modulus * medium.lattice.spacing[medium.lattice.dimension == 3 ? 0 : 2]) {
  // In units of the modulus and of the first cell's length, everything is near 1 in float.
  Medium<float> finest{
      medium.lattice, medium.law,          Array<float>(device, medium.values.size()),
      medium.phase,   medium.proportional, medium.ratio};
  const double length = medium.lattice.spacing[0];
  for (int d = 0; d < 3; ++d) {
    finest.lattice.spacing[d] =
        d < medium.lattice.dimension ? medium.lattice.spacing[d] / length : 1;
  }
  add_level(finest);
  fill_levels(medium.values, grounding);
  const Level& top = levels_.front();
  for (std::size_t n = 0; n < particles.size() && levels_.size() > 1; ++n) {
    corrections_.emplace_back(device, particles[n], top.medium.lattice, medium.law.components(),
                              bound_cells(top), top.diagonal, top.springs);
  }
  complete();
}

void Multigrid::fill_levels(const Array<double>& constants, const Grounding& grounding) {
  const auto bound = [this](const Level& level) {
    sum_around_nodes(device_, level.medium.lattice, bound_cells(level), level.diagonal.data());
  };
  for_each(device_, constants.size(),
           Narrow{constants.data(), 1 / modulus_, finest().values.data()});
  bound(levels_.front());
  ground_finest(grounding);

  const bool grounded =
      !grounding.springs.empty() ||
      std::ranges::any_of(grounding.held, [](auto& list) { return !list.empty(); });
  for (std::size_t depth = 1; !is_coarsest(device_, levels_[depth - 1].medium, finest().unknowns());
       ++depth) {
    if (depth == levels_.size()) add_level(coarsened(device_, levels_.back().medium));
    Level& coarse = levels_[depth];
    const Level& fine = levels_[depth - 1];
    coarsen_constants(device_, fine.medium, coarse.medium);
    bound(coarse);
    if (!grounded) continue;
    if (coarse.springs.empty()) coarse.springs = Array<float>(device_, coarse.x.size());
    restrict_to(device_, {fine.medium.lattice, coarse.medium.lattice, fine.medium.law.components()},
                (depth == 1 ? fine.other : fine.springs).data(), coarse.springs.data());
  }
}

void Multigrid::refresh(const Array<double>& constants, const Grounding& grounding) {
  corrections_.clear();
  fill_levels(constants, grounding);
  complete();
}

void Multigrid::turn(const Array<float>& constants) {
  for (std::size_t depth = 0; depth < levels_.size(); ++depth) {
    Medium<float>& medium = levels_[depth].medium;
    medium.proportional = false;
    if (!std::exchange(medium.law.corotated, true) && depth > 0) {
      medium.values =
          Array<float>(device_, medium.stored_constants() * medium.lattice.cells.count());
    }
    if (depth == 0) {
      medium.values = constants;
    } else {
      coarsen_constants(device_, levels_[depth - 1].medium, medium);
    }
  }
  complete();
}

void Multigrid::complete() {
  sums_ = Array<double>(device_, 1 + std::ssize(corrections_));
  coarsest_.emplace(device_, levels_.back().medium, levels_.back().diagonal,
                    levels_.back().springs);
  run_cycle_ = device_.backend().record([this] {
    double* sum = sums_.data();
    cycle(0, sum);
    for (const ParticleCorrection& correction : corrections_)
      correction.apply(input(), levels_.front().x.data(), ++sum);
  });
}

double Multigrid::bytes(const Device& device, const Medium<float>& outline, bool by_phase) {
  double floats = 0;
  for (Medium<float> level = outline;; level.lattice = coarsened(level.lattice)) {
    const bool finest = level.lattice.cells.count() == outline.lattice.cells.count();
    const int vectors = finest && level.law.solid ? 3 : 4;
    floats += vectors * static_cast<double>(level.unknowns()) +
              static_cast<double>(level.lattice.nodes.count());
    if (!(finest && by_phase))
      floats += level.stored_constants() * static_cast<double>(level.lattice.cells.count());
    if (is_coarsest(device, level, outline.unknowns())) return floats * sizeof(float);
  }
}

void Multigrid::add_level(Medium<float> medium) {
  const Lattice lattice = medium.lattice;
  Level level{std::move(medium), Array<Diagonal>(device_, lattice.nodes.count()), {}, {}, {}, {}};
  for (Array<float>* array : {&level.b, &level.x, &level.other}) {
    *array = Array<float>(device_, level.medium.unknowns());
  }

  // Once an axis is down to one cell, cells flatten, and what varies along the others is that much
  // softer than the diagonal.
  const double thinnest = *std::min_element(lattice.spacing, lattice.spacing + lattice.dimension);
  const double flatness = levels_.empty() ? 1 : shortest_divisible(lattice) / thinnest;
  level.degree = static_cast<int>(std::min<double>(
      degrees.at(std::min(levels_.size(), degrees.size() - 1)) * flatness, highest_degree));
  levels_.push_back(std::move(level));
}

float* Multigrid::bound_cells(const Level& level) const {
  const Lattice& lattice = level.medium.lattice;
  const CellShape<double> shape(lattice);
  float largest = 0;
  float sum = 0;
  for (int d = 0; d < lattice.dimension; ++d) {
    const auto slope = static_cast<float>(lattice.corners() * std::pow(shape.slope[0][d], 2));
    largest = std::max(largest, slope);
    sum += slope;
  }
  visit_law(level.medium.law, [&]<class Law>(Law) {
    for_each(device_, lattice.cells.count(),
             BoundCell<Law>{level.medium.constants(), largest, sum, level.other.data()});
  });
  return level.other.data();
}

// On the finest level prescribed unknowns are held exactly. Coarser nodes need not lie on them, so
// there each becomes a spring, which is restricted like a load. They are left in `other`.
void Multigrid::ground_finest(const Grounding& grounding) {
  Level& level = levels_.front();
  level.other.zero();
  if (!grounding.springs.empty()) {
    for_each(device_, grounding.springs.size(),
             ScatterAdd<float>{grounding.spring_unknowns.data(), grounding.springs.data(),
                               1 / unit_, level.other.data()});
    level.springs = Array<float>(device_, level.other.size());
    level.springs.copy_from(level.other);
  }
  for (const Array<Index>& held : grounding.held) {
    for_each(device_, held.size(),
             HoldUnknown{held.data(), level.medium.lattice.nodes.count(), support_spring,
                         level.diagonal.data(), level.other.data()});
  }
}

double Multigrid::apply() {
  run_cycle_();
  const std::vector<double> sums = sums_.to_vector();
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

bool Multigrid::strengthen(int iterations) {
  // An iteration takes as long as some 25 multiply-adds of the factorisation for each unknown.
  const Medium<float>& medium = finest();
  const double spent = 25.0 * iterations * static_cast<double>(medium.unknowns());
  const double cost = CoarseSolver::cost(device_, medium.lattice, medium.law.components());
  if (levels_.size() == 1 || iterations < patience || cost > std::min(spent, dearest_factorisation))
    return false;
  levels_.resize(1);
  corrections_.clear();
  complete();
  return true;
}

void Multigrid::smooth(const Level& level, float*& x, float*& other, bool from_zero, double* sum) {
  // The diagonal bounds K, so the spectrum ends at 1. These steps damp it down to `lowest`.
  const double lowest = 1 / (span_per_squared_degree * level.degree * level.degree);
  const double middle = (1 + lowest) / 2;
  const double half_width = (1 - lowest) / 2;
  double rho = half_width / middle;
  for (int k = 0; k < level.degree; ++k) {
    const double next_rho = k == 0 ? rho : 1 / (2 * middle / half_width - rho);
    const auto momentum = static_cast<float>(k == 0 ? 0 : next_rho * rho);
    const bool has_previous = k > (from_zero ? 1 : 0);
    const Relaxation step{
        .u = x,
        .previous = has_previous ? other : x,
        .b = level.b.data(),
        .diagonal = level.diagonal.data(),
        .springs = level.springs.data(),
        .out = other,
        .keep = 1 + momentum,
        .momentum = has_previous ? momentum : 0,
        .weight = static_cast<float>(k == 0 ? 1 / middle : 2 * next_rho / half_width)};
    if (k == 0 && from_zero) {
      const Index volume = level.medium.lattice.nodes.count();
      visit_components(
          level.medium.law.components(), step.springs != nullptr,
          [&]<int C, bool S>() { for_each(device_, volume, RelaxFromZero<C, S>{step, volume}); });
    } else {
      relax(device_, level.medium, step, k + 1 == level.degree ? sum : nullptr);
    }
    std::swap(x, other);
    rho = next_rho;
  }
}

void Multigrid::cycle(std::size_t depth, double* sum) {
  const Level& level = levels_[depth];
  if (depth + 1 == levels_.size()) {
    coarsest_->solve(level.b.data(), level.x.data());
    if (sum != nullptr)
      reduce(device_, level.x.size(), Dot<float, float>{level.b.data(), level.x.data()}, sum);
    return;
  }
  const Level& coarse = levels_[depth + 1];
  const Transfer transfer(level.medium.lattice, coarse.medium.lattice,
                          level.medium.law.components());
  // The two smoothings swap these an even number of times, so the answer ends in level.x.
  float* x = level.x.data();
  float* other = level.other.data();
  smooth(level, x, other, true, nullptr);
  relax(device_, level.medium,
        {.u = x,
         .previous = x,
         .b = level.b.data(),
         .diagonal = level.diagonal.data(),
         .springs = level.springs.data(),
         .out = other,
         .plain = 1},
        nullptr);
  restrict_to(device_, transfer, other, coarse.b.data());
  cycle(depth + 1, nullptr);
  add_prolonged(device_, transfer, coarse.x.data(), level.diagonal.data(), x);
  smooth(level, x, other, false, sum);
}

}  // namespace fieldgrad
