#include "job/result_json.hpp"

#include <fmt/format.h>

#include "fdrnn/medium.hpp"
#include "job/learning/learner.hpp"

namespace fieldgrad {
namespace {

using Json = nlohmann::ordered_json;

Json constants_of(const Material& material) {
  Json json = Json::object();
  if (!material.label.empty()) json["label"] = material.label;
  for (const std::string& name : material.groups) json["label"].push_back(name);
  if (!material.where.empty()) json["where"] = material.where;
  if (material.is_void) json["void"] = true;
  for (const auto& [name, value] : {std::pair{"E", &material.E},
                                    {"nu", &material.nu},
                                    {"conductivity", &material.conductivity},
                                    {"expansion", &material.expansion}}) {
    if (value->number() != nullptr) json[name] = *value->number();
    if (value->expression() != nullptr) json[name] = *value->expression();
    if (value->array() != nullptr) json[name] = {{"file", value->name()}};
  }
  for (const auto& [name, rows] : {std::pair{"stiffness", &material.stiffness},
                                   {"conductivity", &material.conductivity_tensor},
                                   {"expansion", &material.expansion_tensor}}) {
    if (!rows->empty()) json[name] = *rows;
  }
  const Orthotropic c = material.orthotropic.value_or(Orthotropic{});
  for (const auto& [name, member] : orthotropic_constants) {
    if (c.*member) json["orthotropic"][name] = *(c.*member);
  }
  if (!material.orientation.euler.empty())
    json["orientation"]["euler"] = material.orientation.euler;
  if (!material.orientation.axes.empty()) json["orientation"]["axes"] = material.orientation.axes;
  return json;
}

Json to_json(const std::vector<Material>& materials) {
  Json json = Json::array();
  for (const Material& material : materials) json.push_back(constants_of(material));
  return json;
}

Json to_json(const Timings& timings) {
  return {{"model", timings.model}, {"setup", timings.setup}, {"solve", timings.solve}};
}

template <class Result>
Json opening(const Job& job, const Device& device, const Grid& grid, const Result& result,
             bool converged) {
  Json json = heading(job, device);
  if (job.mesh) {
    json["mesh"] = {{"dimension", job.mesh.dimension()},
                    {"nodes", job.mesh.node_count()},
                    {"cells", job.mesh.cell_count()}};
  } else {
    json["grid"] = {{"cells", grid.cells}, {"spacing", grid.spacing}, {"origin", grid.origin}};
  }
  json["materials"] = to_json(job.problem.materials);
  json["converged"] = converged;
  json["iterations"] = result.iterations;
  if constexpr (requires { result.error; }) {
    json["error"] = result.error;
    json["tolerance"] = job.options.solver.tolerance;
    json["unsupported_cells"] = result.unsupported_cells;
  }
  json["notes"] = result.notes;
  json["timings"] = to_json(result.timings);
  return json;
}

template <class Group>
Json name_group(const Group& group) {
  return group.label ? Json{{"label", *group.label}} : Json{{"material", group.material}};
}

Json to_json(const Statistics& group) {
  Json json = name_group(group);
  json["cells"] = group.cells;
  json["volume_fraction"] = group.volume_fraction;
  json["strain_energy"] = group.strain_energy;
  if (!group.mean_stress.empty()) {
    json["mean_stress"] = group.mean_stress;
    json["mean_strain"] = group.mean_strain;
    json["mean_von_mises"] = group.mean_von_mises;
    json["max_von_mises"] = group.max_von_mises;
  }
  if (!group.mean_heat_flux.empty()) {
    json["mean_temperature"] = group.mean_temperature;
    json["mean_heat_flux"] = group.mean_heat_flux;
  }
  return json;
}

Json to_json(const Estimate& estimate, bool identified) {
  Json json{{"key", estimate.key}, {"kind", kind_names[static_cast<std::size_t>(estimate.kind)]}};
  if (identified) json["determined"] = estimate.determined;
  if (estimate.kind != Unknown::Kind::constant) {
    if (identified) json["weight"] = estimate.weight;
    return json;
  }
  json["value"] = estimate.value;
  json[identified ? "standard_error" : "gradient"] =
      identified ? estimate.standard_error : estimate.gradient;
  if (identified) json["on_bound"] = estimate.on_bound;
  return json;
}

}  // namespace

Json heading(const Job& job, const Device& device) {
  Json json{{"format_version", result_format_version},
            {"fieldgrad", FIELDGRAD_VERSION},
            {"task", name_of(job.task)}};
  if (!physics_of(job).empty()) json["physics"] = physics_of(job);
  json["device"] = device.name();
  return json;
}

Json to_json(const Job& job, const Device& device, const Grid& grid, const SolveFigures& solution,
             const std::vector<Statistics>& statistics, bool converged) {
  const Physics physics = job.problem.physics;
  Json json = opening(job, device, grid, solution, converged);
  json["strain_energy"] = solution.strain_energy;
  json["potential_energy"] = solution.potential_energy;
  if (physics != Physics::heat) {
    json["reactions"] = solution.reactions;
    json["reaction_moments"] = solution.reaction_moments;
    json["applied_force"] = solution.applied_force;
  }
  if (physics == Physics::heat || physics == Physics::thermoelasticity) {
    json["heat_flows"] = solution.heat_flows;
    json["convection_flows"] = solution.convection_flows;
    json["applied_heat"] = solution.applied_heat;
  }
  if (solution.apparent_modulus) json["apparent_modulus"] = *solution.apparent_modulus;
  if (solution.apparent_conductivity)
    json["apparent_conductivity"] = *solution.apparent_conductivity;
  json["removed_motions"] = solution.removed_motions;
  for (const Statistics& group : statistics) json["statistics"].push_back(to_json(group));
  for (const LoadStep& step : solution.curve) {
    json["curve"].push_back({{"load_factor", step.load_factor},
                             {"displacement", step.displacement},
                             {"force", step.force},
                             {"reactions", step.reactions},
                             {"newton_iterations", step.newton_iterations}});
  }
  return json;
}

Json to_json(const Job& job, const Device& device, const Adapted& result) {
  Json json =
      to_json(job, device, {}, result.solution, result.solution.statistics(), result.converged);
  json["iterations"] = result.history.size() - 1;
  json["movable_nodes"] = result.movable_nodes;
  for (const auto& [name, figures] :
       {std::pair{"before", result.before}, {"after", result.after}}) {
    json[name] = {{"potential_energy", figures.potential_energy},
                  {"estimated_error", figures.estimated_error},
                  {"worst_quality", figures.worst_quality}};
    if (figures.true_error) json[name]["true_error"] = *figures.true_error;
  }
  json["history"] = result.history;
  return json;
}

Json to_json(const Job& job, const Device& device, const Homogenized& result) {
  Json json = opening(job, device, result.grid, result, true);
  json["boundary"] = job.options.boundary == Boundary::periodic ? "periodic" : "prescribed";
  json["effective"] = result.effective;
  json["voigt"] = result.voigt;
  json["reuss"] = result.reuss;
  if (!result.expansion.empty()) json["expansion"] = result.expansion;
  if (!result.conductivity.empty()) json["conductivity"] = result.conductivity;
  if (!result.constants.empty()) json["constants"] = result.constants;
  if (!result.tortuosity.empty()) json["tortuosity"] = result.tortuosity;
  json["porosity"] = result.porosity;
  for (const VolumeFraction& group : result.volume_fractions) {
    json["volume_fractions"].push_back(name_group(group));
    json["volume_fractions"].back()["fraction"] = group.fraction;
  }
  return json;
}

Json to_json(const Job& job, const Device& device, const Grid& grid, const Identification& result) {
  const bool identified = job.task == Task::identify;
  Json json = opening(job, device, grid, result, result.converged);
  json["materials"] = to_json(result.materials);
  json["misfit"] = result.misfit;
  for (const Estimate& estimate : result.unknowns)
    json["unknowns"].push_back(to_json(estimate, identified));
  for (std::size_t n = 0; n < result.comparisons.size(); ++n) {
    const Comparison& seen = result.comparisons[n];
    json["experiments"].push_back(
        {{"points", seen.residuals.shape()[0]},
         {"dropped_points", seen.measured.dropped},
         {"rms_residual", seen.rms_residual},
         {"rms_residual_in_file_units", seen.rms_residual / job.point_scales[n]},
         {"reactions", seen.reactions}});
  }
  if (!identified) return json;
  json["scale_determined"] = result.scale_determined;
  json["ratios"] = Json::array();
  for (const auto& [above, below, value, error] : result.ratios)
    json["ratios"].push_back(
        {{"above", above}, {"below", below}, {"value", value}, {"standard_error", error}});
  json["correlations"] = result.correlations;
  json["noise"] = result.noise * job.experiments[0].measured.noise.value_or(1);
  json["history"] = result.history;
  return json;
}

Json to_json(const Job& job, const Device& device, const WaveOutline& outline, const Inversion* fit,
             const Timings& timings) {
  const Survey& survey = job.waves->survey;
  Json json = heading(job, device);
  json["grid"] = {{"points", outline.grid.points},
                  {"spacing", outline.grid.spacing},
                  {"origin", outline.grid.origin}};
  json["wave"] = {{"shots", survey.shots.size()},
                  {"order", outline.order},
                  {"step", survey.step},
                  {"samples", survey.samples},
                  {"substeps", outline.substeps},
                  {"peak_frequency", outline.peak_frequency},
                  {"highest_frequency", outline.highest_frequency},
                  {"points_per_wavelength", outline.points_per_wavelength}};
  json["converged"] = fit == nullptr || fit->converged;
  json["notes"] = outline.notes;
  json["timings"] = to_json(timings);
  if (fit == nullptr) return json;
  json["iterations"] = fit->iterations;
  json["misfit"] = fit->misfit;
  for (const WaveMaterial& material : survey.materials) {
    Json& entry = json["materials"].emplace_back(constants_of({.where = material.where}));
    if (material.is_void) entry["void"] = true;
    for (const WaveProperty& property : wave_properties) {
      const auto found = std::ranges::find(
          fit->unknowns,
          fmt::format("material[{}].{}", json["materials"].size() - 1, property.name),
          &Estimate::key);
      if (const double* number = (material.*property.value).number();
          found == fit->unknowns.end() && number != nullptr)
        entry[property.name] = *number;
      if (found != fit->unknowns.end() && found->kind == Unknown::Kind::constant)
        entry[property.name] = found->value;
    }
  }
  for (const Estimate& estimate : fit->unknowns)
    json["unknowns"].push_back(to_json(estimate, job.task == Task::identify));
  if (job.task != Task::identify) return json;
  json["noise"] = fit->noise;
  json["history"] = fit->history;
  json["bands"] = fit->bands;
  return json;
}

Json to_json(const Job& job, const Device& device, const Learned& learned) {
  Json json = heading(job, device);
  json.update(learned.figures);
  json["notes"] = learned.notes;
  if (!learned.failure.empty()) json["failure"] = learned.failure;
  return json;
}

}  // namespace fieldgrad
