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

/// What `job_of` reads.
Statement statement_of(const std::filesystem::path& file, const nb::dict& keys,
                       const nb::callable& plain);

void bind_learning(nb::module_& module);
void bind_surrogate(nb::module_& module);
void bind_neural_ode(nb::module_& module);
void bind_material(nb::module_& module);

}  // namespace fieldgrad::python
