#include "design/density_map.hpp"

#include "fieldgrad/autodiff/arithmetic.hpp"

namespace fieldgrad {
namespace {

constexpr double volume_error = 1e-5;  // Relative.
constexpr double first_stride = 0.02, widest_shift = 200;
constexpr int most_trials = 100;

std::array<double, 3> radii_of(const DesignOutline& outline) {
  std::array<double, 3> radii{1, 1, 1};
  for (int d = 0; d < outline.grid.dimension(); ++d)
    radii.at(d) = outline.filter_radius / outline.grid.spacing_along(d);
  return radii;
}

// The threshold is 1/2 + stretch (sigmoid(2 steepness (x - 1/2)) - 1/2).
double stretch(double steepness) { return 1 / std::tanh(steepness / 2); }

}  // namespace

DensityMap::DensityMap(const DesignModel& model, const Device& device)
    : free_(Tensor::from(device, model.free)),
      solid_(Tensor::from(device, model.solid)),
      cells_(static_cast<double>(model.outline.free_cells + model.outline.solid_cells +
                                 model.outline.empty_cells)),
      filter_(model.geometry().cells(), radii_of(model.outline), free_) {}

Draft DensityMap::operator()(const Tensor& variables, double steepness) const {
  Var density = filter_(variables);
  Var step;
  if (steepness > 0) {
    step = sigmoid(affine(density, 2 * steepness, -steepness));
    density = affine(step, stretch(steepness), (1 - stretch(steepness)) / 2);
  }
  return {variables, steepness, step.value(), select(free_, density, solid_).value()};
}

Tensor DensityMap::pull_back(const Draft& draft, const Var& weights) const {
  if (draft.steepness == 0) return filter_.transposed(weights.value());
  const double slope = 2 * draft.steepness * stretch(draft.steepness);
  return filter_.transposed((weights * draft.step * affine(draft.step, -slope, slope)).value());
}

double DensityMap::volume(const Draft& draft) const { return sum(draft.density).item() / cells_; }

// Secant steps, which widen until the volume is bracketed, and then stay within the bracket.
Draft DensityMap::fill(double target, double steepness, const std::function<Tensor(double)>& family,
                       double& shift) const {
  double low = -widest_shift, high = widest_shift;
  double last_shift = 0, last_excess = 0, stride = first_stride;
  for (int trial = 0;; ++trial) {
    Draft draft = (*this)(family(shift), steepness);
    const double excess = volume(draft) / target - (1 - volume_error);
    (excess < 0 ? low : high) = shift;
    if (std::abs(excess) <= volume_error || trial == most_trials || high - low < 1e-12)
      return draft;
    const double secant =
        trial == 0 ? stride : excess * (shift - last_shift) / (excess - last_excess);
    const double length = std::abs(secant) < stride ? std::abs(secant) : stride;
    stride = std::min(8 * stride, widest_shift);
    last_shift = shift;
    last_excess = excess;
    shift -= std::copysign(length, excess);
    if (shift <= low || shift >= high || trial % 8 == 7) shift = (low + high) / 2;
  }
}

}  // namespace fieldgrad
