// Topology optimisation.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>

#include "fieldgrad/io/stl.hpp"
#include "job/design_json.hpp"
#include "python/bindings/arrays.hpp"

namespace fieldgrad::python {
namespace {

namespace fs = std::filesystem;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

struct Designed {
  Optimized result;
  double thickness;
  std::string figures;
};

Designed design(const Job& job, const SharedDevice& shared,
                const std::function<void(int, double)>& progress, const fs::path& checkpoint) {
  return shared.run([&] {
    OptimizeOptions options = job.design;
    options.solver = job.options.solver;
    options.progress = [&](int step, double compliance) {
      answer_signals();
      if (progress) progress(step, compliance);
    };
    options.checkpoint = checkpoint;
    const Optimized result = optimize(job.problem, shared.device, options);
    return Designed{result, job.problem.thickness,
                    to_json(job, shared.device, result)
                        .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)};
  });
}

}  // namespace

void bind_design(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Designed>(module, "Optimized")
      .def_ro("figures", &Designed::figures)
      .def(
          "density", [](const Designed& own) { return to_numpy(own.result.density); },
          nb::rv_policy::reference)
      .def(
          "write_stl",
          [](const Designed& own, const fs::path& file) {
            return write_stl(file, own.result.grid, own.result.density, own.thickness);
          },
          Unlocked())
      .def("write_vti",
           [](const Designed& own, const fs::path& file) { write_density(file, own.result); })
      .def("draw", [](const Designed& own, const fs::path& file, const std::string& title) {
        draw_density(file, own.result, title);
      });
  module.def("optimize", &design, "job"_a, "device"_a, "progress"_a.none(), "checkpoint"_a);
}

}  // namespace fieldgrad::python
