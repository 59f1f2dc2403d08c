// Between users' arrays and a staggered cell's own: models and states.
#pragma once

#include "kernels/wave/lattice.hpp"

namespace fieldgrad {

/// A medium on the grid's points, and its means where a staggered cell needs them. These
/// *coefficients* are one over each component's mass; and then the stiffness on each axis's faces,
/// or for elastic waves Lame's constant, twice the shear modulus, and that on each pair's edges.
struct StaggeredMedium {
  WaveLattice lattice;
  /// The last is for elastic waves.
  const double *mass, *stiffness, *lame;
  double per_mass, per_stiffness;

  /// The axes, as bits, along which a coefficient lies between two points.
  FIELDGRAD_INLINE int halves_of(int coefficient) const {
    const int n = coefficient - lattice.components();
    if (n < 0) return lattice.halves_of(coefficient);
    return !lattice.is_elastic() ? 1 << n : n < 2 ? 0 : n == 2 ? 3 : n + 2;
  }

  /// The share of a cell that it stands for.
  FIELDGRAD_INLINE double extent(int halves, int x, int y, int z) const {
    const auto along = [&](int d, int i) {
      const WaveAxis& axis = lattice.axes[d];
      if ((halves >> d & 1) != 0) return i >= 0 && i + 1 < axis.points ? 1.0 : 0.0;
      return axis.side_at(i) == 0 ? 1 : 0.5;
    };
    return along(0, x) * along(1, y) * along(2, z);
  }

  /// Over the points around it. Zero is the harmonic mean of any that hold a zero.
  FIELDGRAD_INLINE double mean(const double* values, bool harmonic, int halves, int x, int y,
                               int z) const {
    double sum = 0, count = 0;
    for (int corner = halves;; corner = (corner - 1) & halves) {
      const double value =
          values[lattice.on_grid(x + (corner & 1), y + (corner >> 1 & 1), z + (corner >> 2))];
      if (harmonic && value == 0) return 0;
      sum += harmonic ? 1 / value : value;
      ++count;
      if (corner == 0) return harmonic ? count / sum : sum / count;
    }
  }

  /// At so many free sides no stress is normal, which lowers Lame's constant by a factor.
  FIELDGRAD_INLINE int free_sides(int x, int y, int z) const {
    return static_cast<int>(lattice.axes[0].side_at(x) > 0) +
           static_cast<int>(lattice.axes[1].side_at(y) > 0) +
           static_cast<int>(lattice.axes[2].side_at(z) > 0);
  }
  FIELDGRAD_INLINE double relief(int sides, Index point) const {
    const double sum = sides * lame[point] + 2 * stiffness[point];
    return sides == 0 ? 1 : sum > 0 ? 2 * stiffness[point] / sum : 0;
  }
};

/// Over the lattice's points.
template <class T>
struct SetCoefficients {
  static constexpr Index cpu_block = 1024;
  StaggeredMedium medium;
  T* coefficients;

  FIELDGRAD_INLINE void operator()(int x, int y, int z) const {
    const WaveLattice& lattice = medium.lattice;
    const Index point = lattice.on_grid(x, y, z);
    for (int k = 0; k < lattice.coefficients(); ++k) {
      const int halves = medium.halves_of(k), modulus = k - lattice.components();
      double value = medium.extent(halves, x, y, z);
      if (modulus < 0) {
        value *= medium.per_mass * medium.mean(medium.mass, false, halves, x, y, z);
        value = value > 0 && !lattice.is_held(halves, x, y, z) ? 1 / value : 0;
      } else {
        value *=
            medium.per_stiffness *
            (halves != 0    ? medium.mean(medium.stiffness, true, halves, x, y, z)
             : modulus == 0 ? medium.lame[point] * medium.relief(medium.free_sides(x, y, z), point)
                            : 2 * medium.stiffness[point]);
      }
      coefficients[k * lattice.field + lattice.at(x, y, z)] = static_cast<T>(value);
    }
  }
};

/// Over the grid's points: the transpose of that. It takes what the adjoint steps of some shots
/// have correlated, and adds to each of the gradients that is not null.
template <class T>
struct FoldCoefficients {
  static constexpr Index cpu_block = 1024;
  StaggeredMedium medium;
  /// As in WaveRun.
  const T *tables, *gradient;
  Index history_size, strains_at;
  int shots;
  double factor;
  double *of_mass, *of_stiffness, *of_lame;

