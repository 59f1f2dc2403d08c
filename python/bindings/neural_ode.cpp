// A trained neural ODE.
#include "fieldgrad/surrogate/neural_ode.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/vector.h>

#include "python/bindings/arrays.hpp"
#include "python/bindings/learning.hpp"

namespace fieldgrad::python {
namespace {

namespace fs = std::filesystem;

struct OdeOnDevice {
  NeuralOde model;
  SharedDevice shared;
};

}  // namespace

void bind_neural_ode(nb::module_& module) {
  nb::class_<OdeOnDevice>(module, "NeuralOde")
      .def_static("of",
                  [](const Learning& learning) {
                    return OdeOnDevice{std::any_cast<NeuralOde>(learning.learned.model),
                                       learning.shared};
                  })
      .def_static("load",
                  [](const fs::path& file, const SharedDevice& shared) {
                    return OdeOnDevice{
                        shared.run([&] { return NeuralOde::load(file, shared.device); }), shared};
                  })
      .def_prop_ro("state_shape", [](const OdeOnDevice& own) { return own.model.state_shape(); })
      .def_prop_ro("times", [](const OdeOnDevice& own) { return own.model.times(); })
      .def("save", [](const OdeOnDevice& own,
                      const fs::path& file) { own.shared.run([&] { own.model.save(file); }); })
      .def(
          "predict",
          [](const OdeOnDevice& own, const Foreign& starts, const std::vector<double>& times,
             bool extrapolate) {
            const NdArray given = borrowed(starts);
            return to_numpy(own.shared.run(
                [&] { return own.model.predict(given, times, extrapolate, answer_signals); }));
          },
          nb::rv_policy::reference);
}

}  // namespace fieldgrad::python
