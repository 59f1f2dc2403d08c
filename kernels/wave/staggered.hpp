// The cells on a staggered grid, and their transposes, for the points of one vector along x.
//
// A step has two stages. The first takes fluxes, or stresses, from the slopes of the field. The
// second takes forces from the slopes of those, adds them to the field's change, and that to the
// field. The second slope is minus the transpose of the first, so the adjoint takes the same step,
// but for the layers. A pressure's are filters, which act after a slope in the one and before it in
// the other. Those would amplify some guided elastic waves. So a solid's stretch the grid, which
// shortens waves, and damp short ones by a fourth difference (Petersson and Sjogreen, 2014). That
// can only take energy away. It acts on the change in the one, and on the field in the other.
//
// A wide slope is the difference of two neighbours, each plus a multiple of its curvature. Where a
// node is not `smooth` that multiple is dropped. So no stencil reaches across a void or a side, and
// the operator stays symmetric, and exact for linear fields.
#pragma once

#include "kernels/wave/lattice.hpp"

namespace fieldgrad {

/// One row of one step of one shot. Its pointers are to x = 0 of the first component.
template <class T>
struct StaggeredRow {
  const T *now, *weights;
  T *next, *change, *flux, *history, *gradient, *slabs;
  Index flux_size, flux_pitch, at, taps;
  const std::uint8_t* kinds;
  int y, z, index;

  FIELDGRAD_INLINE StaggeredRow(const WaveRun<T>& run, const WaveStep<T>& step, int shot, int its_y,
                                int its_z)
      : y(its_y), z(its_z), index(step.index) {
    const WaveLattice& lattice = run.lattice;
    const Index own = 2 * lattice.slab * shot, row = Index{z} * lattice.axes[1].points + y;
    at = lattice.at(0, y, z);
    now = step.now + own + at;
    next = step.next + own + at;
    change = run.before + own + at;
    weights = run.coefficients + at;
    flux = run.flux + lattice.fluxes() * lattice.field * shot + at;
    flux_size = lattice.field;
    flux_pitch = lattice.axes[1].stride;
    history = run.history == nullptr ? nullptr : run.history_of(index, shot) + at;
    gradient = run.adjoint && run.history != nullptr ? run.gradient + run.history_size * shot + at
                                                     : nullptr;
    slabs = run.lasting + own;
    taps = shot * lattice.tap_rows() + row;
    kinds = run.kinds + row * lattice.columns();
  }

  FIELDGRAD_INLINE bool is_tapped(const WaveRun<T>& run, int component) const {
    const std::int32_t* starts = run.taps.starts + taps + component * run.lattice.rows();
    return starts[0] < starts[1];
  }
};

/// Lanes is as for AcousticCell. `Kind` is that of the tile, or negative to look it up.
template <class Lanes, int D, int R, bool Elastic, bool Adjoint, int Kind = -1>
struct StaggeredCell {
  using T = typename Lanes::Scalar;
  using V = typename Lanes::Value;
  using Row = StaggeredRow<T>;
  static constexpr int components = Elastic ? D : 1, fluxes = Elastic ? D * (D + 1) / 2 : D;

  /// Unless it `owns` the points, it keeps no history of them.
  FIELDGRAD_INLINE static void take_fluxes(const WaveRun<T>& run, const Row& row, int x,
                                           bool owns = true) {
    const Place place{run, row, x, Kind >= 0 ? Kind : row.kinds[x / wave_tile]};
    const Index size = run.lattice.field;
    const T* const moduli = row.weights + components * size + x;
    const bool keeps = owns && row.history != nullptr && run.strains_at >= 0;
    const auto correlate = [&](int modulus, V product) {
      T* const sum = row.gradient + run.strains_at + modulus * size + x;
      Lanes::store(sum, Lanes::load(sum) + product);
    };
    const auto stored = [&](int k) { return row.history + run.strains_at + k * size + x; };
    // For a flux that has a modulus of its own.
    const auto scaled = [&](int k, int modulus, V strain) {
      if (keeps && Adjoint) correlate(modulus, strain * Lanes::load(stored(k)));
      if (keeps && !Adjoint) Lanes::store(stored(k), strain);
      const V flux = strain * Lanes::load(moduli + modulus * size);
      Lanes::store(row.flux + k * row.flux_size + x, flux);
      return flux;
    };
    if constexpr (!Elastic) {
      for_axes([&]<int A>() {
        const V flux = scaled(A, A, place.template slope<0, A, false>());
        place.template emit<A, false>(flux);
      });
    } else {
      V strains[D], volume = nothing<V>();
      for_axes([&]<int A>() {
        strains[A] = place.template on_side<A>(place.template slope<A, A, false>());
        volume = volume + strains[A];
      });
      if (keeps) {
        V earlier = nothing<V>(), product = nothing<V>();
        for_axes([&]<int A>() {
          if constexpr (Adjoint) {
            earlier = earlier + Lanes::load(stored(A));
            product = product + strains[A] * Lanes::load(stored(A));
          } else {
            Lanes::store(stored(A), strains[A]);
          }
        });
        if (Adjoint) correlate(0, volume * earlier);
        if (Adjoint) correlate(1, product);
      }
      const V pressure = volume * Lanes::load(moduli), twice_shear = Lanes::load(moduli + size);
      for_axes([&]<int A>() {
        const V stress = place.template on_side<A>(pressure + twice_shear * strains[A]);
        Lanes::store(row.flux + A * row.flux_size + x, stress);
        for_axes([&]<int B>() {
          if constexpr (B < A) {
            scaled(flux_of(A, B), 1 + A + B,
                   place.template slope<A, B, false>() + place.template slope<B, A, false>());
          }
          place.template bend<A, B>();
        });
      });
    }
  }

