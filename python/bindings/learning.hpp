#pragma once

#include "job/learning/learner.hpp"
#include "python/bindings/work.hpp"

namespace fieldgrad::python {

/// A finished training. Each kind of model is constructed from it.
struct Learning {
  Learned learned;
  std::string figures;
  OutputChoice output;
  SharedDevice shared;
};

void bind_learning(nb::module_& module);
void bind_surrogate(nb::module_& module);
void bind_neural_ode(nb::module_& module);

}  // namespace fieldgrad::python
