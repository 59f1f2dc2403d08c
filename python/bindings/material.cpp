// Material networks: stiffness, paths, and the tree on arrays.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "job/learning/material_query.hpp"
#include "python/bindings/arrays.hpp"
#include "python/bindings/learning.hpp"

namespace fieldgrad::python {
namespace {

namespace fs = std::filesystem;

Matrix stiffness(const MaterialNetwork& network, const fs::path& file, const nb::dict& keys,
                 const nb::callable& plain) {
  return network.stiffness(read_material_query(statement_of(file, keys, plain)).phases);
}

auto follow(const MaterialNetwork& network, const fs::path& file, const nb::dict& keys,
            const nb::callable& plain) {
  const auto [phases, legs] = read_material_query(statement_of(file, keys, plain));
  if (legs.empty())
    throw InputError(R"(path is missing; give one such as {"strain": {"xx": 0.01}})");
  StressPath path;
  {
    const nb::gil_scoped_release released;
    path = network.follow(phases, legs, answer_signals);
  }
  return std::tuple(to_numpy(path.strain), to_numpy(path.stress), to_numpy(path.plastic_strain));
}

auto apply(const MaterialNetwork& network, const Foreign& weights, const Foreign& pairs) {
  const Device cpu = Device::cpu();
  return to_numpy(network(Tensor::from(cpu, borrowed(weights)), Tensor::from(cpu, borrowed(pairs)))
                      .value()
                      .to_host());
}

auto pull_back(const MaterialNetwork& network, const Foreign& weights, const Foreign& pairs,
               const Foreign& gradient) {
  const Device cpu = Device::cpu();
  Tape tape;
  const std::vector inputs{tape.variable(Tensor::from(cpu, borrowed(weights))),
                           tape.variable(Tensor::from(cpu, borrowed(pairs)))};
  const std::vector<Tensor> found = tape.gradients(
      dot(network(inputs[0], inputs[1]), Tensor::from(cpu, borrowed(gradient))), inputs);
  return std::tuple(to_numpy(found[0].to_host()), to_numpy(found[1].to_host()));
}

}  // namespace

void bind_material(nb::module_& module) {
  using Model = MaterialNetwork;
  constexpr auto view = nb::rv_policy::reference;
  nb::class_<Model>(module, "MaterialNetwork")
      .def(nb::new_([](const Learning& own) { return std::any_cast<Model>(own.learned.model); }))
      .def(nb::new_(&Model::load))
      .def("save", &Model::save)
      .def_prop_ro("components", &Model::components)
      .def(
          "parts", [](const Model& own) { return to_numpy(own.parts()); }, view)
      .def(
          "weights", [](const Model& own) { return to_numpy(own.weights()); }, view)
      .def("stiffness", &stiffness)
      .def("follow", &follow, view)
      .def("apply", &apply, view)
      .def("pull_back", &pull_back, view);
}

}  // namespace fieldgrad::python