  /// Unless the row is `tapped`, it looks for no source or receiver.
  FIELDGRAD_INLINE static void move(const WaveRun<T>& run, const Row& row, int x, bool tapped) {
    const Place place{run, row, x, Kind >= 0 ? Kind : row.kinds[x / wave_tile]};
    for_axes([&]<int C>() {
      if constexpr (C < components) {
        const Index own = C * run.lattice.field + x;
        const V now = Lanes::load(row.now + own);
        V force = nothing<V>(), loss = nothing<V>();
        for_axes([&]<int A>() {
          force = force + place.template slope<C, A, true>();
          if (Elastic && place.remembers(A)) loss = loss + place.template loss<C, A>();
        });
        if (tapped) {
          const std::int32_t* starts = run.taps.starts + row.taps + C * run.lattice.rows();
          if (const Index tap = run.taps.find(starts[0], starts[1], x); tap >= 0) {
            force = force + Lanes::load(run.fed + row.index * run.taps.per_step + tap);
            Lanes::store(run.heard + row.index * run.taps.per_step + tap, now);
          }
        }
        if (row.history != nullptr && run.keeps_forces)
          remember<Lanes, Adjoint>(row.history + own, row.gradient + (Adjoint ? own : 0), now,
                                   force);
        const V change = Lanes::load(row.change + own) + force * Lanes::load(row.weights + own);
        Lanes::store(row.change + own, Adjoint ? change : change + loss);
        Lanes::store(row.next + own, now + (change + loss));
        for_axes([&]<int A>() { place.template emit<A, true>(now + change); });
      }
    });
  }

 private:
  template <class Work>
  FIELDGRAD_INLINE static void for_axes(const Work& work) {
    work.template operator()<0>();
    if constexpr (D > 1) work.template operator()<1>();
    if constexpr (D > 2) work.template operator()<2>();
  }

  FIELDGRAD_INLINE static constexpr int flux_of(int component, int axis) {
    return !Elastic || component == axis ? axis : D + component + axis - 1;
  }

  // Whether a component's node, or else its flux, lies half a spacing up along the flux's axis.
  FIELDGRAD_INLINE static constexpr bool is_half(int component, int axis, bool node) {
    return (Elastic && component == axis) == node;
  }

  struct Place {
    const WaveRun<T>& run;
    const Row& row;
    int x, kind;

    FIELDGRAD_INLINE bool remembers(int axis) const { return (kind >> axis & 1) != 0; }

    template <int A>
    FIELDGRAD_INLINE auto table(LayerTable which) const {
      const T* at = run.tables + which * run.lattice.table_pitch + run.lattice.axes[A].table_origin;
      if constexpr (A == 0) {
        return Lanes::load(at + x);
      } else {
        return at[A == 1 ? row.y : row.z];
      }
    }

    template <int A>
    FIELDGRAD_INLINE V on_side(V value) const {
      return (kind & rough_tile) != 0 ? value * table<A>(side_factor) : value;
    }

    // The first slab holds the memory at fluxes, and the second that at nodes.
    template <int A>
    FIELDGRAD_INLINE T* memory(int index, bool at_node) const {
      return row.slabs + (at_node ? run.lattice.slab : 0) +
             run.lattice.memory_at(A, x, row.y, row.z) + index * run.lattice.axes[A].memory_size;
    }

