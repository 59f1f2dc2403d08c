// Takes one measurement and prints it as JSON. run.py is the front to it.
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "bench/measure.hpp"
#include "fieldgrad/fenn/solve.hpp"
#include "job/job.hpp"
#include "kernels/array.hpp"

namespace fieldgrad::bench {
namespace {

Figures measure_copy(const Device& device) {
  const auto from = Array<char>::zeros(device, Index{1} << 30);
  const Array<char> to(device, from.size());
  const double seconds = median_seconds(device, 2, [&] { to.copy_from(from); });
  return {{"bytes_per_second", 2 * static_cast<double>(from.bytes()) / seconds}};
}

// From the problem in host memory to the answer on the device, all set-up included.
Figures measure_job(const Device& device, const Job& job) {
  Figures figures;
  const double seconds = median_seconds(device, 1, [&] {
    if (job.task == Task::homogenize) {
      const Homogenized result = homogenize(job.problem, device, job.options);
      figures = {{"answer", result.effective[0][0]}, {"iterations", result.iterations}};
    } else {
      const Solution result = solve(job.problem, device, job.options.solver);
      figures = {
          {"answer", result.reactions.empty() ? result.heat_flows[0] : result.reactions.back()[0]},
          {"energy", result.strain_energy},
          {"iterations", result.iterations}};
    }
  });
  figures["seconds"] = seconds;
  figures["peak_bytes"] = static_cast<double>(device.peak_bytes());
  return figures;
}

int run(int count, char** arguments) {
  CLI::App program("Takes one measurement.");
  std::string device_name = "auto";
  std::string file;
  int size = 0;
  bool single = false;
  bool sparse = false;
  bool backward = false;
  double exact = 0;
  program.add_option("--device", device_name);
  program.require_subcommand(1);
  std::function<Figures(const Device&)> measure;
  const auto add = [&](const char* name, const char* what, const decltype(measure)& work) {
    return program.add_subcommand(name, what)->callback([&measure, work] { measure = work; });
  };
  add("copy", "The bandwidth of a large copy", measure_copy);
  CLI::App* product = add("product", "One stiffness product", [&](const Device& on) {
    return measure_product(on, size, single, sparse);
  });
  product->add_option("size", size)->required();
  product->add_flag("--float", single);
  product->add_flag("--sparse", sparse);
  add("job", "A problem file", [&](const Device& on) { return measure_job(on, read_job(file)); })
      ->add_option("file", file)
      ->required();
  add("gradient", "A solve and its gradient",
      [&](const Device& on) { return measure_gradient(on, read_job(file).problem); })
      ->add_option("file", file)
      ->required();
  CLI::App* jacobi = add("jacobi", "A heat problem without multigrid", [&](const Device& on) {
    return measure_jacobi(on, read_job(file).problem, exact);
  });
  jacobi->add_option("file", file)->required();
  jacobi->add_option("exact", exact, "Twice its energy")->required();
  CLI::App* energy = add("energy", "A mesh's energy and its gradients",
                         [&](const Device& on) { return measure_energy(on, size, file); });
  energy->add_option("size", size)->required();
  energy->add_option("folder", file)->required();
  CLI::App* waves = add("waves", "A survey", [&](const Device& on) {
    const WaveJob job = read_job(file).waves.value();
    return measure_waves(on, job.survey, job.options.waves, backward);
  });
  waves->add_option("file", file)->required();
  waves->add_flag("--gradient", backward);
  std::string output;
  CLI::App* call = add("call", "An operation that Python calls",
                       [&](const Device& on) { return measure_call(on, file, output, backward); });
  call->add_option("file", file)->required();
  call->add_option("output", output)->required();
  call->add_flag("--gradient", backward);
  CLI11_PARSE(program, count, arguments);

  const Device device = Device::named(device_name);
  nlohmann::json json = measure(device);
  json["device"] = device.name();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  json["resident_bytes"] = 1024 * usage.ru_maxrss;
  json["cuda"] = device.is_cuda();
  std::cout << json << '\n';
  return 0;
}

}  // namespace
}  // namespace fieldgrad::bench

int main(int count, char** arguments) {
  try {
    return fieldgrad::bench::run(count, arguments);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
