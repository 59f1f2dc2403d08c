#include "cli/fit_output.hpp"

#include <fmt/format.h>

#include <numeric>

#include "fieldgrad/io/npy.hpp"
#include "fieldgrad/io/picture.hpp"
#include "fieldgrad/io/points.hpp"
#include "fieldgrad/io/safetensors.hpp"
#include "fieldgrad/io/vtu.hpp"
#include "kernels/text.hpp"

namespace fieldgrad::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* residual_table = "residuals.csv";
constexpr const char* residual_array = "residual.npy";
constexpr const char* residual_picture = "residual.png";

// Positions, measured values and residuals, after each point's line in its file.
void write_residual_table(const fs::path& path, const Comparison& seen, bool heat) {
  const Points& points = seen.measured;
  std::vector<std::string> names{"line"};
  for (Index d = 0; d < points.positions.shape()[1]; ++d) names.emplace_back(1, "xyz"[d]);
  for (const char* prefix : {"", "residual_"}) {
    for (Index c = 0; c < points.values.shape()[1]; ++c)
      names.push_back(prefix + (heat ? std::string("temperature") : std::string{'u', "xyz"[c]}));
  }
  std::vector<double> cells;
  for (Index n = 0; n < std::ssize(points.lines); ++n) {
    cells.push_back(static_cast<double>(points.lines[n]));
    for (const NdArray* part : {&points.positions, &points.values, &seen.residuals})
      std::ranges::copy(part->values<double>().subspan(n * part->shape()[1], part->shape()[1]),
                        std::back_inserter(cells));
  }
  write_table(path, names, NdArray({std::ssize(points.lines), std::ssize(names)}, cells));
}

Grid box_around(const Mesh& mesh) {
  Grid box{.spacing = {}};
  for (int d = 0; d < mesh.dimension(); ++d) {
    const NdArray along = mesh.nodes.component(d);
    const auto [low, high] = std::ranges::minmax(along.values<double>());
    box.cells.push_back(1);
    box.spacing.push_back(high - low);
    box.origin.push_back(low);
  }
  return box;
}

void write_residuals(const Job& job, const Grid& grid, const Comparison& seen,
                     const fs::path& folder, const std::string& title) {
  if (seen.residuals.size() == 0) return;
  const bool heat = job.problem.physics == Physics::heat;
  if (!seen.field_residuals) write_residual_table(folder / residual_table, seen, heat);
  if (seen.field_residuals && job.output.npy)
    write_npy(folder / residual_array, seen.field_residuals);
  if (!job.output.png) return;
  std::vector<double> sizes(seen.residuals.shape()[0]);
  for (Index n = 0; n < seen.residuals.size(); ++n) {
    double& size = sizes[n / seen.residuals.shape()[1]];
    if (!std::isnan(seen.residuals[n]))
      size = heat ? seen.residuals[n] : std::hypot(size, seen.residuals[n]);
  }
  const char* label = heat ? "model less measured" : "size of the residual";
  const NdArray& positions = seen.measured.positions;
  if (positions.shape()[1] == 1) {
    draw_curve(folder / residual_picture, positions.values<double>(), sizes, title, "x", label);
  } else {
    draw_points(folder / residual_picture, job.mesh ? box_around(job.mesh) : grid, positions, sizes,
                title, label);
  }
}

void write_maps(const Job& job, const Grid& grid, const Identification& result,
                const fs::path& folder, const std::string& title) {
  std::vector<VtiField> declared;
  for (const auto& [name, values] : result.maps) {
    if (job.output.npy) write_npy(folder / (name + ".npy"), values);
    if (job.output.png && job.mesh)
      draw_mesh(folder / (name + ".png"), job.mesh, values, title, name);
    if (job.output.png && !job.mesh)
      draw_field(folder / (name + ".png"), grid, values, title, name);
    declared.push_back({name});
  }
  if (!job.output.vtk || declared.empty()) return;
  const auto fill = [&](auto file) {
    for (const auto& [name, values] : result.maps) file.write(values);
    file.close();
  };
  job.mesh ? fill(VtuWriter(folder / "maps.vtu", job.mesh, declared))
           : fill(VtiWriter(folder / "maps.vti", grid, declared));
}

std::string network_name(const std::string& key) { return file_name_of(key) + ".safetensors"; }

}  // namespace

fs::path experiment_folder(const Job& job, std::size_t experiment) {
  return job.experiments.size() > 1 ? fmt::format("experiment{}", experiment) : "";
}

std::vector<fs::path> planned_fit_files(const Job& job) {
  std::vector<fs::path> names{residual_table, residual_array};
  for (const Unknown& unknown : job.unknowns) {
    if (unknown.kind == Unknown::Kind::constant || job.task == Task::gradient) continue;
    names.emplace_back(unknown.key.substr(unknown.key.rfind('.') + 1) + ".npy");
    names.emplace_back(network_name(unknown.key));
  }
  return names;
}

void write_networks(const FitResult& result, const fs::path& folder) {
  for (const Estimate& estimate : result.unknowns) {
    if (!estimate.network.arrays.empty())
      write_safetensors(folder / network_name(estimate.key), estimate.network);
  }
}

std::string write_fit(const Job& job, const Grid& grid, const Identification& result,
                      const fs::path& folder, const std::string& title) {
  write_maps(job, grid, result, folder, title);
  for (std::size_t n = 0; n < result.comparisons.size(); ++n)
    write_residuals(job, grid, result.comparisons[n], folder / experiment_folder(job, n), title);
  write_networks(result, folder);
  if (job.output.png && !result.history.empty()) {
    std::vector<double> iterations(result.history.size());
    std::iota(iterations.begin(), iterations.end(), 0);
    draw_convergence(folder / "convergence.png", {{"misfit", iterations, result.history}}, title,
                     "iteration", "misfit");
  }
  if (!result.maps.empty()) return result.maps.begin()->first + ".png";
  return result.comparisons[0].residuals.size() > 0 ? experiment_folder(job, 0) / residual_picture
                                                    : "";
}

}  // namespace fieldgrad::cli
