#include "cli/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "kernels/text.hpp"

namespace fieldgrad::cli {
namespace {

constexpr std::size_t most_listed = 20;

double largest(const Matrix& rows) {
  double size = 0;
  for (const std::vector<double>& row : rows) {
    for (const double value : row) size = std::fmax(size, std::abs(value));
  }
  return size;
}

// Six digits. What is below those of `scale` is noise, and shown as zero.
std::string figure(double value, double scale = 0) {
  if (std::isnan(value)) return "-";
  return fmt::format("{:.6g}", std::abs(value) <= 1e-6 * scale ? 0 : value);
}

std::string figures(const std::vector<double>& values, double scale = 0) {
  std::vector<std::string> texts(values.size());
  std::ranges::transform(values, texts.begin(), [&](double value) { return figure(value, scale); });
  return fmt::format("({})", fmt::join(texts, ", "));
}

void print_matrix(std::string_view heading, const Matrix& rows) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    std::string text;
    for (std::size_t j = 0; j < rows.size(); ++j) {
      text += fmt::format(
          "{:<13}", figure(rows[i][j], i == j ? 0 : std::sqrt(std::abs(rows[i][i] * rows[j][j]))));
    }
    print_line(i == 0 ? heading : "", text.erase(text.find_last_not_of(' ') + 1));
  }
}

std::string describe(const Selection& selection) {
  if (selection.mask) return "a mask";
  return selection.condition.empty() ? fmt::format("{}", fmt::join(selection.sides, ", "))
                                     : selection.condition;
}

void add_value(std::vector<std::string>& parts, std::string_view name, const Value& value) {
  if (value.number() != nullptr) parts.push_back(fmt::format("{} = {:g}", name, *value.number()));
  if (value.expression() != nullptr)
    parts.push_back(fmt::format("{} = \"{}\"", name, *value.expression()));
  if (value.array() != nullptr) parts.push_back(fmt::format("{} from {}", name, value.name()));
}

std::string describe(const Material& material) {
  std::vector<std::string> parts;
  if (material.is_void) parts.emplace_back("void");
  if (material.orthotropic || !material.stiffness.empty())
    parts.emplace_back("anisotropic stiffness");
  add_value(parts, "E", material.E);
  add_value(parts, "nu", material.nu);
  add_value(parts, "conductivity", material.conductivity);
  add_value(parts, "expansion", material.expansion);
  if (!material.conductivity_tensor.empty()) parts.emplace_back("anisotropic conductivity");
  if (!material.expansion_tensor.empty()) parts.emplace_back("anisotropic expansion");
  return fmt::format("{}", fmt::join(parts, ", "));
}

void print_opening(const Job& job, const Device& device, const Grid& grid) {
  print_heading(job, device,
                job.mesh ? counted(job.mesh.cell_count(), "element") + " and " +
                               counted(job.mesh.node_count(), "node")
                         : fmt::format("{} cells", fmt::join(grid.cells, " x ")));
}

template <class Result>
void print_convergence(const Result& result) {
  print_line("solver", fmt::format("{}, estimated error {:.1e}",
                                   counted(result.iterations, "iteration"), result.error));
}

template <class Result>
void print_applied(const Job& job, const Result& result) {
  if (job.problem.loads.empty()) return;
  if (!result.applied_force.empty())
    print_line("applied force", figures(result.applied_force, largest({result.applied_force})));
  if (result.applied_heat != 0) print_line("applied heat", figure(result.applied_heat));
}

std::string with_error(double value, double error) {
  return figure(value) + (std::isnan(error) ? "" : fmt::format(" +- {:.2g}", error));
}

std::string describe(const Estimate& estimate, const Job& job) {
  if (!estimate.determined) return estimate.key + " is not determined";
  if (estimate.kind != Unknown::Kind::constant) return estimate.key + " is a field";
  if (job.task == Task::gradient)
    return fmt::format("{} for {}", figure(estimate.gradient), estimate.key);
  return estimate.key + " = " + with_error(estimate.value, estimate.standard_error);
}

void print_misfit(const Job& job, const FitResult& result) {
  if (job.task == Task::identify)
    print_line("optimizer", counted(result.iterations, "iteration") +
                                (result.converged ? "" : ", not converged"));
  print_line("misfit", figure(result.misfit));
}

void print_unknowns(const Job& job, const FitResult& result) {
  for (std::size_t n = 0; n < std::min(result.unknowns.size(), 2 * most_listed); ++n)
    print_line(n > 0                        ? ""
               : job.task == Task::gradient ? "gradient"
                                            : "unknowns",
               describe(result.unknowns[n], job));
}

}  // namespace

