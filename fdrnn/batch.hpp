#pragma once

#include <cmath>
#include <map>

#include "fdrnn/model.hpp"
#include "kernels/loops.hpp"

namespace fieldgrad {

/// Signals of sources or of receivers, and the factor by which they go in or out.
template <class T>
struct Feed {
  T* values = nullptr;
  double factor = 1;
};

/// The fields of some shots, or their adjoints, and the stepping of them.
template <class T>
class Batch {
 public:
  /// It keeps a reference to the model.
  Batch(const WaveModel& model, const Array<T>& courant, Index capacity, bool adjoint)
      : model_(model),
        device_(model.device),
        slabs_(device_, 2 * model.lattice.slab * capacity),
        cursor_(device_, 1) {
    if (model.has_spare(capacity)) spare_ = Array<T>::zeros(device_, slabs_.size());
    run_.lattice = model.lattice;
    run_.courant = courant.data();
    run_.tables = model.tables.data<T>();
    run_.lasting = slabs_.data();
    run_.spare = spare_.data();
    run_.adjoint = adjoint;
    for (int d = 0; d < model.lattice.dimension; ++d) {
      // They are rounded so that their sum is exactly zero, or a uniform field would drift.
      const std::vector<double>& exact = model.weights.at(d);
      const double unit = std::ldexp(std::numeric_limits<T>::epsilon(), std::ilogb(exact[0]));
      T sum = 0;
      for (int r = model.lattice.reach; r >= 1; --r)
        run_.face_weights[d][r] = sum += run_.weights[d][r] =
            static_cast<T>(std::round(exact[r] / unit) * unit);
      run_.weights[d][0] = -2 * sum;
    }
  }

  /// Takes up the shots [first, last), at rest. `gradient` is as for WaveRun.
  void take(Index first, Index last, T* gradient = nullptr) {
    const Stations& stations = model_.stations;
    first_ = first;
    run_.shots = static_cast<int>(last - first);
    run_.gradient = gradient;
    slots_ = stations.slots_of_shots[last] - stations.slots_of_shots[first];
    run_.taps = {stations.starts.data() + first * model_.lattice.rows(), stations.columns.data(),
                 stations.slots_of_shots[first], Index{slots_} * wave_tile};
    if (const Index size = run_.taps.per_step * steps_per_run; fed_.size() < size) {
      fed_ = heard_ = {};
      run_.fed = (fed_ = {device_, size}).data();
      // A GPU leaves the part of a tile beyond a row's end unwritten.
      run_.heard = (heard_ = Array<T>::zeros(device_, size)).data();
    }
    replays_.clear();
    rest();
  }

  void rest() {
    slabs_.zero();
    run_.now = slabs_.data();
    run_.before = run_.now + model_.lattice.slab;
  }

  /// To or from the state of all shots, or its gradient: see CopyState.
  void copy_state(T* state, double scale, bool inward) const {
    const Index each = (2 + 2 * model_.lattice.dimension) * model_.lattice.points().count();
    for (Index shot = 0; shot < run_.shots; ++shot) {
      const Index slabs = 2 * model_.lattice.slab * shot;
      for_each(device_, model_.lattice.points(),
               CopyState<T>{model_.lattice, run_.courant, run_.now + slabs, run_.before + slabs,
                            run_.lasting + slabs, state + (first_ + shot) * each, scale,
                            run_.adjoint, inward});
    }
  }

  /// Each shot's field on the grid goes to its place in an array of all shots.
  void copy_field(T* out, Index each, double factor) const {
    for (Index shot = 0; shot < run_.shots; ++shot)
      for_each(device_, model_.lattice.grid(),
               CropField<T>{model_.lattice, run_.now + 2 * model_.lattice.slab * shot,
                            static_cast<T>(factor), out + (first_ + shot) * each});
  }

  struct Checkpoint {
    Array<T> slabs;
    bool swapped;
  };

  Checkpoint save() const {
    const Array<T> copy(device_, 2 * model_.lattice.slab * run_.shots);
    copy.copy_from(slabs_);
    return {copy, run_.now != slabs_.data()};
  }

  void restore(const Checkpoint& saved) {
    device_.backend().copy_within(slabs_.data(), saved.slabs.data(), saved.slabs.bytes());
    if (saved.swapped != (run_.now != slabs_.data())) std::swap(run_.now, run_.before);
  }

  /// The steps [first, last), which the adjoint takes from the last down. `history` is null, or has
  /// room for them.
  void advance(Index first, Index last, Feed<T> in, Feed<T> out, T* history,
               const std::function<void(Index)>& stepped) {
    const Stations& stations = model_.stations;
    const Channels& inputs = run_.adjoint ? stations.receivers : stations.sources;
    const Channels& outputs = run_.adjoint ? stations.sources : stations.receivers;
    run_.history = history != nullptr ? cursor_.data() : nullptr;
    for (Index done = 0; done < last - first; done += run_.steps) {
      run_.steps = static_cast<int>(std::min<Index>(steps_per_run, last - first - done));
      const Index time = run_.adjoint ? last - 1 - done : first + done;
      const auto signals = [&](Feed<T> feed, bool of_receivers) {
        return Signals<T>{feed.values,
                          of_receivers ? model_.samples : model_.steps,
                          of_receivers ? model_.outline.substeps : 1,
                          time,
                          run_.adjoint ? -1 : 1,
                          static_cast<T>(feed.factor)};
      };
      for_each(device_, Extents{slots_, run_.steps},
               SpreadSignals<T>{inputs.links<T>(), signals(in, run_.adjoint), run_.taps,
                                stations.per_share.data<T>(), fed_.data()});
      if (history != nullptr) {
        T* const start = history + (time - first) * run_.shots * model_.lattice.field;
        device_.backend().copy(static_cast<void*>(cursor_.data()), static_cast<const void*>(&start),
                               sizeof start);
      }
      step();
      const auto channels =
          static_cast<int>(outputs.of_shots[first_ + run_.shots] - outputs.of_shots[first_]);
      if (out.values != nullptr)
        for_each(device_, Extents{run_.steps, channels},
                 GatherSignals<T>{outputs.links<T>(), signals(out, !run_.adjoint), run_.taps,
                                  outputs.of_shots[first_], heard_.data()});
      stepped(Index{run_.steps} * run_.shots);
    }
  }

 private:
  template <int D>
  static void run_steps(const Device& device, const WaveRun<T>& run) {
    if constexpr (with_cuda) {
      if (device.is_cuda()) return cuda::run_steps<T, D>(device, run);
    }
    cpu::run_steps<T, D>(device, run);
  }

  // A GPU replays whole runs as graphs.
  void step() {
    const auto work = [device = device_, run = run_] {
      std::array{run_steps<1>, run_steps<2>, run_steps<3>}.at(run.lattice.dimension - 1)(device,
                                                                                         run);
    };
    if (run_.steps == steps_per_run) {
      std::function<void()>& replay = replays_[{run_.now, run_.history != nullptr}];
      if (!replay) replay = device_.backend().record(work);
      replay();
    } else {
      work();
    }
    if (run_.steps % 2 != 0) std::swap(run_.now, run_.before);
  }

  const WaveModel& model_;
  const Device& device_;
  Array<T> slabs_, spare_, fed_, heard_;
  Array<T*> cursor_;
  WaveRun<T> run_{};
  Index first_ = 0;
  int slots_ = 0;
  std::map<std::pair<const T*, bool>, std::function<void()>> replays_;
};

}  // namespace fieldgrad
