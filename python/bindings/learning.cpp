// task = "train", for a job that has a learner.
#include "python/bindings/learning.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "job/result_json.hpp"

namespace fieldgrad::python {
namespace {

namespace fs = std::filesystem;

Learning learn(const Job& job, const SharedDevice& shared,
               const std::function<void(int, double)>& progress) {
  if (!job.learner) throw UsageError("this problem trains a classifier; use fieldgrad.train");
  return shared.run([&] {
    Learned learned = job.learner->train(job, shared.device,
                                         {progress, [](const std::string&) { answer_signals(); }});
    std::string figures = to_json(job, shared.device, learned)
                              .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    return Learning{std::move(learned), std::move(figures), job.output, shared};
  });
}

}  // namespace

void bind_learning(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Learning>(module, "Learning")
      .def_ro("figures", &Learning::figures)
      .def_prop_ro("notes", [](const Learning& own) { return own.learned.notes; })
      .def_prop_ro("failure", [](const Learning& own) { return own.learned.failure; })
      .def("write", [](const Learning& own, const fs::path& folder, const std::string& title) {
        own.shared.run([&] { own.learned.write(folder, title, own.output); });
      });
  module.def("learn", &learn, "job"_a, "device"_a, "progress"_a.none());
}

}  // namespace fieldgrad::python
