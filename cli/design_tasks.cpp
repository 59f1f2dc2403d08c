#include "cli/design_tasks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "cli/summary.hpp"
#include "fieldgrad/io/npy.hpp"
#include "fieldgrad/io/picture.hpp"
#include "fieldgrad/io/stl.hpp"
#include "job/design_json.hpp"
#include "kernels/text.hpp"

namespace fieldgrad::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* density_name = "density.npy";
constexpr const char* vti_name = "fields.vti";
constexpr const char* picture_name = "density.png";
constexpr const char* history_name = "convergence.png";
constexpr const char* surface_name = "design.stl";

void print_outline(const Job& job, const Device& device, const DesignOutline& outline) {
  print_heading(job, device, fmt::format("{} cells", fmt::join(outline.grid.cells, " x ")));
  print_line("cells",
             fmt::format("{} to design, {} solid, {} empty", with_commas(outline.free_cells),
                         with_commas(outline.solid_cells), with_commas(outline.empty_cells)));
  print_line(
      "design",
      fmt::format("volume {:g}, filter radius {:g}, {}", job.design.volume, outline.filter_radius,
                  counted(std::max<std::size_t>(job.design.cases.size(), 1), "load case")));
}

void draw_pictures(const fs::path& folder, const Optimized& result, const std::string& title) {
  draw_density(folder / picture_name, result, title);
  Series series{.name = "compliance", .y = result.history};
  series.y.push_back(result.compliance);
  series.x.resize(series.y.size());
  std::iota(series.x.begin(), series.x.end(), 0);
  draw_convergence(folder / history_name, {series}, title, "step", series.name);
}

}  // namespace

std::vector<fs::path> planned_design_files() {
  return {density_name, vti_name, picture_name, history_name, surface_name};
}

void run_design(Session& session) {
  const Job& job = session.job;
  OptimizeOptions options = job.design;
  options.progress = session.follow("compliance");
  options.solver.progress = [&](const Progress& /*progress*/) { session.show_activity(); };
  options.checkpoint = session.folder.path() / checkpoint_name;
  const Optimized result = optimize(job.problem, session.device, options);
  dismiss_others(session.device);

  session.progress.show("writing the design");
  const fs::path& into = session.folder.staging();
  if (job.output.npy) write_npy(into / density_name, result.density);
  if (job.output.vtk) write_density(into / vti_name, result);
  if (job.output.png) draw_pictures(into, result, session.title());
  nlohmann::ordered_json figures = to_json(job, session.device, result);
  figures["stl_volume"] =
      write_stl(into / surface_name, result.grid, result.density, job.problem.thickness);
  session.commit(session.folder, figures);
  if (result.converged) fs::remove(options.checkpoint);

  print_outline(job, session.device, result);
  print_line("steps", fmt::format("{}, {}", result.history.size(),
                                  result.converged
                                      ? "converged"
                                      : "not converged; run again with more iterations to go on"));
  print_line("compliance", fmt::format("{:.6g}", result.compliance));
  print_line("volume", fmt::format("{:.4g}, greyness {:.2g}", result.volume, result.greyness));
  print_notes(result.notes);
  print_line("surface", (session.folder.path() / surface_name).string());
  session.print_closing(picture_name);
}

void check_design(const Job& job, const Device& device) {
  const DesignOutline outline = check_optimize(job.problem, device, job.design);
  stop_if_interrupted();
  print_outline(job, device, outline);
  print_notes(outline.notes);
  print_line("memory", "about " + describe_bytes(outline.bytes));
}

}  // namespace fieldgrad::cli
