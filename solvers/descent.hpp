// What the optimisers share.
#pragma once

#include "autodiff/operands.hpp"
#include "fieldgrad/solvers/optimisers.hpp"
#include "kernels/loops.hpp"
#include "kernels/tensor/descent.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad {

/// x + length along, within the bounds.
inline Tensor bounded_step(const Tensor& x, double length, const Tensor& along,
                           const Bounds& bounds) {
  if (bounds.low || bounds.high) {
    for (const Tensor& bound : {bounds.low, bounds.high}) {
      expect_shape("bounds", bound, x.shape());
      expect_alike("bounds", bound, x);
    }
  }
  Tensor out = empty_like(x);
  visit_real(x.type(), [&]<class T>() {
    for_each(x.device(), x.size(),
             BoundedStep<T>{x.data<T>(), along.data<T>(), static_cast<T>(length),
                            bounds.low ? bounds.low.data<T>() : nullptr,
                            bounds.high ? bounds.high.data<T>() : nullptr, out.data<T>()});
  });
  return out;
}

/// The nearest point within the bounds.
inline Tensor bounded(const Tensor& x, const Bounds& bounds) {
  return bounded_step(x, 0, x, bounds);
}

/// The objective at a trial point. Where that is refused, it is empty and `refusal` says why.
inline Var try_point(const Objective& objective, const Var& x, std::string& refusal) {
  try {
    return objective(x);
  } catch (const InputError& error) {
    refusal = error.what();
  } catch (const ConvergenceError& error) {
    refusal = error.what();
  }
  return {};
}

/// One entry of a saved state, which must be like `like`.
inline Tensor saved(const OptimiserState& state, const std::string& name, const Tensor& like) {
  if (!state.contains(name)) throw UsageError("restore: this optimiser's state has no " + name);
  expect_shape("restore", state.at(name), like.shape());
  expect_alike("restore", state.at(name), like);
  return state.at(name);
}

inline double saved_number(const OptimiserState& state, const std::string& name,
                           const Device& device) {
  return saved(state, name, Tensor(device, {})).item();
}

}  // namespace fieldgrad
