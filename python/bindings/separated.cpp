// Separated solutions: solving, and evaluating a model.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "job/separated_json.hpp"
#include "python/bindings/arrays.hpp"

namespace fieldgrad::python {
namespace {

namespace fs = std::filesystem;
using Values = std::vector<double>;

std::vector<std::string> field_names(const SeparatedModel& model) {
  std::vector<std::string> names;
  for (const Field field : separated_fields(model.physics())) names.emplace_back(name_of(field));
  return names;
}

// The package has checked the name.
Field field_at(const SeparatedModel& model, std::size_t place) {
  return separated_fields(model.physics()).at(place);
}

template <class Work>
auto unlocked(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

std::tuple<SeparatedModel, std::string> solve(const Job& job) {
  const nb::gil_scoped_release released;
  SeparatedOptions options = job.separated.value().options;
  options.progress = [](const Progress& /*progress*/) { answer_signals(); };
  check_separated_output(job);
  const SeparatedSolution solution = solve_separated(job.problem, options);
  return {solution.model,
          to_json(job, solution).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)};
}

}  // namespace

void bind_separated(nb::module_& module) {
  using Model = SeparatedModel;
  constexpr auto view = nb::rv_policy::reference;
  nb::class_<Model>(module, "SeparatedModel")
      .def(nb::new_(&Model::load))
      .def("save", &Model::save)
      .def("nodes", &Model::nodes)
      .def_prop_ro("dimension", [](const Model& own) { return own.grid().dimension(); })
      .def_prop_ro("fields", &field_names)
      .def_prop_ro("modes", &Model::modes)
      .def_prop_ro("error", &Model::error)
      .def_prop_ro("converged", &Model::converged)
      .def_prop_ro("parameters",
                   [](const Model& own) {
                     std::vector<std::tuple<std::string, double, double>> all;
                     for (const auto& [name, low, high] : own.parameters())
                       all.emplace_back(name, low, high);
                     return all;
                   })
      .def(
          "at",
          [](const Model& own, std::size_t field, const Foreign& points, const Values& values,
             bool derivative) {
            const NdArray given = borrowed(points);
            return to_numpy(unlocked([&] {
              return derivative ? own.derivative(field_at(own, field), given, values)
                                : own.at(field_at(own, field), given, values);
            }));
          },
          view)
      .def(
          "sample",
          [](const Model& own, std::size_t field, const Matrix& coordinates, const Values& values) {
            return to_numpy(
                unlocked([&] { return own.sample(field_at(own, field), coordinates, values); }));
          },
          view)
      .def("draw",
           [](const Model& own, std::size_t field, const fs::path& file, const std::string& title,
              const Values& values) { own.draw(field_at(own, field), file, title, values); });
  module.def("solve_separated", &solve);
}

}  // namespace fieldgrad::python
