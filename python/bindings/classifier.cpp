// The analog RNN: training it, and applying it.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/vector.h>

#include "job/training_json.hpp"
#include "physics/settings.hpp"
#include "python/bindings/arrays.hpp"

namespace fieldgrad::python {
namespace {

namespace fs = std::filesystem;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

struct Training {
  Trained result;
  std::string figures;
};

Training train(const Job& job, const SharedDevice& shared,
               const std::function<void(int, double)>& progress) {
  if (!job.training)
    throw UsageError(
        "train is for physics = \"acoustic\"; use train_surrogate, train_material_network or "
        "train_neural_ode");
  const TrainingJob& training = *job.training;
  return shared.run([&] {
    TrainOptions options = training.options;
    options.progress = progress;
    options.activity = answer_signals;
    Stopwatch watch;
    const Trained result = train_classifier(training.train, training.test, shared.device, options);
    return Training{result, to_json(job, shared.device, result, watch.lap())
                                .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)};
  });
}

}  // namespace

void bind_classifier(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Classifier>(module, "Classifier")
      .def(nb::new_([](const fs::path& file, const SharedDevice& shared) {
        return shared.run([&] {
          return Classifier(read_design(file), shared.device, [](double) { answer_signals(); });
        });
      }))
      .def_prop_ro("classes", [](const Classifier& own) { return own.design().classes; })
      .def_prop_ro("spacing", [](const Classifier& own) { return own.design().spacing; })
      .def_prop_ro("highest_frequency",
                   [](const Classifier& own) { return own.design().highest_frequency; })
      .def(
          "velocity", [](const Classifier& own) { return to_numpy(own.design().velocity()); },
          nb::rv_policy::reference)
      .def("save",
           [](const Classifier& own, const fs::path& file) { write_design(file, own.design()); })
      .def("draw", [](const Classifier& own, const fs::path& file,
                      const std::string& title) { draw_design(file, own.design(), title); })
      .def(
          "predict_file",
          [](const Classifier& own, const fs::path& file) {
            return own.predict(read_wav(file)).probabilities;
          },
          Unlocked())
      .def("predict_samples",
           [](const Classifier& own, const Foreign& samples, double rate, const std::string& name) {
             const Sound sound = sound_of(borrowed(samples), rate, name);
             const nb::gil_scoped_release released;
             return own.predict(sound).probabilities;
           });

  nb::class_<Training>(module, "Trained")
      .def_prop_ro("notes", [](const Training& own) { return own.result.plan.notes; })
      .def_prop_ro("classifier", [](const Training& own) { return own.result.classifier; })
      .def("figures", [](const Training& own) { return own.figures; })
      .def("draw_confusion",
           [](const Training& own, const fs::path& file, const std::string& title) {
             const Trained& result = own.result;
             draw_confusion(file, result.test.labels.empty() ? result.train : result.test,
                            result.classifier.design().classes, title);
           });

  module.def("train", &train, "job"_a, "device"_a, "progress"_a.none());
  module.def("find_wavs", [](const fs::path& path) {
    std::vector<fs::path> paths;
    for (const WavFile& file : find_wavs(path)) paths.push_back(file.path);
    return paths;
  });
  module.def("read_wav", [](const fs::path& file) {
    const Sound sound = read_wav(file);
    const NdArray samples({std::ssize(sound.samples)}, sound.samples);
    return nb::make_tuple(to_numpy(samples).cast(nb::rv_policy::reference), sound.rate);
  });
}

}  // namespace fieldgrad::python
