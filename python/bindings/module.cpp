// fieldgrad._native: errors, devices, problems and meshes. _native.pyi has its types.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>
#include <omp.h>
#include <pthread.h>

#include "fdrnn/medium.hpp"
#include "fieldgrad/io/gmsh.hpp"
#include "fieldgrad/io/image.hpp"
#include "python/bindings/arrays.hpp"
#include "python/bindings/learning.hpp"

namespace fieldgrad::python {
namespace {

// A message may quote a file's bytes.
void raise(const char* type, const std::string& message) {
  const nb::object text =
      nb::bytes(message.data(), message.size()).attr("decode")("utf-8", "replace");
  PyErr_SetObject(nb::module_::import_("fieldgrad._errors").attr(type).ptr(), text.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise("InputError", error.what());
  } catch (const UsageError& error) {
    raise("UsageError", error.what());
  } catch (const ConvergenceError& error) {
    raise("ConvergenceError", error.what());
  } catch (const ResourceError& error) {
    raise("ResourceError", error.what());
  } catch (const std::bad_alloc&) {
    raise("ResourceError", "there is not enough memory");
  } catch (const std::filesystem::filesystem_error& error) {
    raise("ResourceError", error.what());
  } catch (const Error& error) {
    raise("Error", error.what());
  }
}

void bind_devices(nb::module_& module) {
  nb::class_<SharedDevice>(module, "Device")
      .def_static("cpu",
                  [](int threads) { return SharedDevice{Device::cpu({.threads = threads})}; })
      .def_static("cuda",
                  [](int index, std::uintptr_t stream) {
                    return SharedDevice{Device::cuda({index, std::bit_cast<void*>(stream)}), index};
                  })
      .def_static("automatic",
                  [] {
                    const Device device = Device::automatic();
                    return SharedDevice{device, device.is_cuda() ? 0 : -1};
                  })
      .def_prop_ro("name", [](const SharedDevice& shared) { return shared.device.name(); })
      .def_prop_ro("peak_bytes",
                   [](const SharedDevice& shared) { return shared.device.peak_bytes(); })
      .def("release_idle_memory", [](const SharedDevice& shared) {
        shared.run([&] { shared.device.release_idle_memory(); });
      });
}

// Rows are as long as the longest, and end in -1.
NdArray elements_of(const Mesh& mesh) {
  std::vector<const ElementBlock*> blocks;
  Index width = 0;
  for (const ElementBlock& block : mesh.blocks) {
    if (dimension_of(block.type) < mesh.dimension()) continue;
    blocks.push_back(&block);
    width = std::max<Index>(width, corners_of(block.type));
  }
  std::vector<std::int64_t> rows;
  for (const ElementBlock* block : blocks) {
    const int corners = corners_of(block->type);
    for (Index n = 0; n < block->size() * width; ++n)
      rows.push_back(n % width < corners ? block->corners[n / width * corners + n % width] : -1);
  }
  return {{mesh.cell_count(), width}, rows};
}

void bind_problems(nb::module_& module) {
  constexpr auto view = nb::rv_policy::reference;
  nb::class_<Mesh>(module, "Mesh")
      .def(
          "nodes", [](const Mesh& mesh) { return to_numpy(mesh.nodes); }, view)
      .def(
          "elements", [](const Mesh& mesh) { return to_numpy(elements_of(mesh)); }, view)
      .def("write",
           [](const Mesh& mesh, const std::filesystem::path& file) { write_gmsh(file, mesh); });

  nb::class_<Job>(module, "Job")
      .def(nb::new_(&job_of))
      .def_prop_ro("task", [](const Job& job) { return name_of(job.task); })
      .def_prop_ro("physics", &physics_of)
      .def_prop_ro("separated", [](const Job& job) { return job.separated.has_value(); })
      .def_prop_ro("mesh", [](const Job& job) { return job.mesh ? &job.mesh : nullptr; })
      .def_prop_ro("in_single",
                   [](const Job& job) {
                     return job.waves && job.waves->options.waves.precision == Type::float32;
                   })
      .def("medium", [](const Job& job) {
        const Survey& survey = job.waves.value().survey;
        nb::dict all;
        for (const auto& [name, values] : medium_of(survey, resolved_grid(survey)))
          all[name.c_str()] = nb::cast(to_numpy(values), nb::rv_policy::reference);
        return all;
      });

  module.def(
      "read_image",
      [](const std::filesystem::path& file) { return to_numpy(read_image(file).values); }, view);
}

}  // namespace
}  // namespace fieldgrad::python

NB_MODULE(_native, module) {
  using namespace fieldgrad::python;
  // A framework's caches outlive the module.
  nb::set_leak_warnings(false);
  // A forked child would wait for OpenMP's threads, which it does not have. Both start new ones.
  pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
  nb::register_exception_translator(translate);
  module.attr("version") = FIELDGRAD_VERSION;
  bind_devices(module);
  bind_problems(module);
  bind_tasks(module);
  bind_calls(module);
  bind_classifier(module);
  bind_design(module);
  bind_separated(module);
  bind_learning(module);
  bind_surrogate(module);
  bind_neural_ode(module);
  bind_material(module);
}
