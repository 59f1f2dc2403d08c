#include "fdrnn/stability.hpp"

#include "fdrnn/cell.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "kernels/tensor/extremes.hpp"

namespace fieldgrad {
namespace {

constexpr int most_turns = 10;

template <class T>
StableStep bound(const Cell<T>& cell, double guess, double enough) {
  const Device& device = cell.model.device;
  const WaveLattice& lattice = cell.model.lattice;
  const auto slabs = Array<T>::zeros(device, 2 * lattice.slab),
             flux = Array<T>::zeros(device, lattice.fluxes() * lattice.field),
             earlier = Array<T>::zeros(device, lattice.components() * lattice.field);
  const auto no_taps = Array<std::int32_t>::zeros(device, lattice.tap_rows() + 1);
  const Tensor ratios = Tensor::full(device, {earlier.size()}, 0, type_of<T>());
  const Tensor no_layers =
      cast(Tensor::from(device, layer_tables_of(lattice, cell.model.outline.grid, {})),
           type_of<T>())
          .value();
  WaveRun<T> run = cell.run();
  run.tables = no_layers.data<T>();
  run.flux = flux.data();
  run.taps.starts = no_taps.data();
  run.shots = run.steps = 1;
  run.now = run.lasting = slabs.data();
  run.before = run.now + lattice.slab;

  double highest = 0;  // The square of the frequency times the guess.
  for (int turn = 0; turn <= most_turns; ++turn) {
    if (turn > 0) Cell<T>::take_steps(device, run);
    for_each(device, lattice.points(),
             TurnCheckerboard<T>{lattice, run.coefficients, slabs.data(), earlier.data(),
                                 ratios.data<T>(), static_cast<T>(1 / (1 + highest))});
    if (turn == 0) continue;
    const Extremes range = extremes_of(ratios);
    highest = range.check == 0 ? range.greatest : INFINITY;
    if (2 * guess >= enough * std::sqrt(highest)) return {2 * guess / std::sqrt(highest), 0};
  }
  const std::vector<double> all = ratios.to_vector();
  const Index at =
      (std::ranges::find_if(all, [&](double ratio) { return !(ratio < highest); }) - all.begin()) %
          lattice.field -
      lattice.origin;
  const Index pitch = lattice.dimension > 1 ? lattice.axes[1].stride : lattice.field,
              plane = lattice.dimension > 2 ? lattice.axes[2].stride : lattice.field;
  return {2 * guess / std::sqrt(highest),
          lattice.on_grid(static_cast<int>(at % plane % pitch),
                          static_cast<int>(at % plane / pitch), static_cast<int>(at / plane))};
}

}  // namespace

StableStep stable_step(const WaveModel& model, std::vector<Tensor> weights, double guess,
                       double enough) {
  // A negative Lame constant only softens the solid, but would break the pattern of signs.
  if (model.lattice.is_elastic()) weights.back() = relu(weights.back()).value();
  return visit_real(model.options.precision, [&]<class T>() {
    return bound(Cell<T>(model, weights, {}, guess), guess, enough);
  });
}

}  // namespace fieldgrad
