// The acoustic cell for one density, and its transpose, for the points of one vector along x.
//
// Any central second difference is D G, where G is a slope on the faces between points and D the
// difference of two faces. A convolutional PML makes that K D K G, with K a recursive filter in
// time. So within a layer a step reaches no further than the plain stencil, and nor does its
// transpose.
#pragma once

#include <type_traits>

#include "kernels/wave/lattice.hpp"

namespace fieldgrad {

/// One row of one step of one shot. Its pointers are to x = 0.
template <class T>
struct WaveRow {
  const T *now, *before, *courant;
  T *next, *history, *gradient;
  const T *memory, *fed;
  T *next_memory, *lasting, *heard;
  int y, z;
  std::int32_t first_tap, last_tap;

  FIELDGRAD_INLINE WaveRow(const WaveRun<T>& run, const WaveStep<T>& step, int shot, int its_y,
                           int its_z)
      : y(its_y), z(its_z) {
    const WaveLattice& lattice = run.lattice;
    const Index at = lattice.at(0, y, z), slabs = 2 * lattice.slab * shot;
    now = step.now + slabs + at;
    before = step.before + slabs + at;
    courant = run.coefficients + at;
    next = step.next + slabs + at;
    history = run.history == nullptr ? nullptr : run.history_of(step.index, shot) + at;
    gradient = run.adjoint && run.history != nullptr ? run.gradient + run.history_size * shot + at
                                                     : nullptr;
    memory = step.memory + slabs;
    next_memory = step.next_memory + slabs;
    lasting = run.lasting + slabs;
    fed = run.fed + step.index * run.taps.per_step;
    heard = run.heard + step.index * run.taps.per_step;
    const std::int32_t* taps =
        run.taps.starts + shot * lattice.rows() + Index{z} * lattice.axes[1].points + y;
    first_tap = taps[0];
    last_tap = taps[1];
  }
};

/// What is known of some points: bit d says that they are in a layer of axis d, and they have no
/// tap and no image. Or nothing is.
inline constexpr int any_zone = 8;

/// Lanes has the types Scalar and Value, its `count`, aligned `load` and `store`, `prefetch` for
/// what follows an address, and `around`, which loads the values that start up to some points to
/// either side.
template <class Lanes, int D, int R, bool Adjoint, int Zone = any_zone>
struct AcousticCell {
  using T = typename Lanes::Scalar;
  using V = typename Lanes::Value;
  using Line = V[2 * R + 1];
  using Row = WaveRow<T>;
  using Weights = T[most_reach + 1];

  FIELDGRAD_INLINE static V curvature(const Weights& weights, const Line& u) {
    V sum = u[R] * weights[0];
    FIELDGRAD_UNROLL
    for (int r = 1; r <= R; ++r) sum = sum + (u[R - r] + u[R + r]) * weights[r];
    return sum;
  }

  FIELDGRAD_INLINE static V leapfrog(V before, V now, V courant, V laplacian) {
    return now * T{2} - before + courant * laplacian;
  }

  /// Given the field along the last axis. Unless it `owns` them, it only steps.
  FIELDGRAD_INLINE static void update(const WaveRun<T>& run, const Row& row, int x,
                                      const Line& last, bool owns = true) {
    const V now = last[R];
    Lanes::prefetch(row.now + x + (D > 1 ? R * run.lattice.axes[D - 1].stride : 0));
    Lanes::prefetch(row.before + x);
    Lanes::prefetch(row.courant + x);
    V sum = along<0>(run, row, x, last);
    if constexpr (D > 1) sum = sum + along<1>(run, row, x, last);
    if constexpr (D > 2) sum = sum + along<2>(run, row, x, last);
    if (Zone == any_zone && row.first_tap < row.last_tap) {
      if (const Index tap = run.taps.find(row.first_tap, row.last_tap, x); tap >= 0) {
        sum = sum + Lanes::load(row.fed + tap);
        if (owns) Lanes::store(row.heard + tap, now);
      }
    }
    const V next = leapfrog(Lanes::load(row.before + x), now, Lanes::load(row.courant + x), sum);
    if (owns && row.history != nullptr)
      remember<Lanes, Adjoint>(row.history + x, row.gradient + (Adjoint ? x : 0), now, sum);
    Zone == any_zone ? store_with_images(run.lattice, row, x, next)
                     : Lanes::store(row.next + x, next);
  }

  FIELDGRAD_INLINE static void update(const WaveRun<T>& run, const Row& row, int x,
                                      bool owns = true) {
    Line last;
    read_line<Lanes, D - 1>(row.now + x, run.lattice.axes[D - 1].stride, last);
    update(run, row, x, last, owns);
  }

 private:
  // Along x each lane has its own.
  template <int Axis>
  using Factor = std::conditional_t<Axis == 0, V, T>;

  template <int Axis, int Size>
  FIELDGRAD_INLINE static void look_up(const WaveRun<T>& run, LayerTable table, int point,
                                       Factor<Axis> (&out)[Size]) {
    const T* at = run.tables +
                  (table * run.lattice.table_pitch + run.lattice.axes[Axis].table_origin + point);
    if constexpr (Axis == 0) {
      Lanes::around(at, out);
    } else {
      FIELDGRAD_UNROLL
      for (int k = 0; k < Size; ++k) out[k] = at[k - Size / 2];
    }
  }

