// The tasks of a problem file, with their results left in memory.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

#include "fieldgrad/io/gmsh.hpp"
#include "fieldgrad/io/safetensors.hpp"
#include "job/result_json.hpp"
#include "kernels/text.hpp"
#include "physics/settings.hpp"
#include "python/bindings/arrays.hpp"

namespace fieldgrad::python {
namespace {

namespace fs = std::filesystem;
using Report = std::function<void(int, double)>;

// Those of one state, on a grid or a mesh.
struct AnyFields {
  SharedDevice shared;
  std::variant<Fields, MeshFields> fields;
  std::vector<Field> available;

  Field named(const std::string& name) const {
    for (const Field field : available) {
      if (name_of(field) == name) return field;
    }
    throw UsageError("there is no field \"" + name + "\"");
  }

  template <class Work>
  auto use(const Work& work) const {
    return shared.run([&] { return std::visit(work, fields); });
  }
};

struct Outcome {
  SharedDevice shared;
  // Some take a pass over the fields, so they wait until they are asked for.
  std::function<nlohmann::ordered_json()> figures{};
  std::map<std::string, NdArray> arrays{};
  std::vector<std::pair<std::string, AnyFields>> fields{};
  std::map<std::string, Archive> networks{};
  std::vector<std::string> notes{};
  std::string failure{};
};

class Run {
 public:
  Run(std::shared_ptr<const Job> job, const SharedDevice& shared, Report report,
      fs::path checkpoint)
      : owner_(std::move(job)),
        job_(*owner_),
        device_(shared.device),
        out_{shared},
        report_(std::move(report)),
        checkpoint_(std::move(checkpoint)) {}

  Outcome run() {
    if (job_.waves) {
      fits(job_.task) ? invert() : simulate();
    } else if (job_.task == Task::homogenize) {
      run_homogenize();
    } else if (job_.task == Task::adapt) {
      run_adapt();
    } else if (fits(job_.task)) {
      job_.on_domain([this](const auto&... domain) { this->run_fit(domain...); });
    } else {
      job_.on_elements([this](const auto&... domain) { this->run_solve(domain...); });
    }
    return std::move(out_);
  }

 private:
  template <class... Figures>
  void describe(const Figures&... figures) {
    out_.figures = [job = owner_, device = device_, figures...] {
      return to_json(*job, device, figures...);
    };
  }

  void add(const std::string& name, const std::variant<Fields, MeshFields>& fields,
           const std::vector<Field>& available) {
    out_.fields.emplace_back(name, AnyFields{out_.shared, fields, available});
  }

  void add(const std::string& name, const NdArray& array) {
    if (array) out_.arrays[name] = array;
  }

  void add(const FitResult& result) {
    add_new(out_.notes, result.notes);
    for (const Estimate& estimate : result.unknowns) {
      if (!estimate.network.arrays.empty()) out_.networks[estimate.key] = estimate.network;
    }
  }

  Report progress() const {
    return [report = report_](int iteration, double value) {
      answer_signals();
      if (report) report(iteration, value);
    };
  }

  FitOptions followed(FitOptions options) const {
    options.progress = progress();
    options.checkpoint = checkpoint_;
    return options;
  }

  template <class... Domain>
  void run_solve(const Domain&... domain) {
    using Solved = decltype(solve(domain...));
    Solved solution;
    try {
      solution = solve(domain..., device_, job_.options.solver);
    } catch (const UnfinishedLoad<Solved>& error) {
      solution = error.last_converged();
      out_.failure = error.what();
    }
    out_.notes = solution.notes;
    add("", solution, fields_of(job_.problem.physics));
    out_.figures = [job = owner_, device = device_, solution, converged = out_.failure.empty()] {
      return to_json(*job, device, grid_of(solution), solution, solution.statistics(), converged);
    };
  }

  void run_homogenize() {
    HomogenizeOptions options = job_.options;
    if (!job_.output.fields.empty())
      options.local_fields = [this](const std::string& name, const Fields& fields) {
        add(name, fields,
            fields_of(job_.problem.physics != Physics::thermoelasticity ? job_.problem.physics
                      : name.size() == 1                                ? Physics::heat
                                                                        : Physics::elasticity));
      };
    const Homogenized result = homogenize(job_.problem, device_, options);
    out_.notes = result.notes;
    describe(result);
  }

  void run_adapt() {
    AdaptOptions options = job_.adapt_options();
    options.progress = progress();
    const Adapted result = adapt(job_.mesh, job_.problem, device_, options);
    out_.notes = result.solution.notes;
    add("", result.solution, fields_of(job_.problem.physics));
    describe(result);
  }

  template <class... Domain>
  void run_fit(const Domain&... domain) {
    IdentifyOptions options = job_.identify_options();
    options.fit = followed(options.fit);
    const auto result =
        job_.task == Task::identify
            ? identify(domain..., job_.unknowns, job_.experiments, device_, options)
            : misfit_gradient(domain..., job_.unknowns, job_.experiments, device_, options);
    add(result);
    out_.arrays = result.maps;
    for (std::size_t n = 0; n < result.fields.size(); ++n) {
      const Comparison& seen = result.comparisons[n];
      add("residual" + std::to_string(n),
          seen.field_residuals ? seen.field_residuals : seen.residuals);
      add(std::to_string(n), result.fields[n],
          meaningful({fields_of(job_.problem.physics)}, job_, result).fields);
    }
    describe(grid_of(result.fields.front()), Identification(result));
  }

