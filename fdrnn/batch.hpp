#pragma once

#include <map>

#include "fdrnn/cell.hpp"
#include "kernels/wave/stencil_gradient.hpp"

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
  /// It keeps a reference to the cell.
  Batch(const Cell<T>& cell, Index capacity, bool adjoint)
      : cell_(cell),
        model_(cell.model),
        device_(model_.device),
        slabs_(device_, 2 * model_.lattice.slab * capacity),
        flux_(Array<T>::zeros(device_, model_.lattice.fluxes() * model_.lattice.field * capacity)),
        cursor_(device_, 1),
        run_(cell.run()) {
    if (model_.has_spare(capacity)) spare_ = Array<T>::zeros(device_, slabs_.size());
    if (adjoint && cell.keeps_fields()) of_stencil_ = {device_, most_reach * model_.steps};
    run_.lasting = slabs_.data();
    run_.spare = spare_.data();
    run_.flux = flux_.data();
    run_.adjoint = adjoint;
  }

  /// Takes up the shots [first, last), at rest. `gradient` is as for WaveRun.
  void take(Index first, Index last, T* gradient = nullptr) {
    const Stations& stations = model_.stations;
    first_ = first;
    run_.shots = static_cast<int>(last - first);
    run_.gradient = gradient;
    slots_ = stations.slots_of_shots[last] - stations.slots_of_shots[first];
    run_.taps = {stations.starts.data() + first * model_.lattice.tap_rows(),
                 stations.columns.data(), stations.slots_of_shots[first],
                 Index{slots_} * wave_tile};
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
    if (!device_.is_cuda()) {
      const auto& ranges =
          (run_.adjoint ? model_.stations.receivers : model_.stations.sources).ranges;
      reached_.assign(ranges.begin() + first_, ranges.begin() + first_ + run_.shots);
      run_.reached = reached_.data();
      flux_.zero();
      heard_.zero();
    }
    run_.now = slabs_.data();
    run_.before = run_.now + model_.lattice.slab;
  }

  /// To or from the state of all shots, or its gradient: see CopyState.
  void copy_state(T* state, double scale, bool inward) {
    if (inward) run_.reached = nullptr;
    const Index each = model_.state_shape()[1] * model_.lattice.points().count();
    for (Index shot = 0; shot < run_.shots; ++shot)
      cell_.copy_state(run_, shot, state + (first_ + shot) * each, scale, inward);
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
    run_.reached = nullptr;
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
    if (history != nullptr && !run_.adjoint) run_.reached = nullptr;  // Its zeros are written too.
    const bool singly = history != nullptr && cell_.keeps_fields();
    for (Index done = 0; done < last - first; done += run_.steps) {
      run_.steps =
          static_cast<int>(std::min<Index>(singly ? 1 : steps_per_run, last - first - done));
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
        T* const start = history + (time - first) * run_.shots * run_.history_size;
        if (singly) remember_fields(start, time);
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

  /// Adds the gradient of the stencil, once the adjoint has taken all steps.
  void add_stencil_gradient(std::vector<double>& sums, double factor) const {
    const std::vector<double> terms = of_stencil_.to_vector();
    for (std::size_t n = 0; n < terms.size(); ++n) {
      if (n % most_reach < sums.size()) sums[n % most_reach] += factor * terms[n];
    }
  }

 private:
  // For a stencil's gradient, before a single step.
  void remember_fields(T* history, Index time) const {
    const WaveLattice& lattice = model_.lattice;
    if (!run_.adjoint)
      return for_each(device_, run_.shots * lattice.field,
                      KeepFields<T>{run_.now, lattice.field, lattice.slab, history});
    reduce(
        device_, run_.shots * lattice.rows() * lattice.columns() * wave_tile,
        CorrelateStencil<T>{lattice,
                            run_.now,
                            run_.tables,
                            history,
                            {cell_.factor_along(0), cell_.factor_along(1), cell_.factor_along(2)}},
        of_stencil_.data() + most_reach * time);
  }

  // A GPU replays whole runs as graphs.
  void step() {
    const auto work = [device = device_, run = run_] { Cell<T>::take_steps(device, run); };
    if (run_.steps == steps_per_run) {
      std::function<void()>& replay = replays_[{run_.now, run_.history != nullptr}];
      if (!replay) replay = device_.backend().record(work);
      replay();
    } else {
      work();
    }
    if (run_.steps % 2 != 0 && !run_.lattice.is_staggered()) std::swap(run_.now, run_.before);
  }

  const Cell<T>& cell_;
  const WaveModel& model_;
  const Device& device_;
  Array<T> slabs_, flux_, spare_, fed_, heard_;
  Array<double> of_stencil_;  // [step][weight]
  Array<T*> cursor_;
  WaveRun<T> run_{};
  std::vector<WaveRange> reached_;
  Index first_ = 0;
  int slots_ = 0;
  std::map<std::pair<const T*, bool>, std::function<void()>> replays_;
};

}  // namespace fieldgrad
