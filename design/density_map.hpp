#pragma once

#include "design/cone_filter.hpp"
#include "design/design_model.hpp"

namespace fieldgrad {

/// A design: variables between zero and one, and what they make. All are flat fields on cells.
struct Draft {
  Tensor variables;
  /// Of the threshold. Zero stands for none.
  double steepness = 0;
  Tensor step;  ///< The threshold's sigmoid, before it is stretched to end at zero and one.
  Tensor density;
};

/// From variables to densities, through the filter, the threshold and the regions that stay.
class DensityMap {
 public:
  DensityMap(const DesignModel& model, const Device& device);

  Draft operator()(const Tensor& variables, double steepness) const;
  /// The derivative of weights . density, for the variables.
  Tensor pull_back(const Draft& draft, const Var& weights) const;

  /// It waits for the device.
  double volume(const Draft& draft) const;

  /// Finds the member of a family of variables that has the volume, or is just below it. Their
  /// volume must rise with the argument, whose search starts from `shift` and is left there.
  Draft fill(double target, double steepness, const std::function<Tensor(double)>& family,
             double& shift) const;

  const Tensor& free() const { return free_; }

 private:
  Tensor free_, solid_;
  double cells_;
  ConeFilter filter_;
};

}  // namespace fieldgrad
