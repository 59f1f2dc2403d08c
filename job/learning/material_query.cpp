#include "job/learning/material_query.hpp"

#include "job/problem_reader.hpp"

namespace fieldgrad {
namespace {

Plasticity read_plasticity(const Entry& entry) {
  std::vector<std::string_view> names;
  for (const auto& [name, member] : plasticity_constants) names.emplace_back(name);
  entry.allow(names).required("yield_stress", "give the stress at which it starts to flow");
  Plasticity plasticity;
  for (const auto& [name, member] : plasticity_constants) {
    if (entry[name]) plasticity.*member = entry[name].number();
  }
  return plasticity;
}

std::map<std::string, double> read_components(const Entry& entry) {
  if (entry && !entry.is_table()) entry.refuse("must name its components, as in { xx = 0.01 }");
  std::map<std::string, double> values;
  for (const std::string& name : entry.keys()) values[name] = entry[name].number();
  return values;
}

}  // namespace

MaterialQuery read_material_query(const Statement& statement) {
  MaterialQuery query;
  PhasePair& phases = query.phases;
  const Entry root(statement, phases.sources);
  root.allow({"material", "path", "extrapolate"});
  phases.extrapolate = root["extrapolate"] && root["extrapolate"].flag();

  const std::string advice = "give two, in the order that the network was trained with";
  const std::vector<Entry> materials = root.required("material", advice).items();
  if (materials.size() != phases.materials.size())
    throw InputError(
        root["material"].place(),
        "the number of materials is " + std::to_string(materials.size()) + "; " + advice);
  Job job;
  job.file = statement.file;
  ProblemReader reader(job);
  for (std::size_t p = 0; p < materials.size(); ++p) {
    phases.materials.at(p) = reader.material(materials[p], {"plasticity"});
    if (const Entry entry = materials[p]["plasticity"])
      phases.plasticity.at(p) = read_plasticity(entry);
  }

  for (const Entry& entry : root["path"].items()) {
    entry.allow({"strain", "stress", "steps"});
    PathLeg& leg =
        query.path.emplace_back(read_components(entry["strain"]), read_components(entry["stress"]));
    if (entry["steps"]) leg.steps = entry["steps"].count();
  }
  return query;
}

MaterialQuery read_material_query(const std::filesystem::path& file) {
  return read_material_query(Statement{parse_file(file), file});
}

}  // namespace fieldgrad
