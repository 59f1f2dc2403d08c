#include "job/separated_json.hpp"

#include <fmt/format.h>

#include "model/geometry.hpp"

namespace fieldgrad {
namespace {

using Json = nlohmann::ordered_json;

Json rows_of(const NdArray& array) {
  const std::span<double> entries = array.values<double>();
  if (array.shape().size() == 1) return entries;
  Json rows = Json::array();
  for (Index first = 0; first < array.size(); first += array.shape()[1])
    rows.push_back(entries.subspan(first, array.shape()[1]));
  return rows;
}

}  // namespace

void check_separated_output(const Job& job) {
  const SeparatedJob& own = *job.separated;
  const Sources& sources = job.problem.sources;
  const Geometry geometry(job.problem);
  const int dimension = geometry.dimension();
  const Point low = geometry.position({});
  const Point high =
      geometry.position({geometry.cells().x, geometry.cells().y, geometry.cells().z});
  const auto check = [&](const char* key, Index axis, double position) {
    if (axis < dimension && position >= low.at(axis) && position <= high.at(axis)) return;
    throw InputError(sources(key), fmt::format("{} = {} is outside the grid, which spans {}",
                                               "xyz"[axis], position, geometry.describe_extent()));
  };
  if (own.probes && (own.probes.shape().size() != 2 || own.probes.shape()[1] != dimension))
    throw InputError(sources("output.probes"),
                     fmt::format("probes has shape {}, but must be (points, {})",
                                 describe_shape(own.probes.shape()), dimension));
  for (Index n = 0; n < own.probes.size(); ++n)
    check("output.probes", n % dimension, own.probes[n]);
  for (const auto& [axis, position] : own.slices) check("output.slices", axis, position);

  const double bytes = static_cast<double>(geometry.nodes().count()) * sizeof(double) *
                       (job.problem.physics == Physics::heat ? dimension : 3 * dimension - 3);
  if (own.expand && bytes > static_cast<double>(available_host_bytes()))
    throw ResourceError(
        fmt::format("{}: an expanded field takes up to {}, which is more than is "
                    "free; ask for slices or probes",
                    sources("output.expand"), describe_bytes(bytes)));
}

Json to_json(const Job& job, const SeparatedSolution& solution) {
  const SeparatedModel& model = solution.model;
  Json json = to_json(job, Device::cpu(), model.grid(), solution, {}, model.converged());
  json.erase("reaction_moments");
  json["tolerance"] = solution.tolerance;
  json["modes"] = model.modes();
  json["errors"] = {{"modes", solution.mode_error},
                    {"data", solution.data_error},
                    {"parameters", solution.parameter_error}};
  if (solution.unmoved_energy) json["unmoved_potential_energy"] = *solution.unmoved_energy;
  const std::vector<double> middle = model.middle();
  for (std::size_t p = 0; p < middle.size(); ++p) {
    const auto& [name, low, high] = model.parameters()[p];
    json["parameters"][name] = {{"range", {low, high}}, {"value", middle[p]}};
  }
  if (const NdArray& probes = job.separated->probes) {
    for (const Field field : job.output.fields)
      json["probes"][std::string(name_of(field))] = rows_of(model.at(field, probes, middle));
  }
  return json;
}

}  // namespace fieldgrad