    template <int A, bool AtNode>
    FIELDGRAD_INLINE V filter(V value) const {
      constexpr bool half = !AtNode;
      T* const at = memory<A>(0, AtNode);
      const V next = Lanes::load(at) * table<A>(half ? face_decay : decay) +
                     value * table<A>(half ? face_feed : feed);
      Lanes::store(at, next);
      return next;
    }

    template <int A, bool AtNode>
    FIELDGRAD_INLINE void emit(V value) const {
      if (Adjoint && !Elastic && remembers(A)) filter<A, AtNode>(value);
    }

    template <int A>
    FIELDGRAD_INLINE static V bending(const T* at, Index stride) {
      V line[3];
      read_line<Lanes, A>(at, stride, line);
      return line[1] * T{2} - (line[0] + line[2]);
    }

    // The two halves of the fourth difference, one in each stage.
    template <int C, int A>
    FIELDGRAD_INLINE void bend() const {
      if (!remembers(A)) return;
      const T* const at = (Adjoint ? row.now : row.change) + C * run.lattice.field + x;
      Lanes::store(memory<A>(C, true), bending<A>(at, run.lattice.axes[A].stride) *
                                           table<A>(C == A ? face_feed : feed));
    }

    template <int C, int A>
    FIELDGRAD_INLINE V loss() const {
      return -bending<A>(memory<A>(C, true), run.lattice.axes[A].memory_stride[A]) *
             table<A>(C == A ? face_gain : gain);
    }

    // Along an axis: of a component at its flux, or of that flux at the component's node.
    template <int C, int A, bool AtNode>
    FIELDGRAD_INLINE V slope() const {
      const WaveAxis& axis = run.lattice.axes[A];
      constexpr int low = is_half(C, A, AtNode) ? R : R - 1, high = low + 1;
      V u[2 * R + 1];
      if constexpr (AtNode) {
        read_line<Lanes, A>(row.flux + flux_of(C, A) * row.flux_size + x,
                            A == 1 ? row.flux_pitch : axis.stride, u);
      } else {
        read_line<Lanes, A>(row.now + C * run.lattice.field + x, axis.stride, u);
      }
      if (Adjoint && !Elastic && remembers(A)) {
        V more[2 * R + 1];
        read_line<Lanes, A>(memory<A>(C, !AtNode), axis.memory_stride[A], more);
        FIELDGRAD_UNROLL
        for (int k = 0; k <= 2 * R; ++k) u[k] = u[k] + more[k];
      }
      V sum = (u[high] - u[low]) * run.face_weights[A][1];
      if (R > 1 && (kind & rough_tile) != 0) {
        sum = (u[high] - u[low] + correction<C, A, AtNode, low>(u)) * run.weights[A][0];
      } else {
        FIELDGRAD_UNROLL
        for (int r = 1; r < R; ++r)
          sum = sum + (u[high + r] - u[low - r]) * run.face_weights[A][r + 1];
      }
      if (Elastic && remembers(A)) return sum * table<A>(low == R ? face_gain : gain);
      return !Adjoint && !Elastic && remembers(A) ? sum + filter<A, AtNode>(sum) : sum;
    }

    template <int C, int A, bool AtNode, int Low>
    FIELDGRAD_INLINE V correction(const V (&u)[2 * R + 1]) const {
      V smooth[2 * R + 1];
      read_line<Lanes, A>(run.smooth + (C * D + A) * run.lattice.field + row.at + x,
                          run.lattice.axes[A].stride, smooth);
      const auto curvature = [&](const auto& value) {
        V sum = nothing<V>();
        FIELDGRAD_UNROLL
        for (int r = 1; r < R; ++r)
          sum = sum + (value(r) + value(-r) - value(0) * T{2}) * run.weights[A][r];
        return sum;
      };
      if constexpr (AtNode) {
        return curvature([&](int k) { return (u[Low + k + 1] - u[Low + k]) * smooth[R + k]; });
      } else {
        return curvature([&](int k) { return u[Low + 1 + k]; }) * smooth[Low + 1] -
               curvature([&](int k) { return u[Low + k]; }) * smooth[Low];
      }
    }
  };
};

/// Calls visitor<reach, adjoint>(). Order 6 takes the cell of order 8.
template <class T, class Visitor>
void visit_staggered(const WaveRun<T>& run, const Visitor& visitor) {
  visit_reaches<1, 2, 4>(run, visitor);
}

}  // namespace fieldgrad