  void simulate() {
    const WaveJob& waves = *job_.waves;
    Stopwatch watch;
    const WaveNetwork network(waves.survey, device_, waves.options.waves);
    Timings timings{.model = watch.lap()};
    const WaveOutputs outputs = network.propagate({.snapshots = waves.snapshots});
    add("traces", with_gaps(waves.survey, on_host(outputs.traces.value())));
    for (const auto& [name, values] : network.medium()) add(name, on_host(values));
    if (outputs.snapshots) add("snapshots", on_host(outputs.snapshots));
    timings.solve = watch.lap();
    WaveOutline outline = network.outline();
    add_new(out_.notes = waves.notes, outline.notes);
    outline.notes = out_.notes;
    describe(outline, nullptr, timings);
  }

  void invert() {
    const WaveJob& waves = *job_.waves;
    InversionOptions options = waves.options;
    options.fit = followed(options.fit);
    Stopwatch watch;
    Inversion result =
        job_.task == Task::identify
            ? identify(waves.survey, job_.unknowns, waves.measured, device_, options)
            : misfit_gradient(waves.survey, job_.unknowns, waves.measured, device_, options);
    out_.notes = waves.notes;
    add(result);
    add("traces", result.traces);
    for (const auto& [name, values] : result.medium) add(name, values);
    for (const auto& [name, values] : result.gradients) add("gradient_" + name, values);
    add("wavelets", result.wavelets);
    result.outline.notes = out_.notes;
    out_.figures = [job = owner_, device = device_, result, seconds = watch.lap()] {
      return to_json(*job, device, result.outline, &result, {.solve = seconds});
    };
  }

  static NdArray on_host(const Tensor& tensor) {
    return tensor.device().is_cuda() ? tensor.to_host()
                                     : NdArray(tensor.shape(), tensor.type(), tensor.storage());
  }

  std::shared_ptr<const Job> owner_;
  const Job& job_;
  Device device_;
  Outcome out_;
  Report report_;
  fs::path checkpoint_;
};

const Mesh* mesh_of(const AnyFields& any) {
  const auto* fields = std::get_if<MeshFields>(&any.fields);
  return fields != nullptr ? &fields->mesh() : nullptr;
}

}  // namespace

void bind_tasks(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<AnyFields>(module, "Fields")
      .def_prop_ro("names",
                   [](const AnyFields& any) {
                     std::vector<std::string> names;
                     names.reserve(any.available.size());
                     for (const Field field : any.available) names.emplace_back(name_of(field));
                     return names;
                   })
      .def_prop_ro("mesh", mesh_of)
      .def(
          "field",
          [](const AnyFields& any, const std::string& name) {
            return to_numpy(
                any.use([&](const auto& fields) { return fields.field(any.named(name)); }));
          },
          nb::rv_policy::reference)
      .def("draw",
           [](const AnyFields& any, const std::string& name, const fs::path& file,
              const std::string& title) {
             any.use([&](const auto& fields) { fields.draw(any.named(name), file, title); });
           })
      .def("write",
           [](const AnyFields& any, const std::vector<std::string>& names, const fs::path& file) {
             std::vector<Field> which(names.size());
             std::ranges::transform(names, which.begin(),
                                    [&](const std::string& name) { return any.named(name); });
             any.use([&](const auto& fields) { fields.write(which, {}, file, answer_signals); });
           });

  nb::class_<Outcome>(module, "Outcome")
      .def("figures",
           [](const Outcome& outcome) {
             return outcome.shared.run([&] {
               return outcome.figures().dump(-1, ' ', false,
                                             nlohmann::json::error_handler_t::replace);
             });
           })
      .def("arrays",
           [](const Outcome& outcome) {
             const nb::dict arrays;
             for (const auto& [name, array] : outcome.arrays)
               arrays[name.c_str()] = to_numpy(array).cast(nb::rv_policy::reference);
             return arrays;
           })
      .def("fields",
           [](const Outcome& outcome) {
             const nb::dict all;
             for (const auto& [name, fields] : outcome.fields)
               all[name.c_str()] = nb::cast(fields, nb::rv_policy::copy);
             return all;
           })
      .def("write_network",
           [](const Outcome& outcome, const std::string& key, const fs::path& file) {
             if (!outcome.networks.contains(key)) throw UsageError(key + " is no unknown network");
             write_safetensors(file, outcome.networks.at(key));
           })
      .def_ro("notes", &Outcome::notes)
      .def_ro("failure", &Outcome::failure);

  module.def(
      "run",
      [](const std::shared_ptr<const Job>& job, const SharedDevice& shared, const Report& report,
         const fs::path& checkpoint) {
        return shared.run([&] { return Run(job, shared, report, checkpoint).run(); });
      },
      "job"_a, "device"_a, "progress"_a.none(), "checkpoint"_a);
}

}  // namespace fieldgrad::python