void print_heading(const Job& job, const Device& device, const std::string& domain) {
  const std::string_view physics = physics_of(job);
  fmt::print("{}: {}{}{} on {}\n", job.file.string(), name_of(job.task), physics.empty() ? "" : " ",
             physics, domain);
  print_line("device",
             device.name() +
                 (device.why_not_cuda().empty() ? "" : " (no GPU: " + device.why_not_cuda() + ")"));
}

void print_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) print_line("note", note);
}

void print_line(std::string_view heading, std::string_view text) {
  fmt::print("  {:<15}{}\n", heading, text);
}

void print_summary(const Job& job, const Device& device, const Grid& grid,
                   const SolveFigures& solution) {
  print_opening(job, device, grid);
  print_convergence(solution);
  print_applied(job, solution);
  const std::vector<Fix>& fixes = job.problem.fixes;
  for (std::size_t f = 0; f < std::min(fixes.size(), most_listed); ++f) {
    const std::string place = " on " + describe(fixes[f].on);
    if (fixes[f].ux || fixes[f].uy || fixes[f].uz)
      print_line("reaction", figures(solution.reactions[f], largest(solution.reactions)) + place);
    if (fixes[f].temperature) print_line("heat flow in", figure(solution.heat_flows[f]) + place);
  }
  for (std::size_t n = 0; n < std::min(solution.convection_flows.size(), most_listed); ++n) {
    const Load& load = job.problem.loads[n];
    if (load.convection)
      print_line("heat flow in",
                 figure(solution.convection_flows[n]) + " by convection on " + describe(load.on));
  }
  if (job.problem.physics != Physics::heat)
    print_line("strain energy", figure(solution.strain_energy));
  if (solution.apparent_modulus)
    print_line("apparent", "modulus " + figure(*solution.apparent_modulus));
  if (solution.apparent_conductivity)
    print_line("apparent", "conductivity " + figure(*solution.apparent_conductivity));
  if (!solution.curve.empty())
    print_line("load steps", fmt::format("{}", solution.curve.size() - 1));
  print_notes(solution.notes);
}

void print_summary(const Job& job, const Device& device, const Adapted& result) {
  print_opening(job, device, {});
  print_line("optimizer",
             fmt::format("{}{}; {} can move", counted(std::ssize(result.history) - 1, "iteration"),
                         result.converged ? "" : ", not converged",
                         counted(result.movable_nodes, "node")));
  const MeshFigures &before = result.before, &after = result.after;
  const auto print_errors = [](const char* kind, double first, double last) {
    print_line("error", fmt::format("{:.3g}% to {:.3g}%, {}", 100 * first, 100 * last, kind));
  };
  print_line("energy", figure(before.potential_energy) + " to " + figure(after.potential_energy));
  print_errors("estimated in the energy norm", before.estimated_error, after.estimated_error);
  if (before.true_error && after.true_error)
    print_errors("against the exact solution", *before.true_error, *after.true_error);
  print_line("worst quality",
             fmt::format("{:.3g} to {:.3g}", before.worst_quality, after.worst_quality));
  print_notes(result.solution.notes);
}

void print_summary(const Job& job, const Device& device, const Homogenized& result) {
  print_opening(job, device, result.grid);
  print_convergence(result);
  if (result.porosity > 0) print_line("porosity", figure(result.porosity));
  print_matrix(job.problem.physics == Physics::heat ? "conductivity" : "stiffness",
               result.effective);
  for (const char* prefix : {"E", "G", "nu"}) {
    std::vector<std::string> parts;
    for (const auto& [name, value] : result.constants) {
      if (name.starts_with(prefix) && (name.size() < 4 || name[name.size() - 2] < name.back()))
        parts.push_back(name + " = " + figure(value));
    }
    if (!parts.empty())
      print_line(*prefix == 'E' ? "constants" : "", fmt::format("{}", fmt::join(parts, ", ")));
  }
  print_matrix("expansion", result.expansion);
  print_matrix("conductivity", result.conductivity);
  if (!result.tortuosity.empty()) print_line("tortuosity", figures(result.tortuosity));
  print_notes(result.notes);
}

