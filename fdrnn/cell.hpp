// All that differs between the cells on the host: their weights, histories, states and kernels.
#pragma once

#include <cmath>

#include "fdrnn/model.hpp"
#include "kernels/loops.hpp"
#include "kernels/wave/staggered_transfers.hpp"

namespace fieldgrad {

/// A model's cell in one medium, for one step. It keeps a reference to the model.
template <class T>
class Cell {
 public:
  /// `weights` are from `weights_of`, and `stencil` is for a cell that is not staggered.
  Cell(const WaveModel& of, std::vector<Tensor> weights, const Stencil& stencil, double step)
      : model(of),
        lattice_(of.lattice),
        weights_(std::move(weights)),
        step_(step),
        coefficients_(Array<T>::zeros(of.device, lattice_.coefficients() * lattice_.field)) {
    run_.lattice = lattice_;
    run_.coefficients = coefficients_.data();
    run_.tables = model.tables ? model.tables.data<T>() : nullptr;
    if (lattice_.is_staggered()) {
      for_each(model.device, lattice_.points(), SetCoefficients<T>{medium(), coefficients_.data()});
      run_.kinds = model.kinds.data();
      run_.smooth = model.smooth ? model.smooth.data<T>() : nullptr;
    } else {
      for_each(model.device, lattice_.points(),
               SetCourant<T>{lattice_, weights_[0].data<double>(), step / model.spacing,
                             coefficients_.data()});
    }
    for (int d = 0; d < lattice_.dimension; ++d)
      lattice_.is_staggered() ? set_slope(d) : set_stencil(d, stencil);
    keep({});
  }

  /// Without its shots and their memory.
  const WaveRun<T>& run() const { return run_; }
  bool keeps_fields() const { return wanted_.fields; }

  void keep(const Wanted& wanted) {
    wanted_ = wanted;
    run_.history_size = model.history_fields(wanted) * lattice_.field;
    run_.keeps_forces = wanted.forces;
    run_.strains_at =
        wanted.strains ? model.history_fields({.forces = wanted.forces}) * lattice_.field : -1;
  }

  /// Adds what the adjoint steps of some shots have correlated to each of the weights' gradients
  /// that is not empty. The velocity's is that for its logarithm.
  void fold(const T* sums, int shots, double factor, const std::vector<Tensor>& gradients) const {
    const auto of = [&](std::size_t n) {
      return n < gradients.size() && gradients[n] ? gradients[n].data<double>() : nullptr;
    };
    if (lattice_.is_staggered()) {
      for_each(model.device, lattice_.grid(),
               FoldCoefficients<T>{medium(), run_.tables, sums, run_.history_size, run_.strains_at,
                                   shots, factor, of(0), of(1), of(2)});
    } else if (of(0) != nullptr) {
      for_each(model.device, lattice_.grid(),
               FoldFields<T>{lattice_, sums, run_.history_size, shots, 2 * factor, of(0)});
    }
  }

  /// To or from one shot's state, or its gradient: see CopyState.
  void copy_state(const WaveRun<T>& run, Index shot, T* state, double scale, bool inward) const {
    const Index slabs = 2 * lattice_.slab * shot;
    if (lattice_.is_staggered()) {
      for_each(model.device, lattice_.points(),
               CopyStaggeredState<T>{lattice_, run.coefficients, run.tables, run.now + slabs, state,
                                     scale, run.adjoint, inward});
    } else {
      for_each(model.device, lattice_.points(),
               CopyState<T>{lattice_, run.coefficients, run.now + slabs, run.before + slabs,
                            run.lasting + slabs, state, scale, run.adjoint, inward});
    }
  }

  /// What multiplies a stencil along an axis.
  double factor_along(int axis) const {
    return axis < lattice_.dimension ? std::pow(model.spacing / model.outline.grid.spacing[axis], 2)
                                     : 0;
  }

  static void take_steps(const Device& device, const WaveRun<T>& run) {
    std::array{take_steps_in<1>, take_steps_in<2>, take_steps_in<3>}.at(run.lattice.dimension - 1)(
        device, run);
  }

  const WaveModel& model;

 private:
  template <int D>
  static void take_steps_in(const Device& device, const WaveRun<T>& run) {
    constexpr bool solid = D > 1;
    std::array kernels{cpu::run_steps<T, D>, cpu::run_staggered<T, D, false>,
                       cpu::run_staggered<T, D, solid>};
    if constexpr (with_cuda) {
      if (device.is_cuda())
        kernels = {cuda::run_steps<T, D>, cuda::run_staggered<T, D, false>,
                   cuda::run_staggered<T, D, solid>};
    }
    kernels.at(static_cast<std::size_t>(run.lattice.cell))(device, run);
  }

  StaggeredMedium medium() const {
    return {lattice_,
            weights_[0].data<double>(),
            weights_[1].data<double>(),
            weights_.back().data<double>(),
            1 / model.unit_mass,
            std::pow(step_ / model.spacing, 2) / model.unit_mass};
  }

  // They are rounded so that their sum is exactly zero, or a uniform field would drift.
  void set_stencil(int axis, const Stencil& stencil) {
    double size = 0;
    for (const double weight : stencil) size += 2 * factor_along(axis) * std::abs(weight);
    const double unit = std::ldexp(std::numeric_limits<T>::epsilon(), std::ilogb(size));
    T sum = 0;
    for (int r = lattice_.reach; r >= 1; --r)
      run_.face_weights[axis][r] = sum += run_.weights[axis][r] =
          static_cast<T>(std::round(factor_along(axis) * stencil[r - 1] / unit) * unit);
    run_.weights[axis][0] = -2 * sum;
  }

  void set_slope(int axis) {
    const std::vector<double> slope = slope_of(model.outline.order);
    const double factor = std::sqrt(factor_along(axis));
    double sum = 0;
    for (auto r = static_cast<int>(slope.size()); r >= 1; --r) {
      run_.face_weights[axis][r] = static_cast<T>(factor * slope[r - 1]);
      run_.weights[axis][r - 1] = static_cast<T>(r > 1 ? sum += slope[r - 1] : factor);
    }
  }

  const WaveLattice& lattice_;
  std::vector<Tensor> weights_;
  double step_;
  Array<T> coefficients_;
  WaveRun<T> run_{};
  Wanted wanted_;
};

}  // namespace fieldgrad
