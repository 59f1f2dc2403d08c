// Surrogates: loading them, and applying them.
#include "fieldgrad/surrogate/surrogate.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/vector.h>

#include "python/bindings/arrays.hpp"
#include "python/bindings/learning.hpp"

namespace fieldgrad::python {
namespace {

namespace fs = std::filesystem;

struct SharedSurrogate {
  Surrogate model;
  SharedDevice shared;
};

nb::object to_python(const NdArray& array) {
  return to_numpy(array).cast(nb::rv_policy::reference);
}

nb::list parameters_of(const SharedSurrogate& own) {
  nb::list all;
  for (const FamilyParameter& one : own.model.parameters())
    all.append(nb::make_tuple(one.name, one.low, one.high, own.model.shape_of(one)));
  return all;
}

nb::list errors_of(const SharedSurrogate& own) {
  nb::list all;
  for (const auto& [name, mse, mape, smape, smape_free, worst] : own.model.errors())
    all.append(nb::make_tuple(name, mse, mape, smape, smape_free, worst));
  return all;
}

nb::dict predict(const SharedSurrogate& own, const Foreign& given, bool extrapolate) {
  const NdArray table = borrowed(given);
  nb::dict all;
  for (const auto& [field, values] :
       own.shared.run([&] { return own.model.predict(table, extrapolate); }))
    all[std::string(name_of(field)).c_str()] = to_python(values);
  return all;
}

}  // namespace

void bind_surrogate(nb::module_& module) {
  nb::class_<SharedSurrogate>(module, "Surrogate")
      .def_static("load",
                  [](const fs::path& file, const SharedDevice& shared) {
                    return shared.run([&] {
                      return SharedSurrogate{Surrogate::load(file, shared.device), shared};
                    });
                  })
      .def_static("of",
                  [](const Learning& learning) {
                    return SharedSurrogate{std::any_cast<Surrogate>(learning.learned.model),
                                           learning.shared};
                  })
      .def_prop_ro("parameters", &parameters_of)
      .def_prop_ro("errors", &errors_of)
      .def_prop_ro("on_mesh", [](const SharedSurrogate& own) { return own.model.is_on_mesh(); })
      .def("predict", &predict)
      .def("nodes",
           [](const SharedSurrogate& own, const Foreign& given) {
             const NdArray table = borrowed(given);
             return to_python(own.shared.run([&] { return own.model.nodes(table); }));
           })
      .def("write",
           [](const SharedSurrogate& own, const fs::path& file, const std::vector<double>& row,
              bool extrapolate) {
             own.shared.run([&] { own.model.write(file, row, extrapolate); });
           })
      .def("save", [](const SharedSurrogate& own, const fs::path& file) {
        own.shared.run([&] { own.model.save(file); });
      });
}

}  // namespace fieldgrad::python