  FIELDGRAD_INLINE void operator()(int i, int j, int k) const {
    const WaveLattice& lattice = medium.lattice;
    const Index point = lattice.grid().at(i, j, k);
    double mass = 0, stiffness = 0, lame = 0;
    const auto add = [&](int coefficient, int halves, int x, int y, int z) {
      const int modulus = coefficient - lattice.components(),
                corners = 1 << ((halves & 1) + (halves >> 1 & 1) + (halves >> 2));
      const double extent = medium.extent(halves, x, y, z), own = medium.stiffness[point];
      if (extent == 0 || (modulus < 0 ? of_mass == nullptr : strains_at < 0)) return;
      const T* sums =
          gradient +
          (modulus < 0 ? coefficient * lattice.field : strains_at + modulus * lattice.field) +
          lattice.at(x, y, z);
      double sum = 0;
      for (int shot = 0; shot < shots; ++shot) sum -= sums[shot * history_size];
      if (sum == 0) return;
      sum /= lattice.squeeze(tables, halves, x, y, z);
      if (modulus < 0) {
        mass += sum / (corners * medium.mean(medium.mass, false, halves, x, y, z));
        return;
      }
      sum *= extent * medium.per_stiffness;
      if (halves != 0) {
        const double ratio =
            own > 0 ? medium.mean(medium.stiffness, true, halves, x, y, z) / own : 0;
        stiffness += sum * ratio * ratio / corners;
      } else if (modulus == 0) {
        const int sides = medium.free_sides(x, y, z);
        const double relief = medium.relief(sides, point);
        lame += sum * relief * relief;
        stiffness += sides > 0 ? sum * 2 * (1 - relief) * (1 - relief) / sides : 0;
      } else {
        stiffness += 2 * sum;
      }
    };
    lattice.for_takers(i, j, k, [&](int x, int y, int z) {
      for (int coefficient = 0; coefficient < lattice.coefficients(); ++coefficient) {
        const int halves = medium.halves_of(coefficient);
        for (int corner = halves;; corner = (corner - 1) & halves) {
          add(coefficient, halves, x - (corner & 1), y - (corner >> 1 & 1), z - (corner >> 2));
          if (corner == 0) break;
        }
      }
    });
    if (of_mass != nullptr) of_mass[point] += factor * mass;
    if (of_stiffness != nullptr) of_stiffness[point] += factor * stiffness;
    if (of_lame != nullptr) of_lame[point] += factor * lame;
  }
};

/// As CopyState. The state is [now, before][component][z][y][x], and then for a pressure each
/// axis's memory on faces and on points. The adjoint's slabs hold its gradient over the mass.
template <class T>
struct CopyStaggeredState {
  WaveLattice lattice;
  const T *coefficients, *tables;
  T *slabs, *state;
  double scale;
  bool adjoint, inward;

  FIELDGRAD_INLINE void operator()(int x, int y, int z) const {
    // Copies an entry that is `factor` times its part of the state, plus `rest`.
    const auto copy = [&](int part, Index at, double factor, double rest) {
      T& own = state[part * lattice.points().count() + lattice.points().at(x, y, z)];
      if (inward && factor != 0) slabs[at] = static_cast<T>(factor * scale * own + rest);
      if (!inward) own = factor != 0 ? static_cast<T>((slabs[at] - rest) / (factor * scale)) : 0;
    };
    const Index point = lattice.at(x, y, z);
    for (int c = 0; c < lattice.components(); ++c) {
      const Index at = c * lattice.field + point;
      const double of_field =
          adjoint ? coefficients[at] * lattice.squeeze(tables, lattice.halves_of(c), x, y, z)
          : coefficients[at] != 0 ? 1
                                  : 0;
      copy(c, at, of_field, 0);
      copy(lattice.components() + c, lattice.slab + at, adjoint ? of_field : -of_field, slabs[at]);
    }
    for (int d = 0; d < lattice.dimension && !lattice.is_elastic(); ++d) {
      const T* own = tables + lattice.axes[d].table_origin + (d == 0 ? x : d == 1 ? y : z);
      const double fed = own[feed * lattice.table_pitch],
                   face_fed = own[face_feed * lattice.table_pitch];
      const Index at = lattice.memory_at(d, x, y, z);
      copy(2 + 2 * d, at,
           face_fed == 0 ? 0
           : adjoint     ? -face_fed / own[face_decay * lattice.table_pitch]
                         : 1,
           0);
      copy(3 + 2 * d, lattice.slab + at, adjoint || fed == 0 ? fed : 1,
           adjoint ? fed * slabs[point] : 0);
    }
  }
};

/// Over the lattice's points: one turn of a power iteration for the step's highest frequency. Signs
/// that alternate make all terms of a force add up, so the greatest of the `ratios` bounds it.
template <class T>
struct TurnCheckerboard {
  WaveLattice lattice;
  const T* coefficients;
  /// The fields before the step that the slabs have just taken, or zeros at first.
  T *slabs, *earlier, *ratios;
  /// Keeps the fields from growing.
  T factor;

  FIELDGRAD_INLINE void operator()(int x, int y, int z) const {
    for (int c = 0; c < lattice.components(); ++c) {
      const Index at = c * lattice.field + lattice.at(x, y, z);
      if (coefficients[at] == 0) continue;
      T& change = slabs[lattice.slab + at];
      ratios[at] = earlier[at] != 0 ? -change / earlier[at] : 0;
      slabs[at] = earlier[at] = earlier[at] != 0
                                    ? earlier[at] * (T{1} + larger(ratios[at], T{0})) * factor
                                : (x + y + z) % 2 == 0 ? 1
                                                       : -1;
      change = 0;
    }
  }
};

}  // namespace fieldgrad
