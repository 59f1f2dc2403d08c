// Takes one measurement and prints it as JSON. run.py is the front to it.
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "bench/measure.hpp"
#include "cli/job.hpp"
#include "fieldgrad/fenn/solve.hpp"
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
Figures measure_job(const Device& device, const cli::Job& job) {
  Figures figures;
  const double seconds = median_seconds(device, 1, [&] {
    if (job.task == cli::Task::homogenize) {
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
  double exact = 0;
  program.add_option("--device", device_name);
  program.require_subcommand(1);
  CLI::App* copy = program.add_subcommand("copy", "The bandwidth of a large copy");
  CLI::App* product = program.add_subcommand("product", "One stiffness product");
  product->add_option("size", size)->required();
  product->add_flag("--float", single);
  product->add_flag("--sparse", sparse);
  program.add_subcommand("job", "A problem file")->add_option("file", file)->required();
  CLI::App* gradient = program.add_subcommand("gradient", "A solve and its gradient");
  gradient->add_option("file", file)->required();
  CLI::App* jacobi = program.add_subcommand("jacobi", "A heat problem without multigrid");
  jacobi->add_option("file", file)->required();
  jacobi->add_option("exact", exact, "Twice its energy")->required();
  CLI11_PARSE(program, count, arguments);

  const Device device = Device::named(device_name);
  nlohmann::json json = copy->parsed()       ? measure_copy(device)
                        : product->parsed()  ? measure_product(device, size, single, sparse)
                        : gradient->parsed() ? measure_gradient(device, cli::read_job(file).problem)
                        : jacobi->parsed()
                            ? measure_jacobi(device, cli::read_job(file).problem, exact)
                            : measure_job(device, cli::read_job(file));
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
