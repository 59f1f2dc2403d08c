#include "cli/material_tasks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/tables.hpp"
#include "cli/terminal.hpp"
#include "job/learning/material_query.hpp"

namespace fieldgrad::cli {
namespace {

std::string table_of(const std::vector<std::string>& names, const Matrix& stiffness) {
  std::string table = fmt::format("stiffness,{}\n", fmt::join(names, ","));
  for (std::size_t n = 0; n < names.size(); ++n)
    table += fmt::format("{},{:.10g}\n", names[n], fmt::join(stiffness[n], ","));
  return table;
}

std::string table_of(const std::vector<std::string>& names, const StressPath& path) {
  std::string table = fmt::format("step,strain_{},stress_{},plastic_strain_0,plastic_strain_1\n",
                                  fmt::join(names, ",strain_"), fmt::join(names, ",stress_"));
  for (Index step = 0; step < path.strain.shape()[0]; ++step) {
    const auto row = [step](const NdArray& array) {
      const Index width = array.shape()[1];
      return fmt::format("{:.10g}",
                         fmt::join(array.values<double>().subspan(step * width, width), ","));
    };
    table += fmt::format("{},{},{},{}\n", step, row(path.strain), row(path.stress),
                         row(path.plastic_strain));
  }
  return table;
}

}  // namespace

void predict_material(const MaterialNetwork& network,
                      const std::vector<std::filesystem::path>& inputs, bool extrapolate) {
  if (inputs.size() != 1)
    throw InputError(
        fmt::format("a material network takes one TOML file of phases, not {}", inputs.size()));
  auto [phases, path] = read_material_query(inputs[0]);
  phases.extrapolate |= extrapolate;
  const std::string table =
      path.empty()
          ? table_of(network.components(), network.stiffness(phases))
          : table_of(network.components(), network.follow(phases, path, stop_if_interrupted));
  print_table(table);
}

}  // namespace fieldgrad::cli