void print_summary(const Job& job, const Device& device, const Grid& grid,
                   const Identification& result) {
  print_opening(job, device, grid);
  print_misfit(job, result);
  for (std::size_t n = 0; n < std::min(result.comparisons.size(), most_listed); ++n) {
    const Comparison& seen = result.comparisons[n];
    const double scale = job.point_scales[n];
    if (seen.residuals.size() > 0) {
      print_line("residual", fmt::format("{:.3g} rms{} at {}; {} dropped", seen.rms_residual,
                                         scale == 1 ? ""
                                                    : fmt::format(" ({:.3g} in the file's units)",
                                                                  seen.rms_residual / scale),
                                         counted(seen.residuals.shape()[0], "point"),
                                         with_commas(seen.measured.dropped)));
    }
    for (std::size_t k = 0; k < seen.reactions.size(); ++k) {
      const MeasuredReaction& measured = job.experiments[n].measured.reactions[k];
      print_line("reaction", fmt::format("{} on {}; measured {}", figure(seen.reactions[k]),
                                         describe(measured.on), figure(measured.value)));
    }
  }
  print_unknowns(job, result);
  for (std::size_t n = 0; n < std::min(result.ratios.size(), most_listed); ++n) {
    const auto& [above, below, value, error] = result.ratios[n];
    print_line(n == 0 ? "ratios" : "",
               fmt::format("{} / {} = {}", above, below, with_error(value, error)));
  }
  print_notes(result.notes);
}

void print_summary(const Job& job, const Device& device, const Outline& outline) {
  const Grid& grid = outline.grid;
  print_opening(job, device, grid);
  std::vector<double> size(grid.cells.size());
  double cells = job.mesh ? static_cast<double>(job.mesh.cell_count()) : 1;
  for (std::size_t d = 0; d < size.size(); ++d) {
    size[d] = static_cast<double>(grid.cells[d]) * grid.spacing[d];
    cells *= static_cast<double>(grid.cells[d]);
  }
  if (!job.mesh)
    print_line("grid", fmt::format("spacing {}, size {}, origin {}", figures(grid.spacing),
                                   figures(size), figures(grid.origin)));
  for (std::size_t n = 0; n < std::min(job.mesh.groups.size(), most_listed); ++n) {
    const MeshGroup& group = job.mesh.groups[n];
    print_line(n == 0 ? "groups" : "",
               fmt::format("{} \"{}\" of dimension {}", group.number, group.name, group.dimension));
  }
  for (std::size_t n = 0; n < std::min(outline.regions.size(), most_listed); ++n) {
    const auto& [label, material, count] = outline.regions[n];
    print_line(label ? fmt::format("label {}", *label) : "material",
               fmt::format("{} ({:.3g}%): {}", counted(count, "cell"),
                           100 * static_cast<double>(count) / cells,
                           describe(job.problem.materials[material])));
  }
  if (outline.regions.size() > most_listed)
    print_line("", fmt::format("and {} more", with_commas(outline.regions.size() - most_listed)));
  for (std::size_t f = 0; f < std::min(job.problem.fixes.size(), most_listed); ++f) {
    const Fix& fix = job.problem.fixes[f];
    std::vector<std::string> parts;
    add_value(parts, "ux", fix.ux);
    add_value(parts, "uy", fix.uy);
    add_value(parts, "uz", fix.uz);
    add_value(parts, "temperature", fix.temperature);
    print_line("fix", fmt::format("{} on {} ({})", fmt::join(parts, ", "), describe(fix.on),
                                  counted(outline.prescribed[f], "value")));
  }
  print_applied(job, outline);
  for (std::size_t n = 0; n < std::min(job.unknowns.size(), most_listed); ++n) {
    print_line("sought", fmt::format("{}, as a {}", job.unknowns[n].key,
                                     kind_names[static_cast<std::size_t>(job.unknowns[n].kind)]));
  }
  print_line("unknowns", with_commas(outline.unknowns));
  print_line("memory", "about " + describe_bytes(outline.bytes));
  print_notes(outline.notes);
}

void print_summary(const Job& job, const Device& device, const WaveOutline& outline,
                   const FitResult* fit) {
  const Survey& survey = job.waves->survey;
  print_heading(job, device, fmt::format("{} points", fmt::join(outline.grid.points, " x ")));
  print_line("survey",
             fmt::format("{}, {} of {:g}, {} for each", counted(survey.shots.size(), "shot"),
                         counted(survey.samples, "sample"), survey.step,
                         counted(outline.substeps, "step")));
  print_line("velocity",
             fmt::format("from {:g}; the steps suit up to {:g}", outline.slowest, outline.fastest));
  print_line("frequency",
             fmt::format("peak {:.3g}, highest {:.3g}, with {:.3g} points per wavelength",
                         outline.peak_frequency, outline.highest_frequency,
                         outline.points_per_wavelength));
  if (fit != nullptr) {
    print_misfit(job, *fit);
    print_unknowns(job, *fit);
  }
  print_notes(outline.notes);
}

}  // namespace fieldgrad::cli
