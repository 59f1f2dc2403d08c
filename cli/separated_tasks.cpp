#include "cli/separated_tasks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/summary.hpp"
#include "cli/tables.hpp"
#include "hidenn/separated/cross.hpp"
#include "io/words.hpp"
#include "job/separated_json.hpp"
#include "kernels/text.hpp"
#include "physics/field_kinds.hpp"

namespace fieldgrad::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* model_name = "model.safetensors";
constexpr const char* vtk_name = "fields.vti";

std::string slice_name(Field field, std::size_t n) {
  return fmt::format("{}_slice{}.npy", name_of(field), n);
}

// As write_fields takes it.
struct Expanded {
  const SeparatedModel& model;

  NdArray field(Field which) const { return model.sample(which, {}, model.middle()); }
};

void write_arrays(Session& session, const SeparatedModel& model) {
  const SeparatedJob& own = *session.job.separated;
  const OutputChoice& choice = session.job.output;
  const fs::path& into = session.folder.staging();
  const auto report = [&] { session.progress.show("writing fields"); };
  for (std::size_t n = 0; n < own.slices.size(); ++n) {
    for (const Field field : choice.fields) {
      report();
      write_npy(into / slice_name(field, n),
                model.slice(field, own.slices[n].axis, own.slices[n].position, model.middle()));
    }
  }
  for (int d = 0; own.options.move_nodes && d < model.grid().dimension(); ++d) {
    const std::vector<double> nodes = model.nodes(d);
    write_npy(into / fmt::format("nodes_{}.npy", "xyz"[d]), NdArray({std::ssize(nodes)}, nodes));
  }
  if (!own.expand) return;
  const auto open = [&](const std::vector<VtiField>& declared) -> std::optional<VtiWriter> {
    if (!choice.vtk || own.options.move_nodes || declared.empty()) return std::nullopt;
    return VtiWriter(into / vtk_name, model.grid(), declared);
  };
  write_fields(Expanded{model}, model.grid().dimension(), choice.fields, choice.npy ? into : "",
               open, "", {}, report);
}

// Such as "stress_xy".
}  // namespace

std::vector<fs::path> planned_separated_files(const Job& job) {
  std::vector<fs::path> names{model_name, vtk_name};
  for (const Field field : job.output.fields) {
    if (job.separated->expand) names.emplace_back(fmt::format("{}.npy", name_of(field)));
    for (std::size_t n = 0; n < job.separated->slices.size(); ++n)
      names.emplace_back(slice_name(field, n));
  }
  return names;
}

void run_separated(Session& session) {
  const Job& job = session.job;
  check_separated_output(job);
  SeparatedOptions options = job.separated->options;
  options.progress = [&](const Progress& progress) { session.progress.show(progress); };
  const SeparatedSolution solution = solve_separated(job.problem, options);
  const SeparatedModel& model = solution.model;

  model.save(session.folder.staging() / model_name);
  write_arrays(session, model);
  const std::string picture = fmt::format("{}.png", name_of(job.output.picture));
  if (job.output.png)
    model.draw(job.output.picture, session.folder.staging() / picture, session.title(),
               model.middle());
  nlohmann::ordered_json json = to_json(job, solution);
  session.commit(session.folder, std::move(json));
  print_summary(job, Device::cpu(), model.grid(), solution);
  print_line("modes", fmt::format("{}", model.modes()));
  for (std::size_t p = 0; p < model.parameters().size(); ++p) {
    const auto& [name, low, high] = model.parameters()[p];
    print_line(p == 0 ? "parameters" : "", fmt::format("{} from {:g} to {:g}; figures are for {:g}",
                                                       name, low, high, model.middle()[p]));
  }
  print_line("model", (session.folder.path() / model_name).string());
  session.print_closing(picture);
}

void check_separated(const Job& job) {
  check_separated_output(job);
  SeparatedOptions options = job.separated->options;
  options.progress = [](const Progress& /*progress*/) { stop_if_interrupted(); };
  const SeparatedOutline outline = check_separated(job.problem, options);
  print_heading(job, Device::cpu(), fmt::format("{} cells", fmt::join(outline.grid.cells, " x ")));
  print_line("separated",
             fmt::format("the material into {}, the loads into {}",
                         counted(outline.material_terms, "product"), outline.load_terms));
  for (const auto& [name, low, high] : options.parameters)
    print_line("parameter", fmt::format("{} from {:g} to {:g}", name, low, high));
  if (!outline.applied_force.empty())
    print_line("applied force", fmt::format("({:.6g})", fmt::join(outline.applied_force, ", ")));
  if (outline.applied_heat != 0)
    print_line("applied heat", fmt::format("{:.6g}", outline.applied_heat));
  print_line("unknowns", "up to " + with_commas(outline.unknowns));
  print_line("memory", "up to about " + describe_bytes(outline.bytes));
  print_notes(outline.notes);
}

void tabulate(const SeparatedModel& model, const std::vector<fs::path>& arguments) {
  const int dimension = model.grid().dimension();
  const std::vector<std::string> parameters = names_of(model.parameters());
  std::vector<std::string> head{"x", "y", "z"};
  head.resize(dimension);
  head.insert(head.end(), parameters.begin(), parameters.end());
  const NdArray rows = rows_of_arguments(head, arguments);
  const std::vector<Field> fields = separated_fields(model.physics());
  for (const Field field : fields)
    std::ranges::copy(component_names(field, dimension), std::back_inserter(head));
  for (const std::string& column : component_names(fields[0], dimension)) {
    for (const std::string& name : parameters)
      head.push_back(fmt::format("d_{}_d_{}", column, name));
  }

  // Nothing is printed unless all of it can be.
  std::string table = fmt::format("{}\n", fmt::join(head, ","));
  for (Index n = 0; n < rows.shape()[0]; ++n) {
    stop_if_interrupted();
    std::vector<double> row(rows.shape()[1]);
    for (Index k = 0; k < std::ssize(row); ++k) row[k] = rows[n * std::ssize(row) + k];
    const NdArray point({1, dimension}, std::vector(row.begin(), row.begin() + dimension));
    const std::vector values(row.begin() + dimension, row.end());
    const auto append = [&](const NdArray& more) {
      std::ranges::copy(more.values<double>(), std::back_inserter(row));
    };
    for (const Field field : fields) append(model.at(field, point, values));
    append(model.derivative(fields[0], point, values));
    table += fmt::format("{:.10g}\n", fmt::join(row, ","));
  }
  print_table(table);
  if (!model.converged())
    fmt::print(stderr, "note: this model has not converged; its estimated error is {:.2g}\n",
               model.error());
}

}  // namespace fieldgrad::cli