  template <int Axis>
  FIELDGRAD_INLINE static V along(const WaveRun<T>& run, const Row& row, int x, const Line& last) {
    const WaveAxis& axis = run.lattice.axes[Axis];
    const int point = Axis == 0 ? x : Axis == 1 ? row.y : row.z;
    Line u;
    if constexpr (Axis < D - 1) read_line<Lanes, Axis>(row.now + x, axis.stride, u);
    FIELDGRAD_UNROLL
    for (int k = 0; k <= 2 * R && Axis == D - 1; ++k) u[k] = last[k];
    if (Zone == any_zone ? !axis.remembers(point) : (Zone >> Axis & 1) == 0)
      return curvature(run.weights[Axis], u);

    const Index faces = run.lattice.memory_at(Axis, x, row.y, row.z),
                points = faces + axis.memory_size;
    const Index stride = axis.memory_stride[Axis];
    const Index leading = Adjoint && Axis > 0 ? R * stride : 0;
    Lanes::prefetch(row.memory + faces + leading);
    Lanes::prefetch(row.next_memory + faces);
    Lanes::prefetch((Adjoint ? row.memory : row.lasting) + points + leading);
    if (Adjoint) Lanes::prefetch(row.next_memory + points);
    const Weights& slopes = run.face_weights[Axis];
    Factor<Axis> decays[1], feeds[1], face_decays[1];
    look_up<Axis>(run, decay, point, decays);
    look_up<Axis>(run, feed, point, feeds);
    look_up<Axis>(run, face_decay, point, face_decays);
    if constexpr (Adjoint) {
      Line q, p;
      Factor<Axis> gains[2 * R + 1], face_feeds[1];
      look_up<Axis>(run, gain, point, gains);
      read_line<Lanes, Axis>(row.memory + points, stride, q);
      const V next_q = q[R] * decays[0] + u[R] * feeds[0];
      FIELDGRAD_UNROLL
      for (int k = 0; k <= 2 * R; ++k) u[k] = u[k] * gains[k] + q[k];
      look_up<Axis>(run, face_gain, point, gains);
      look_up<Axis>(run, face_feed, point, face_feeds);
      read_line<Lanes, Axis>(row.memory + faces, stride, p);
      const auto on_face = [&](int k) { return (u[k + 1] - u[k]) * gains[k] + p[k]; };
      V sum = (on_face(R) - on_face(R - 1)) * slopes[1];
      FIELDGRAD_UNROLL
      for (int r = 2; r <= R; ++r) sum = sum + (on_face(R + r - 1) - on_face(R - r)) * slopes[r];
      const V next_p = p[R] * face_decays[0] + (u[R + 1] - u[R]) * face_feeds[0];
      Lanes::store(row.next_memory + points, next_q);
      Lanes::store(row.next_memory + faces, next_p);
      return sum;
    } else {
      V p[3];
      Factor<Axis> gains[1], face_gains[3], face_feeds[3];
      look_up<Axis>(run, gain, point, gains);
      look_up<Axis>(run, face_gain, point, face_gains);
      look_up<Axis>(run, face_feed, point, face_feeds);
      read_line<Lanes, Axis>(row.memory + faces, stride, p);
      V up = (u[R + 1] - u[R]) * slopes[1], down = (u[R] - u[R - 1]) * slopes[1];
      FIELDGRAD_UNROLL
      for (int r = 2; r <= R; ++r) {
        up = up + (u[R + r] - u[R + 1 - r]) * slopes[r];
        down = down + (u[R + r - 1] - u[R - r]) * slopes[r];
      }
      const V q = Lanes::load(row.lasting + points);
      const V inner = (up * face_gains[1] - p[1] * face_feeds[1]) -
                      (down * face_gains[0] - p[0] * face_feeds[0]);
      Lanes::store(row.next_memory + faces, p[1] * face_decays[0] - up);
      Lanes::store(row.lasting + points, q * decays[0] + inner);
      return inner * gains[0] + q * feeds[0];
    }
  }

  // The frame beyond a free or rigid side holds the field's image.
  FIELDGRAD_INLINE static void store_with_images(const WaveLattice& lattice, const Row& row, int x,
                                                 V next) {
    const WaveAxis& across = lattice.axes[0];
    const int end = across.points - 1;
    if ((across.mirror[0] != 0 && x <= R) ||
        (across.mirror[1] != 0 && x + Lanes::count > end - R)) {
      FIELDGRAD_UNROLL
      for (int lane = 0; lane < Lanes::count; ++lane) {
        const int at = x + lane;
        if (at <= end) row.next[at] = next[lane];
        if (at >= 1 && at <= R) row.next[-at] = static_cast<T>(across.mirror[0]) * next[lane];
        if (at < end && at >= end - R)
          row.next[2 * end - at] = static_cast<T>(across.mirror[1]) * next[lane];
      }
    } else {
      Lanes::store(row.next + x, next);
    }
    FIELDGRAD_UNROLL
    for (int d = 1; d < D; ++d) {
      const WaveAxis& axis = lattice.axes[d];
      const int below = d == 1 ? row.y : row.z, above = axis.points - 1 - below;
      if (axis.mirror[0] != 0 && below >= 1 && below <= R)
        Lanes::store(row.next + x - 2 * axis.stride * below, next * static_cast<T>(axis.mirror[0]));
      if (axis.mirror[1] != 0 && above >= 1 && above <= R)
        Lanes::store(row.next + x + 2 * axis.stride * above, next * static_cast<T>(axis.mirror[1]));
    }
  }
};

/// Calls visitor<reach, adjoint>().
template <class T, class Visitor>
void visit_cell(const WaveRun<T>& run, const Visitor& visitor) {
  visit_reaches<1, 2, 3, 4>(run, visitor);
}

}  // namespace fieldgrad
