// Until a wave arrives the field is exactly zero, and stepping it changes nothing.
#pragma once

#include "kernels/wave/lattice.hpp"

namespace fieldgrad::cpu {

/// All that so many steps, or stages, of a shot can change.
template <class T>
WaveRange range_of(const WaveRun<T>& run, int shot, int steps) {
  WaveRange range{};
  for (int d = 0; d < 3; ++d) {
    const int unit = d == 0 ? wave_tile : 1, points = run.lattice.axes[d].points,
              margin = divide_up(run.lattice.reach * steps, unit) * unit;
    range.low[d] = run.reached == nullptr ? 0 : larger(run.reached[shot].low[d] - margin, 0);
    range.high[d] =
        run.reached == nullptr ? points : smaller(run.reached[shot].high[d] + margin, points);
  }
  return range;
}

template <class T>
bool is_at_rest(const WaveRun<T>& run, int shot, const WaveRange& range) {
  const WaveLattice& lattice = run.lattice;
  for (int part = 0; part < 2 * lattice.components(); ++part) {
    const T* field = run.lasting + (2 * shot + part % 2) * lattice.slab + part / 2 * lattice.field;
    for (int z = range.low[2]; z < range.high[2]; ++z) {
      for (int y = range.low[1]; y < range.high[1]; ++y) {
        const T* row = field + lattice.at(0, y, z);
        int moving = 0;
        for (int x = range.low[0]; x < range.high[0]; ++x) moving |= row[x] != 0 ? 1 : 0;
        if (moving != 0) return false;
      }
    }
  }
  return true;
}

/// After so many steps: takes in what they have moved.
template <class T>
void widen(const WaveRun<T>& run, int shot, int steps) {
  if (run.reached == nullptr) return;
  WaveRange range = range_of(run, shot, steps);
  WaveRange& reached = run.reached[shot];
  for (int d = 0; d < run.lattice.dimension; ++d) {
    const int unit = d == 0 ? wave_tile : 1;
    const auto rests_from = [&](int first) {
      WaveRange slice = range;
      slice.low[d] = first;
      slice.high[d] = smaller(first + unit, range.high[d]);
      return is_at_rest(run, shot, slice);
    };
    while (range.low[d] < reached.low[d] && rests_from(range.low[d])) range.low[d] += unit;
    while (range.high[d] > reached.high[d] && rests_from((range.high[d] - 1) / unit * unit))
      range.high[d] = (range.high[d] - 1) / unit * unit;
  }
  reached = range;
}

}  // namespace fieldgrad::cpu
