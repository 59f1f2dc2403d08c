#include "cli/result_json.hpp"

namespace fieldgrad::cli {
namespace {

using Json = nlohmann::ordered_json;

Json constants_of(const Material& material) {
  Json json = Json::object();
  if (!material.label.empty()) json["label"] = material.label;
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
  for (const auto& [name, value] : {std::pair{"E1", c.E1},
                                    {"E2", c.E2},
                                    {"E3", c.E3},
                                    {"nu12", c.nu12},
                                    {"nu13", c.nu13},
                                    {"nu23", c.nu23},
                                    {"G12", c.G12},
                                    {"G13", c.G13},
                                    {"G23", c.G23}}) {
    if (value) json["orthotropic"][name] = *value;
  }
  if (!material.orientation.euler.empty())
    json["orientation"]["euler"] = material.orientation.euler;
  if (!material.orientation.axes.empty()) json["orientation"]["axes"] = material.orientation.axes;
  return json;
}

template <class Result>
Json opening(const Job& job, const Device& device, const Grid& grid, const Result& result,
             bool converged) {
  Json json{{"format_version", result_format_version},
            {"fieldgrad", FIELDGRAD_VERSION},
            {"task", name_of(job.task)},
            {"physics", name_of(job.problem.physics)},
            {"device", device.name()},
            {"grid", {{"cells", grid.cells}, {"spacing", grid.spacing}, {"origin", grid.origin}}},
            {"materials", Json::array()},
            {"converged", converged},
            {"iterations", result.iterations},
            {"error", result.error},
            {"tolerance", job.options.solver.tolerance},
            {"unsupported_cells", result.unsupported_cells},
            {"notes", result.notes},
            {"timings",
             {{"model", result.timings.model},
              {"setup", result.timings.setup},
              {"solve", result.timings.solve}}}};
  for (const Material& material : job.problem.materials)
    json["materials"].push_back(constants_of(material));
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

}  // namespace

Json to_json(const Job& job, const Device& device, const Solution& solution, bool converged) {
  const Physics physics = job.problem.physics;
  Json json = opening(job, device, solution.grid(), solution, converged);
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
  for (const Statistics& group : solution.statistics())
    json["statistics"].push_back(to_json(group));
  for (const LoadStep& step : solution.curve) {
    json["curve"].push_back({{"load_factor", step.load_factor},
                             {"displacement", step.displacement},
                             {"force", step.force},
                             {"reactions", step.reactions},
                             {"newton_iterations", step.newton_iterations}});
  }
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

}  // namespace fieldgrad::cli
